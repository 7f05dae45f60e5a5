"""One module per command: paths and settings in, a finished output folder out."""

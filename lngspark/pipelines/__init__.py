"""One file per job, over one `prepare`. Each runs on any engine."""

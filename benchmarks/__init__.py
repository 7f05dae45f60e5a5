"""Speed and accuracy, measured side by side with the alternatives: `make bench`."""

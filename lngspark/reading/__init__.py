"""Files, tables and PAN layouts in; documents, problems and what was skipped out."""

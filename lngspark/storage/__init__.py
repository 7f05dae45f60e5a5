"""What lngspark writes: output folders, result tables, models and indexes."""

"""Arguments in, tables and messages out."""

from lngspark.cli.entry import main, program, submit

__all__ = ["main", "program", "submit"]

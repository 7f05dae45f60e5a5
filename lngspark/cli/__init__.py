"""Arguments in, tables and messages out."""

from lngspark.cli.entry import main, submit

__all__ = ["main", "submit"]

"""Where the program starts, and how it ends: exit 0, 2 for a wrong call or input, or 1."""

import io
import re
import signal
import sys
import threading
from collections.abc import Sequence

import click

from lngspark.cli.commands import cli
from lngspark.cli.display import harmless
from lngspark.errors import InputError


def main(arguments: Sequence[str] | None = None, submitted: bool = False) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if threading.current_thread() is threading.main_thread():
        # A polite kill cleans up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        cli.main(list(arguments), "lngspark", obj=submitted)
    except InputError as error:
        _fail(f"Error: {error}", 2)
    except Exception as error:
        if "--verbose" in arguments:
            raise
        _fail(f"Failed: {_cause(error)}\nAdd --verbose for the whole story.", 1)


def program() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not fail a run on an ASCII terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    main()


def submit(command: str) -> None:
    """Run one command on the Spark that `spark-submit` started."""
    main([command, *sys.argv[1:]], submitted=True)


def _cause(error: Exception) -> str:
    """A task's error is the last line of the Python traceback inside Spark's own."""
    text = "\n".join([str(error), *getattr(error, "__notes__", [])])
    inner = re.findall(r"^[A-Za-z_][\w.]*: .*", text, re.MULTILINE)
    return inner[0] if inner else f"{type(error).__name__}: {text[:1000]}"


def _fail(message: str, code: int) -> None:
    click.echo(harmless(message), err=True)
    sys.exit(code)

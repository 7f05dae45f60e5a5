"""Folders for a run's scratch files, which hold readable texts. A killed run can't remove its own,
so each has a lock that ends with its process, and the next run removes any that has lost it."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

_PREFIX = "lngspark-scratch-"


@contextmanager
def scratch(root: str | None = None) -> Iterator[Path]:
    """Only this user can read it. By default it is in the system's temporary folder."""
    folder = Path(root or gettempdir(), _PREFIX + uuid.uuid4().hex)
    with _owning(folder):
        folder.mkdir(mode=0o700)
        yield folder


def clear_abandoned(root: str | None = None) -> None:
    for folder in Path(root or gettempdir()).glob(f"{_PREFIX}*/"):
        with suppress(OSError), _owning(folder):
            pass


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Raises TimeoutError if a live run has it. The folder goes with the lock."""
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()

"""One run at a time writes a folder."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lngspark.reading.places import Place

LEASE_SECONDS = 120
_RENEWALS = 6


@contextmanager
def locked(file: Place) -> Iterator[None]:
    """Raises TimeoutError if another run has it. The file goes with the lock."""
    with FileLock(file, timeout=0) if isinstance(file, Path) else _leased(file):
        try:
            yield
        finally:
            if isinstance(file, Path):
                with suppress(OSError):
                    file.unlink()


@contextmanager
def _leased(file: Place) -> Iterator[None]:
    """An object store has no lock that ends with its process. So a run writes this file again and
    again, and one that has not been written for a while is a killed run's."""
    if file.exists() and time.time() - file.stat().st_mtime < LEASE_SECONDS:
        raise TimeoutError
    token, ended = uuid.uuid4().hex.encode(), threading.Event()
    file.write_bytes(token)
    if file.read_bytes() != token:
        raise TimeoutError

    def renew() -> None:
        while not ended.wait(LEASE_SECONDS / _RENEWALS):
            with suppress(OSError):
                file.write_bytes(token)

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()
        file.unlink(missing_ok=True)

"""Writing a folder so that it appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lngspark.errors import InputError
from lngspark.reading.sources import RUN_FILE, WORK_SUFFIX, parse_run

REPORT_FILE = "report.html"
EVALUATION_FILE = "evaluation.json"
EXPLANATION_FILE = "explanation.json"
_LEFT_BY_DESKTOPS = {".DS_Store", "Thumbs.db", "desktop.ini"}


def read_run(folder: Path) -> dict[str, Any]:
    """What `run.json` says, or nothing if lngspark didn't finish a run in this folder."""
    try:
        return parse_run((folder / RUN_FILE).read_bytes())
    except OSError:
        return {}


@contextmanager
def staged(target: Path, overwrite: bool, inputs: Iterable[Path]) -> Iterator[Path]:
    """A new folder that takes the place of `target` if the block ends well.

    The work happens beside `target`, under a lock, so the swap is two renames. The next run clears
    away what a killed one left, and puts back an old folder caught between the renames.
    """
    target = target.resolve()
    for path in map(Path.resolve, inputs):
        if path.is_relative_to(target):
            raise InputError(f"The output {target} would replace the input {path}. Choose another.")
    work = target.with_name(f".{target.name}{WORK_SUFFIX}")
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work / "lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another lngspark run is writing {target}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Can't write {target}: {error.strerror}.") from None
    new, old = work / uuid.uuid4().hex, work / "old"
    with lock:
        try:
            _clear(work, old, target)
            _check_replaceable(target, overwrite)
            new.mkdir()
            yield new
            _check_replaceable(target, overwrite)
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            _clear(work, old, target)
            with suppress(OSError):
                (work / "lock").unlink()
                work.rmdir()


def write_whole(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _clear(work: Path, old: Path, target: Path) -> None:
    if old.exists() and not target.exists():
        old.rename(target)
    for leftover in work.iterdir():
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)


def _check_replaceable(target: Path, overwrite: bool) -> None:
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    run = read_run(target)
    if not run:
        raise InputError(f"{target} exists and lngspark didn't write it. Choose another output.")
    if not overwrite:
        raise InputError(f"{target} holds an earlier result. Add --overwrite to replace it.")
    ours = {*run.get("files", []), RUN_FILE, REPORT_FILE, EVALUATION_FILE}
    found = (path for path in target.rglob("*") if not path.is_dir())
    names = (
        path.relative_to(target).as_posix() for path in found if path.name not in _LEFT_BY_DESKTOPS
    )
    if foreign := sorted(set(names) - ours):
        raise InputError(
            f"{target} has files that lngspark didn't write: {', '.join(foreign[:5])}. "
            "Move them, or choose another output."
        )

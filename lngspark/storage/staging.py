"""Writing a folder so that `run.json` is there only beside the whole of one run's files.

A mount point can't be renamed, and an object store renames a folder file by file. So the work
happens inside the folder. Once it is whole, a plan is written, which is the commit. Then the files
are moved in by steps that can be repeated, so the next run finishes what a killed one began.
"""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from lngspark.errors import InputError
from lngspark.reading.places import Place, files_below, hadoop_name, remove
from lngspark.reading.sources import RUN_FILE, WORK_FOLDER, parse_run
from lngspark.storage.locks import LEASE_SECONDS, locked

REPORT_FILE = "report.html"
EVALUATION_FILE = "evaluation.json"
EXPLANATION_FILE = "explanation.json"
_PLAN_FILE = "plan.json"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}
"""What desktops and file systems leave in any folder."""


class _Plan(msgspec.Struct):
    new: str
    """The folder that holds the new files."""
    stale: set[str]
    """The earlier run's files that the new one neither replaces nor keeps."""


def read_run(folder: Place) -> dict[str, Any]:
    """What `run.json` says, or nothing if lngspark didn't finish a run in this folder."""
    try:
        return parse_run((folder / RUN_FILE).read_bytes())
    except OSError:
        return {}


@contextmanager
def staged(target: Place, overwrite: bool, inputs: Iterable[Place]) -> Iterator[Place]:
    """A new folder, whose files take the place of those in `target` if the block ends well. It must
    leave a `run.json`. Files that this lists, and that only `target` has, stay where they are."""
    target = target.resolve()
    for place in (own.resolve() for own in inputs):
        if f"{hadoop_name(place)}/".startswith(f"{hadoop_name(target).rstrip('/')}/"):
            raise InputError(
                f"The output {target} would replace the input {place}. Choose another."
            )
    work = target / WORK_FOLDER
    with ExitStack() as stack:
        try:
            for folder in (work,) if target.exists() else (target, work):
                stack.callback(_remove_if_empty, folder)
            if target.exists() and not work.exists():
                _earlier_files(target, overwrite)  # A refusal leaves the folder untouched.
            work.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(work / "lock"))
        except TimeoutError:
            killed = f", or was killed under {LEASE_SECONDS} s ago" * (not isinstance(work, Path))
            raise InputError(f"Another lngspark run is writing {target}{killed}. Wait.") from None
        except OSError as error:
            raise InputError(f"Can't write {target}: {error.strerror}.") from None
        _settle(target)
        _earlier_files(target, overwrite)
        stack.callback(_settle, target)
        new = work / uuid.uuid4().hex
        new.mkdir()
        yield new
        stale = _earlier_files(target, overwrite) - {*read_run(new)["files"], *files_below(new)}
        write_whole(work / _PLAN_FILE, msgspec.json.encode(_Plan(new.name, stale)))


def write_whole(place: Place, data: bytes) -> None:
    partial = place.parent / f".{place.name}.{uuid.uuid4().hex}"
    try:
        partial.write_bytes(data)
        if isinstance(partial, Path):
            with partial.open("r+b") as file:
                os.fsync(file)
        partial.replace(place)
    finally:
        partial.unlink(missing_ok=True)


def _settle(target: Place) -> None:
    """Carry out a plan, if there is one, and clear away all else that runs have left."""
    work = target / WORK_FOLDER
    entries = {entry.name: entry for entry in work.iterdir()}
    if _PLAN_FILE in entries:
        plan = msgspec.json.decode(entries[_PLAN_FILE].read_bytes(), type=_Plan)
        if plan.new in entries and (entries[plan.new] / RUN_FILE).exists():
            _move_in(entries[plan.new], target, plan.stale)
    for entry in (own for name, own in entries.items() if name != "lock"):
        try:
            entry.unlink()  # First, so that a link is never followed.
        except OSError:
            with suppress(OSError):
                remove(entry)


def _move_in(new: Place, target: Place, stale: set[str]) -> None:
    (target / RUN_FILE).unlink(missing_ok=True)
    for name in stale.intersection(files_below(target)):
        (target / name).unlink()
    # Backwards, Spark's `_SUCCESS` comes after the parts that it vouches for.
    names = [name for name in reversed(files_below(new)) if name != RUN_FILE]
    for folder in _folders(names):
        (target / folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        (new / name).replace(target / name)
    for folder in _folders(stale):
        _remove_if_empty(target / folder)
    (new / RUN_FILE).replace(target / RUN_FILE)


def _folders(names: Iterable[str]) -> set[str]:
    return {name.rpartition("/")[0] for name in names} - {""}


def _remove_if_empty(folder: Place) -> None:
    with suppress(OSError):
        if not any(folder.iterdir()):
            folder.rmdir()


def _earlier_files(target: Place, overwrite: bool) -> set[str]:
    """Those that may be replaced, if there are no others."""
    if target.is_dir() and {own.name for own in target.iterdir()} <= {WORK_FOLDER, *_LITTER}:
        return set()
    run = read_run(target)
    if not run:
        raise InputError(f"{target} exists and lngspark didn't write it. Choose another output.")
    if not overwrite:
        raise InputError(f"{target} holds an earlier result. Add --overwrite to replace it.")
    found = {
        name
        for name in files_below(target)
        if not name.startswith(f"{WORK_FOLDER}/") and _LITTER.isdisjoint(name.split("/"))
    }
    if foreign := sorted(found - {*run.get("files", []), RUN_FILE, REPORT_FILE, EVALUATION_FILE}):
        raise InputError(
            f"{target} has files that lngspark didn't write: {', '.join(foreign[:5])}. "
            "Move them, or choose another output."
        )
    return found

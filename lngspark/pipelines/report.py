"""`report`: write an output folder's page again."""

from pathlib import Path

from lngspark.errors import InputError
from lngspark.report.folder import write_report
from lngspark.storage.staging import REPORT_FILE, read_run


def report(folder: Path) -> Path:
    run = read_run(folder)
    if not run:
        raise InputError(f"{folder} is not the output of a finished lngspark run: no run.json.")
    write_report(folder, run)
    return folder / REPORT_FILE

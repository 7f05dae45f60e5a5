"""`report`: write an output folder's page again."""

from lngspark.errors import InputError
from lngspark.pipelines.run import Call, looking
from lngspark.report.folder import write_report
from lngspark.storage.staging import REPORT_FILE, read_run


def report(location: str, call: Call) -> str:
    """Returns where the page is."""
    with looking("report", call, []) as job:
        if not (run := read_run(folder := job.place(location))):
            raise InputError(f"{folder} is not the output of a finished lngspark run: no run.json.")
        write_report(folder, run)
        return str(folder / REPORT_FILE)

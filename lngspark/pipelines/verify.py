"""`verify`: one case, or a batch of PAN problems."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import pyarrow as pa

from lngspark.errors import InputError
from lngspark.execution.engine import Shards
from lngspark.methods import verifier_type
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import outputs, verification
from lngspark.pipelines.train import background_texts
from lngspark.reading.files import is_table
from lngspark.reading.problems import Case, problem_layout
from lngspark.reading.records import rows_of, usable
from lngspark.storage.exports import write_answers
from lngspark.storage.parts import read_rows
from lngspark.storage.staging import EXPLANATION_FILE

_SCHEMAS = {
    "results": verification.RESULTS,
    "votes": verification.VOTES,
    "left_out": verification.LEFT_OUT,
}


def verify_problems(
    location: str, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    with running("verify", call, [location, background], [model]) as run:
        layout = problem_layout(run.tree(location))
        given = prepare.model(run, model)
        cases = prepare.cases(run, "problems", location)
        results = _score(run, cases, _verifier(run, given, background), answers=True)
        answers = read_rows(run.folder / "answers").sort_by("problem_id")
        shutil.rmtree(run.folder / "answers")
        write_answers(rows_of(answers, "problem_id", "answer"), layout or "pan14", run.folder)
    return run, results


def verify_case(
    known: Sequence[str], questioned: str, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    with running("verify", call, [*known, questioned, background], [model]) as run:
        given = prepare.model(run, model)
        disputed = _texts(run, "questioned", questioned)
        if len(disputed) > 1:
            raise InputError(
                f"{questioned} has {len(disputed):,} texts, and a case has one. "
                "To rank authors for many texts, use `lngspark screen`."
            )
        ((name, text),) = disputed
        names = ["known"] if len(known) == 1 else [f"known {i + 1}" for i in range(len(known))]
        rows = [row for pair in zip(names, known, strict=True) for row in _texts(run, *pair)]
        case = verification.checked(Case(name, [text for _, text in rows], text, name))
        verifier = _verifier(run, given, background)
        if call.output:
            with run.stage("explaining"):
                explanation = msgspec.json.encode(verifier.explain(case.problem))
            (run.folder / EXPLANATION_FILE).write_bytes(explanation)
        results = _score(
            run, run.engine.spread([replace(case, skipped=[])]), verifier, answers=False
        )
    return run, results


def _texts(run: Run, name: str, location: str) -> list[tuple[str, str]]:
    tables = prepare.documents(run, name, location, "texts").map(usable).collect("Reading")
    authors = {author for table in tables for author in table["author"].to_pylist() if author}
    if len(authors) > 1 and name != "questioned":
        if is_table(location):
            raise InputError(
                f"{location} has texts by {len(authors):,} authors, not one. "
                "To rank them all, use `lngspark screen`."
            )
        run.notes.append(
            f"All {len(authors):,} sub-folders of {location} were taken as one author's."
        )
    return sorted(row for table in tables for row in rows_of(table, "doc_id", "text"))


def _verifier(run: Run, given: Verifier | None, background: str | None) -> Verifier:
    if given and background:
        raise InputError("A model has its own background. Give --background to `train` instead.")
    if given:
        return given
    kind, texts = verifier_type(run.settings.method), background_texts(run, background)
    with run.stage("training"):
        return kind.untrained(texts, run.settings, run.engine)


def _score(run: Run, cases: Shards[Case], model: Verifier, answers: bool) -> pa.Table:
    schemas = _SCHEMAS | ({"answers": verification.ANSWERS} if answers else {})
    outputs.write_results(run, verification.verify(cases, model, run.engine), schemas, "Scoring")
    run.notes += model.notes
    run.record["method"] = model.method
    return outputs.summarise(run, ["problem_id"])

"""`verify`: one case, or a batch of problems."""

from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
import pyarrow as pa

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Shards, one_thread
from lngspark.methods import verifier_type
from lngspark.methods.verifier import Verdict, Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Input, Job, Tables
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import outputs
from lngspark.reading.files import is_table
from lngspark.reading.problems import Case, problem_layout
from lngspark.reading.records import Record, rows_of, table_of, usable
from lngspark.storage.exports import write_answers
from lngspark.storage.staging import EXPLANATION_FILE
from lngspark.text.problems import Problem

RESULTS = pa.schema(
    [
        ("problem_id", pa.string()),
        ("score", pa.float64()),
        ("decision", pa.string()),
        ("log10_lr", pa.float64()),
        ("reason", pa.string()),
    ]
)
VOTES = pa.schema(
    [
        ("problem_id", pa.string()),
        ("model", pa.string()),
        ("distance", pa.float64()),
        ("vote", pa.float64()),
        ("weight", pa.float64()),
    ]
)
ANSWERS = pa.schema([("problem_id", pa.string()), ("answer", pa.float64())])
LEFT_OUT = pa.schema(
    [("problem_id", pa.string()), ("start", pa.int64()), ("end", pa.int64()), ("words", pa.int64())]
)
_SCHEMAS = {"results": RESULTS, "votes": VOTES, "left_out": LEFT_OUT}
_BATCH = 1000


def verify_problems(
    location: str, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    """The command for a batch."""
    with running("verify", call, [location, background], [model]) as run:
        layout, given = problem_layout(run.tree(location)), prepare.model(run, model)
        cases = prepare.cases(run, run.input("problems", location))
        verifier = _verifier(run, given, background)
        batches = verify_all(cases, verifier, run.engine)
        run.write(batches, _SCHEMAS | {"answers": ANSWERS}, "Scoring")
        results = outputs.summarise(run, ["problem_id"])
        answers = rows_of(outputs.take_answers(run).sort_by("problem_id"), "problem_id", "answer")
        write_answers(answers, layout or "pan14", run.folder)
    return run, results


def verify_case(
    known: Sequence[str], questioned: str, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    """The command for one case, which is compared on the driver."""
    with running("verify", call, [*known, questioned, background], [model]) as run:
        given = prepare.model(run, model)
        name, text = questioned_text(run, run.input("questioned", questioned))
        names = ["known"] if len(known) == 1 else [f"known {i + 1}" for i in range(len(known))]
        inputs = map(run.input, names, known, strict=True)
        problem = Problem(name, [own for each in inputs for own in known_texts(run, each)], text)
        verifier = _verifier(run, given, background)
        with run.stage("scoring"), one_thread():
            if call.output:
                verdict, explanation = verifier.examine(problem)
                (run.folder / EXPLANATION_FILE).write_bytes(msgspec.json.encode(explanation))
            else:
                verdict = verifier.verify(problem)
        run.write(run.engine.spread([_tables([(name, verdict)])]), _SCHEMAS, "Scoring")
        results = outputs.summarise(run, ["problem_id"])
    return run, results


def questioned_text(job: Job, given: Input[Record]) -> tuple[str, str]:
    """The id and the text of an input that must hold one."""
    texts = _usable(job, given)
    if len(texts) > 1:
        raise InputError(
            f"{given.location} has {len(texts):,} texts, and a case has one. "
            "To rank authors for many texts, use `lngspark screen`."
        )
    return texts["doc_id"][0].as_py(), texts["text"][0].as_py()


def known_texts(job: Job, given: Input[Record]) -> list[str]:
    """The texts of an input that must be one author's."""
    texts = _usable(job, given)
    authors = set(filter(None, texts["author"].to_pylist()))
    if len(authors) > 1:
        if is_table(given.location):
            raise InputError(
                f"{given.location} has texts by {len(authors):,} authors, not one. "
                "To rank them all, use `lngspark screen`."
            )
        job.note(
            f"All {len(authors):,} sub-folders of {given.location} were taken as one author's."
        )
    return [text for _, text in sorted(rows_of(texts, "doc_id", "text"))]


def choose_verifier(job: Job, model: Verifier | None, background: Input[Record] | None) -> Verifier:
    """The model, or else what the method can learn from the background."""
    if model and background:
        raise InputError("A model has its own background. Give one or the other.")
    if model:
        return model
    kind, texts = verifier_type(job.settings.method), prepare.background_texts(job, background)
    with job.stage("training"):
        return kind.untrained(texts, job.settings, job.engine)


def verify_all(cases: Shards[Case], verifier: Verifier, engine: Engine) -> Shards[Tables]:
    """Batches of `results`, `votes`, `left_out` and `answers`."""
    shared = engine.share(verifier)

    def verdict(case: Case) -> Verdict:
        return Verdict.unscored(case.reason) if case.reason else shared.value.verify(case.problem)

    def batches(_: int, part: Iterator[Case]) -> Iterator[Tables]:
        verdicts = ((case.problem_id, verdict(case)) for case in part if case.problem_id)
        while batch := list(islice(verdicts, _BATCH)):
            yield _tables(batch)

    return cases.map_partitions(batches)


def _usable(job: Job, given: Input[Record]) -> pa.Table:
    return pa.concat_tables(prepare.documents(job, given, "texts").map(usable).collect("Reading"))


def _verifier(run: Run, model: Verifier | None, background: str | None) -> Verifier:
    others = run.input("background", background) if background else None
    verifier = choose_verifier(run, model, others)
    run.notes += verifier.notes
    run.record["method"] = verifier.method
    return verifier


def _tables(verdicts: list[tuple[str, Verdict]]) -> Tables:
    results = [(name, v.score, v.decision, v.log10_lr, v.reason) for name, v in verdicts]
    votes = [(name, *vote) for name, verdict in verdicts for vote in verdict.votes]
    return {
        "results": table_of(results, RESULTS),
        "votes": table_of(votes, VOTES),
        "left_out": table_of(
            [(name, *span) for name, v in verdicts for span in v.left_out], LEFT_OUT
        ),
        "answers": table_of([(name, verdict.answer) for name, verdict in verdicts], ANSWERS),
    }

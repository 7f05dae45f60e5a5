"""The verification job: problems in, a verdict for each out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from lngspark.execution.engine import Engine, Shards
from lngspark.methods.verifier import Verdict, Verifier, too_little_text
from lngspark.reading.problems import Case
from lngspark.reading.records import table_of
from lngspark.reading.statistics import InputStatistics
from lngspark.text.normal import digest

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
_BATCH = 1000


def checked(case: Case) -> Case:
    """With a reason, and listed as skipped, if it has too little text for any method."""
    reason = None if case.reason or not case.problem_id else too_little_text(case.problem)
    if reason is None:
        return case
    culprit = case.questioned_id if "questioned" in reason else case.problem_id or ""
    return replace(case, reason=reason, skipped=[*case.skipped, (culprit, reason)])


def ledger_of(cases: Iterable[Case]) -> InputStatistics:
    """`used` counts problems that can be scored, and `skipped` the files or rows that can't."""
    ledger = InputStatistics()
    for case in cases:
        ledger.skip(case.skipped)
        if case.problem_id and not case.reason:
            ledger.use(case.problem_id.encode() + b"".join(map(digest, case.problem.texts)))
            ledger.encodings.update(case.encodings)
    return ledger


def verify(cases: Shards[Case], model: Verifier, engine: Engine) -> Shards[dict[str, pa.Table]]:
    """Batches of `results`, `votes`, `left_out` and `answers`."""
    shared = engine.share(model)

    def judge(_: int, part: Iterator[Case]) -> Iterator[dict[str, pa.Table]]:
        verdicts = ((c.problem_id, verdict_of(c, shared.value)) for c in part if c.problem_id)
        while batch := list(islice(verdicts, _BATCH)):
            yield verdict_tables(batch)

    return cases.map_partitions(judge)


def verdict_of(case: Case, model: Verifier) -> Verdict:
    return Verdict.unscored(case.reason) if case.reason else model.verify(case.problem)


def verdict_tables(verdicts: list[tuple[str, Verdict]]) -> dict[str, pa.Table]:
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

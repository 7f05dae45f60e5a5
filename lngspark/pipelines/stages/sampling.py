"""Bounded samples of an input, for the methods to learn from on the driver."""

import heapq
from collections.abc import Mapping

import pyarrow as pa

from lngspark.execution.engine import Engine, Shards
from lngspark.methods.pairing import PASSAGE_CHARS
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.passages import cut_passages
from lngspark.reading.problems import Case
from lngspark.reading.records import rows_of
from lngspark.text.normal import digest
from lngspark.text.problems import Problem, Text, named_author

MOST_PROBLEMS = 5000
MOST_PASSAGES = 2500
_MOST_AUTHORS = 600


def sample_texts(documents: Shards[pa.Table], engine: Engine) -> list[Text]:
    passages = documents.map(lambda table: cut_passages(table, PASSAGE_CHARS)).keep()
    most_chars = 2 * MOST_PASSAGES * PASSAGE_CHARS
    sample = Authors(passages, engine).sample(MOST_PASSAGES, _MOST_AUTHORS, most_chars)
    passages.release()
    rows = rows_of(sample, "text", "language", "author", "source")
    return [Text(text, code, named_author(writer), source) for text, code, writer, source in rows]


def sample_problems(
    cases: Shards[Case], truth: Mapping[str, bool], engine: Engine
) -> list[Problem]:
    labels = engine.share(truth)

    def labelled(case: Case) -> list[Problem]:
        same = labels.value.get(case.problem_id or "")
        return [] if case.reason or same is None else [case.problem._replace(same=same)]

    def draw(lists: list[list[Problem]]) -> list[Problem]:
        problems = [problem for part in lists for problem in part]
        return heapq.nsmallest(MOST_PROBLEMS, problems, lambda p: digest(p.problem_id))

    drawn = cases.map_partitions(lambda _, part: [draw(list(map(labelled, part)))])
    return sorted(drawn.reduce(draw, "Sampling"), key=lambda problem: problem.problem_id)

"""Bounded samples of an input, for the methods to learn from on the driver."""

import heapq
from collections.abc import Mapping
from itertools import pairwise

import pyarrow as pa

from lngspark.execution.engine import Engine, Shards
from lngspark.methods.pairing import PASSAGE_CHARS
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.passages import bounds_of, cut_passages
from lngspark.reading.problems import Case
from lngspark.reading.records import rows_of
from lngspark.text.language import main_language
from lngspark.text.normal import digest
from lngspark.text.passages import chunks
from lngspark.text.problems import Problem, Text, named_author

MOST_PROBLEMS = 5000
_SAMPLE_CHARS = 7_000_000


def sample_texts(documents: Shards[pa.Table], engine: Engine) -> list[Text]:
    """Long texts are cut into passages, and one author's short posts are joined up."""
    passages = documents.map(lambda table: cut_passages(table, PASSAGE_CHARS)).keep()
    sample = Authors(passages, engine).sample(_SAMPLE_CHARS)
    passages.release()
    bounds = bounds_of(sample["author"])
    starts = chunks(sample["chars"].to_numpy(), bounds, PASSAGE_CHARS // 2)[0].tolist()
    rows = [Text(*row) for row in rows_of(sample, "text", "language", "author", "source")]
    return [_joined(rows[start:stop]) for start, stop in pairwise(starts)]


def _joined(posts: list[Text]) -> Text:
    text, language = "\n\n".join(p.text for p in posts), main_language(p.language for p in posts)
    return Text(text, language, named_author(posts[0].writer), posts[0].source)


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

"""From a job's inputs to documents, authors and cases, with an account of every file and row.

The command line, Python and DataFrames all come through here, and so agree on what is used.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.execution.engine import Shards
from lngspark.methods import screener_type
from lngspark.methods.screener import Screener
from lngspark.methods.verifier import Verifier, too_little_text
from lngspark.pipelines.job import Audited, Input, Job
from lngspark.pipelines.stages import copying
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.passages import counted_schema, cut_passages
from lngspark.pipelines.stages.repeats import drop_repeats, without_shared
from lngspark.pipelines.stages.sampling import sample_texts
from lngspark.reading.documents import Role, read_documents, settle_ids
from lngspark.reading.files import KINDS
from lngspark.reading.problems import Case, read_cases, settle_cases
from lngspark.reading.records import (
    SKIPPED,
    Record,
    document_tables,
    rows_of,
    skipped,
    table_of,
    with_column,
    with_reasons,
)
from lngspark.reading.sources import Tree
from lngspark.reading.statistics import InputStatistics
from lngspark.reasons import Reason
from lngspark.storage.index import Index, is_index, refuse_damaged_index
from lngspark.storage.model import read_model
from lngspark.storage.staging import read_run
from lngspark.text.problems import Text

Model = Verifier | str | PathLike[str]
Check = Callable[[pa.Table], pa.Table]
"""Gives a reason to each document that a job can't use."""
Cut = Callable[[Shards[pa.Table]], Shards[pa.Table]]
"""Leaves passages out of documents."""

_LAYOUT = """
Put each author's texts in a sub-folder:
  {root}/first author/letter.txt
  {root}/second author/essay.txt
or give a table with an `author` column (--author-column names another)."""
_CASES_AT_ONCE = 1000
_JOINT_AUTHORS = 2
_SHARED_TEXTS_LISTED = 100


def read(job: Job, given: Input[Record], role: Role) -> Shards[pa.Table]:
    """An input's rows as tables of documents, each id used once. Nothing is accounted for yet."""
    if isinstance(given.content, Tree):
        refuse_damaged_index(given.content)
        return read_documents(given.content, role, job.settings, job.engine)
    tables = given.content.flat_map(document_tables)
    return settle_ids(tables, role, _partitions(job, given.content), job.settings.language)


def documents(
    job: Job,
    given: Input[Record],
    role: Role,
    check: Check | None = None,
    cut: Cut | None = None,
    most_filings: int = _JOINT_AUTHORS,
    stored: Shards[pa.Table] | None = None,
) -> Shards[pa.Table]:
    """An input's documents, where each that is skipped has its reason.

    Among known or background texts, one author's text counts once. A text under several authors
    counts for each of up to `most_filings`, and else for none. `stored` is the passages of an index
    that the documents will join: these count as earlier texts, and there need be no new one.
    """
    tables = read(job, given, role)
    tables = (tables.map(check) if check else tables).keep()
    if role != "texts":
        tables = _without_repeats(job, tables, most_filings, stored)
    if cut:
        with job.stage("looking for copies"):
            tables = cut(tables).keep()
    if not given.returned:
        _account_for(job, given, tables, required=stored is None, were_cut=cut is not None)
    return tables


def skip_tiny(documents: pa.Table, screener: Screener) -> pa.Table:
    least = screener.least_chars
    start = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(documents["text"], 0, 200))
    lengths = pc.fill_null(pc.utf8_length(start), least).to_numpy()
    doubtful = np.flatnonzero(lengths < least).tolist()
    rows = [row for row in doubtful if len(documents["text"][row].as_py().strip()) < least]
    return with_reasons(documents, dict.fromkeys(rows, Reason.TOO_SHORT), least=least)


def model(job: Job, given: Model | None) -> Verifier | None:
    if given is None or isinstance(given, Verifier):
        return given and given.adopt(job.settings)
    found = read_model(path := job.place(fspath(given)))
    job.record["model"] = {"path": fspath(given), **read_run(path)["model"]}
    return found.adopt(job.settings)


def screener(job: Job, model: Verifier | None) -> Screener:
    """A model knows its method."""
    return screener_type(model.method if model else job.settings.method).of(job.settings, model)


def listed_authors(
    job: Job, given: Input[Record], model: Verifier | None = None, joint: bool = True
) -> tuple[Authors, Screener]:
    """From texts or from an index, with the method that counts them. An index knows its own.

    A text under two authors counts for both if `joint`, and else for neither.
    """
    if not (isinstance(given.content, Tree) and is_index(given.content)):
        chosen = screener(job, model)
        check, cut = partial(skip_tiny, screener=chosen), each_others_copies(job, chosen)
        tables = documents(job, given, "authors", check, cut, _JOINT_AUTHORS if joint else 1)
        return as_authors(job, tables, chosen), chosen
    index = Index.open(given.content, job.settings)
    if model and model.method != (method := index.screener.method):
        raise InputError(f"The index's method is {method}; the model's, {model.method}.")
    passages = index.read(job.engine, counted_schema(index.screener)).keep()
    passages = passages if joint else without_shared(passages, job.engine)
    authors = Authors(passages, job.engine, index.shingles(job.engine, copying.KNOWN))
    if not len(authors.names):
        raise InputError(f"The index {given.location} has no authors.")
    sha256 = hashlib.sha256(json.dumps(given.content.run).encode()).hexdigest()
    job.record["index"] = {"path": given.location, "generation": index.generation, "sha256": sha256}
    return authors, index.screener


def background_authors(job: Job, given: Input[Record] | None, screener: Screener) -> Authors | None:
    if given is None:
        return None
    cut = each_others_copies(job, screener) if screener.cuts_copies else None
    tables = documents(job, given, "either", partial(skip_tiny, screener=screener), cut)
    return as_authors(job, tables, screener, copying.widely_copied if cut else None)


def each_others_copies(job: Job, screener: Screener, stored: Shards[pa.Table] | None = None) -> Cut:
    """For known texts, which lose what another author has too, among them or in an index. For a
    method that counts whole texts, they only get their shingles."""

    def cut(tables: Shards[pa.Table]) -> Shards[pa.Table]:
        own = tables.map(partial(copying.with_shingles, screener=screener)).keep()
        if not screener.cuts_copies:
            return own
        known = own.map(copying.as_known)
        known = known.union(stored) if stored else known
        budget = job.engine.share_budget(job.settings.broadcast_mb)
        marked = copying.mark_copies(own, known, job.engine, budget, by_author=True)
        return marked.map(partial(copying.without_each_others, screener=screener))

    return cut


def known_texts_copies(
    job: Job, screener: Screener, authors: Authors, background: Authors | None = None
) -> Cut:
    """For questioned texts, which lose what any listed author has, or several of a background."""
    known = authors.shingles or job.engine.spread([copying.KNOWN.empty_table()])
    known = known.union(background.shingles) if background and background.shingles else known
    budget = job.engine.share_budget(job.settings.broadcast_mb)

    def cut(tables: Shards[pa.Table]) -> Shards[pa.Table]:
        own = tables.map(partial(copying.with_shingles, screener=screener))
        marked = copying.mark_copies(own, known, job.engine, budget, by_author=False)
        return marked.map(partial(copying.without_known, screener=screener))

    return cut


def background_texts(job: Job, given: Input[Record] | None) -> list[Text]:
    return sample_texts(documents(job, given, "either"), job.engine) if given else []


def as_authors(
    job: Job,
    tables: Shards[pa.Table],
    screener: Screener,
    known: Callable[[pa.Table], pa.Table] | None = copying.as_known,
) -> Authors:
    """From documents that `each_others_copies` has cut."""
    passages = tables.map(partial(cut_passages, chars=screener.chunk_chars))
    return Authors(passages.keep(), job.engine, tables.map(known) if known else None)


def cases(job: Job, given: Input[Case]) -> Shards[Case]:
    """An input's verification problems, each id used once."""
    if isinstance(given.content, Tree):
        found = read_cases(given.content, job.settings, job.engine)
    else:
        found = settle_cases(given.content.flat_map(iter), _partitions(job, given.content))
    found = found.map(_checked)
    if given.returned:
        return found
    found = found.keep()
    statistics = job.audit(in_batches(found).map(audit_cases), {"skipped": SKIPPED})
    if not statistics.used and not any(found.map(lambda c: bool(c.problem_id)).collect("Reading")):
        statistics.require_something(given.location, "problems")
    job.account(given, statistics)
    return found


def in_batches(found: Shards[Case]) -> Shards[list[Case]]:
    def batches(_: int, part: Iterator[Case]) -> Iterator[list[Case]]:
        return iter(lambda: list(islice(part, _CASES_AT_ONCE)), [])

    return found.map_partitions(batches)


def audit_cases(batch: list[Case]) -> Audited:
    rows = table_of((row for case in batch for row in case.skipped), SKIPPED)
    return {"skipped": rows}, InputStatistics.of_cases(batch)


def _checked(case: Case) -> Case:
    """With a reason, and listed as skipped, if it has too little text for any method."""
    if case.reason or not case.problem_id or not (shortfall := too_little_text(case.problem)):
        return case
    culprit = case.questioned_id if shortfall.side == "questioned" else case.problem_id
    reason = shortfall.reason
    return replace(case, reason=reason, skipped=[*case.skipped, (culprit, reason)])


def _partitions(job: Job, batches: Shards[Any]) -> int:
    return job.settings.partitions or max(batches.partitions, job.engine.slots)


def _without_repeats(
    job: Job, tables: Shards[pa.Table], most_filings: int, stored: Shards[pa.Table] | None
) -> Shards[pa.Table]:
    with job.stage("reading"):
        tables, shared = drop_repeats(tables, job.engine, most_filings, stored)
    if shared:
        job.record.setdefault("texts_under_several_authors", []).extend(
            [{"author": author, "doc_id": doc_id} for author, doc_id in text.filings]
            for text in shared[:_SHARED_TEXTS_LISTED]
        )
        example = " and ".join(f"{doc_id} ({author})" for author, doc_id in shared[0].filings[:3])
        job.note(
            f"The same text is filed under two or more authors: {example}. "
            f"Such texts: {len(shared):,}.",
            recorded=True,
        )
    return tables


def audit(job: Job, name: str, tables: Shards[pa.Table], were_cut: bool) -> InputStatistics:
    """Keep what was skipped of an input's documents, and what was left out."""
    # Ids belong to their input, so a reason says which input it is about, unless that is plain.
    suffix = "" if name in ("texts", "input") else f" (in {name})"

    def audited(table: pa.Table) -> Audited:
        rows, statistics = skipped(table), InputStatistics.of_documents(table)
        rows = with_column(rows, "reason", pc.binary_join_element_wise(rows["reason"], suffix, ""))
        if not were_cut:
            return {"skipped": rows}, statistics
        passages = copying.passages_left_out(table, name)
        for reason, words in rows_of(passages, "reason", "words"):
            statistics.left_out[reason] += words
        return {"skipped": rows, "left_out": passages}, statistics

    schemas = {"skipped": SKIPPED} | ({"left_out": copying.LEFT_OUT} if were_cut else {})
    return job.audit(tables.map(audited), schemas)


def _account_for(
    job: Job, given: Input[Record], tables: Shards[pa.Table], required: bool, were_cut: bool
) -> None:
    statistics = audit(job, given.name, tables, were_cut)
    from_files = isinstance(given.content, Tree)
    if not statistics.used and (ids := statistics.coded.get(Reason.NO_AUTHOR)):
        loose = ", ".join(ids) + (", …" if statistics.skipped > len(ids) else "")
        layout = _LAYOUT.format(root=Path(given.location).stem or "authors") if from_files else ""
        raise InputError(f"No text in {given.location} has an author: {loose}.{layout}")
    if required:
        statistics.require_something(given.location, KINDS if from_files else "texts")
    job.account(given, statistics)

"""PAN's verification problems: the folders of 2013-15, and the `pairs.jsonl` of 2020-23."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any, Literal

import pyarrow as pa

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Shards
from lngspark.reading.documents import corpus_parts, read_part, repeats
from lngspark.reading.files import read_file, read_rows, reason_for
from lngspark.reading.records import Record, cleaned
from lngspark.reading.rows import Columns
from lngspark.reading.source import Source
from lngspark.reading.sources import Tree, pack, printable
from lngspark.reading.tables import cell_name
from lngspark.reasons import Reason
from lngspark.settings import Settings
from lngspark.text.problems import Problem

Layout = Literal["pan13", "pan14", "pairs"]
PROBLEMS = pa.schema(
    [
        ("problem_id", pa.string()),
        ("known", pa.list_(pa.large_string())),
        ("questioned", pa.large_string()),
        ("questioned_id", pa.string()),
        ("reason", pa.string()),
        ("skipped", pa.list_(pa.list_(pa.string()))),
        ("encodings", pa.list_(pa.string())),
    ]
)
_PAIR_COLUMNS = Columns(("pair", "id", "discourse_type", "discourse_types"))
_LAYOUT_FILES = re.compile(r"truth\.(txt|jsonl?)|contents\.json", re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    """A problem as it was read. With a `reason` it can't be scored; with no id it is only files."""

    problem_id: str | None
    known: list[str] = field(default_factory=list)
    questioned: str = ""
    questioned_id: str = ""
    reason: str | None = None
    skipped: list[tuple[str, str]] = field(default_factory=list)
    encodings: list[str] = field(default_factory=list)

    @property
    def problem(self) -> Problem:
        return Problem(self.problem_id or "", self.known, self.questioned)


def problem_layout(tree: Tree) -> Layout | None:
    """Which of PAN's layouts the input has, if any."""
    if tree.run:
        layout: Layout | None = tree.run.get("layout")
        return layout
    if _pairs_file(tree):
        return "pairs"
    folders = {_folder(file) for file in tree.files if _stem(file) == "unknown"}
    if not any(_is_known(file) and _folder(file) in folders for file in tree.files):
        return None
    from_2013 = all(re.fullmatch(r"[A-Z]{2}\d\d", folder) for folder in folders)
    return "pan13" if from_2013 and not tree.find("contents.json") else "pan14"


def read_cases(tree: Tree, settings: Settings, engine: Engine) -> Shards[Case]:
    layout = problem_layout(tree)
    if layout is None:
        raise InputError(
            f"{tree.root} has no problems. lngspark looked for a pairs.jsonl, and for folders "
            "that each hold known*.txt and unknown.txt."
        )
    if tree.run:
        parts = pack([[part] for part in corpus_parts(tree, "problems")], engine)
        cases = tree.spread(parts, engine).flat_map(_stored_cases)
    elif pairs := _pairs_file(tree):
        cases = tree.spread([[pairs]], engine).flat_map(partial(_pair_cases, settings=settings))
    else:
        files = sorted((f for f in tree.files if not _LAYOUT_FILES.fullmatch(f.name)), key=_folder)
        tasks = pack([list(group) for _, group in groupby(files, _folder)], engine)
        root_name = printable(tree.root.rstrip("/").rpartition("/")[2])
        read = partial(_folder_cases, settings=settings, root_name=root_name)
        cases = tree.spread(tasks, engine).flat_map(read)
    return settle_cases(cases, engine.partitions_for(tree.size, settings.partitions))


def settle_cases(cases: Shards[Case], partitions: int) -> Shards[Case]:
    """Answer each id once. This evens out partitions too."""
    keyed = cases.map(
        lambda case: (zlib.crc32((case.problem_id or "").encode()) % partitions, case)
    )
    return keyed.shuffle(partitions).map_partitions(lambda _, part: _settled(list(part)))


def make_case(problem_id: str, known: list[Record], questioned: list[Record]) -> Case:
    known, questioned = list(map(cleaned, known)), list(map(cleaned, questioned))
    records = known + questioned
    skipped = [(record.doc_id, record.reason) for record in records if record.reason]
    if skipped:
        reason = "; ".join(f"{doc_id}: {reason}" for doc_id, reason in skipped[:3])
    elif len(questioned) > 1:
        reason = "there is more than one questioned text"
    elif not known or not questioned:
        reason = f"there is no {'questioned' if known else 'known'} text"
    else:
        texts = [record.text or "" for record in records]
        encodings = [record.encoding for record in records if record.encoding]
        return Case(problem_id, texts[:-1], texts[-1], questioned[0].doc_id, encodings=encodings)
    skipped = skipped or [(record.doc_id, reason) for record in records] or [(problem_id, reason)]
    return Case(problem_id, reason=reason, skipped=skipped)


def _settled(cases: list[Case]) -> Iterator[Case]:
    cases.sort(key=lambda case: (case.problem_id or "", case.skipped))
    identities = [case.problem_id or row for row, case in enumerate(cases)]
    reasons = repeats(identities, [(*case.known, case.questioned) for case in cases])
    for row, case in enumerate(cases):
        if row in reasons:
            # One answer stands for all the rows that disagree.
            first = reasons[row] is Reason.CONFLICTING_ID and (
                row == 0 or identities[row - 1] != identities[row]
            )
            reason = reasons[row].worded()
            skipped = [(case.problem_id or "", reason)]
            yield Case(case.problem_id if first else None, reason=reason, skipped=skipped)
        else:
            yield case


def _folder_cases(sources: list[Source], settings: Settings, root_name: str) -> Iterator[Case]:
    for folder, files in groupby(sorted(sources, key=lambda f: (_folder(f), f.name)), _folder):
        known: list[Record] = []
        questioned: list[Record] = []
        others = []
        for file in files:
            if _is_known(file) or _stem(file) == "unknown":
                (known if _is_known(file) else questioned).extend(read_file(file, settings))
            else:
                others.append((file.name, file.trouble or "named neither known* nor unknown"))
        if known or questioned:
            case = make_case(folder or root_name, known, questioned)
            yield replace(case, skipped=case.skipped + others)
        else:
            yield Case(None, skipped=others)


def _pair_cases(sources: list[Source], settings: Settings) -> Iterator[Case]:
    (source,) = sources
    try:
        for row in read_rows(source, _PAIR_COLUMNS, settings.encoding):
            problem_id = cell_name(row.cells.get("id"))
            if row.reason or problem_id is None:
                reason = row.reason or "has no id"
                yield Case(None, skipped=[(f"{source.name}:{row.number}", reason)])
            else:
                yield _pair_case(printable(problem_id), row.cells)
    except Exception as error:
        yield Case(None, skipped=[(source.name, reason_for(error))])


def _pair_case(problem_id: str, cells: dict[str, Any]) -> Case:
    pair = cells["pair"]
    if not (isinstance(pair, list) and len(pair) == 2 and all(isinstance(t, str) for t in pair)):
        reason = "`pair` is not a list of two texts"
        return Case(problem_id, reason=reason, skipped=[(problem_id, reason)])
    if "discourse_type" in cells or "discourse_types" in cells:  # PAN 2022-23 spell line breaks.
        pair = [text.replace("<nl>", "\n").replace("<new>", "\n\n") for text in pair]
    known, questioned = Record(f"{problem_id}/0", pair[0]), Record(f"{problem_id}/1", pair[1])
    return make_case(problem_id, [known], [questioned])


def _stored_cases(sources: list[Source]) -> Iterator[Case]:
    for source in sources:
        for row in read_part(source, PROBLEMS).to_pylist():
            yield Case(**row | {"skipped": [tuple(entry) for entry in row["skipped"]]})


def _pairs_file(tree: Tree) -> Source | None:
    if not tree.is_file:
        return tree.find("pairs.jsonl") or tree.find("pairs.jsonl.gz")
    file = tree.files[0] if tree.files else None
    if file is None or not re.search(r"\.(jsonl|ndjson)(\.gz)?$", file.name.lower()):
        return None
    if file.name.lower().startswith("pairs."):
        return file
    return file if re.search(rb'[{,]\s*"pair"\s*:\s*\[', tree.read_bytes(file, 4096)) else None


def _folder(file: Source) -> str:
    return file.name.rpartition("/")[0]


def _stem(file: Source) -> str:
    return file.base_name.lower().partition(".")[0]


def _is_known(file: Source) -> bool:
    return _stem(file).startswith("known")

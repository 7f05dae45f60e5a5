"""The statistics of an input: what was used, what was skipped, and a hash of it all."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.reading.problems import Case
from lngspark.reading.records import rows_of, skipped, usable
from lngspark.reasons import Reason
from lngspark.text.normal import digest

_EXAMPLES = 5
_REASONS = 20


@dataclass
class InputStatistics:
    used: int = 0
    skipped: int = 0
    encodings: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    """Words, by the reason."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few ids for each of the first few reasons to skip."""
    coded: dict[Reason, list[str]] = field(default_factory=dict)
    """A few ids for every `Reason` that occurs."""
    checksum: int = 0
    """A sum of SHA-256 values, so that neither order nor partitioning changes it."""

    @classmethod
    def of_documents(cls, documents: pa.Table) -> InputStatistics:
        statistics = cls()
        kept = usable(documents, "doc_id", "author", "digest", "encoding", "language")
        statistics.encodings.update(filter(None, kept["encoding"].to_pylist()))
        statistics.languages.update(kept["language"].to_pylist())
        for doc_id, author, content in rows_of(kept, "doc_id", "author", "digest"):
            statistics.use(f"{doc_id}\0{author or ''}\0".encode() + content)
        statistics.skip(rows_of(skipped(documents), "doc_id", "reason"))
        coded = documents.select(["doc_id", "code"]).filter(pc.is_valid(documents["code"]))
        for doc_id, code in rows_of(coded, "doc_id", "code"):
            _add_examples(statistics.coded, Reason[code], [doc_id])
        return statistics

    @classmethod
    def of_cases(cls, cases: Iterable[Case]) -> InputStatistics:
        """`used` counts problems that can be scored, and `skipped` the files or rows that can't."""
        statistics = cls()
        for case in cases:
            statistics.skip(case.skipped)
            if case.problem_id and not case.reason:
                statistics.use(case.problem_id.encode() + b"".join(map(digest, case.problem.texts)))
                statistics.encodings.update(case.encodings)
        return statistics

    @classmethod
    def total(cls, parts: Iterable[InputStatistics]) -> InputStatistics:
        total = cls()
        for part in parts:
            total.used += part.used
            total.skipped += part.skipped
            total.checksum += part.checksum
            total.encodings += part.encodings
            total.left_out += part.left_out
            total.languages += part.languages
            for reason, ids in part.examples.items():
                total._note(reason, ids)
            for code, ids in part.coded.items():
                _add_examples(total.coded, code, ids)
        return total

    def use(self, identity: bytes) -> None:
        self.used += 1
        self.checksum += int.from_bytes(hashlib.sha256(identity).digest())

    def skip(self, rows: Iterable[tuple[Any, ...]]) -> None:
        for doc_id, reason in rows:
            self.skipped += 1
            self._note(reason, [doc_id])

    def reasons(self) -> list[str]:
        first_few = sorted(self.examples.items())[:_EXAMPLES]
        lines = [f"{', '.join(ids)}: {reason}" for reason, ids in first_few]
        more = self.skipped - sum(len(ids) for _, ids in first_few)
        return [*lines, f"and {more:,} more"] if more else lines

    def require_something(self, name: str, looked_for: str) -> None:
        if not self.used:
            found = "".join(f"\n  {line}" for line in self.reasons())
            raise InputError(f"Nothing usable in {name}. lngspark looked for {looked_for}.{found}")

    def record(self) -> dict[str, Any]:
        return {
            "used": self.used,
            "skipped": self.skipped,
            "hash": f"{self.checksum % 2**256:064x}",
            "encodings": dict(sorted(self.encodings.items())),
            "languages": dict(sorted(self.languages.items())),
            "words_left_out": dict(sorted(self.left_out.items())),
        }

    def _note(self, reason: str, ids: list[str]) -> None:
        if reason in self.examples or len(self.examples) < _REASONS:
            _add_examples(self.examples, reason, ids)


def _add_examples(examples: dict[Any, list[str]], key: object, ids: list[str]) -> None:
    examples[key] = sorted([*examples.get(key, []), *ids])[:_EXAMPLES]

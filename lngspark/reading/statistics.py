"""The account of an input: what was used, what was skipped, and a hash of it all."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from lngspark.errors import InputError
from lngspark.reading.records import rows_of, skipped, usable

_EXAMPLES = 5
_REASONS = 20


@dataclass
class InputStatistics:
    used: int = 0
    skipped: int = 0
    encodings: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few ids for each of the first few reasons to skip."""
    checksum: int = 0
    """A sum of SHA-256 values, so that neither order nor partitioning changes it."""

    @classmethod
    def of_documents(cls, documents: pa.Table) -> "InputStatistics":
        ledger, kept = cls(), usable(documents)
        ledger.encodings.update(filter(None, kept["encoding"].to_pylist()))
        ledger.languages.update(kept["language"].to_pylist())
        for doc_id, author, digest in rows_of(kept, "doc_id", "author", "digest"):
            ledger.use(f"{doc_id}\0{author or ''}\0".encode() + digest)
        ledger.skip(rows_of(skipped(documents), "doc_id", "reason"))
        return ledger

    @classmethod
    def total(cls, ledgers: Iterable["InputStatistics"]) -> "InputStatistics":
        total = cls()
        for ledger in ledgers:
            total.used += ledger.used
            total.skipped += ledger.skipped
            total.checksum += ledger.checksum
            total.encodings += ledger.encodings
            total.languages += ledger.languages
            for reason, ids in ledger.examples.items():
                total._note(reason, ids)
        return total

    def use(self, identity: bytes) -> None:
        self.used += 1
        self.checksum += int.from_bytes(hashlib.sha256(identity).digest())

    def skip(self, rows: Iterable[tuple[Any, ...]]) -> None:
        for doc_id, reason in rows:
            self.skipped += 1
            self._note(reason, [doc_id])

    def reasons(self) -> list[str]:
        return [f"{', '.join(ids)}: {reason}" for reason, ids in sorted(self.examples.items())]

    def require_something(self, name: str, looked_for: str) -> None:
        if not self.used:
            found = "".join(f"\n  {line}" for line in self.reasons()[:_EXAMPLES])
            raise InputError(f"Nothing usable in {name}. lngspark looked for {looked_for}.{found}")

    def warn(self, name: str) -> None:
        """For Python callers, who have no `skipped/` folder to look in."""
        if self.skipped:
            reasons = "; ".join(self.reasons()[:_EXAMPLES])
            warnings.warn(f"Skipped {self.skipped:,} texts in {name}. {reasons}", stacklevel=4)

    def record(self) -> dict[str, Any]:
        return {
            "used": self.used,
            "skipped": self.skipped,
            "hash": f"{self.checksum % 2**256:064x}",
            "encodings": dict(sorted(self.encodings.items())),
            "languages": dict(sorted(self.languages.items())),
        }

    def _note(self, reason: str, ids: list[str]) -> None:
        if reason in self.examples or len(self.examples) < _REASONS:
            self.examples[reason] = sorted([*self.examples.get(reason, []), *ids])[:_EXAMPLES]

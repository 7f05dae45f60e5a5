"""What a batch's report shows of its results, gathered a table at a time."""

from collections import Counter, defaultdict
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.kernels.jit import Array
from lngspark.methods.verifier import Decision
from lngspark.reading.records import rows_of
from lngspark.storage.parts import best_first

_ROWS = 1000
_GROUPS = 100
_MEMBERS = 12


class Overview:
    """Of a screening, only first ranks count. A group is a cluster, or one author's claims."""

    def __init__(self) -> None:
        self.sizes = Counter[Any]()
        self._best: list[pa.Table] = []
        self._scores: dict[str, list[Array]] = {decision: [] for decision in get_args(Decision)}
        self._members: dict[Any, set[str]] = defaultdict(set)

    def add(self, table: pa.Table) -> None:
        if "rank" in table.column_names:
            table = table.filter(pc.equal(table["rank"], 1)).drop_columns("rank")
        self._best = [best_first(pa.concat_tables([*self._best, table]))[:_ROWS]]
        for decision, parts in self._scores.items():
            parts.append(table["score"].filter(pc.equal(table["decision"], decision)).to_numpy())
        claims = table.filter(pc.equal(table["decision"], "same"))
        if "cluster" in table.column_names:
            for cluster, *pair in rows_of(claims, "cluster", "author_a", "author_b"):
                self._members[cluster].update(pair)
                self.sizes[cluster] = len(self._members[cluster])
        elif "author" in table.column_names:
            for author, doc_id in rows_of(claims, "author", "doc_id"):
                self.sizes[author] += 1
                if len(self._members[author]) < _MEMBERS:
                    self._members[author].add(doc_id)

    def best(self) -> pa.Table:
        """The strongest rows, without the columns that are empty."""
        (rows,) = self._best
        return rows.select([n for n in rows.column_names if rows[n].null_count < len(rows)])

    def scores(self) -> dict[str, Array]:
        """For each decision that occurs."""
        joined = {decision: np.concatenate(parts) for decision, parts in self._scores.items()}
        return {decision: scores for decision, scores in joined.items() if len(scores)}

    def groups(self) -> list[tuple[Any, int, str]]:
        """The name, size and first members of the largest."""
        return [
            (
                name,
                size,
                ", ".join(sorted(self._members[name])[:_MEMBERS]) + ", …" * (size > _MEMBERS),
            )
            for name, size in self.sizes.most_common(_GROUPS)
        ]

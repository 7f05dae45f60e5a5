"""The k items of least cost for each query, kept in the kernels so pairs never become rows."""

from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, inlined, kernel

EMPTY = np.iinfo(np.int32).max
_CHUNK = 64
"""Costs are checked this many at a time by a vectorised loop, since few enter the top k."""


class TopK(NamedTuple):
    """A row per query, lowest cost first; ties go to the lower id."""

    costs: Array
    ids: Array

    @classmethod
    def empty(cls, queries: int, k: int) -> TopK:
        return cls(np.full((queries, k), np.inf), np.full((queries, k), EMPTY, np.int32))

    def offer(self, costs: Array, ids: Array) -> None:
        """`costs[query, i]` belongs to `ids[i]`. Offers may come in any order."""
        _offer_all(*self, costs, ids)

    def offer_each(self, offsets: Array, costs: Array, ids: Array) -> Array:
        """Query i has its own items, from `offsets[i]` to before `offsets[i + 1]`.

        Returns `[query, place]`: the offered item that is now there, or for one that was in place p
        before, -1 - p.
        """
        return _offer_each(*self, offsets, np.ascontiguousarray(costs, float), ids)

    def rows(self, queries: slice) -> TopK:
        """A view, through which offers reach these queries."""
        return TopK(self.costs[queries], self.ids[queries])


@inlined
def admit(best_costs: Array, best_ids: Array, query: int, cost: float, item: int) -> int:
    """Returns its place, which is k if it stays out."""
    place: int = best_costs.shape[1]
    while place > 0 and (
        cost < best_costs[query, place - 1]
        or (cost == best_costs[query, place - 1] and item < best_ids[query, place - 1])
    ):
        if place < best_costs.shape[1]:
            best_costs[query, place] = best_costs[query, place - 1]
            best_ids[query, place] = best_ids[query, place - 1]
        place -= 1
    if place < best_costs.shape[1]:
        best_costs[query, place], best_ids[query, place] = cost, item
    return place


@kernel
def _offer_each(
    best_costs: Array, best_ids: Array, offsets: Array, costs: Array, ids: Array
) -> Array:
    origins, k = np.empty(best_ids.shape, np.int64), best_ids.shape[1]
    for query in range(len(best_costs)):
        for place in range(k):
            origins[query, place] = -1 - place
        for i in range(offsets[query], offsets[query + 1]):
            place = admit(best_costs, best_ids, query, costs[i], ids[i])
            for later in range(k - 1, place, -1):
                origins[query, later] = origins[query, later - 1]
            if place < k:
                origins[query, place] = i
    return origins


@kernel
def _offer_all(best_costs: Array, best_ids: Array, costs: Array, ids: Array) -> None:
    for query in range(len(costs)):
        worst = best_costs[query, -1]
        for start in range(0, len(ids), _CHUNK):
            chunk, any_enters = costs[query, start : start + _CHUNK], False
            for i in range(len(chunk)):
                any_enters |= chunk[i] <= worst
            for i in range(len(chunk) if any_enters else 0):
                if chunk[i] <= worst:
                    admit(best_costs, best_ids, query, chunk[i], ids[start + i])
                    worst = best_costs[query, -1]

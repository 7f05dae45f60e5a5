"""The best few authors for each text, kept inside the kernels so that pairs never become rows."""

from typing import NamedTuple

import numpy as np

from lngspark.jit import Array, inlined, kernel

NOBODY = np.iinfo(np.int32).max
_STRETCH = 64
"""Most stretches of authors have no contender, which a vectorised loop finds out quickly."""


class Leaders(NamedTuple):
    """A row per text, lowest cost first; ties go to the lower author number."""

    costs: Array
    authors: Array

    @classmethod
    def empty(cls, texts: int, places: int) -> "Leaders":
        return cls(np.full((texts, places), np.inf), np.full((texts, places), NOBODY, np.int32))

    def offer(self, costs: Array, authors: Array) -> None:
        """`costs[text, i]` belongs to `authors[i]`. Offers may come in any order."""
        _offer_all(*self, costs, authors)


@inlined
def admit(best_costs: Array, best_authors: Array, text: int, cost: float, author: int) -> None:
    place = best_costs.shape[1]
    while place > 0 and (
        cost < best_costs[text, place - 1]
        or (cost == best_costs[text, place - 1] and author < best_authors[text, place - 1])
    ):
        if place < best_costs.shape[1]:
            best_costs[text, place] = best_costs[text, place - 1]
            best_authors[text, place] = best_authors[text, place - 1]
        place -= 1
    if place < best_costs.shape[1]:
        best_costs[text, place], best_authors[text, place] = cost, author


@kernel
def _offer_all(best_costs: Array, best_authors: Array, costs: Array, authors: Array) -> None:
    for text in range(len(costs)):
        worst = best_costs[text, -1]
        for start in range(0, len(authors), _STRETCH):
            stretch, hopeful = costs[text, start : start + _STRETCH], False
            for i in range(len(stretch)):
                hopeful |= stretch[i] <= worst
            for i in range(len(stretch) if hopeful else 0):
                if stretch[i] <= worst:
                    admit(best_costs, best_authors, text, stretch[i], authors[start + i])
                    worst = best_costs[text, -1]

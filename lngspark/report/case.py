"""The report of one case."""

from collections.abc import Mapping, Sequence
from typing import Any

from lngspark.methods.explanation import Explanation
from lngspark.report import charts
from lngspark.report.page import render

_PRIORS = (0.001, 0.01, 0.1, 0.5, 0.9)


def case_page(
    row: Mapping[str, Any],
    votes: Sequence[Mapping[str, Any]],
    explanation: Explanation,
    run: Mapping[str, Any],
    skipped: Mapping[str, Any] | None = None,
    whole_page: bool = True,
) -> str:
    """`row` is the result, and `run` what is known of how it was made."""
    ratio = None if row["log10_lr"] is None else 10 ** row["log10_lr"]
    posteriors = [(p, p * ratio / (p * ratio + 1 - p)) for p in _PRIORS] if ratio else []
    where = rolling = None
    if explanation.same:
        series = {
            "same author": (charts.SAME, explanation.same),
            "different authors": (charts.DIFFERENT, explanation.different),
        }
        where = charts.histogram(series, "evidence", "validation cases", explanation.evidence)
    if explanation.rolling and explanation.even_at is not None:
        even = [(explanation.rolling[end][0], explanation.even_at) for end in (0, -1)]
        curves = {
            "each window": (charts.SAME, explanation.rolling),
            "favours neither side": (charts.NEUTRAL, even),
        }
        rolling = charts.lines(curves, "words into the questioned text", "evidence", dots=True)
    return render(
        "case",
        row=row,
        votes=votes,
        explanation=explanation,
        run=run,
        skipped=skipped,
        ratio=ratio,
        posteriors=posteriors,
        where=where,
        rolling=rolling,
        whole_page=whole_page,
    )

"""What `lngspark.verify` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import msgspec

from lngspark.methods.explanation import Explanation
from lngspark.methods.verifier import Verdict, Verifier
from lngspark.reading.statistics import InputStatistics
from lngspark.settings import Settings
from lngspark.text.normal import digest
from lngspark.text.problems import Problem
from lngspark.version import __version__
lazy from lngspark.report.case import case_page


@dataclass(frozen=True, kw_only=True)
class Result(Verdict):
    """A verdict that can explain itself. In a notebook it shows as its report."""

    problem: Problem = field(repr=False, compare=False)
    model: Verifier = field(repr=False, compare=False)
    settings: Settings = field(repr=False, compare=False)

    @cached_property
    def explanation(self) -> Explanation:
        return self.model.explain(self.problem)

    def write_report(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self._html(whole_page=True), encoding="utf-8")

    def _repr_html_(self) -> str:
        return self._html(whole_page=False)

    def _html(self, whole_page: bool) -> str:
        inputs = {}
        for name, texts in (
            ("known", self.problem.known),
            ("questioned", [self.problem.questioned]),
        ):
            statistics = InputStatistics()
            for text in texts:
                statistics.use(digest(text))
            inputs[name] = {"path": "Python", **statistics.record()}
        run = {"version": __version__, "method": self.model.method, "notes": self.model.notes}
        made = run | {"inputs": inputs, "settings": msgspec.to_builtins(self.settings)}
        row = vars(self) | {"problem_id": "one case"}
        votes = [vote._asdict() for vote in self.votes]
        return case_page(row, votes, self.explanation, made, whole_page=whole_page)

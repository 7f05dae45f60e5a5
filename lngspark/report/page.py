"""Templates. Everything put into one is escaped, unless it is a chart."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lngspark.evidence.verbal import in_words


def render(template: str, **values: Any) -> str:
    page = _environment().get_template(f"{template}.html").render(values)
    return page.encode("utf-8", "replace").decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("lngspark.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "in_words": in_words, "chance": _chance}
    return environment


def _cell(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}".replace("-", "−")


def _chance(probability: float) -> str:
    if not 0.001 <= probability <= 0.999:
        return "under 0.1%" if probability < 0.5 else "over 99.9%"
    return f"{probability:.0%}" if 0.095 <= probability <= 0.99 else f"{probability:.1%}"

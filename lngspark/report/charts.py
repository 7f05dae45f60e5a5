"""Charts as inline SVG, with no scripts. No text of a user's ever goes into one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pygal
from markupsafe import Markup
from pygal.style import Style

from lngspark.kernels.jit import Array

SAME, DIFFERENT, NEUTRAL, INK = "#1b6ca8", "#d9730d", "#9aa0a6", "#202124"
Points = Sequence[Sequence[float]]
_BINS = 30


def lines(
    series: Mapping[str, tuple[str, Points]],
    x_title: str,
    y_title: str,
    dots: bool = False,
    **options: Any,
) -> Markup:
    """`series` has each line's colour and points. A NEUTRAL line is a dashed reference."""
    chart = pygal.XY(**_look([colour for colour, _ in series.values()], x_title, y_title) | options)
    for name, (colour, points) in series.items():
        stroke = {"width": 1, "dasharray": "5, 4"} if colour == NEUTRAL else {"width": 2}
        chart.add(
            name,
            [tuple(map(float, p)) for p in points],
            stroke_style=stroke,
            show_dots=dots and colour != NEUTRAL,
        )
    return _svg(chart, f"{y_title} by {x_title}")


def histogram(
    series: Mapping[str, tuple[str, Sequence[float] | Array]],
    x_title: str,
    y_title: str,
    mark: float | None = None,
) -> Markup:
    """`mark` is where this case lies."""
    everything = np.concatenate(
        [*(values for _, values in series.values()), [] if mark is None else [mark]]
    )
    edges = np.histogram_bin_edges(everything, _BINS).tolist()
    chart = pygal.Histogram(
        **_look([*(colour for colour, _ in series.values()), INK], x_title, y_title)
    )
    tallest = 1
    for name, (_, values) in series.items():
        counts = np.histogram(values, edges)[0].tolist()
        chart.add(name, [bar for bar in zip(counts, edges, edges[1:], strict=False) if bar[0]])
        tallest = max(tallest, *counts)
    if mark is not None:
        half = (edges[1] - edges[0]) / 10
        chart.add("this case", [(1.1 * tallest, mark - half, mark + half)])
    return _svg(chart, f"{y_title} by {x_title}")


def _look(colours: list[str], x_title: str, y_title: str) -> dict[str, Any]:
    style = Style(
        background="white",
        plot_background="white",
        foreground=INK,
        foreground_strong=INK,
        foreground_subtle=NEUTRAL,
        guide_stroke_color="#e3e5e8",
        major_guide_stroke_color="#e3e5e8",
        opacity=".6",
        font_family="sans-serif",
        label_font_size=12,
        major_label_font_size=12,
        title_font_size=13,
        legend_font_size=13,
        colors=colours,
    )
    return {
        "style": style,
        "width": 760,
        "height": 300,
        "js": [],
        "margin_bottom": 35,
        "x_title": x_title,
        "y_title": y_title,
        "max_scale": 8,
        "legend_at_bottom": True,
        "legend_at_bottom_columns": len(colours),
        "truncate_legend": -1,
        "disable_xml_declaration": True,
    }


def _svg(chart: Any, description: str) -> Markup:
    tree = chart.render_tree()
    for parent in list(tree.iter()):  # Pygal adds comments with its address, and a script.
        for child in list(parent):
            if not isinstance(child.tag, str) or child.tag in ("script", "desc", "title"):
                parent.remove(child)
    drawing = pygal.etree.etree.tostring(tree, encoding="unicode")
    return Markup('<figure role="img" aria-label="{}">{}</figure>').format(
        description, Markup(drawing)
    )

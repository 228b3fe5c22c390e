"""A plot's title and key. As text of the page they wrap, and can have subscripts."""

from collections.abc import Container, Iterable

import holoviews as hv

from trendbandits.plots import contents, looks
from trendbandits.plots.elements import Chart
from trendbandits.plots.options import DASH_PATTERNS
from trendbandits_app.markup import as_html, curve_mark

_MOST_KEYS = 16  # more would crowd out the plot; the readout names them
_LETTERS_A_KEY = 30
_DASHES = {pattern: dash for dash, pattern in DASH_PATTERNS.items()}


def heading(title: str) -> str:
    return f"<h3>{as_html(title)}</h3>"


def key(charts: Iterable[Chart], wanted: Container[str] | None = None) -> str:
    """The charts' legend as HTML, with the `wanted` labels or by default all."""
    marks: dict[str, str] = {}
    for element in (each for chart in charts for each in contents.elements_of(chart)):
        label = element.label
        if not label or label in marks or (wanted is not None and label not in wanted):
            continue
        options = contents.options_of(element)
        if options.get("show_legend", True) and "color" in options:
            is_curve = type(element) is hv.Curve
            shape = _DASHES.get(options.get("line_dash", ""), "solid") if is_curve else "dot"
            marks[label] = curve_mark(str(options["color"]), shape)
    if not 0 < len(marks) <= _MOST_KEYS:
        return ""
    labels = looks.short_names(list(marks), _LETTERS_A_KEY)
    entries = zip(marks.values(), labels, strict=True)
    return (
        "<p>" + "".join(f"<span>{mark}{as_html(label)}</span>" for mark, label in entries) + "</p>"
    )

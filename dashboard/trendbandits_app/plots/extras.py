"""What a Bokeh figure shows besides its data: tick labels, the hover, rules and a message."""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type"

import html
from typing import Any

from bokeh import models

from trendbandits_app import theme
from trendbandits_app.plots.layers import Axis
from trendbandits_app.plots.specs import BarChart, Chart, Heatmap, Line

_NUMBER = "{%.4g}"
_FIELD_SIGNS = str.maketrans({"@": "&#64;", "$": "&#36;"})  # which Bokeh would read as fields
_TICK = """
const size = Math.max(...ticks.map(Math.abs)), value = +tick.toPrecision(12)
if (Math.abs(value) <= 1e-12 * size) return "0"
const plain = size >= 1e-3 && size < 1e6 && Math.abs(value) >= 1e-4
return (plain ? String(value) : value.toExponential().replace("+", "")).replaceAll("-", "−")
"""


def tick_formatter() -> Any:
    """5e−5 where Bokeh would write 5.000e−5, in one style along an axis."""
    return models.CustomJSTickFormatter(code=_TICK)


def hover(chart: Chart, curves: list[Line], x: Axis, y: Axis) -> tuple[str, dict[str, Any]]:
    """The layer that the hover reads, and the tool's settings."""
    formatters: dict[str, Any]
    if isinstance(chart, Heatmap):
        layer, formatters = "cells", {"$x": _centre(x), "$y": _centre(y), "@value": "printf"}
        rows = [_row(chart.x_label, "$x{custom}"), _row(chart.y_label, "$y{custom}")]
        rows.append(_row(chart.value_label, f"@value{_NUMBER}"))
        if chart.classes:
            names = {"names": [label for label, _ in chart.classes]}
            formatters["@value"] = models.CustomJSHover(
                args=names, code="return names[value] ?? ''"
            )
    elif isinstance(chart, BarChart):
        layer, formatters = "bars", {"@top": "printf"}
        rows = [f"<span>@label, @category</span><b>@top{_NUMBER}</b>"]
    else:
        layer, formatters = "readings", {f"@y{i}": "printf" for i in range(len(curves))}
        formatters["@x"] = "printf"
        rows = [_row(chart.x_label, "@x{%.5g}")]
        rows += [_row(c.label, f"@y{i}{_NUMBER}", c.color) for i, c in enumerate(curves)]
    grid = "display: grid; grid-template-columns: auto auto; gap: 0 12px; font-size: 14px"
    return layer, {
        "tooltips": f'<div style="{grid}">{"".join(rows)}</div>',
        "formatters": formatters,
        "mode": "vline" if layer == "readings" else "mouse",
    }


def _row(label: str, value: str, color: str = "") -> str:
    key = f'<span style="color: {html.escape(color)}">● </span>' if color else ""
    return f"<span>{key}{html.escape(label).translate(_FIELD_SIGNS)}</span><b>{value}</b>"


def _centre(axis: Axis) -> Any:
    return models.CustomJSHover(
        args={"centres": axis.centres.tolist(), "start": axis.edges()[0], "step": axis.step},
        code="return String(+(centres[Math.floor((value - start) / step)] ?? NaN).toPrecision(6))",
    )


def notes(chart: Chart, x: Axis, y: Axis) -> list[Any]:
    drawn: list[Any] = []
    text: dict[str, Any] = {"text_font": "Roboto", "text_font_size": "14px"}
    for rule in chart.rules:
        upright = rule.axis == "x"
        at = float((x if upright else y).place(rule.at)[0])
        across: Any = "height" if upright else "width"
        stroke: dict[str, Any] = {"line_color": rule.color, "line_dash": [5, 4], "line_width": 1.5}
        drawn.append(models.Span(location=at, dimension=across, **stroke))
        if rule.label:
            where: dict[str, Any] = {"x": 6, "x_units": "screen", "y": at, "y_offset": 3}
            if upright:
                where = {"x": at, "x_offset": 5, "y": 6, "y_units": "screen"}
            drawn.append(models.Label(text=rule.label, text_color=rule.color, **where, **text))
    if chart.message:
        middle = models.Node(target="frame", symbol="center")
        text |= {"text_font_size": "16px", "text_color": theme.GREY, "text_align": "center"}
        drawn.append(models.Label(x=middle, y=middle, text=chart.message, **text))
    return drawn

"""What one chart adds to its blueprint: its numbers, its labels and the ends of its axes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
from bokeh.core.serialization import Serializer
from holoviews.core.util import dimension_sanitizer

from trendbandits.plots import contents, spans
from trendbandits.plots.elements import Chart, Line, thinned
from trendbandits.plots.options import PADDING
from trendbandits.plots.spans import Span
from trendbandits_app.figures.blueprint import Blueprint
from trendbandits_app.figures.columns import columns_of

_SHORT_COLUMN = 200


class AxisEnds(NamedTuple):
    x: Span | None  # None leaves an axis as HoloViews built it
    y: Span | None


class Feed(NamedTuple):
    events: list[dict[str, Any]]  # of a Bokeh patch for the figure; the sources' come first
    ends: AxisEnds
    colors: Span | None = None  # the ends of a heatmap's scale


def feed_of(chart: Chart, blueprint: Blueprint) -> Feed:
    if not blueprint.sources:
        return Feed([], AxisEnds(None, None))
    elements = contents.elements_of(chart)
    first = elements[0]
    options = contents.options_of(first)
    columns = [columns_of(element) or {} for element in elements]
    encode = Serializer(deferred=False).encode
    events = [
        {
            "kind": "ColumnDataChanged",
            "model": {"id": source},
            "attr": "data",
            "data": encode(data),
            "cols": list(data) if isinstance(element, hv.Bars) else None,
        }
        for source, element, data in zip(blueprint.sources, elements, columns, strict=True)
    ]

    dimensions = _axis_dimensions(first)
    for side, option in enumerate(["xlabel", "ylabel"]):
        label = options.get(option, dimensions[side].label)
        events.append(_change(blueprint.axes[side], "axis_label", label))
        if ticker := blueprint.tickers[side]:
            events.append(_change(ticker, "min_interval", dimensions[side].step or 0))
    colors = None
    if blueprint.color_bar:
        values = spans.finite([first.dimension_values(2, flat=False)])
        colors = options.get("clim") or spans.cover(values)
        events.append(_change(blueprint.color_bar, "title", first.vdims[0].label))
        events.append(_change(blueprint.color_bar, "visible", bool((values >= colors[0]).any())))
    return Feed(events, axis_ends(chart), colors)


def with_lines(earlier: Feed, x: hv.Dimension, y: hv.Dimension, lines: Sequence[Line]) -> Feed:
    """The feed of a chart of plain lines, from that of one with other numbers."""
    points = [np.array(thinned([line.x, line.y]), dtype=float) for line in lines]
    names = dimension_sanitizer(x.name), dimension_sanitizer(y.name)
    events = list(earlier.events)
    for place, columns in enumerate(points):
        entries = list(zip(names, map(_encoded, columns), strict=True))
        events[place] = events[place] | {"data": {"type": "map", "entries": entries}}
    ends = AxisEnds(
        x=spans.of_axis(x, spans.finite(xs for xs, _ in points), PADDING[0]),
        y=spans.of_axis(y, spans.finite(ys for _, ys in points), PADDING[1]),
    )
    return Feed(events, ends)


def _encoded(column: np.ndarray) -> Any:
    """Bokeh compresses each array, which a short one does not repay. JSON has no NaN."""
    if column.size <= _SHORT_COLUMN and np.isfinite(column).all():
        return column.tolist()
    return Serializer(deferred=False).encode(column)


def _change(model: str, attribute: str, value: Any) -> dict[str, Any]:
    return {"kind": "ModelChanged", "model": {"id": model}, "attr": attribute, "new": value}


def _axis_dimensions(first: Any) -> list[Any]:
    if isinstance(first, hv.Bars):
        return [first.kdims[0], first.vdims[0]]
    return first.dimensions()[:2]


def axis_ends(chart: Chart) -> AxisEnds:
    """Where the chart's axes end, as HoloViews would work it out from the data and the ranges."""
    elements = contents.elements_of(chart)
    x, y = _axis_dimensions(elements[0])
    log = contents.options_of(elements[0]).get("logy", False)
    xs = []
    ys = []
    for element in elements:
        if isinstance(element, hv.Bars):
            heights = spans.finite([[0], element.dimension_values(y)])
            return AxisEnds(None, spans.of_axis(y, heights, PADDING[1]))
        if isinstance(element, hv.Curve | hv.Scatter):  # an Area is a Curve too
            xs.append(element.dimension_values(0))
            ys += [element.dimension_values(each) for each in element.vdims]
        elif not isinstance(element, hv.Text | hv.VLines):
            xs.append(element.range(0))
            ys.append(element.range(1))
    return AxisEnds(
        spans.of_axis(x, spans.finite(xs), PADDING[0]),
        spans.of_axis(y, spans.finite(ys), PADDING[1], log),
    )

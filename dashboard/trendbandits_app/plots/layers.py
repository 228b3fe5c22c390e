"""Turns a chart into the columns of Bokeh's data sources."""

from typing import Any

import numpy as np
from bokeh import palettes
from numpy.typing import ArrayLike

from trendbandits_app.plots.specs import BarChart, Chart, Heatmap, Line

Columns = dict[str, Any]

PALETTES = {
    "viridis": palettes.Viridis256,
    "heat": palettes.interp_palette(palettes.YlOrRd9[::-1], 256),
    "cost": palettes.interp_palette(("#F7C94847", "#F9A35CDD", "#E5598F", "#A11FB0"), 256),
    "diverging": palettes.interp_palette(palettes.RdBu11, 256),
}
MUTED = (138, 144, 153, 0.2)
_DASHES = {"solid": [], "dashed": [8, 5], "dotted": [2, 4], "dotdash": [2, 4, 8, 4]}


def floats(values: ArrayLike) -> np.ndarray:
    return np.atleast_1d(np.array(values, dtype=float))


class Axis:
    """Where values stand on an axis: as they are, or by rank among unevenly spaced cells."""

    def __init__(self, centres: ArrayLike = ()) -> None:
        self.centres = floats(centres)
        steps = np.diff(self.centres)
        self.even = bool(np.allclose(steps, steps[:1], rtol=1e-3, atol=0))
        self.step = float(steps[0]) if self.even and steps.size else 1.0

    def place(self, values: ArrayLike) -> np.ndarray:
        if self.even:
            return floats(values)
        return np.interp(floats(values), self.centres, np.arange(self.centres.size))

    def edges(self) -> tuple[float, float]:
        first, last = self.place(self.centres[[0, -1]])
        return first - self.step / 2, last + self.step / 2

    def centre_at(self, position: float) -> float | None:
        cell = int((position - self.edges()[0]) // self.step)
        return float(self.centres[cell]) if 0 <= cell < self.centres.size else None

    def ticks(self) -> dict[float, str] | None:
        """Labels for few or uneven cells; None where Bokeh's own will do."""
        if not self.centres.size or (self.even and self.centres.size > 10):
            return None
        shown = self.centres[:: 1 + self.centres.size // 11]
        return {float(at): f"{c:.4g}" for at, c in zip(self.place(shown), shown, strict=True)}


def lines(chart: Chart, x: Axis, y: Axis, labelled: bool) -> Columns:
    chosen = [line for line in chart.lines if (bool(line.label) and line.in_legend) == labelled]
    return {
        "xs": [x.place(line.x) for line in chosen],
        "ys": [y.place(line.y) for line in chosen],
        "dash": [_DASHES[line.dash] for line in chosen],
        **_columns(chosen, "label", "color", "width", "alpha"),
    }


def bands(chart: Chart) -> Columns:
    banded = [(line, line.band) for line in chart.lines if line.band is not None]
    return {
        "xs": [np.r_[floats(line.x), floats(line.x)[::-1]] for line, _ in banded],
        "ys": [np.r_[floats(low), floats(high)[::-1]] for _, (low, high) in banded],
        "color": [line.color for line, _ in banded],
        "alpha": [0.18 * line.alpha for line, _ in banded],
    }


def marks(chart: Chart, x: Axis, y: Axis, labelled: bool) -> Columns:
    chosen = [group for group in chart.marks if bool(group.label) == labelled]
    each = [group for group in chosen for _ in floats(group.x)]
    return {
        "x": [at for group in chosen for at in x.place(group.x)],
        "y": [at for group in chosen for at in y.place(group.y)],
        "fill": [0.0 if group.hollow else 1.0 for group in each],
        **_columns(each, "label", "color", "marker", "size"),
    }


def bars(chart: BarChart) -> Columns:
    width = 0.8 / max(len(chart.bars), 1)
    places = range(len(chart.categories))
    each = [group for group in chart.bars for _ in places]
    return {
        "x": [at - 0.4 + (i + 0.5) * width for i in range(len(chart.bars)) for at in places],
        "top": [value for group in chart.bars for value in floats(group.values)],
        "width": [0.88 * width] * len(each),
        "hatch": ["/" if group.hatched else " " for group in each],
        "category": list(chart.categories) * len(chart.bars),
        **_columns(each, "label", "color", "alpha"),
    }


def on_scale(chart: Heatmap) -> np.ndarray:
    """The values within the colour scale. Only muted cells fall below it."""
    low, high = color_range(chart)
    values = np.clip(floats(chart.values), low, high)
    if chart.muted is not None:
        values[np.asarray(chart.muted)] = low / 2 if chart.log else 2 * low - high
    return values


def cells(chart: Heatmap, x: Axis, y: Axis) -> Columns:
    """The image runs from 0 to 1 on any scale: the browser ignores a glyph's new colour mapper."""
    (left, right), (bottom, top) = x.edges(), y.edges()
    scale = np.log if chart.log else np.asarray
    low, high = scale(color_range(chart))
    return {
        "image": [((scale(on_scale(chart)) - low) / (high - low)).astype(np.float32)],
        "value": [np.array(chart.values, dtype=np.float32)],
        "x": [left],
        "y": [bottom],
        "dw": [right - left],
        "dh": [top - bottom],
    }


def color_range(chart: Heatmap) -> tuple[float, float]:
    if chart.classes:
        return -0.5, len(chart.classes) - 0.5
    values = floats(chart.values)
    values = values[np.isfinite(values) & ((values > 0) | (not chart.log))]
    least, most = (values.min(), values.max()) if values.size else (1.0, 1.0)
    low, high = chart.value_range
    low, high = float(least if low is None else low), float(most if high is None else high)
    return low, high if high > low else low + (abs(low) or 1.0)


def readings(curves: list[Line]) -> Columns:
    """Every curve's value at each x of the longest one, for a hover that lists them all."""
    x = max((floats(line.x) for line in curves), key=len, default=floats([]))
    values = {
        f"y{i}": np.interp(x, floats(line.x), floats(line.y), np.nan, np.nan)
        for i, line in enumerate(curves)
    }
    top = np.fmax.reduce(list(values.values())) if values else x
    return {"x": x, "y": np.nan_to_num(top), **values}


def _columns(items: list[Any], *names: str) -> Columns:
    return {name: [getattr(item, name) for item in items] for name in names}

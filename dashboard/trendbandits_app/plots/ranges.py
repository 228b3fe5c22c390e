"""How far a chart's axes reach.

Bokeh could follow the data by itself, but leaves a plot blank if its first data arrive late.
"""

import numpy as np
from numpy.typing import ArrayLike

from trendbandits_app.plots.layers import Axis, floats
from trendbandits_app.plots.specs import BarChart, Chart, Heatmap, LineChart, Range

Ends = tuple[float, float]

_ROUNDING = 1e-6  # values this close, relative to their size, are drawn as equal


def ends(chart: Chart) -> tuple[Ends, Ends]:
    """Of the x axis and the y axis."""
    if isinstance(chart, Heatmap):
        return Axis(chart.x).edges(), Axis(chart.y).edges()
    if isinstance(chart, BarChart):
        tops = _finite([bars.values for bars in chart.bars])
        return (-0.5, max(len(chart.categories), 1) - 0.5), _cover((0, None), np.r_[0, tops], 0.05)
    assert isinstance(chart, LineChart)
    bands = [edge for line in chart.lines for edge in line.band or ()]
    ys = _finite([line.y for line in chart.lines] + [marks.y for marks in chart.marks] + bands)
    across = _cover(chart.x_range, _xs(chart), 0.01)
    if not chart.log_y:
        return across, _cover(chart.y_range, ys, 0.05)
    low, high = (end and np.log10(end) for end in chart.y_range)
    low, high = _cover((low, high), np.log10(ys[ys > 0]), 0.05)
    return across, (10**low, 10**high)


def counts_along_x(chart: Chart) -> bool:
    """Whether x is a count, such as the round, which has no ticks between whole numbers."""
    xs = _xs(chart)
    return isinstance(chart, LineChart) and xs.size > 0 and not (xs % 1).any()


def _xs(chart: Chart) -> np.ndarray:
    return _finite([line.x for line in chart.lines] + [marks.x for marks in chart.marks])


def _finite(columns: list[ArrayLike]) -> np.ndarray:
    values = np.concatenate([floats([]), *map(floats, columns)])
    return values[np.isfinite(values)]


def _cover(wanted: Range, values: np.ndarray, margin: float) -> Ends:
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    size = max(abs(low), abs(high))
    if high - low <= _ROUNDING * size:
        low, high = (low - size / 10, high + size / 10) if size else (0.0, 1.0)
    room = margin * (high - low)
    return (
        float(low - room if wanted[0] is None else wanted[0]),
        float(high + room if wanted[1] is None else wanted[1]),
    )

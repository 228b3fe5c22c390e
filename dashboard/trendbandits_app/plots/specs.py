"""Charts as plain data, so that the page and the exports draw the same thing. All text is plain."""

from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from trendbandits_app.theme import BLUE, GREY

Corner = Literal["top_left", "top_right", "bottom_left", "bottom_right", "below"]
Range = tuple[float | None, float | None]  # None follows the data


@dataclass(frozen=True, eq=False)
class Line:
    """A curve. NaN breaks it. One with no label stays out of the legend and the hover."""

    label: str
    x: ArrayLike
    y: ArrayLike
    color: str = BLUE
    dash: str = "solid"  # or dashed, dotted, dotdash
    width: float = 2.5
    alpha: float = 1.0
    band: tuple[ArrayLike, ArrayLike] | None = None  # shaded from low to high
    in_legend: bool = True  # False keeps a labelled curve to the hover


@dataclass(frozen=True, eq=False)
class Marks:
    label: str
    x: ArrayLike
    y: ArrayLike
    color: str = BLUE
    marker: str = "circle"  # or square, diamond, triangle, inverted_triangle, x
    size: float = 9
    hollow: bool = False


@dataclass(frozen=True)
class Rule:
    """A thin reference line right across the plot, at a value of x or y."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    color: str = GREY


@dataclass(frozen=True, eq=False)
class Bars:
    label: str
    values: ArrayLike  # one for each category
    color: str = BLUE
    alpha: float = 1.0
    hatched: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: tuple[Line, ...] = ()
    marks: tuple[Marks, ...] = ()
    rules: tuple[Rule, ...] = ()
    legend: Corner | None = "top_left"
    message: str = ""  # written across the middle, for a chart with nothing to draw


@dataclass(frozen=True, eq=False, kw_only=True)
class LineChart(Chart):
    x_range: Range = (None, None)
    y_range: Range = (None, None)
    log_y: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class BarChart(Chart):
    """Bars side by side in each category. Category i stands at x = i."""

    categories: tuple[str, ...]
    bars: tuple[Bars, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Heatmap(Chart):
    """Cells of equal size, with `lines` and `marks` drawn over them. NaN cells are left empty."""

    x: ArrayLike  # the cells' centres, rising; they need not be evenly spaced
    y: ArrayLike
    values: ArrayLike  # [y, x]
    value_label: str
    # heat: pale for 0, dark red. cost: pale to purple, which stands out on either page.
    palette: Literal["viridis", "heat", "cost", "diverging"] = "viridis"
    muted: ArrayLike | None = None  # [y, x]: True where a cell is grey, whatever its value
    value_range: Range = (None, None)
    log: bool = False  # then cells of 0 or less take the lowest colour
    classes: tuple[tuple[str, str], ...] = ()  # (label, colour): values are indices into this

"""Charts of curves and dots, as ordinary HoloViews elements with their options set.

A chart's function lists its parts, and `compose` turns them into one element or an overlay.
"""

import textwrap
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import holoviews as hv
import numpy as np
from holoviews.core.data import disable_pipeline
from holoviews.core.util import label_sanitizer
from numpy.typing import ArrayLike

from trendbandits.plots import looks, options, spans
from trendbandits.plots.looks import Stroke, printable
from trendbandits.plots.options import Options
from trendbandits.plots.spans import Wanted

Chart = Any  # a HoloViews element, or an overlay of them
Band = tuple[np.ndarray, np.ndarray]  # its lower and upper edge

STANDARD_ERRORS = 1.96  # a 95% band
_MOST_POINTS = 4_000  # of a curve; no screen or page shows more
_BAND_ALPHA = 0.18
_OTHER_DIMENSIONS = ("low", "high", "right", "top", "arm", "Arm", "policy", "Policy")


def axis(
    name: str,
    label: str,
    span: Wanted = (None, None),
    at_least: Wanted = (None, None),
    counts: bool = False,
) -> hv.Dimension:
    """A dimension, whose `name` is for `select` and whose `label` is for people.

    `span` fixes its ends, and `at_least` only widens it. One that counts has whole ticks.
    """
    step = 1 if counts else None
    return hv.Dimension(name, label=_nameable(label), range=span, soft_range=at_least, step=step)


def margins(y: np.ndarray, errors: ArrayLike | None) -> Band | None:
    """The 95% band of a simulated curve. An exact one has none."""
    if errors is None or not (np.asarray(errors) > 0).any():
        return None
    margin = STANDARD_ERRORS * np.asarray(errors)
    return y - margin, y + margin


@dataclass(frozen=True)
class Plane:
    """The axes that a chart's parts share, and the options of the whole chart."""

    x: hv.Dimension
    y: hv.Dimension
    options: Options
    centre: tuple[float, float]

    def legend_label(self, text: str) -> str:
        """A label that HoloViews cannot take for a dimension or for a reserved word."""
        taken = self.x.name, self.x.label, self.y.name, self.y.label, *_OTHER_DIMENSIONS
        label = _nameable(text)
        return f"{label} " if label in taken or not label_sanitizer.allowable(label) else label


class ChartPart(Protocol):
    """Anything that `compose` can draw."""

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        """The x and the y values that the axes must cover."""

    def layers(self, plane: Plane) -> list[Chart]: ...


@dataclass(frozen=True)
class Line:
    """A `Curve`, and an `Area` for its band. NaN breaks it. Without a label it is only a mark."""

    x: ArrayLike
    y: ArrayLike
    stroke: Stroke = field(default_factory=Stroke)
    label: str = ""
    band: Band | None = None
    in_legend: bool = True

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return self.x, np.concatenate([self.y, *(self.band or ())])

    def layers(self, plane: Plane) -> list[Chart]:
        layers = [self.element(plane)]
        if self.band is not None:
            layers.append(self.area(plane))
        return layers + self.lone_point(plane)

    def element(self, plane: Plane) -> hv.Curve:
        x, y = thinned([self.x, self.y])
        curve = _table(hv.Curve, {plane.x: x, plane.y: y}, self._label(plane))
        look = options.line(self.stroke) | self._legend()
        if self.label:
            look |= options.HOVER
        return (plane.options | look).applied_to(curve)

    def area(self, plane: Plane) -> hv.Area:
        """The band, which is empty if the line has none."""
        x = low = high = np.empty(0)
        if self.band is not None:
            x, _, low, high = thinned([self.x, self.y, *self.band])
        lower = hv.Dimension("low", range=plane.y.range)
        upper = hv.Dimension("high", range=plane.y.range)
        area = _table(hv.Area, {plane.x: x, lower: low, upper: high}, self._label(plane))
        look = options.fill(self.stroke.color, _BAND_ALPHA * self.stroke.alpha)
        return (look | self._legend()).applied_to(area)

    def lone_point(self, plane: Plane) -> list[Chart]:
        """A dot for a curve of one point, which has no length to draw."""
        if np.size(self.x) != 1:
            return []
        return Dots(self.x, self.y, self.stroke.color).layers(plane)

    def _label(self, plane: Plane) -> str:
        return plane.legend_label(self.label) if self.in_legend else _nameable(self.label)

    def _legend(self) -> Options:
        return Options.both(show_legend=self.in_legend and bool(self.label))


@dataclass(frozen=True)
class Dots:
    """A `Scatter`. The size is in pixels."""

    x: ArrayLike
    y: ArrayLike
    color: str
    size: float = 9
    label: str = ""

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return self.x, self.y

    def layers(self, plane: Plane) -> list[Chart]:
        return [self.element(plane)]

    def element(self, plane: Plane) -> hv.Scatter:
        x, y = thinned([self.x, self.y])
        scatter = _table(hv.Scatter, {plane.x: x, plane.y: y}, plane.legend_label(self.label))
        look = options.dots(self.color, self.size) | Options.both(show_legend=bool(self.label))
        return (plane.options | look).applied_to(scatter)


@dataclass(frozen=True)
class Boxes:
    """`Rectangles`, from an array whose rows are their left, bottom, right and top."""

    corners: np.ndarray
    color: str
    label: str

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return self.corners[:, 0::2], self.corners[:, 1::2]

    def layers(self, plane: Plane) -> list[Chart]:
        return [self.element(plane)]

    def element(self, plane: Plane) -> hv.Rectangles:
        sides = [plane.x, plane.y, hv.Dimension("right"), hv.Dimension("top")]
        boxes = hv.Rectangles(self.corners, sides, label=plane.legend_label(self.label))
        look = options.fill(self.color, 0.9) | Options.both(show_legend=True)
        return (plane.options | look).applied_to(boxes)


@dataclass(frozen=True)
class ByKey:
    """An `NdOverlay` of parts of one type, among which `select(dimension=key)` chooses."""

    dimension: str
    parts: Mapping[Any, Line | Dots | Boxes]

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return _reach(self.parts.values())

    def layers(self, plane: Plane) -> list[Chart]:
        if not self.parts:
            return []
        layers = [self._overlay({key: part.element(plane) for key, part in self.parts.items()})]
        lines = {key: part for key, part in self.parts.items() if isinstance(part, Line)}
        if any(line.band is not None for line in lines.values()):
            # Every key has an area, or selecting an exact curve would leave an empty overlay.
            layers.append(self._overlay({key: line.area(plane) for key, line in lines.items()}))
        return layers + [dot for line in lines.values() for dot in line.lone_point(plane)]

    def _overlay(self, elements: Mapping[Hashable, Chart]) -> hv.NdOverlay:
        labels = {key: element.label for key, element in elements.items()}
        label = self.dimension.replace("_", " ").capitalize()
        dimension = hv.Dimension(self.dimension, label=label, value_format=labels.get)
        overlay = hv.NdOverlay(elements, [dimension], sort=False)
        # Past its limit HoloViews would draw all the curves as one, without their own looks.
        apart = Options(bokeh={"legend_limit": 1000})
        return (options.LEGEND_BESIDE | apart).applied_to(overlay)


@dataclass(frozen=True)
class Upright:
    """A dashed line over the whole height of the plot."""

    x: float
    color: str = looks.GREY

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return [], []

    def layers(self, plane: Plane) -> list[Chart]:
        upright = hv.VLines(np.array([float(self.x)]), [plane.x])
        return [options.line(Stroke(self.color, "dashed", 1.5)).applied_to(upright)]


@dataclass(frozen=True)
class CentredText:
    """Words in the middle of the plot, unless there are none."""

    words: str

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return [], []

    def layers(self, plane: Plane) -> list[Chart]:
        if not self.words:
            return []
        x, y = plane.centre
        words = textwrap.fill(printable(self.words), 34)
        text = hv.Text(x, y, words, fontsize=11, kdims=[plane.x, plane.y])
        return [options.text().applied_to(text)]


@disable_pipeline()  # HoloViews would record every call, which takes longer than the calls
def compose(
    title: str,
    x: hv.Dimension,
    y: hv.Dimension,
    parts: Iterable[ChartPart | None],
    log: bool = False,
    more_options: Options | None = None,
) -> Chart:
    """The chart of these parts, drawn in their order. None is left out. `log` is for the y axis."""
    present = [part for part in parts if part is not None]
    xs, ys = _reach(present)
    x_span = spans.of_axis(x, xs, options.PADDING[0])
    y_span = spans.of_axis(y, ys, options.PADDING[1], log)
    # Left to itself, HoloViews would stretch rounding noise over the whole plot.
    if spans.is_flat(xs):
        x = x.clone(soft_range=x_span)
    if spans.is_flat(ys):
        y = y.clone(soft_range=y_span)
    whole = options.frame(printable(title), x, y) | Options.both(logy=log)
    centre = float(np.mean(x_span)), float(np.mean(y_span))
    plane = Plane(x, y, whole | (more_options or Options()), centre)
    layers = [layer for part in present for layer in part.layers(plane)]
    if not layers or isinstance(layers[0], hv.Text | hv.VLines):
        layers.insert(0, Line([], []).element(plane))  # it carries the title and the axes
    if len(layers) == 1:
        return layers[0]
    has_color_bar = isinstance(layers[0], hv.Image | hv.QuadMesh)
    legend = options.LEGEND_BELOW if has_color_bar else options.LEGEND_BESIDE
    return legend.applied_to(hv.Overlay(layers))


def _nameable(text: str) -> str:
    """A label for HoloViews, which fails on a character whose name Python does not know."""
    return "".join(each if unicodedata.name(each, "") else "\ufffd" for each in printable(text))


def _reach(parts: Iterable[ChartPart]) -> tuple[np.ndarray, np.ndarray]:
    reaches = [part.reach() for part in parts]
    return spans.finite(x for x, _ in reaches), spans.finite(y for _, y in reaches)


def _table(kind: type, columns: Mapping[hv.Dimension, np.ndarray], label: str) -> Chart:
    """An element over these columns, of which the first is its key dimension."""
    key, *values = columns
    data = {dimension.name: column for dimension, column in columns.items()}
    return kind(data, [key], values, label=label, datatype=["dictionary"])


def thinned(columns: Sequence[ArrayLike]) -> list[np.ndarray]:
    """The columns at the points that outline the second of them.

    A long curve keeps its ends, and the lowest and highest point of each short stretch.
    """
    arrays = [np.asarray(column) for column in columns]
    y = arrays[1]
    if y.size <= _MOST_POINTS or np.isnan(y).any():
        return arrays
    length = int(np.ceil(2 * y.size / (_MOST_POINTS - 2)))
    stretches = np.pad(y, (0, -y.size % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(stretches))
    lowest = starts + stretches.argmin(axis=1)
    highest = starts + stretches.argmax(axis=1)
    kept = np.unique(np.concatenate([[0, y.size - 1], lowest, highest]))
    return [array[kept] for array in arrays]

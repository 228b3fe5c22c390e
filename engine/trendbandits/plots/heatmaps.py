"""Heatmaps: an `Image` where the cells are evenly spaced, and otherwise a `QuadMesh`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from trendbandits.plots import elements, options, spans
from trendbandits.plots.elements import Chart, ChartPart, Plane
from trendbandits.plots.looks import printable
from trendbandits.plots.options import Options
from trendbandits.plots.spans import Span

_GREY = "#8A909933"
_RING = (("white", 13), ("#00A884", 18))  # colours and sizes, so that it shows on any shade
_MOST_TICKS = 11
_MOST_TICKED_CELLS = 60  # among more, a round number reads better than a cell's centre


def edges_around(centres: ArrayLike) -> np.ndarray:
    """The edges of the cells with these centres, each halfway to the next."""
    centres = np.asarray(centres, dtype=float)
    if centres.size == 1:
        return centres + np.array([-0.5, 0.5])
    between = (centres[1:] + centres[:-1]) / 2
    first = 2 * centres[0] - between[0]
    last = 2 * centres[-1] - between[-1]
    return np.concatenate([[first], between, [last]])


@dataclass(frozen=True)
class Side:
    """One side of a heatmap: its dimension's name and label, and the centres of its cells."""

    name: str
    label: str
    centres: ArrayLike

    @property
    def edges(self) -> np.ndarray:
        return edges_around(self.centres)

    @property
    def is_even(self) -> bool:
        widths = np.diff(self.edges)
        return bool(np.allclose(widths, widths[0], rtol=1e-3, atol=0))

    @property
    def counts(self) -> bool:
        """Whether the cells are consecutive whole numbers."""
        centres = np.asarray(self.centres)
        return bool((np.diff(centres) == 1).all() and centres[0] % 1 == 0)

    def dimension(self) -> hv.Dimension:
        span = float(self.edges[0]), float(self.edges[-1])
        return elements.axis(self.name, self.label, span, counts=self.counts)

    def ticks(self) -> list[tuple[float, str]] | None:
        """Ticks at the cells' centres, or None where the back end's own will do."""
        if self.counts or (self.is_even and np.size(self.centres) > _MOST_TICKED_CELLS):
            return None
        centres = np.asarray(self.centres, dtype=float)
        every = 1 + centres.size // _MOST_TICKS
        return [(centre, f"{centre:.4g}") for centre in centres[::every].tolist()]


@dataclass(frozen=True)
class Scale:
    """What a heatmap's colours stand for. With `classes`, a value is the place of one of them."""

    name: str
    label: str
    palette: Sequence[str]
    span: Span | None = None  # None follows the values
    log: bool = False
    classes: Sequence[str] = ()


@dataclass(frozen=True)
class Ring:
    """Singles out one cell."""

    x: float
    y: float

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return [], []

    def layers(self, plane: Plane) -> list[Chart]:
        place = np.array([[self.x, self.y]], dtype=float)
        return [
            options.ring(color, size).applied_to(hv.Points(place, [plane.x, plane.y]))
            for color, size in _RING
        ]


def heatmap(
    title: str,
    x: Side,
    y: Side,
    values: ArrayLike,
    scale: Scale,
    grey: np.ndarray | None = None,
    over: Iterable[ChartPart | None] = (),
) -> Chart:
    """`values` is by [y, x], and NaN stays empty. `over` is drawn on top.

    The cells that `grey` marks are grey. Their values must be NaN or at the bottom of the scale.
    """
    cells = _Cells(x, y, np.asarray(values, dtype=float), scale, grey)
    frame = Options.both(xticks=x.ticks(), yticks=y.ticks(), show_grid=False, padding=0)
    return elements.compose(title, x.dimension(), y.dimension(), [cells, *over], more_options=frame)


@dataclass(frozen=True)
class _Cells:
    x: Side
    y: Side
    values: np.ndarray
    scale: Scale
    grey: np.ndarray | None

    def reach(self) -> tuple[ArrayLike, ArrayLike]:
        return self.x.edges, self.y.edges

    def layers(self, plane: Plane) -> list[Chart]:
        """The values, and a second layer for the cells that are grey or below the scale."""
        scale = self.scale
        low, high = self._span()
        clipping = {"NaN": options.CLEAR}
        if self.grey is not None:
            clipping["min"] = options.CLEAR
        look = Options.both(
            cmap=list(scale.palette),
            clim=(low, high),
            cnorm="log" if scale.log else "linear",
            clipping_colors=clipping,
            colorbar=True,
            clabel=printable(scale.label),
        )
        if scale.classes:
            ticks = [(place, printable(name)) for place, name in enumerate(scale.classes)]
            look |= Options(bokeh={"cticks": ticks}, matplotlib={"cbar_ticks": ticks})
        look |= self._no_outlines()
        value = elements.axis(scale.name, scale.label)
        cells = self._element(plane, value, self.values)
        layers = [(plane.options | look | options.HOVER).applied_to(cells)]
        if self.grey is not None and (self.grey | (self.values < low)).any():
            layers.append(self._below_the_scale(plane, self.grey, low))
        return layers

    def _span(self) -> Span:
        if self.scale.classes:
            return -0.5, len(self.scale.classes) - 0.5
        low, high = self.scale.span or spans.cover(spans.finite([self.values]))
        if self.grey is not None and (self.values[self.grey] >= low).any():
            low += 1e-9 * (high - low)  # which leaves the grey cells just below it
        return float(low), float(high)

    def _below_the_scale(self, plane: Plane, grey: np.ndarray, low: float) -> Chart:
        """1 in the grey cells, and 0 in others below the scale, which get its palest shade."""
        marks = np.where(self.values < low, 0.0, np.nan)
        marks[grey] = 1
        look = Options.both(
            cmap=[self.scale.palette[0], _GREY],
            clim=(0, 1),
            clipping_colors={"NaN": options.CLEAR},
            colorbar=False,
        )
        cells = self._element(plane, hv.Dimension("grey"), marks)
        return (look | self._no_outlines()).applied_to(cells)

    @property
    def _is_even(self) -> bool:
        return self.x.is_even and self.y.is_even

    def _no_outlines(self) -> Options:
        return Options() if self._is_even else Options(bokeh={"line_color": None})

    def _element(self, plane: Plane, value: hv.Dimension, values: np.ndarray) -> Chart:
        if not self._is_even:
            return hv.QuadMesh(
                (self.x.centres, self.y.centres, values), [plane.x, plane.y], [value]
            )
        across = self.x.edges
        up = self.y.edges
        bounds = across[0], up[0], across[-1], up[-1]
        return hv.Image(values[::-1], [plane.x, plane.y], [value], bounds=bounds, rtol=1)

"""An element's data as the columns that HoloViews would put in its Bokeh data source."""

from collections.abc import Callable
from typing import Any

import holoviews as hv
import numpy as np
from holoviews.core.util import dimension_sanitizer

from trendbandits.plots.heatmaps import edges_around

Columns = dict[str, Any]

FOR_THE_READOUT = ("at_x", "at_y")  # the centres of uneven cells, which HoloViews leaves out


def columns_of(element: Any) -> Columns | None:
    """None for a type of element that has no entry here. Its figures are built anew each time."""
    convert = _CONVERTERS.get(type(element))
    return convert(element) if convert else None


def _as_it_is(element: Any) -> Columns:
    return {
        dimension_sanitizer(each.name): _numbers(element, each) for each in element.dimensions()
    }


def _numbers(element: Any, dimension: Any) -> np.ndarray:
    return np.asarray(element.dimension_values(dimension), dtype=float)


def _area(area: Any) -> Columns:
    """One outline for each stretch without NaN: along the top, and back along the bottom."""
    x = _numbers(area, 0)
    low = _numbers(area, 1)
    high = _numbers(area, 2) if len(area.vdims) > 1 else np.zeros_like(low)
    xs: list[Any] = []
    ys: list[Any] = []
    for stretch in np.ma.clump_unmasked(np.ma.masked_invalid(low + high)) if x.size else ():
        xs += [[np.nan], x[stretch], x[stretch][::-1]]
        ys += [[np.nan], high[stretch], low[stretch][::-1]]
    return {"x": np.concatenate([[], *xs[1:]]), "y": np.concatenate([[], *ys[1:]])}


def _bars(bars: Any) -> Columns:
    """Only the heights. The bars' places and colours belong to the figure."""
    return {bars.vdims[0].name: _numbers(bars, bars.vdims[0])}


def _image(image: Any) -> Columns:
    left, bottom, right, top = image.bounds.lbrt()
    values = np.ascontiguousarray(image.dimension_values(2, flat=False), dtype=float)
    return {
        "x": [left],
        "y": [bottom],
        "dw": [right - left],
        "dh": [top - bottom],
        "image": [values],
    }


def _quad_mesh(mesh: Any) -> Columns:
    x = mesh.dimension_values(0, expanded=False)
    y = mesh.dimension_values(1, expanded=False)
    across = edges_around(x)
    up = edges_around(y)
    left, bottom = np.meshgrid(across[:-1], up[:-1], indexing="ij")
    right, top = np.meshgrid(across[1:], up[1:], indexing="ij")
    at_x, at_y = np.meshgrid(x, y, indexing="ij")
    grids = {"left": left, "right": right, "bottom": bottom, "top": top, "at_x": at_x, "at_y": at_y}
    grids[mesh.vdims[0].name] = mesh.dimension_values(2, flat=False).T
    return {name: grid.ravel().astype(float) for name, grid in grids.items()}


def _rectangles(boxes: Any) -> Columns:
    sides = ("left", "bottom", "right", "top")
    return {side: _numbers(boxes, place) for place, side in enumerate(sides)}


def _text(text: Any) -> Columns:
    return {"x": [text.x], "y": [text.y], "text": [text.text]}


_CONVERTERS: dict[type, Callable[[Any], Columns]] = {
    hv.Area: _area,
    hv.Bars: _bars,
    hv.Curve: _as_it_is,
    hv.Image: _image,
    hv.Points: _as_it_is,
    hv.QuadMesh: _quad_mesh,
    hv.Rectangles: _rectangles,
    hv.Scatter: _as_it_is,
    hv.Text: _text,
    hv.VLines: _as_it_is,
}

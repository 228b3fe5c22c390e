"""What a chart holds, read back from its elements and their options."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np

from trendbandits.plots.elements import Band, Chart


class NamedCurve(NamedTuple):
    label: str
    x: np.ndarray
    y: np.ndarray
    band: Band | None


class CellGrid(NamedTuple):
    label: str
    x: np.ndarray  # the cells' centres
    y: np.ndarray
    values: np.ndarray  # [y, x]


def elements_of(chart: Chart) -> list[Any]:
    """The chart's elements in the order of their drawing. The first has its title and axes."""
    return chart.traverse(specs=[hv.Element])


def options_of(element: Any, backend: str = "bokeh") -> dict[str, Any]:
    """The options that were set on an element, without HoloViews' defaults."""
    return element.opts.get(backend=backend, defaults=False).kwargs


def title_of(chart: Chart) -> str:
    for part in chart.traverse():
        if "title" in (options := options_of(part)):
            return options["title"].replace("{{", "{").replace("}}", "}")
    return ""


def curves_of(chart: Chart) -> list[NamedCurve]:
    """The curves that have a label and points, each with the band of that label."""
    bands = {
        area.label: (area.dimension_values(1), area.dimension_values(2))
        for area in chart.traverse(specs=[hv.Area])
        if len(area)
    }
    return [
        NamedCurve(
            label=curve.label,
            x=curve.dimension_values(0),
            y=curve.dimension_values(1),
            band=bands.get(curve.label),
        )
        for curve in elements_of(chart)
        if type(curve) is hv.Curve and curve.label and len(curve)  # an Area is a Curve too
    ]


def cells_of(chart: Chart) -> list[CellGrid]:
    """The layers of a heatmap, of which the first has its values. Other charts have none."""
    return [
        CellGrid(
            label=layer.vdims[0].label,
            x=layer.dimension_values(0, expanded=False),
            y=layer.dimension_values(1, expanded=False),
            values=layer.dimension_values(2, flat=False),
        )
        for layer in chart.traverse(specs=[hv.Image, hv.QuadMesh])
    ]

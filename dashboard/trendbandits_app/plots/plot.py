"""One Bokeh figure, built once, that draws any chart by swapping its data."""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type"

from collections.abc import Callable, Collection
from typing import Any

import panel as pn
from bokeh import models
from bokeh.core.properties import field
from bokeh.core.validation import silence
from bokeh.core.validation.warnings import MISSING_RENDERERS
from bokeh.events import Tap

from trendbandits_app import theme
from trendbandits_app.plots import extras, layers, ranges
from trendbandits_app.plots.keys import LEGENDS, Keys, Place
from trendbandits_app.plots.layers import Axis, Columns
from trendbandits_app.plots.specs import BarChart, Chart, Heatmap, Line, LineChart
from trendbandits_app.session import poster

silence(MISSING_RENDERERS)  # a plot is empty until its first result

# What the browser changes by itself (theme colours, ranges) need not be sent to the server.
_QUIET: dict[str, Any] = {"syncable": False}
_STROKE = {"line_color": "color", "line_width": "width", "line_alpha": "alpha", "line_dash": "dash"}
_MARK = {"marker": "marker", "size": "size", "line_color": "color", "fill_color": "color"}
_CURVES = (models.MultiLine, {"xs": "xs", "ys": "ys", **_STROKE}, {"line_join": "round"})
_POINTS = (models.Scatter, {"x": "x", "y": "y", "fill_alpha": "fill", **_MARK}, {"line_width": 2})
_FILL = {"fill_color": "color", "fill_alpha": "alpha"}
_BOX = {"x": "x", "top": "top", "width": "width", "hatch_pattern": "hatch", **_FILL}
# For each layer, bottom first: its glyph, the properties read from columns, and the fixed ones.
_LAYERS: dict[str, tuple[Any, dict[str, str], dict[str, Any]]] = {
    "cells": (models.Image, {name: name for name in ("image", "x", "y", "dw", "dh")}, {}),
    "bands": (models.Patches, {"xs": "xs", "ys": "ys", **_FILL}, {"line_color": None}),
    "bars": (models.VBar, _BOX, {"line_color": None, "hatch_color": "white", "hatch_scale": 7}),
    "guides": _CURVES,
    "lines": _CURVES,
    "dots": _POINTS,
    "marks": _POINTS,
    "readings": (models.Line, {"x": "x", "y": "y"}, {"line_alpha": 0}),
}


class Plot:
    """Put `.panel` in a layout and call `.show(chart)` as often as needed.

    With no `height` the plot fills the room that it is given. `on_click(x, y)` gets data
    coordinates: on a heatmap, those of the cell's centre. Tests find the figure by `name`, and
    its data sources as `name.lines`, `name.cells` and so on. `keys` are the legends and colour
    bar that it has room for; exports always have them.
    """

    def __init__(
        self,
        name: str,
        height: int | None = None,
        on_click: Callable[[float, float], None] | None = None,
        hover: bool = True,
        keys: Collection[Place] = LEGENDS,
    ) -> None:
        self.name, self._on_click, self._hovers = name, on_click, hover
        self.chart: Chart | None = None
        self._x = self._y = Axis()
        self._post = poster()
        self._renderers: dict[str, Any] = {}
        self._hover_tool: Any = None
        self._ticks: list[Any] = [None, None]
        self._notes: Any = ((), "")
        self._note_models: list[Any] = []
        size: dict[str, Any] = {"sizing_mode": "stretch_width", "height": height}
        if height is None:
            size = {"sizing_mode": "stretch_both", "min_height": 200}
        cursor = ".bk-Canvas { cursor: pointer }" if on_click else ""
        self._numbers = extras.tick_formatter()
        self._axes: Any = [models.LinearAxis(formatter=self._numbers, **_QUIET) for _ in "xy"]
        self._axes[1].ticker.desired_num_ticks = 5
        self._grids = [
            models.Grid(axis=axis, dimension=i, **_QUIET) for i, axis in enumerate(self._axes)
        ]
        self._keys = Keys(keys)
        self.figure: Any = models.Plot(
            name=name,
            title=models.Title(styles=theme.TITLE_STYLE, **_QUIET),
            x_range=models.Range1d(0, 1, **_QUIET),
            y_range=models.Range1d(0, 1, **_QUIET),
            below=[self._axes[0], *self._keys.at("below")],
            right=self._keys.at("colors"),
            left=self._axes[1:],
            center=[*self._grids, *self._keys.at("inside")],
            toolbar=models.Toolbar(**_QUIET),
            toolbar_location=None,
            background_fill_color=None,
            border_fill_color=None,
            outline_line_color=None,
            min_border_right=14,
            stylesheets=[theme.PLOT_CSS + cursor],
            **size,
        )
        if on_click:
            self.figure.on_event(Tap, self._tapped)
        self.panel = pn.pane.Bokeh(self.figure, margin=0, **size)

    def show(self, chart: Chart) -> None:
        self.chart, plot = chart, self.figure
        self._x, self._y = x, y = (
            (Axis(chart.x), Axis(chart.y)) if isinstance(chart, Heatmap) else (Axis(), Axis())
        )
        plot.title.text = chart.title
        self._axes[0].axis_label, self._axes[1].axis_label = chart.x_label, chart.y_label
        curves = [line for line in chart.lines if line.label and layers.floats(line.x).size]
        data = {
            "bands": layers.bands(chart),
            "guides": layers.lines(chart, x, y, labelled=False),
            "lines": layers.lines(chart, x, y, labelled=True),
            "dots": layers.marks(chart, x, y, labelled=False),
            "marks": layers.marks(chart, x, y, labelled=True),
        }
        if isinstance(chart, Heatmap):
            data["cells"] = layers.cells(chart, x, y)
        elif isinstance(chart, BarChart):
            data["bars"] = layers.bars(chart)
        elif self._hovers:
            data["readings"] = layers.readings(curves)
        for layer in _LAYERS:
            self._fill(layer, data.get(layer))
        self._frame(chart)
        self._keys.show(chart, self._renderers)
        self._hover(chart, curves)
        self._annotate(chart)

    def dim(self, stale: bool) -> None:
        """Fade the plot while it shows an older scenario."""
        opacity = "1" if not stale else "0.3" if self.chart else "0"
        self.figure.styles = {"opacity": opacity, "transition": "opacity .15s"}

    def _fill(self, layer: str, columns: Columns | None) -> None:
        """A layer is built when it first has something to draw, which keeps sessions cheap."""
        if columns and len(next(iter(columns.values()))):
            if layer not in self._renderers:
                self._add(layer, columns)
            else:
                self._renderers[layer].data_source.data = columns
        elif layer in self._renderers:
            source = self._renderers[layer].data_source
            if len(next(iter(source.data.values()))):
                source.data = {column: [] for column in source.data}

    def _add(self, layer: str, columns: Columns) -> None:
        glyph, read, fixed = _LAYERS[layer]
        if layer == "cells":
            ends = {"low": 0, "high": 1, "low_color": layers.MUTED, "nan_color": (0, 0, 0, 0)}
            fixed = {"color_mapper": models.LinearColorMapper(["grey"], **ends)}
        self._renderers[layer] = models.GlyphRenderer(
            data_source=models.ColumnDataSource(columns, name=f"{self.name}.{layer}"),
            glyph=glyph(**{name: field(column) for name, column in read.items()}, **fixed),
        )
        ours = [self._renderers[name] for name in _LAYERS if name in self._renderers]
        self.figure.renderers = ours + [r for r in self.figure.renderers if r not in ours]

    def _frame(self, chart: Chart) -> None:
        plot, ticks = self.figure, [self._x.ticks(), self._y.ticks()]
        if isinstance(chart, BarChart):
            every = 1 + len(chart.categories) // 9
            ticks[0] = dict(list(enumerate(chart.categories))[::every])
        log = isinstance(chart, LineChart) and chart.log_y
        if log != isinstance(plot.y_scale, models.LogScale):
            plot.y_scale = models.LogScale() if log else models.LinearScale()
            self._axes[1].ticker = models.LogTicker() if log else models.BasicTicker()
            self._axes[1].formatter = models.LogTickFormatter() if log else self._numbers
        self._grids[0].visible = isinstance(chart, LineChart)
        self._grids[1].visible = not isinstance(chart, Heatmap)
        (left, right), (bottom, top) = ranges.ends(chart)
        plot.x_range.update(start=left, end=right)
        plot.y_range.update(start=bottom, end=top)
        for axis, labels, old in zip(self._axes, ticks, self._ticks, strict=True):
            if labels != old:
                axis.ticker = (
                    models.FixedTicker(ticks=[*labels]) if labels else models.BasicTicker()
                )
                axis.major_label_overrides = labels or {}
        self._ticks = ticks
        if not ticks[0]:
            self._axes[0].ticker.min_interval = int(ranges.counts_along_x(chart))

    def _hover(self, chart: Chart, curves: list[Line]) -> None:
        layer, settings = extras.hover(chart, curves, self._x, self._y)
        if layer not in self._renderers:
            return
        if self._hover_tool is None:
            self._hover_tool = models.HoverTool(line_policy="nearest", limit=1, **_QUIET)
            self.figure.add_tools(self._hover_tool)
        self._hover_tool.update(renderers=[self._renderers[layer]], **settings)

    def _annotate(self, chart: Chart) -> None:
        if (chart.rules, chart.message) != self._notes:
            self._notes = chart.rules, chart.message
            others = [model for model in self.figure.renderers if model not in self._note_models]
            self._note_models = extras.notes(chart, self._x, self._y)
            self.figure.renderers = others + self._note_models

    def _tapped(self, event: Any) -> None:
        x, y = event.x, event.y
        if x is not None and y is not None and isinstance(self.chart, Heatmap):
            x, y = self._x.centre_at(x), self._y.centre_at(y)
        if x is not None and y is not None and self._on_click:
            self._on_click(x, y)

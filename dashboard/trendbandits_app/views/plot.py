"""A place on the page for one HoloViews chart after another."""

from collections.abc import Callable, Container

import numpy as np
from bokeh.core.json_encoder import serialize_json

from trendbandits.plots import contents
from trendbandits.plots.drafts import Draft
from trendbandits.plots.elements import Chart
from trendbandits.plots.spans import Span
from trendbandits_app.figures import picture
from trendbandits_app.figures.feed import AxisEnds
from trendbandits_app.figures.screen import Screen
from trendbandits_app.views import layout

# During a drag, an axis gives way only to data that pass its end by this share of its length.
_X_TOLERANCE = 0.02
_Y_TOLERANCE = 0.25
_HEADROOM = 0.25  # it then grows by this share more than they need, to hold still again


class Plot:
    """Put `.panel` in a layout and call `.show(chart)` as often as needed.

    `on_click(x, y)` gets data coordinates. `keys` are the curves that the caption may name; by
    default all. In the browser, the figure's model has this `name`.
    """

    def __init__(
        self,
        name: str,
        title: str,
        on_click: Callable[[float, float], None] | None = None,
        keys: Container[str] | None = None,
        least_height: int = 200,
        hover: bool = True,
        screen: Screen | None = None,
    ) -> None:
        self.name = name
        self.title = title
        self.caption = ""  # as HTML
        self.ends = AxisEnds(None, None)
        self.steady = False  # whether the axes hold still, as they do during a drag
        self.panel = screen or Screen()
        self.panel.styles = layout.GROWS | {"--plot-height": f"{least_height}px"}
        self.panel.on_click = self.click
        self._shown: Chart | Draft = None
        self._on_click = on_click
        self._keys = keys
        self._hover = hover

    @property
    def is_drawn(self) -> bool:
        return self._shown is not None

    @property
    def chart(self) -> Chart:
        """The chart on show, or None."""
        if isinstance(self._shown, Draft):
            self._shown = self._shown.chart()
        return self._shown

    def show(self, chart: Chart | Draft, title: str = "") -> None:
        """`title` stands in for the chart's own on the page, but not in exports."""
        picture_of = picture.of_draft if isinstance(chart, Draft) else picture.of_chart
        drawn = picture_of(chart, self._keys)
        wanted = drawn.feed.ends
        # A heatmap's axes must fit its cells.
        if self.steady and drawn.blueprint.color_bar is None:
            self.ends = AxisEnds(
                x=_held(self.ends.x, wanted.x, _X_TOLERANCE),
                y=_held(self.ends.y, wanted.y, _Y_TOLERANCE),
            )
        else:
            self.ends = wanted
        state = drawn.state(self.name, self.ends, title)
        state.update(takes_clicks=self._on_click is not None, reads_out=self._hover)
        self._shown = chart
        self.caption = state["caption"]
        self.panel.param.update(blueprint=drawn.blueprint.document, state=serialize_json(state))

    def dim(self, stale: bool) -> None:
        """Fade the plot while it shows an older scenario."""
        self.panel.faded = stale

    def click(self, x: float, y: float) -> None:
        """Do what a click at these data coordinates does. An empty cell takes none."""
        if self._on_click is None or self.chart is None:
            return
        layers = contents.cells_of(self.chart)
        if not layers or any(_is_filled(layer, x, y) for layer in layers):
            self._on_click(x, y)


def _is_filled(cells: contents.CellGrid, x: float, y: float) -> bool:
    column = np.abs(cells.x - x).argmin()
    row = np.abs(cells.y - y).argmin()
    return bool(np.isfinite(cells.values[row, column]))


def _held(shown: Span | None, wanted: Span | None, tolerance: float) -> Span | None:
    """The ends of an axis that stays as it is `shown`, unless the data have left it behind."""
    if shown is None or wanted is None:
        return wanted
    low, high = shown
    length = high - low
    if wanted[0] < low - tolerance * length:
        low = wanted[0] - _HEADROOM * length
    if wanted[1] > high + tolerance * length:
        high = wanted[1] + _HEADROOM * length
    return low, high

"""A place on the page for one HoloViews chart after another."""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type, call-arg"

import html
import re
import weakref
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import CustomJS

from trendbandits.plots import screen
from trendbandits.plots.elements import Chart, layers_of, title_of
from trendbandits_app.session import poster
from trendbandits_app.views import layout

_FIGURE, _CAPTION = (
    Path(__file__).with_name(name).read_text("utf-8") for name in ("plot.css", "caption.css")
)
_MOST_KEYS = 16  # more would crowd out the plot; the hover names them
_SHORT_COLUMN = 200
_ON_PAGE = {"responsive": True, "frame_width": None, "frame_height": None, "show_legend": False}
_ON_PAGE |= {"toolbar": "right", "active_tools": [], "border": 4}  # type: ignore[dict-item]
_TOOLBAR = """
:host { --button-width: 24px; --button-height: 26px; --icon-color: var(--muted); opacity: .8 }
:host(:hover), :host(:focus-within) { opacity: 1 }
.bk-divider { display: none }
"""
# Set once, when HoloViews builds a figure.
_BUILT_IN = ("logy", "cnorm", "xticks", "yticks", "cticks")
# The first layout comes before the axes are in the page, where they would find its style.
# Another covers the whole page, so all figures share it.
_RESTYLE = """
const view = Bokeh.index.find_one(cb_obj)
if (!view || view.restyled) return
view.restyled = view.el.offsetWidth > 0
const page = view.root
cancelAnimationFrame(page.restyling)
page.restyling = requestAnimationFrame(() => page.invalidate_layout())
"""
_UNZOOM = "cb_obj.setv({start: cb_obj.reset_start, end: cb_obj.reset_end})"


class Plot:
    """Put `.panel` in a layout and call `.show(chart)` as often as needed.

    A stream updates the figure. It is built anew only for a chart of another kind.
    `on_click(x, y)` gets data coordinates. `keys` are the curves that the caption may name; by
    default all. Tests find the figure by `name`, and its data as `name.lines`, `name.cells`, ….
    """

    def __init__(
        self,
        name: str,
        title: str,
        on_click: Callable[[float, float], None] | None = None,
        keys: Container[str] | None = None,
        least_height: int = 200,
        hover: bool = True,
    ) -> None:
        self.name, self.title = name, title
        self.chart: Chart = None
        self._on_click, self._keys, self._post = on_click, keys, poster()
        self._drawn: Chart = None
        self._on_its_way = False
        self._figure: Any = None
        self._kind: Any = None
        self._pipe: Any = None
        self._spoken, self._hover = "", hover
        self.caption = caption()
        self.panel = layout.stack(self.caption)
        self.panel.styles |= {"--plot-height": f"{least_height}px", "transition": "opacity .15s"}

    def show(self, chart: Chart, title: str = "") -> None:
        """`title` stands in for the chart's own on the page, but not in exports."""
        self.chart, self._spoken = chart, title_of(chart)
        heading = f"<h3>{with_subscripts(title or self._spoken)}</h3>"
        self.caption.object = heading + key([chart], self._keys)
        if not self._on_its_way:
            self._draw()

    def _draw(self) -> None:
        chart, layers = self.chart, layers_of(self.chart)
        self._drawn = chart
        options = next(iter(layers.values())).opts.get("plot", "bokeh").kwargs
        kind = list(layers), [options.get(name) for name in _BUILT_IN]
        for layer in layers.values():
            if layer.group != "Note":
                layer.opts(
                    backend="bokeh", hooks=[screen.finish, _weakly(self._finish)], **_ON_PAGE
                )
        if kind == self._kind:
            with _same_models(self._figure and self._figure.document):
                self._pipe.send(chart)
            return
        self._kind, self._pipe = kind, hv.streams.Pipe(chart)
        frames = hv.DynamicMap(lambda data: data, streams=[self._pipe], cache_size=1)
        size = {"sizing_mode": "stretch_both", "margin": 0}
        pane = pn.pane.HoloViews(frames, backend="bokeh", linked_axes=False, **size)
        self.panel[1:2] = [pane]
        # A figure changed and replaced before it is sent would leave the browser unknown names.
        self._on_its_way = True
        self._post(self._sent)

    def _sent(self) -> None:
        self._on_its_way = False
        if self._drawn is not self.chart:
            self._draw()

    def dim(self, stale: bool) -> None:
        """Fade the plot while it shows an older scenario."""
        self.panel.styles = self.panel.styles | {"opacity": "0.3" if stale else "1"}

    def _finish(self, plot: Any, layer: Any) -> None:
        figure = self._figure = plot.state
        plot.handles["source"].name = f"{self.name}.{layer.group.lower()}"
        _list_short_columns(plot.handles["source"])
        figure.html_attributes = {"role": "figure", "aria-label": self._spoken}
        if "readings" in plot.handles and not self._hover:
            plot.handles["readings"].tooltips = None
        if figure.name != self.name:
            figure.js_on_change("inner_width", CustomJS(code=_RESTYLE))
            figure.update(
                name=self.name, syncable=False, toolbar_sticky=False, output_backend="canvas"
            )
            figure.title.visible, figure.toolbar.stylesheets = False, [_TOOLBAR]
            figure.stylesheets = [_FIGURE + ".bk-Canvas { cursor: pointer }" * bool(self._on_click)]
            # A zoom stays in the browser, and lasts until the axis has other ends.
            unzoom = CustomJS(code=_UNZOOM)
            for span in (figure.x_range, figure.y_range):
                span.syncable = False
                span.js_property_callbacks = {
                    f"change:reset_{e}": [unzoom] for e in ("start", "end")
                }
            if self._on_click:
                figure.on_event(Tap, self._tapped)

    def _tapped(self, event: Any) -> None:
        if self._on_click and self.chart is not None and None not in (event.x, event.y):
            across, up = (
                axis.range for axis in next(iter(layers_of(self.chart).values())).kdims[:2]
            )
            if across[0] <= event.x <= across[1] and up[0] <= event.y <= up[1]:
                self._post(partial(self._on_click, event.x, event.y))


def _list_short_columns(source: Any) -> None:
    """Each array would travel as two frames, and each frame waits for the server's other work."""

    def listed(column: Any) -> Any:
        if isinstance(column, np.ndarray) and column.ndim == 1 and column.size <= _SHORT_COLUMN:
            column = column.tolist()
        nested = isinstance(column, list) and column and isinstance(column[0], np.ndarray)
        return [*map(listed, column)] if nested else column

    # The change is yet to be sent, and must not be announced twice.
    dict.update(source.data, {name: listed(column) for name, column in source.data.items()})


def _weakly(hook: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """HoloViews keeps a chart's options until the chart is gone, so they must not lead to it."""
    reference = weakref.WeakMethod(hook)
    return lambda plot, layer: alive(plot, layer) if (alive := reference()) else None


@contextmanager
def _same_models(document: Any) -> Iterator[None]:
    """An update adds no model, yet would walk the whole page to list them: half of its time."""
    if document is None:
        yield
        return
    document.models._freeze_count += 1
    try:
        yield
    finally:
        document.models._freeze_count -= 1


def caption() -> pn.pane.HTML:
    look = {"margin": (6, 0, 2, 0), "sizing_mode": "stretch_width", "stylesheets": [_CAPTION]}
    return pn.pane.HTML(disable_math=True, **look)


def key(charts: Iterable[Chart], wanted: Container[str] | None = None) -> str:
    """The charts' legend as HTML."""
    looks: dict[str, tuple[str, str]] = {}
    for layers in map(layers_of, charts):
        if "Lines" in layers:
            looks |= {path["key"]: (path["color"], path["dash"]) for path in layers["Lines"].data}
        if "Marks" in layers:
            colors = dict(zip(layers["Marks"]["key"], layers["Marks"]["color"], strict=True))
            looks |= {name: (color, "dot") for name, color in colors.items()}
    entries = [
        f'<span><i class="{dash}" style="color: {color}"></i>{html.escape(name)}</span>'
        for name, (color, dash) in looks.items()
        if name and (wanted is None or name in wanted)
    ]
    return f"<p>{''.join(entries)}</p>" if 0 < len(entries) <= _MOST_KEYS else ""


def with_subscripts(text: str) -> str:
    """Plain text as HTML."""
    return re.sub(r"\b(?:μ_g|P_k)\b", lambda m: f"{m[0][0]}<sub>{m[0][2]}</sub>", html.escape(text))

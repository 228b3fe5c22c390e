"""How elements look, as HoloViews options for Bokeh and for Matplotlib."""

import re
from dataclasses import dataclass, field
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # first, so that Bokeh is the default
import holoviews.plotting.mpl
from cachetools import LRUCache
from holoviews.core import Dimensioned

from trendbandits.plots.looks import GREY, Stroke

PADDING = (0.01, 0.05)  # the room around the data along x and y, as a share of its range
CLEAR = "#00000000"

_POINTS_A_PIXEL = 0.6
# Bokeh's own dashes are too fine to tell apart.
DASH_PATTERNS = {"solid": "solid", "dashed": (8, 5), "dotted": (2, 4), "dashdot": (8, 4, 2, 4)}
# HoloViews keeps a set of options for as long as some object has its id.
_holders: LRUCache[str, Dimensioned] = LRUCache(1024)


@dataclass(frozen=True)
class Options:
    """HoloViews options for each back end. `a | b` has those of both, and `b` decides."""

    bokeh: dict[str, Any] = field(default_factory=dict)
    matplotlib: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def both(cls, **options: Any) -> "Options":
        return cls(bokeh=options, matplotlib=options)

    def __or__(self, other: "Options") -> "Options":
        return Options(self.bokeh | other.bokeh, self.matplotlib | other.matplotlib)

    def applied_to(self, element: Any) -> Any:
        """Give a new element these options, and return it.

        `opts` takes five times as long as making an element, so equal options are set once. Later
        elements share them through the `id`, as HoloViews' own clones do.
        """
        kind = type(element).__name__
        key = f"{kind} {self}"
        if key in _holders:
            element.id = _holders[key].id
        else:
            element.opts({kind: self.bokeh}, backend="bokeh")
            element.opts({kind: self.matplotlib}, backend="matplotlib")
            _holders[key] = Dimensioned(None, id=element.id)
        return element


def frame(title: str, x: hv.Dimension, y: hv.Dimension) -> Options:
    """The options of a whole chart. An overlay takes them from its elements."""
    title = title.replace("{", "{{").replace("}", "}}")  # HoloViews formats it
    shared = Options.both(title=title, padding=PADDING, show_grid=True, show_frame=False)
    shared |= _NO_DEFAULT_SPAN
    bokeh = {
        "width": 680,
        "height": 360,
        "default_tools": ["box_zoom", "reset", "save"],
        "active_tools": ["box_zoom"],
        "xlabel": _for_a_canvas(x.label),
        "ylabel": _for_a_canvas(y.label),
    }
    matplotlib = {"aspect": 1.5, "fig_size": 160, "xlabel": x.label, "ylabel": y.label}
    return shared | Options(bokeh, matplotlib)


def line(stroke: Stroke) -> Options:
    shared = Options.both(color=stroke.color, alpha=stroke.alpha)
    return shared | Options(
        bokeh={"line_dash": DASH_PATTERNS[stroke.dash], "line_width": stroke.width},
        matplotlib={"linestyle": stroke.dash, "linewidth": stroke.width * _POINTS_A_PIXEL},
    )


def fill(color: str, alpha: float) -> Options:
    shared = Options.both(color=color, alpha=alpha)
    return shared | Options(
        bokeh={"line_color": None}, matplotlib={"facecolor": color, "linewidth": 0}
    )


def dots(color: str, size: float) -> Options:
    area = (size * _POINTS_A_PIXEL) ** 2
    sized = Options(bokeh={"size": size}, matplotlib={"s": area, "linewidth": 0})
    return Options.both(color=color) | sized


def ring(color: str, size: float) -> Options:
    area = (size * _POINTS_A_PIXEL) ** 2
    return Options(
        bokeh={"line_color": color, "size": size, "fill_alpha": 0, "line_width": 3},
        matplotlib={"edgecolors": color, "s": area, "facecolors": "none", "linewidth": 1.5},
    )


def text() -> Options:
    return Options(bokeh={"text_color": GREY}, matplotlib={"color": GREY})


HOVER = Options(bokeh={"tools": ["hover"]})
# HoloViews would give a constant curve an axis of ±1, whatever its size and its soft range.
_NO_DEFAULT_SPAN = Options.both(default_span=1e-300)
LEGEND_BESIDE = Options.both(legend_position="right") | _NO_DEFAULT_SPAN
LEGEND_BELOW = Options.both(legend_position="bottom") | _NO_DEFAULT_SPAN


def _for_a_canvas(label: str) -> str:
    """An axis label for Bokeh, which has no subscripts and would read $$…$$ as TeX."""
    words = re.sub(r", (μ_g|P_k)$", "", label)
    return re.sub(r"[$\\](?=[$\[(])", "\\g<0>\u200b", words)

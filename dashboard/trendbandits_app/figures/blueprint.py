"""The Bokeh figure that HoloViews builds for a chart, kept for every chart of the same structure.

Building one takes a tenth of a second. Charts that differ only in their numbers, their title and
the labels of their axes share it, whoever looks at them, and `feed` supplies those.
"""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type, call-arg"

import warnings
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from uuid import uuid4

import holoviews as hv
import numpy as np
from bokeh import models
from bokeh.core.json_encoder import serialize_json
from bokeh.document import Document
from cachetools import LRUCache

from trendbandits.plots import contents
from trendbandits.plots.elements import Chart
from trendbandits_app.component import scripts
from trendbandits_app.figures.columns import FOR_THE_READOUT, Columns, columns_of

_FED_OPTIONS = ("title", "xlabel", "ylabel", "clim", "clabel")
_CACHE_LETTERS = 16_000_000
_TICK = scripts("figures/tick.js")
_CANVAS = ".bk-Canvas { --outline-width: 0 }"
_TOOLBAR = """
:host { --button-width: 24px; --button-height: 26px; --icon-color: var(--muted); opacity: .8 }
:host(:hover), :host(:focus-within) { opacity: 1 }
.bk-divider { display: none }
"""
_SCALE_TEXT = "#7D838C"  # a colour bar cannot follow the page's theme, and this reads on either
# Room for the usual ticks, so that the plot does not shift when they change.
_LEFT_BORDER = 58
_COLOR_BAR_BORDER = 108


@dataclass(frozen=True)
class Blueprint:
    """A figure, and the ids of those of its models that take a chart's numbers and labels.

    One without `sources` holds the numbers of its own chart, and serves no other.
    """

    key: str  # of this build, since another of the same structure has other ids
    document: str  # Bokeh's JSON, after the key and a line break
    sources: list[str] = field(default_factory=list)  # one for each element
    axes: list[str] = field(default_factory=list)
    tickers: list[str | None] = field(default_factory=list)  # None where the ticks are fixed
    color_bar: str | None = None


_blueprints: LRUCache[str, Blueprint] = LRUCache(_CACHE_LETTERS, lambda kept: len(kept.document))


def blueprint_of(chart: Chart) -> Blueprint:
    """Like all of HoloViews, this must keep to one thread."""
    structure = _structure(chart)
    if structure in _blueprints:
        return _blueprints[structure]
    key = uuid4().hex
    elements = contents.elements_of(chart)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN")  # as a sweep is before its first point
        figure = hv.Store.renderers["bokeh"].get_plot(chart, doc=Document()).state
    _dress(figure, elements)
    if not _can_be_fed(figure, elements):
        return Blueprint(key, _document(key, figure))
    for renderer, element in zip(figure.renderers, elements, strict=True):
        if not isinstance(element, hv.Bars):
            renderer.data_source.data = {name: [] for name in renderer.data_source.data}
    axes = [figure.below[0], figure.left[0]]
    bar = figure.select_one(models.ColorBar)
    blueprint = _blueprints[structure] = Blueprint(
        key=key,
        document=_document(key, figure),
        sources=[renderer.data_source.id for renderer in figure.renderers],
        axes=[axis.id for axis in axes],
        tickers=[
            axis.ticker.id if type(axis.ticker) is models.BasicTicker else None for axis in axes
        ],
        color_bar=bar and bar.id,
    )
    return blueprint


def _structure(chart: Chart) -> str:
    """A digest of all that the figure depends on, except what is fed to it."""
    parts = []
    for element in contents.elements_of(chart):
        options = contents.options_of(element)
        fixed = {name: value for name, value in options.items() if name not in _FED_OPTIONS}
        names = [dimension.name for dimension in element.dimensions()]
        parts.append([type(element).__name__, element.label, names, fixed])
        if isinstance(element, hv.Bars):
            others = [name for name in names if name != element.vdims[0].name]
            parts.append([element.dimension_values(name).tolist() for name in others])
    return sha256(repr(parts).encode()).hexdigest()


def _can_be_fed(figure: Any, elements: list[Any]) -> bool:
    """Whether `columns_of` gives all that each element's glyph reads, as HoloViews itself did."""
    if len(figure.renderers) != len(elements):
        return False
    for renderer, element in zip(figure.renderers, elements, strict=True):
        columns = columns_of(element)
        if columns is None or not _agree(columns, renderer.data_source.data):
            return False
        if _is_styled_by_its_data(element) and not isinstance(element, hv.Bars):
            return False
    return True


def _is_styled_by_its_data(element: Any) -> bool:
    """Whether an option such as a colour or a size depends on one of the element's dimensions."""
    styles = element.opts.get("style", backend="bokeh", defaults=False).kwargs.values()
    return any(
        isinstance(each, hv.dim) or (isinstance(each, str) and each in element) for each in styles
    )


def _agree(ours: Columns, theirs: Columns) -> bool:
    for name, column in ours.items():
        if name in FOR_THE_READOUT:
            continue
        if name not in theirs or np.shape(column) != np.shape(theirs[name]):
            return False
        if name != "text" and not np.allclose(column, theirs[name], atol=0, equal_nan=True):
            return False
    return True


def _document(key: str, figure: Any) -> str:
    document = Document()
    document.add_root(figure)
    described = document.to_json(deferred=False)
    wanted = {name: described[name] for name in ("version", "title", "roots")}  # type: ignore[literal-required]
    return f"{key}\n{serialize_json(wanted)}"


def _dress(figure: Any, elements: list[Any]) -> None:
    """Fit the figure for the page, which has its own title, key and readout, and sets its size."""
    figure.update(
        title=None,
        sizing_mode="stretch_both",
        width=None,
        height=None,
        min_border_top=4,
        min_border_right=4,
        min_border_bottom=4,
        min_border_left=_LEFT_BORDER,
        lod_threshold=None,
        output_backend="canvas",
        toolbar_location="right",
        toolbar_sticky=False,
        stylesheets=[_CANVAS],
        toolbar=models.Toolbar(
            tools=[models.BoxZoomTool(), models.ResetTool()],
            active_drag=None,
            logo=None,
            stylesheets=[_TOOLBAR],
        ),
    )
    for side in ("center", "right", "below"):
        kept = [each for each in getattr(figure, side) if not isinstance(each, models.Legend)]
        setattr(figure, side, kept)
    for renderer, element in zip(figure.renderers, elements, strict=False):
        renderer.name = element.label
        if isinstance(renderer, models.GlyphRenderer):  # the browser would build all five glyphs
            renderer.update(
                selection_glyph=None, nonselection_glyph=None, hover_glyph=None, muted_glyph=None
            )
    numbers = models.CustomJSTickFormatter(code=_TICK)
    for axis in figure.below[0], figure.left[0]:
        if isinstance(axis.formatter, models.BasicTickFormatter):
            axis.formatter = numbers
    figure.below[0].major_label_policy = models.NoOverlap(min_distance=4)
    if isinstance(figure.left[0].ticker, models.ContinuousTicker):
        figure.left[0].ticker.desired_num_ticks = 5
    for grid in figure.grid:  # the page's stylesheet would give a colour even to one without
        grid.visible = grid.grid_line_color is not None
    if isinstance(figure.below[0], models.CategoricalAxis):
        figure.xgrid.visible = False
    if bar := figure.select_one(models.ColorBar):
        _dress_color_bar(bar)
        figure.min_border_right = _COLOR_BAR_BORDER


def _dress_color_bar(bar: Any) -> None:
    bar.update(
        formatter=models.CustomJSTickFormatter(code=_TICK),
        width=14,
        bar_line_alpha=0,
        major_tick_line_alpha=0,
        major_label_text_color=_SCALE_TEXT,
        major_label_text_font_size="13px",
        title_text_color=_SCALE_TEXT,
        title_text_font_size="14px",
        title_text_font_style="normal",
    )

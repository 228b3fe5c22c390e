"""The elements' options for Bokeh, and a hook for what HoloViews has no option for."""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type, call-arg"

import html
import math
import re
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh import models

from trendbandits.plots import looks
from trendbandits.plots.paths import looks_of

_TICK = """
const size = Math.max(...ticks.map(Math.abs)), value = +tick.toPrecision(12)
if (Math.abs(value) <= 1e-12 * size) return "0"
if (size >= 1e4 && size < 1e6) return value.toLocaleString("en").replace("-", "−")
const plain = size >= 1e-3 && size < 1e6 && Math.abs(value) >= 1e-4
return (plain ? String(value) : value.toExponential().replace("+", "")).replaceAll("-", "−")
"""
# The format names a curve to read, or "x", at the point of the longest that is nearest the pointer.
_READING = """
const {xs, ys, label} = source.data
const grid = xs.reduce((a, b, k) => label[k] && b.length > a.length ? b : a, [])
const x = grid.reduce((a, b) => Math.abs(b - value) < Math.abs(a - value) ? b : a, Infinity)
if (format == "x") return +x.toPrecision(6)
const at = xs[format], y = ys[format], i = at.findIndex((each) => each >= x)
const slope = (y[i] - y[i - 1]) / (at[i] - at[i - 1])
const read = at[i] == x ? y[i] : y[i] - slope * (at[i] - x)
return isNaN(read) ? "" : +read.toPrecision(4)
"""
_NUMBER = "return names[value] ?? +value.toPrecision(4)"
_FIELD_SIGNS = str.maketrans({"@": "@\u200b", "$": "$\u200b"})  # or Bokeh would read fields
_GRID = "display: grid; grid-template-columns: auto auto; gap: 0 12px; font-size: 14px"
_SCALE_TEXT = "#7D838C"  # a colour bar cannot follow the page, so this reads on either
_DONE = "trendbandits"


def finish(plot: Any, layer: Any) -> None:
    """Runs for each layer at each update."""
    figure, handles = plot.state, plot.handles
    if _DONE not in figure.tags:
        figure.tags = [*figure.tags, _DONE]
        _dress(figure, layer)
    if not plot.drawn:  # nothing is ever selected, and each glyph slows every update
        spare = ("selection_glyph", "nonselection_glyph", "hover_glyph", "muted_glyph")
        handles["glyph_renderer"].update(**dict.fromkeys(spare))
    if handles.get("hover") in figure.tools:  # asked for only so that all columns are sent
        figure.tools = [tool for tool in figure.tools if tool is not handles["hover"]]
    if plot.zorder == 0:
        for axis, dimension in zip(("xaxis", "yaxis"), layer.kdims, strict=False):
            if isinstance(ticker := handles[axis].ticker, models.BasicTicker):
                ticker.min_interval = dimension.step or 0
    if layer.group == "Cells":
        bar, low = handles["colorbar"], layer.vdims[0].range[0]
        bar.update(title=layer.vdims[0].label, visible=bool((layer.data[..., 0] >= low).any()))
        if _DONE not in bar.tags:
            bar.update(tags=[_DONE], formatter=models.CustomJSTickFormatter(code=_TICK), width=14)
            bar.update(bar_line_alpha=0, major_tick_line_alpha=0, title_text_font_style="normal")
            bar.update(title_text_color=_SCALE_TEXT, major_label_text_color=_SCALE_TEXT)
            bar.update(title_text_font_size="14px", major_label_text_font_size="13px")
    if layer.group in ("Cells", "Columns", "Lines"):
        _hover(plot, layer)
    if plot.show_legend:
        _legend(plot, layer)


def axis_label(label: str) -> str:
    """A canvas has no subscripts, so an axis keeps to its words. Bokeh must find no TeX in it."""
    return re.sub(r"[$\\](?=[$\[(])", "\\g<0>\u200b", re.sub(r", (μ_g|P_k)$", "", label))


def _dress(figure: Any, layer: Any) -> None:
    numbers = models.CustomJSTickFormatter(code=_TICK)
    for axis in (figure.below[0], figure.left[0]):
        if isinstance(axis.formatter, models.BasicTickFormatter):
            axis.formatter = numbers  # 5e−5 where Bokeh would write 5.000e−5
    figure.left[0].ticker.desired_num_ticks = 5
    figure.center[0].visible = layer.group not in ("Columns", "Cells")
    figure.center[1].visible = layer.group != "Cells"
    figure.toolbar.logo = None


def _hover(plot: Any, layer: Any) -> None:
    handles, (x, y) = plot.handles, (axis_label(axis.label) for axis in layer.kdims[:2])
    if layer.group == "Lines":
        if isinstance(plot.state.renderers[0].glyph, models.Image):  # they only point at cells
            return
        named = [(k, path) for k, path in enumerate(layer.data) if path["label"]]
        rows = [_row(path["label"], f"$x{{{k}}}", path["color"]) for k, path in named]
        rows = [_row(x, "$x{x}"), *rows] if rows else []
    elif layer.group == "Cells":
        at = ("@at_x{n}", "@at_y{n}") if "at_x" in layer.vdims else ("$x{0}", "$y{0}")
        rows = [_row(x, at[0]), _row(y, at[1]), _row(layer.vdims[0].label, "@value{n}")]
    else:
        rows = ["<span>@label</span><b>@top{n}</b>"]
    if "readings" not in handles:
        handles["readings"] = _hover_tool(plot, layer)
        plot.state.add_tools(handles["readings"])
    handles["readings"].tooltips = f'<div style="{_GRID}">{"".join(rows)}</div>' if rows else None


def _hover_tool(plot: Any, layer: Any) -> Any:
    if layer.group == "Lines":
        reading = models.CustomJSHover(args={"source": plot.handles["source"]}, code=_READING)
        settings = {"mode": "vline", "line_policy": "interp", "formatters": {"$x": reading}}
    else:
        names = [name for _, name in getattr(plot, "cticks", None) or ()]
        plain, named = (models.CustomJSHover(args={"names": n}, code=_NUMBER) for n in ([], names))
        settings = {"formatters": dict.fromkeys(["@top", "@at_x", "@at_y"], plain)}
        settings["formatters"]["@value"] = named  # type: ignore[index]
    renderers = [plot.handles["glyph_renderer"]]
    return models.HoverTool(renderers=renderers, limit=1, visible=False, **settings)


def _row(label: str, value: str, color: str = "") -> str:
    key = f'<span style="color: {html.escape(color)}">● </span>' if color else ""
    return f"<span>{key}{html.escape(label).translate(_FIELD_SIGNS)}</span><b>{value}</b>"


def _legend(plot: Any, layer: Any) -> None:
    """An empty glyph for each named row of the layer. HoloViews would name only the whole."""
    figure, entries = plot.state, plot.handles.setdefault("entries", {})
    columns, nowhere = looks_of(layer), [[math.nan]] * 2
    names = columns["key" if "key" in columns else "label"]
    for name in (name for name in dict.fromkeys(names) if name and name not in entries):
        if not figure.legend:
            figure.add_layout(models.Legend(border_line_alpha=0), "right")
        row = {column: values[names.index(name)] for column, values in columns.items()}
        look = {"color": row["color"], "alpha": row.get("alpha", 1), "legend_label": name}
        if layer.group == "Lines":
            entries[name] = figure.line(
                *nowhere, line_dash=row["pattern"], line_width=row["width"], **look
            )
        else:
            entries[name] = figure.scatter(*nowhere, marker="square", size=12, **look)
    for item in figure.legend[0].items if entries else ():
        if item.label.value in entries:
            item.visible = item.label.value in names


def _register() -> None:
    def read(**columns: str) -> dict[str, Any]:
        return {name: {"field": column} for name, column in columns.items()} | {"color": "grey"}

    styles = {
        "Contours.Lines": read(
            line_color="color", line_dash="pattern", line_width="width", line_alpha="alpha"
        )
        | {"line_join": "round"},
        "Polygons.Bands": read(fill_color="color", fill_alpha="alpha") | {"line_color": None},
        "Rectangles.Columns": read(fill_color="color", fill_alpha="alpha", line_color="color"),
        "Points.Marks": read(fill_color="color", line_color="color", size="size"),
        "Points.Ring": read(line_color="color", size="size") | {"fill_alpha": 0, "line_width": 3},
        "Image.Cells": {},
        "Text.Note": {"text_color": looks.GREY},
    }
    frame = {"default_tools": ["box_zoom", "reset"], "active_tools": ["box_zoom"], "padding": 0}
    frame |= {"frame_width": 480, "frame_height": 280, "show_frame": False}
    tree = hv.Store.options("bokeh")
    for path, style in styles.items():
        own: dict[str, Any] = {"hooks": [finish], "tools": ["hover"]}
        own["show_legend"] = path in ("Contours.Lines", "Rectangles.Columns", "Points.Marks")
        own |= {"colorbar": True} if path == "Image.Cells" else {"legend_position": "right"}
        tree[path] = hv.Options("style", **style)
        tree[path] = hv.Options("norm", framewise=True)
        if path != "Text.Note":
            tree[path] = hv.Options("plot", **frame | own)


_register()

"""The elements' options for Matplotlib, and figures as files for a paper."""

import textwrap
from collections.abc import Sequence
from os import PathLike
from typing import IO, Any

import holoviews as hv
import holoviews.plotting.mpl
import matplotlib as mpl
import numpy as np
from matplotlib import colors, ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from trendbandits.plots import looks
from trendbandits.plots.paths import looks_of

_INCHES = 6.0, 4.2
_POINTS_A_PIXEL = 0.6
_MOST_VECTOR_CELLS = 20_000  # more would make a file of megabytes
_SHAPES, _MARK_SPACING = "os^DvPX*", 0.2  # as a share of the plot's diagonal
_SYMBOLS = {"μ_g": r"$\mu_g$", "P_k": "$P_k$"}
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays editable
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


def save(chart: Any, path: str | PathLike[str]) -> None:
    """Write a chart, an overlay or a layout as the SVG, PDF or PNG file that `path` names."""
    write(figure(chart), path)


def figure(chart: Any) -> Figure:
    """Like all of HoloViews, this must keep to one thread. Writing the figure need not."""
    parts, shape = (list(chart), chart.shape) if isinstance(chart, hv.Layout) else ([chart], (1, 1))
    with mpl.rc_context(_STYLE):
        made = Figure(figsize=np.multiply(_INCHES, shape[::-1]).tolist(), layout="constrained")
        for place, part in enumerate(parts, 1):
            axes = made.add_subplot(shape[0], shape[1], place)
            hv.Store.renderers["matplotlib"].get_plot(part, fig=made, axis=axes)
            axes.set_aspect("auto")
    return made


def write(made: Figure, file: str | PathLike[str] | IO[bytes], kind: str | None = None) -> None:
    with mpl.rc_context(_STYLE):
        made.savefig(file, format=kind)


def options(first: Any, title: str, classes: Sequence[Any], xticks: Any) -> dict[str, Any]:
    """What differs on paper for the chart whose first layer this is."""
    own: dict[str, Any] = {"title": _plain(textwrap.fill(title, 72))}
    for axis in first.kdims[:2] if first.group != "Columns" else ():
        own[f"{axis.name}label"] = _plain(axis.label)
    if xticks:
        own["xticks"] = [(at, _plain(name)) for at, name in xticks]
    if classes:
        own["cbar_ticks"] = [(at, _plain(name)) for at, name in classes]
    return own


def _plain(text: str) -> str:
    """Matplotlib would read $x$ as mathematics."""
    text = text.replace("$", r"\$")
    for name, symbol in _SYMBOLS.items():
        text = text.replace(name, symbol) if "\\" not in text else text
    return text


def _finish(plot: Any, layer: Any) -> None:
    """HoloViews cannot vary most of a look within one element on this back end."""
    axes, artist = plot.handles["axis"], plot.handles["artist"]
    for axis, dimension in zip((axes.xaxis, axes.yaxis), layer.kdims, strict=False):
        if dimension.step:
            steps = [1, 2, 5, 10]
            axis.set_major_locator(
                ticker.MaxNLocator("auto", integer=True, steps=steps, min_n_ticks=1)
            )
    if layer.group == "Cells":
        return _cells(plot, layer)
    look = looks_of(layer)
    if not len(layer):
        return None
    tints = colors.to_rgba_array(look["color"], look.get("alpha"))
    keys: dict[str, Any] = {}
    artist.set_zorder(2 + plot.zorder / 100)  # above the grid
    if layer.group == "Lines":
        widths = np.multiply(look["width"], _POINTS_A_PIXEL)
        artist.set(color=tints, linewidth=widths, linestyle=look["dash"])
        keys = _line_keys(axes, layer.data)
    elif layer.group == "Bands":
        artist.set(facecolor=tints, linewidth=0)
    elif layer.group == "Columns":
        artist.set(facecolor=tints, edgecolor=look["color"], linewidth=0.7)
        axes.grid(False, axis="x")
        rows = zip(look["label"], tints, look["color"], strict=True)
        keys = {label: Patch(facecolor=tint, edgecolor=edge) for label, tint, edge in rows}
    else:
        sizes = np.multiply(look["size"], _POINTS_A_PIXEL) ** 2
        artist.set(
            sizes=sizes, edgecolor=tints, facecolor="none" if layer.group == "Ring" else tints
        )
        named = zip(look["key"], look["color"], strict=True)
        keys = {key: Line2D([], [], color=color, marker="o", ls="") for key, color in named if key}
    return _legend(axes, {_plain(name): handle for name, handle in keys.items()})


def _line_keys(axes: Any, paths: list[dict[str, Any]]) -> dict[str, Line2D]:
    """Staggered marks tell curves apart in grey print, and where they coincide."""
    keyed, keys = [path for path in paths if path["key"]], {}
    marked = [p["key"] for p in keyed if p["x"].size > 2 and not np.isnan(p["x"]).any()]
    for path in keyed:
        look = {"color": path["color"], "alpha": path["alpha"], "markersize": 4.5}
        if path["key"] in marked and marked[1:]:
            k = marked.index(path["key"])
            look["marker"] = _SHAPES[k % len(_SHAPES)]
            every = _MARK_SPACING * (k + 0.5) / len(marked), _MARK_SPACING
            axes.plot(path["x"], path["y"], ls="", markevery=every, zorder=3, **look)
        width = path["width"] * _POINTS_A_PIXEL
        keys[path["key"]] = Line2D([], [], ls=path["dash"], lw=width, **look)
    return keys


def _legend(axes: Any, keys: dict[str, Any]) -> None:
    if old := axes.get_legend():
        names = (text.get_text() for text in old.get_texts())
        keys = dict(zip(names, old.legend_handles, strict=True)) | keys
    if keys:
        columns = max(1, min(4, 76 // (8 + max(map(len, keys)))))
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 3.6}
        axes.legend([*keys.values()], [*keys], ncols=columns, frameon=False, **below)


def _cells(plot: Any, layer: Any) -> None:
    """As shapes: a reader of PDFs would blur a bitmap of a few cells."""
    shades, (left, bottom, right, top) = layer.data[::-1, :, 0], layer.bounds.lbrt()
    x, y = np.linspace(left, right, shades.shape[1] + 1), np.linspace(bottom, top, len(shades) + 1)
    axes, image = plot.handles["axis"], plot.handles["artist"]
    large = shades.size > _MOST_VECTOR_CELLS
    # Opaque, and each cell outlined in its own colour, or seams would show between them.
    tints = image.cmap(np.r_[-1, np.arange(image.cmap.N)])
    tints = 1 - (1 - tints[:, :3]) * tints[:, 3:]
    look = {"cmap": colors.ListedColormap(tints[1:]).with_extremes(under=tints[0]), "zorder": -1}
    mesh = axes.pcolormesh(
        x, y, shades, norm=image.norm, rasterized=large, ec="face", lw=0.1, **look
    )
    image.set_visible(False)
    bar = axes.figure.colorbar(mesh, ax=axes, label=_plain(layer.vdims[0].label))
    if plot.cbar_ticks:
        places, names = zip(*plot.cbar_ticks, strict=True)
        bar.set_ticks(places, labels=names)


def _register() -> None:
    frame = {"aspect": 1.5, "show_frame": False, "padding": 0, "show_legend": False}
    tree = hv.Store.options("matplotlib")
    for path in (
        *("Contours.Lines", "Polygons.Bands", "Rectangles.Columns"),
        *("Points.Marks", "Points.Ring"),
    ):
        tree[path] = hv.Options("plot", hooks=[_finish], **frame)
        tree[path] = hv.Options("style", color=looks.GREY)
    tree["Image.Cells"] = hv.Options("plot", hooks=[_finish], colorbar=False, **frame)
    tree["Text.Note"] = hv.Options("style", color=looks.GREY)


_register()

"""Charts as files. HoloViews draws them with Matplotlib, and this sets them for print."""

import textwrap
import warnings
from os import PathLike
from pathlib import Path
from typing import IO, Any

import holoviews as hv
import matplotlib as mpl
import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.text import Text

from trendbandits import saving
from trendbandits.plots import contents, fonts, looks, pages
from trendbandits.plots.elements import Chart

_WIDTH_INCHES = 6.0
_HEIGHT_INCHES = 4.2  # with up to two rows of legend
_INCHES_A_LEGEND_ROW = 0.19
_LETTERS_ACROSS = 72
_LETTERS_UP = 44
_MOST_TICKS = 25
_MOST_VECTOR_CELLS = 20_000  # more would make a file of megabytes
_MARKERS = "os^DvPX*"
_MARKER_SPACING = 0.2  # as a share of the plot's diagonal
_SYMBOLS = {"μ_g": r"$\mu_g$", "P_k": "$P_k$"}
_UNLABELLED = ("_child", "_container", "_nolegend")  # how Matplotlib's own labels begin
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": "#E6E6E6",
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays editable
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


def save(chart: Chart, path: str | PathLike[str]) -> None:
    """Write a `chart`, an overlay or a layout as the SVG, PDF, PNG or HTML file that `path` names.

    An HTML file works offline, and gives a `HoloMap` of charts a slider. The other kinds are set
    for print, with 6 × 4.2 inches for each plot. For those, this warns if no installed font has
    some of the chart's letters.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(tb.trends.Hump())], horizon=50)
    >>> plots.save(plots.trend(problem), "trend.svg")
    """
    kind = Path(path).suffix.removeprefix(".").lower() or None
    if kind in ("html", "htm"):
        saving.save(Path(path), pages.as_page(chart).encode())
        return
    if warning := write(figure(chart), path, kind):
        warnings.warn(warning, stacklevel=2)


def figure(chart: Chart) -> Figure:
    """Draw the chart. Like all of HoloViews this must keep to one thread, but `write` need not."""
    parts = list(chart) if isinstance(chart, hv.Layout) else [chart]
    rows, columns = chart.shape if isinstance(chart, hv.Layout) else (1, 1)
    with mpl.rc_context(_STYLE):
        made = Figure(layout="constrained")
        legend_rows = 0
        for place, part in enumerate(parts, start=1):
            axes = made.add_subplot(rows, columns, place)
            _draw(part, axes)
            legend_rows = max(legend_rows, _put_legend_below(axes))
        height = _HEIGHT_INCHES + _INCHES_A_LEGEND_ROW * max(legend_rows - 2, 0)
        made.set_size_inches(columns * _WIDTH_INCHES, rows * height)
    return made


def write(made: Figure, file: str | PathLike[str] | IO[bytes], kind: str | None = None) -> str:
    """Save the figure. Returns a warning if some of its letters have become boxes."""
    texts = made.findobj(Text)
    fallback = fonts.fallback_for(text.get_text() for text in texts)
    families = [*mpl.rcParams["font.family"], *fallback.families]
    for text in texts:
        text.set_fontfamily(families)
    style = _STYLE if fallback.all_truetype else _STYLE | {"pdf.fonttype": 3}
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        made.savefig(file, format=kind)
    if not fallback.missing or kind == "svg":  # whose text is drawn with its reader's fonts
        return ""
    return (
        f"No installed font has the letters {looks.shortened(fallback.missing, 12)}, so they are "
        "drawn as boxes. Save as SVG, or install a font that has them, such as one of the Noto "
        "family."
    )


def _draw(chart: Chart, axes: Axes) -> None:
    # HoloViews would place a colour bar by hand, where the layout cannot make room for it.
    no_bar = {"Image": {"colorbar": False}, "QuadMesh": {"colorbar": False}}
    bare = chart.opts(no_bar, backend="matplotlib", clone=True)
    hv.Store.renderers["matplotlib"].get_plot(bare, fig=axes.figure, axis=axes)
    axes.set_aspect("auto")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_zorder(-0.5)  # the grid goes behind HoloViews' layers, which count from 0
    first = contents.elements_of(chart)[0]
    _set_ticks(axes, first)
    _set_words(axes)
    meshes = _cells_as_shapes(axes)
    if meshes:
        _add_color_bar(axes, meshes[0], first)
    else:
        _mark_curves(axes)


def _set_ticks(axes: Axes, first: Any) -> None:
    for axis, dimension in zip((axes.xaxis, axes.yaxis), first.dimensions(), strict=False):
        if isinstance(axis.get_major_locator(), ticker.FixedLocator):
            every = 1 + len(axis.get_ticklocs()) // _MOST_TICKS
            labels = [_literal(label.get_text()) for label in axis.get_ticklabels()]
            axis.set_ticks(axis.get_ticklocs()[::every], labels[::every])
        elif dimension.step == 1:
            whole = ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
            axis.set_major_locator(whole)
    if isinstance(first, hv.Bars):
        axes.grid(False, axis="x")


def _set_words(axes: Axes) -> None:
    title = axes.get_title(loc="left")
    axes.set_title(_literal(textwrap.fill(title, _LETTERS_ACROSS)))
    axes.set_xlabel(_literal(textwrap.fill(axes.get_xlabel(), _LETTERS_ACROSS)))
    axes.set_ylabel(_literal(textwrap.fill(axes.get_ylabel(), _LETTERS_UP)))


def _literal(text: str) -> str:
    """Matplotlib would read $x$ as mathematics. Only our own symbols are meant that way."""
    text = text.replace("$", r"\$")
    if "\\" in text or any(ord(letter) > 0x2FFF for letter in text):
        return text  # within mathematics, escapes fail and no other font stands in
    for name, symbol in _SYMBOLS.items():
        text = text.replace(name, symbol)
    return text


def _mark_curves(axes: Axes) -> None:
    """Staggered markers tell curves apart in grey print, and where they coincide."""
    curves = [
        line
        for line in axes.lines
        if _has_label(line)
        and np.size(line.get_xdata()) > 2
        and np.isfinite(line.get_xdata()).all()
    ]
    if len(curves) < 2:
        return
    for number, curve in enumerate(curves):
        offset = _MARKER_SPACING * (number + 0.5) / len(curves)
        marker = _MARKERS[number % len(_MARKERS)]
        curve.set(marker=marker, markersize=4.5, markevery=(offset, _MARKER_SPACING))


def _has_label(artist: Any) -> bool:
    return bool(artist.get_label()) and not artist.get_label().startswith(_UNLABELLED)


def _put_legend_below(axes: Axes) -> int:
    """Replace HoloViews' legend, which names only some of the layers. Returns its rows."""
    if old := axes.get_legend():
        old.remove()
    keys: dict[str, Any] = {}
    artists: list[Any] = [*axes.lines, *axes.containers, *axes.collections]
    for artist in artists:
        if _has_label(artist):
            keys.setdefault(artist.get_label(), artist)
    if not keys:
        return 0
    labels = looks.short_names(list(keys), _LETTERS_ACROSS - 8)
    longest = max(len(label) for label in labels)
    columns = max(1, min(4, (_LETTERS_ACROSS + 4) // (8 + longest)))
    below_the_label = 3.6 + 1.2 * axes.get_xlabel().count("\n")
    axes.legend(
        list(keys.values()),
        [_literal(label) for label in labels],
        ncols=columns,
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=below_the_label,
    )
    return int(np.ceil(len(keys) / columns))


def _cells_as_shapes(axes: Axes) -> list[QuadMesh]:
    """Redraw bitmaps as shapes, since a reader of PDFs would blur a bitmap of a few cells."""
    images: list[Any] = list(axes.images)
    for image in images:
        values = image.get_array()[::-1]
        left, right, bottom, top = image.get_extent()
        x = np.linspace(left, right, values.shape[1] + 1)
        y = np.linspace(bottom, top, values.shape[0] + 1)
        axes.pcolormesh(x, y, values, norm=image.norm, cmap=image.cmap)
        image.remove()
    meshes = [each for each in axes.collections if isinstance(each, QuadMesh)]
    for mesh in meshes:
        # Opaque, and each cell outlined in its own colour, or seams would show between them.
        large = np.size(np.ma.asarray(mesh.get_array())) > _MOST_VECTOR_CELLS
        mesh.set(cmap=_on_white(mesh.cmap), edgecolor="face", linewidth=0.1, rasterized=large)
        mesh.set_zorder(-1)
    return meshes


def _on_white(palette: colors.Colormap) -> colors.Colormap:
    shades = palette(np.arange(palette.N))
    opaque = 1 - (1 - shades[:, :3]) * shades[:, 3:]
    under = "none" if palette.get_under()[3] == 0 else None
    return colors.ListedColormap(opaque).with_extremes(under=under, bad="none")


def _add_color_bar(axes: Axes, mesh: QuadMesh, cells: Any) -> None:
    bar = axes.figure.colorbar(mesh, ax=axes, label=_literal(cells.vdims[0].label))
    if ticks := contents.options_of(cells, "matplotlib").get("cbar_ticks"):
        bar.set_ticks([place for place, _ in ticks], labels=[_literal(name) for _, name in ticks])

"""Charts as figures for a paper."""

import io
import textwrap
from threading import Lock
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trendbandits_app.plots import layers, ranges
from trendbandits_app.plots.layers import Axis, floats
from trendbandits_app.plots.specs import BarChart, Chart, Heatmap, LineChart

_INCHES = 6.0, 3.9
_POINTS_A_PIXEL = 0.6
_GREY = "#E6E6E6"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": _GREY,
    "hatch.color": "white",
    "legend.frameon": False,
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays editable
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_MARKERS = {"square": "s", "diamond": "D", "triangle": "^", "inverted_triangle": "v", "x": "x"}
_SHAPES, _MARK_SPACING = "os^DvPX*", 0.2  # as a share of the plot's diagonal
_DASHES = {"dotdash": "dashdot"}
_SYMBOLS = {"μ_g": r"$\mu_g$", "P_k": "$P_k$"}
_one_at_a_time = Lock()  # Matplotlib's settings are global


def render(chart: Chart, kind: str) -> bytes:
    """The content of an "svg", "pdf" or "png" file."""
    with _one_at_a_time, mpl.rc_context(_STYLE):
        file = io.BytesIO()
        _figure(chart).savefig(file, format=kind)
        return file.getvalue()


def _figure(chart: Chart) -> Figure:
    figure = Figure(figsize=_INCHES, layout="constrained")
    plot, x, y = figure.add_subplot(), Axis(), Axis()
    keys: list[tuple[Any, str]] = []
    if isinstance(chart, Heatmap):
        x, y = Axis(chart.x), Axis(chart.y)
        _cells(plot, chart, x, y)
    elif isinstance(chart, BarChart):
        keys += _bars(plot, chart)
    keys += _curves(plot, chart, x, y)
    _notes(plot, chart, x, y)
    if isinstance(chart, LineChart):
        plot.grid()
        plot.set(yscale="log" if chart.log_y else "linear")
    across, up = ranges.ends(chart)
    plot.set(xlim=across, ylim=up)
    if ranges.counts_along_x(chart):
        plot.xaxis.set_major_locator(_whole_ticks())
    plot.set(xlabel=_plain(chart.x_label), ylabel=_plain(chart.y_label))
    plot.set_title(_plain(textwrap.fill(chart.title, 72)))
    named = {_plain(label): handle for handle, label in keys if label}
    if named and [*named] != [_plain(chart.y_label)]:
        columns = max(1, min(4, 84 // (8 + max(map(len, named)))))
        figure.set_figheight(_INCHES[1] + 0.19 * (len(named) // columns))
        figure.legend([*named.values()], [*named], loc="outside lower center", ncols=columns)
    return figure


def _whole_ticks() -> ticker.Locator:
    return ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def _plain(text: str) -> str:
    """Matplotlib would read $x$ as mathematics."""
    text = text.replace("$", r"\$")
    for name, symbol in _SYMBOLS.items():
        text = text.replace(name, symbol) if "\\" not in text else text
    return text


def _curves(plot: Axes, chart: Chart, x: Axis, y: Axis) -> list[tuple[Any, str]]:
    keys = []
    # Staggered marks tell curves apart in grey print, and where they coincide.
    keyed = [line for line in chart.lines if line.label and line.in_legend and np.size(line.x) > 2]
    marked = keyed if isinstance(chart, LineChart) and keyed[1:] and not chart.marks else []
    for line in chart.lines:
        look: dict[str, Any] = {}
        if line in marked:
            k = marked.index(line)
            every = _MARK_SPACING * (k + 0.5) / len(marked), _MARK_SPACING
            look = {"marker": _SHAPES[k % len(_SHAPES)], "markersize": 4.5, "markevery": every}
        (handle,) = plot.plot(
            x.place(line.x),
            y.place(line.y),
            color=line.color,
            linestyle=_DASHES.get(line.dash, line.dash),
            linewidth=line.width * _POINTS_A_PIXEL,
            alpha=line.alpha,
            **look,
        )
        keys.append((handle, line.label if line.in_legend else ""))
        if line.band is not None:
            low, high = map(floats, line.band)
            plot.fill_between(floats(line.x), low, high, color=line.color, alpha=0.18, linewidth=0)
    for marks in chart.marks:
        (handle,) = plot.plot(
            x.place(marks.x),
            y.place(marks.y),
            _MARKERS.get(marks.marker, "o"),
            color=marks.color,
            markersize=marks.size * _POINTS_A_PIXEL,
            fillstyle="none" if marks.hollow else "full",
        )
        keys.append((handle, marks.label))
    return keys


def _bars(plot: Axes, chart: BarChart) -> list[tuple[Any, str]]:
    width, places = 0.8 / max(len(chart.bars), 1), np.arange(len(chart.categories))
    keys = []
    for k, bars in enumerate(chart.bars):
        look: Any = {"color": bars.color, "alpha": bars.alpha, "hatch": "////" * bars.hatched}
        drawn = plot.bar(
            places - 0.4 + (k + 0.5) * width, floats(bars.values), 0.88 * width, **look
        )
        keys.append((drawn, bars.label))
    every = 1 + len(places) // 9
    plot.set_xticks(places[::every], [_plain(name) for name in chart.categories[::every]])
    plot.grid(axis="y")
    return keys


def _cells(plot: Axes, chart: Heatmap, x: Axis, y: Axis) -> None:
    palette = [color for _, color in chart.classes] or list(layers.PALETTES[chart.palette])
    scale = colors.LogNorm if chart.log else colors.Normalize
    muted = palette[0] if getattr(chart, "muted", None) is None else _GREY
    image = plot.imshow(
        layers.on_scale(chart),
        cmap=colors.ListedColormap(palette).with_extremes(under=muted),
        norm=scale(*layers.color_range(chart)),
        extent=(*x.edges(), *y.edges()),
        origin="lower",
        aspect="auto",
        interpolation="none",
    )
    bar = plot.figure.colorbar(image, label=_plain(chart.value_label))
    if chart.classes:
        bar.set_ticks(range(len(palette)), labels=[_plain(label) for label, _ in chart.classes])
    for drawn, axis in ((plot.xaxis, x), (plot.yaxis, y)):
        if ticks := axis.ticks():
            drawn.set_ticks([*ticks], [*ticks.values()])
        elif not (axis.centres % 1).any():
            drawn.set_major_locator(_whole_ticks())


def _notes(plot: Axes, chart: Chart, x: Axis, y: Axis) -> None:
    for rule in chart.rules:
        upright = rule.axis == "x"
        at = float((x if upright else y).place(rule.at)[0])
        (plot.axvline if upright else plot.axhline)(at, color=rule.color, ls="dashed", lw=0.9)
        plot.annotate(
            _plain(rule.label),
            (at, 0) if upright else (0, at),
            xycoords=("data", "axes fraction") if upright else ("axes fraction", "data"),
            xytext=(4, 3),
            textcoords="offset points",
            color=rule.color,
        )
    message = _plain(textwrap.fill(chart.message, 60))
    plot.text(0.5, 0.5, message, transform=plot.transAxes, ha="center", va="center")

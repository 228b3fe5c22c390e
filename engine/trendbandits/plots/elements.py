"""What all charts are made of: HoloViews elements whose group selects their default options.

All the curves of a chart are one element, with their look as value dimensions. A stream can then
change how many there are, and an update costs the same for one curve as for twenty.
"""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from trendbandits.plots import looks, paper, screen, spans
from trendbandits.plots.paths import PathList
from trendbandits.plots.spans import CellRow, Wanted

Chart = Any  # an element, or an overlay of them
Path = dict[str, Any]

STANDARD_ERRORS = 1.96  # a 95% band
_MOST_POINTS = 4_000  # of a curve; no screen or page shows more
_MUTED, _RING = "#8A909933", "#00A884"
_FILL = [hv.Dimension("label"), hv.Dimension("color"), hv.Dimension("alpha", range=(0, 1))]
_STROKE = [*_FILL, hv.Dimension("width", range=(0, 20)), hv.Dimension("pattern")]
# Bokeh's own dashes are too fine to tell apart.
_PATTERNS = {"solid": "solid", "dashed": "8 5", "dotted": "2 4", "dashdot": "8 4 2 4"}


@dataclass(frozen=True, eq=False)
class Band:
    """No tuple, which HoloViews would take for a column of its path."""

    low: np.ndarray
    high: np.ndarray

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.low, self.high))


def line(
    label: str,
    x: ArrayLike,
    y: ArrayLike,
    color: str = looks.BLUE,
    dash: str = "solid",
    width: float = 2.5,
    alpha: float = 1.0,
    band: tuple[ArrayLike, ArrayLike] | None = None,
    key: str | None = None,
) -> Path:
    """NaN breaks a line. `label` names it in the hover and, unless `key` differs, in the legend."""
    kept = _outline(np.asarray(y, dtype=float))
    x, y, *edges = (np.asarray(values, dtype=float)[kept] for values in (x, y, *(band or ())))
    look = {"color": color, "dash": dash, "width": float(width), "alpha": float(alpha)}
    names = {"label": label, "key": label if key is None else key}
    return {"x": x, "y": y, "band": Band(*edges) if edges else None, **names, **look}


def dots(x: ArrayLike, y: ArrayLike, color: str, size: float = 9, key: str = "") -> Path:
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    kept, look = _outline(y), {"color": color, "size": size, "key": key}
    return {"x": x[kept], "y": y[kept]} | {n: np.full(y[kept].size, v) for n, v in look.items()}


def margins(y: np.ndarray, errors: ArrayLike | None) -> tuple[np.ndarray, np.ndarray] | None:
    """The 95% band of a simulated curve. An exact one has none."""
    if errors is None or not (np.asarray(errors) > 0).any():
        return None
    return y - STANDARD_ERRORS * np.asarray(errors), y + STANDARD_ERRORS * np.asarray(errors)


def curves(
    title: str,
    x_label: str,
    y_label: str,
    lines: Sequence[Path] = (),
    marks: Sequence[Path] = (),
    *,
    x_range: Wanted = (None, None),
    y_range: Wanted = (None, None),
    log: bool = False,
    upright: tuple[float, str] | None = None,
    message: str = "",
) -> Chart:
    """`upright` is the x and colour of a dashed line. `message` stands in the middle."""
    xs = spans.finite(path["x"] for path in (*lines, *marks))
    edges = [edge for path in lines for edge in path["band"] or ()]
    ys = spans.finite([*(path["y"] for path in (*lines, *marks)), *edges])
    up = spans.cover(np.log10(ys[ys > 0]) if log else ys, y_range, 0.05)
    up = (10 ** up[0], 10 ** up[1]) if log else up
    across = spans.cover(xs, x_range, 0.01)
    axes = _axes(x_label, y_label, across, up, (bool(xs.size) and not (xs % 1).any(), False))
    # A curve of one point has no length.
    marks = [*marks, *(dots(p["x"], p["y"], p["color"]) for p in lines if p["x"].size == 1)]
    if upright:
        lines = [*lines, line("", [upright[0]] * 2, up, upright[1], "dashed", 1.5)]
    layers = [_bands(lines, axes), _lines(lines, axes), _marks(marks, axes), _note(message, axes)]
    return _chart(layers, title, logy=log, show_grid=True)


def bars(title: str, x_label: str, y_label: str, names: Sequence[str], rows: list[Path]) -> Chart:
    """Side by side over each name. A row has a `label`, `color`, `alpha` and `values`."""
    width, places = 0.8 / max(len(rows), 1), np.arange(len(names))
    left = (places - 0.4 + width * (np.arange(len(rows))[:, None] + 0.06)).ravel()
    tops = np.ravel([row["values"] for row in rows])
    look = [np.repeat([row[dim.name] for row in rows], len(names)) for dim in _FILL]
    up = spans.cover(np.r_[0, tops], (0, None), 0.05)
    x, y = _axes(x_label, y_label, (-0.5, len(names) - 0.5), up, (False, False))
    corners = [x, y, x.clone(("right", "right")), y.clone(("top", "top"))]
    boxes = hv.Rectangles(
        (left, 0 * tops, left + 0.88 * width, tops, *look), corners, _FILL, group="Columns"
    )
    ticks = [(at, name if len(name) < 17 else f"{name[:15]}…") for at, name in enumerate(names)]
    ticks = ticks[:: 1 + len(names) // 7]
    return _chart([boxes], title, xticks=ticks, xlabel="", show_grid=True)


def heatmap(
    title: str,
    x: tuple[str, ArrayLike],
    y: tuple[str, ArrayLike],
    value: tuple[str, ArrayLike],
    palette: Sequence[str],
    *,
    scale: Wanted = (None, None),
    log: bool = False,
    muted: np.ndarray | None = None,
    classes: Sequence[str] = (),
    lines: Sequence[Path] = (),
    ring: tuple[int, int] | None = None,
    message: str = "",
) -> Chart:
    """Each of `x`, `y` and `value` is a label and numbers. Values are by [y, x]; NaN stays empty.

    `muted` cells are grey. With `classes`, a value is the place of a name in them.
    """
    across, up, values = CellRow(x[1]), CellRow(y[1]), np.asarray(value[1], dtype=float)
    axes = _axes(x[0], y[0], across.edges, up.edges, (across.counts, up.counts))
    low, high = spans.cover(spans.finite([values]), scale, 0)
    low, high = (-0.5, len(classes) - 0.5) if classes else (low, max(high, low + 1e-300))
    # Clear of the ends, so that rounding takes no cell off the scale. Muted ones lie below it.
    shades = np.clip(values, low + 1e-6 * (low if log else high - low), high - 1e-6 * (high - low))
    if muted is not None:
        shades[muted] = low / 2 if log else 2 * low - high
    planes = [shades, values]
    dims = [hv.Dimension("shade", label=value[0], range=(low, high))]
    dims.append(hv.Dimension("value", range=spans.cover(spans.finite([values]), (None, None), 0)))
    if not (across.counts and up.counts):  # the hover cannot tell these from the pointer's place
        planes, dims = [*planes, *np.meshgrid(across.centres, up.centres)], [*dims, "at_x", "at_y"]
    bounds = across.edges[0], up.edges[0], across.edges[1], up.edges[1]
    cells = hv.Image(np.dstack(planes)[::-1], axes, dims, bounds=bounds, group="Cells", rtol=1)
    rings = (
        [dots(ring[:1], ring[1:], *look) for look in (("white", 13), (_RING, 18))] if ring else []
    )
    layers = [cells, _lines(lines, axes) if lines else None, _marks(rings, axes, "Ring")]
    return _chart(
        [*layers, _note(message, axes)],
        title,
        cmap=list(palette),
        cnorm="log" if log else "linear",
        clipping_colors={"NaN": "#00000000", "min": _MUTED},
        classes=list(enumerate(classes)),
        xticks=across.ticks(),
        yticks=up.ticks(),
    )


def layers_of(chart: Chart) -> dict[str, Any]:
    """A chart's elements by group, bottom first."""
    return {layer.group: layer for layer in chart.traverse(specs=[hv.Element])}


def title_of(chart: Chart) -> str:
    first = next(iter(layers_of(chart).values()))
    return first.opts.get("plot", "bokeh").kwargs["title"].format()


def _outline(y: np.ndarray) -> Any:
    """Which points to draw. Of a long curve: its ends, and the extremes of each short stretch."""
    if y.size <= _MOST_POINTS or np.isnan(y).any():
        return slice(None)
    length = -(-2 * y.size // (_MOST_POINTS - 2))
    stretches = np.pad(y, (0, -y.size % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(stretches))
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0, y.size - 1], *extremes]))


def _axes(x_label: str, y_label: str, across: Any, up: Any, whole: tuple[bool, bool]) -> list[Any]:
    """A count has a step, and so no ticks between whole numbers."""
    return [
        hv.Dimension(name, label=label, range=span, step=1 if counts else None)
        for name, label, span, counts in zip(
            "xy", (x_label, y_label), (across, up), whole, strict=True
        )
    ]


def _lines(lines: Sequence[Path], axes: list[Any]) -> Any:
    paths = [path | {"pattern": _PATTERNS[path["dash"]]} for path in lines or [line("", [], [])]]
    return _paths(hv.Contours(paths, axes, _STROKE, group="Lines"))


def _paths(element: Any) -> Any:
    element.interface = PathList
    return element


def _bands(lines: Sequence[Path], axes: list[Any]) -> Any:
    shapes = [
        {"x": np.r_[p["x"][run], p["x"][run][::-1]], "y": np.r_[low[run], high[run][::-1]]}
        | {"label": p["label"], "color": p["color"], "alpha": 0.18 * p["alpha"]}
        for p in lines
        if p["band"]
        for low, high in [p["band"]]
        for run in np.ma.clump_unmasked(np.ma.masked_invalid(low))
    ]
    return _paths(hv.Polygons(shapes, axes, _FILL, group="Bands")) if shapes else None


def _marks(marks: Sequence[Path], axes: list[Any], group: str = "Marks") -> Any:
    if not marks:
        return None
    columns = {name: np.concatenate([each[name] for each in marks]) for name in marks[0]}
    return hv.Points(columns, axes, ["color", "size", "key"], group=group, datatype=["dictionary"])


def _note(message: str, axes: list[Any]) -> Any:
    if not message:
        return None
    x, y = (float(np.mean(axis.range)) for axis in axes)
    return hv.Text(x, y, textwrap.fill(message, 34), fontsize=11, kdims=axes, group="Note")


def _chart(layers: list[Any], title: str, classes: Sequence[Any] = (), **options: Any) -> Chart:
    """The first layer holds the options of the whole, and an overlay takes them from it."""
    first, *others = (layer for layer in layers if layer is not None)
    title = title.replace("{", "{{").replace("}", "}}")
    own = {
        f"{x}label": screen.axis_label(axis.label)
        for x, axis in zip("xy", first.kdims[:2], strict=True)
    }
    first.opts(
        backend="bokeh", title=title, **own | options, **({"cticks": classes} if classes else {})
    )
    first.opts(
        backend="matplotlib",
        **options | paper.options(first, title, classes, options.get("xticks")),
    )
    return hv.Overlay([first, *others]) if others else first

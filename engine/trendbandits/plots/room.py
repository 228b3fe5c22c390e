"""The charts of a class's game."""

from collections.abc import Mapping, Sequence

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, Path, dots, line

_NOBODY = "Nobody finished the game"
_BINS = 40


def class_scores(scores: ArrayLike, policies: Mapping[str, tuple[str, ArrayLike]]) -> Chart:
    """A dot for each player's score, above a row for each policy: its title and its scores."""
    scores, rows = np.asarray(scores, dtype=float), len(policies)
    everything = np.concatenate([scores, *(np.ravel(each) for _, each in policies.values())])
    reach = float(np.ptp(everything) if everything.size else 0) or 1.0
    room = max(2.5, 1.2 * rows)  # for the class's piles; a policy's row is 1 high
    marks = [_piled(scores, reach, 0, room - 0.5, looks.GREY, 10 if scores.size < 50 else 7)]
    ticks = [(0, "Class")]
    for row, (name, (title, each)) in enumerate(policies.items(), 1):
        each = np.ravel(each)
        size = 13 if each.size == 1 else 5
        marks.append(_piled(each, reach, -row, 0.55, looks.policy_color(name), size))
        ticks.append((-row, title))
    ends = (everything.min(), everything.max()) if everything.size else (0, 1)
    chart = elements.curves(
        "Scores" + " · dashed: the class's mean" * bool(scores.size),
        "Score",
        "Player",
        marks=marks,
        x_range=(ends[0] - 0.06 * reach, ends[1] + 0.06 * reach),
        y_range=(-rows - 0.5, room),
        upright=(scores.mean(), looks.GREY) if scores.size else None,
        message="" if scores.size else _NOBODY,
    )
    return _with_rows(chart, ticks)


def luck_and_skill(costs: ArrayLike, scores: ArrayLike, why_not: str = _NOBODY) -> Chart:
    """Each player's score against the expected cost of their choices, on what they knew."""
    costs, scores = np.asarray(costs, dtype=float), np.asarray(scores, dtype=float)
    most = float(costs.max(initial=0)) or 1.0
    return elements.curves(
        "Skill is to the left, luck above",
        "Cost, on what was known",
        "Score",
        marks=[dots(costs, scores, f"{looks.BLUE}D8", 10 if scores.size < 50 else 8)],
        x_range=(-0.04 * most, 1.04 * most),
        message="" if scores.size else why_not,
    )


def arm_shares(names: Sequence[str], shares: Mapping[str, np.ndarray]) -> Chart:
    """A band for each group of players, stacked from its shares by [round, arm]."""
    boxes, ticks = [], []
    for band, (group, by_round) in enumerate(shares.items()):
        floor, height = (0, 1) if band == 0 else (-0.48 * band, 0.4)
        tops = floor + height * by_round.cumsum(axis=1)
        ticks.append((floor + height / 2, group))
        for round_, arm in np.argwhere(by_round > 0).tolist():
            top = tops[round_, arm]
            corners = round_ + 0.56, top - height * by_round[round_, arm], round_ + 1.44, top
            boxes.append((*corners, names[arm], looks.arm_color(arm), 0.9))
    keys = [line("", [], [], looks.arm_color(arm), key=name) for arm, name in enumerate(names)]
    chart = elements.curves(
        "Share on each arm",
        "Round",
        "Share",
        keys,
        x_range=(0.5, len(next(iter(shares.values()))) + 0.5),
        y_range=(-0.48 * (len(shares) - 1), 1),
    )
    x, y = chart.kdims[0].clone(step=1), chart.kdims[1]
    axes = [x, y, x.clone(("right", "right")), y.clone(("top", "top"))]
    look = ["label", "color", hv.Dimension("alpha", range=(0, 1))]
    return _with_rows(chart, ticks) * hv.Rectangles(boxes, axes, look, group="Columns")


def _piled(
    scores: np.ndarray, reach: float, floor: float, height: float, color: str, size: float
) -> Path:
    """Dots that would cover each other stand on each other."""
    scores = np.sort(scores)
    bins = np.round(scores * _BINS / reach)
    below = np.arange(scores.size) - np.searchsorted(bins, bins)
    return dots(scores, floor + height * below / max(below.max(initial=0), 5), color, size)


def _with_rows(chart: Chart, ticks: Sequence[tuple[float, str]]) -> Chart:
    first = next(iter(elements.layers_of(chart).values()))
    for backend in ("bokeh", "matplotlib"):
        first.opts(backend=backend, yticks=sorted(ticks), ylabel="")
    return chart

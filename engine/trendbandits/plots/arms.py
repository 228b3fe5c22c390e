"""The charts of a problem itself: its trends, its beliefs and its states."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trendbandits import stage_encoding
from trendbandits.kernels.counting import states_per_stage
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.plots import beta, elements, looks, spans
from trendbandits.plots.elements import Chart, dots, line

STATE_COUNTS = {
    "No symmetry": (looks.VERMILION, "solid"),
    "Sorted by pulls": (looks.BLUE, "solid"),
    "Fully normalised": (looks.GREEN, "dashed"),
}
_MOST_STATES = 1e280  # a float must hold the axis' end
_VISIBLE = 1e-3  # of a density's peak


def trend(
    problem: Problem,
    true_trends: Sequence[Trend] | None = None,
    *,
    pinned: Problem | None = None,
    measured: Sequence[tuple[ArrayLike, ArrayLike]] = (),
    arm: int | None = None,
) -> Chart:
    """Every distinct trend. Beside `true_trends`, those that the policies assume are dashed.

    The trends of `pinned` are dotted. `measured` has pulls and payouts, for all arms or for each.
    A trend that all arms share takes the colour of `arm`.
    """
    horizon, lines = problem.horizon, []
    roles = {"Assumed": [each.trend for each in problem.arms], "True": true_trends}
    for role, trends in ((role, trends) for role, trends in roles.items() if trends):
        owners = {arm: trends[0]} if len(set(trends)) == 1 else dict(enumerate(trends))
        for owner, each in owners.items():
            name = problem.names[owner or 0] if len(owners) > 1 else "Every arm"
            if true_trends:
                name = f"{name}, {role.lower()}" if len(owners) > 1 else role
            dash = "dashed" if true_trends and role == "Assumed" else "solid"
            look = trend_color(trends, owner, role == "True"), dash, 3
            key = name if true_trends or len(owners) > 1 else ""
            lines.append(line(name, np.arange(horizon) + 1, each.payouts(horizon), *look, key=key))
    for each in dict.fromkeys(each.trend for each in pinned.arms) if pinned else ():
        y = each.payouts((pinned or problem).horizon)
        lines.insert(0, line("", np.arange(y.size) + 1, y, looks.GREY, "dotted", key="Pinned"))
    marks = [
        dots(*column, looks.arm_color(k) if measured[1:] else looks.GREY, size=4)
        for k, column in enumerate(measured)
    ]
    top = spans.finite(path["y"] for path in (*lines, *marks)).max()
    top, margin = 1.0 if top == 0 or 0.2 < top < 1 else top, max(0.04 * horizon, 0.5)
    return elements.curves(
        "What scales the chance of success" if problem.on_chance else "What a success pays",
        "The arm's own pull, n",
        "f(n)",
        lines,
        marks,
        x_range=(1 - margin, horizon + margin),
        y_range=(-0.1 * top, 1.25 * top),
    )


def trend_color(trends: Sequence[Trend], arm: int | None, true: bool) -> str:
    if len(set(trends)) == 1 and arm is None:
        return looks.VERMILION if true else looks.BLUE
    return looks.arm_color(arm or 0)


def posteriors(beliefs: Sequence[tuple[float, float]], names: Sequence[str] = ()) -> Chart:
    """The Beta density of each arm's mean, as from `advise(...).posteriors`."""
    densities = [beta.density(*belief) for belief in beliefs]
    # Long histories make narrow peaks, so the axis closes in on them.
    seen = np.concatenate([x[y >= _VISIBLE * y.max()] for x, y in densities])
    room = 0.1 * np.ptp(seen) + 1e-9
    lines = [
        line(looks.arm_name(k, names), x, y, looks.arm_color(k), band=(0 * y, y))
        for k, (x, y) in enumerate(densities)
    ]
    return elements.curves(
        "What the outcomes say about each mean",
        "Mean: the chance of success",
        "Posterior density",
        lines,
        x_range=(max(0.0, seen.min() - room), min(1.0, seen.max() + room)),
        y_range=(0, None),
    )


def trends_ahead(
    payouts: ArrayLike, names: Sequence[str] = (), *, on_chance: bool = False
) -> Chart:
    """Each arm's trend at its next pulls, from an array by [arm, pull]."""
    rows = np.asarray(payouts, dtype=float)
    pulls, top, colors = np.arange(rows.shape[1]) + 1, rows.max() or 1.0, looks.arm_color
    # An arm is thicker for each later one that coincides with it somewhere, so that all show.
    sample = rows[:, :: 1 + rows.shape[1] // 500]
    covering = [(y == sample[k + 1 :]).any(axis=1).sum() for k, y in enumerate(sample)]
    widths = 2.5 + np.multiply(covering, min(2, 4 / max(*covering, 1)))
    lines = [
        line(looks.arm_name(k, names), pulls, y, colors(k), width=widths[k])
        for k, y in enumerate(rows)
    ]
    return elements.curves(
        "Each arm's trend from here on",
        "The arm's next pulls",
        "Share of the peak chance" if on_chance else "A success pays",
        lines,
        [dots([1], y[:1], colors(k)) for k, y in enumerate(rows)],
        y_range=(-0.05 * top, 1.1 * top),
    )


def states(counts: Problem | Mapping[str, np.ndarray]) -> Chart:
    """A problem's states after each number of pulls, counted in three ways."""
    counts = count_states(counts) if isinstance(counts, Problem) else counts
    lines = [
        line(label, np.arange(counts[label].size), counts[label], color, dash, *look)
        for label, (color, dash) in STATE_COUNTS.items()
        for look in [(2.5, 1) if dash == "dashed" else (8, 0.55)]
    ]
    title = "States after each number of pulls"
    return elements.curves(title, "Pulls so far", "States", lines, log=True)


def count_states(problem: Problem) -> dict[str, np.ndarray]:
    """The numbers that `states` draws."""
    kinds, horizon = Bandit.of(problem).kinds, problem.horizon
    if math.comb(horizon + 2 * len(kinds), 2 * len(kinds)) > _MOST_STATES:
        raise ValueError(
            f"horizon: there are more than {_MOST_STATES:g} states; "
            "shorten the horizon or use fewer arms"
        )
    distinct = stage_encoding.normalised_states(range(len(kinds)), horizon)
    normalised = stage_encoding.normalised_states(kinds, horizon)
    # Far beyond any machine the solver's count is a lower bound, and the paper's a better one.
    stored = np.maximum(states_per_stage(kinds, horizon), normalised)
    return dict(zip(STATE_COUNTS, (distinct, stored, normalised), strict=True))

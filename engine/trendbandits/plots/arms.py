"""The charts of a problem itself: its trends, its beliefs and its states."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trendbandits import stage_encoding
from trendbandits.kernels.counting import states_per_stage
from trendbandits.model.bandit import Bandit
from trendbandits.model.cells import outline
from trendbandits.model.problem import Problem, outcome_of, require_single_pulls, require_successes
from trendbandits.model.trend import Trend
from trendbandits.plots import beta, elements, looks, spans
from trendbandits.plots.drafts import Draft
from trendbandits.plots.elements import ByKey, Chart, ChartPart, Dots, Line, axis
from trendbandits.plots.looks import Dash, Stroke

STATE_COUNTS = {
    "No symmetry": Stroke(looks.VERMILION, width=8, alpha=0.55),
    "Sorted by pulls": Stroke(looks.BLUE, width=8, alpha=0.55),
    "Fully normalised": Stroke(looks.GREEN, "dashed"),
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
    """A curve for each distinct trend of a `problem`.

    `true_trends` has the trend that really pays for each arm, and the assumed ones are then dashed.
    The trends of a second problem, `pinned`, are dotted. `measured` holds pairs of pulls and
    payouts to draw as dots: one pair for all arms, or one for each. A trend that all arms share
    takes the colour of `arm`.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> chart = plots.trend(tb.Problem([tb.Arm(tb.trends.Hump())], horizon=50))
    """
    return trend_draft(problem, true_trends, pinned=pinned, measured=measured, arm=arm).chart()


def trend_draft(
    problem: Problem,
    true_trends: Sequence[Trend] | None,
    *,
    pinned: Problem | None,
    measured: Sequence[tuple[ArrayLike, ArrayLike]],
    arm: int | None,
) -> Draft:
    horizon = problem.horizon
    assumed = [each.trend for each in problem.arms]
    parts: list[ChartPart] = list(_pinned_trends(pinned))
    if true_trends:
        parts.append(_trends(problem, assumed, arm, role="Assumed"))
        parts.append(_trends(problem, true_trends, arm, role="True"))
    else:
        parts.append(_trends(problem, assumed, arm))
    for column, (pulls, payouts) in enumerate(measured):
        color = looks.arm_color(column) if len(measured) > 1 else looks.GREY
        parts.append(Dots(pulls, payouts, color, size=4))

    top = spans.finite(part.reach()[1] for part in parts).max()
    if top == 0 or 0.2 < top < 1:
        top = 1.0
    margin = max(0.04 * horizon, 0.5)
    return Draft(
        outcome_of(problem).terms.trend_title,
        axis("pull", "The arm's own pull, n", (1 - margin, horizon + margin), counts=True),
        axis("trend", "f(n)", (-0.1 * top, 1.25 * top)),
        parts,
    )


def trend_color(trends: Sequence[Trend], arm: int | None, true: bool) -> str:
    """The colour of an arm's trend, or with `arm=None` of the one that all arms share."""
    if len(set(trends)) == 1 and arm is None:
        return looks.VERMILION if true else looks.BLUE
    return looks.arm_color(arm or 0)


def posteriors(
    beliefs: Sequence[tuple[float, float]], names: Sequence[str] = (), *, gaussian: bool = False
) -> Chart:
    """A curve for each arm of the density of its mean.

    `beliefs` are the `posteriors` of an `Advice`: the α and β of each arm. If the arms are
    `gaussian`, each is a mean and a standard deviation. `names` are what to call the arms.

    >>> from trendbandits import plots
    >>> chart = plots.posteriors([(4, 3), (10, 6)], names=["News", "Sale"])
    """
    lines = {}
    visible = []
    for arm, belief in enumerate(beliefs):
        x, y = _normal_density(*belief) if gaussian else beta.density(*belief)
        stroke = Stroke(looks.arm_color(arm))
        lines[arm] = Line(x, y, stroke, looks.arm_name(arm, names), band=(np.zeros_like(y), y))
        visible.append(x[y >= _VISIBLE * y.max()])
    # Long histories make narrow peaks, so the axis closes in on them.
    seen = np.concatenate(visible)
    room = 0.1 * np.ptp(seen) + 1e-9
    span = seen.min() - room, seen.max() + room
    if not gaussian:
        span = max(0.0, span[0]), min(1.0, span[1])
    return elements.compose(
        "What the outcomes say about each mean",
        axis("mean", "Mean reward at f = 1" if gaussian else "Mean: the chance of success", span),
        axis("density", "Posterior density", (0, None)),
        [ByKey("arm", lines)],
    )


def _normal_density(mean: float, deviation: float) -> tuple[np.ndarray, np.ndarray]:
    steps = np.linspace(-4.5, 4.5, 91)
    return mean + deviation * steps, np.exp(-(steps**2) / 2) / (deviation * math.sqrt(2 * math.pi))


def trends_ahead(
    payouts: ArrayLike,
    names: Sequence[str] = (),
    *,
    on_chance: bool = False,
    gaussian: bool = False,
    spacing: int = 1,
) -> Chart:
    """A curve for each arm of its trend over its next pulls.

    `payouts` has a row for each arm, with a value for every `spacing` pulls. `names` are what to
    call the arms. `on_chance` labels the axis for a trend that scales the chance of success, and
    `gaussian` for one that scales a mean reward.

    >>> from trendbandits import plots
    >>> chart = plots.trends_ahead([(1, 0.8, 0.6), (0.2, 0.5, 0.9)])
    """
    rows = np.asarray(payouts, dtype=float)
    pulls = spacing * np.arange(rows.shape[1]) + 1
    widths = _widths_that_show_all(rows)
    lines = {}
    starts = {}
    for arm, y in enumerate(rows):
        color = looks.arm_color(arm)
        lines[arm] = Line(pulls, y, Stroke(color, width=widths[arm]), looks.arm_name(arm, names))
        starts[arm] = Dots([1], y[:1], color)
    top = rows.max() or 1.0
    label = "Share of the peak chance" if on_chance else "A success pays"
    if gaussian:
        label = "Factor on the mean"
    return elements.compose(
        "Each arm's trend from here on",
        axis("pull", "The arm's next pulls", counts=True),
        axis("trend", label, (-0.05 * top, 1.1 * top)),
        [ByKey("arm", lines), ByKey("arm", starts)],
    )


def states(counts: Problem | Mapping[str, np.ndarray]) -> Chart:
    """Curves of the number of states after each number of pulls, counted in three ways.

    `counts` is a `Problem`, or what `count_states` returns for one.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> chart = plots.states(tb.Problem([tb.Arm(), tb.Arm()], horizon=6))
    """
    if isinstance(counts, Problem):
        counts = count_states(counts)
    lines = {
        label: Line(np.arange(counts[label].size), counts[label].astype(float), stroke, label)
        for label, stroke in STATE_COUNTS.items()
    }
    return elements.compose(
        "States after each number of pulls",
        axis("pulls", "Pulls so far", counts=True),
        axis("states", "States"),
        [ByKey("counted", lines)],
        log=True,
    )


def count_states(problem: Problem) -> dict[str, np.ndarray]:
    """The numbers that `states` draws for a `problem`, as three arrays by the pulls so far.

    "No symmetry" tells all arms apart. "Sorted by pulls" orders alike arms by their pulls, as the
    solver does. "Fully normalised" also orders them by their successes.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> counts = plots.count_states(tb.Problem([tb.Arm(), tb.Arm()], horizon=3))
    >>> [int(count) for count in counts["No symmetry"]]
    [1, 4, 10, 20]
    """
    require_single_pulls(problem, "states are counted")
    require_successes(problem, "states count")
    kinds = Bandit.of(problem).kinds
    horizon = problem.horizon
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


def _trends(
    problem: Problem, trends: Sequence[Trend], arm: int | None, role: str = ""
) -> ChartPart:
    """One curve if the arms share their trend, and otherwise one for each arm."""
    dash: Dash = "dashed" if role == "Assumed" else "solid"
    if len(set(trends)) == 1:
        stroke = Stroke(trend_color(trends, arm, true=role == "True"), dash, width=3)
        pulls, payouts = outline(trends[0], problem.horizon)
        return Line(pulls, payouts, stroke, role or "Every arm", in_legend=bool(role))
    lines = {}
    for owner, (name, each) in enumerate(zip(problem.names, trends, strict=True)):
        stroke = Stroke(looks.arm_color(owner), dash, width=3)
        label = f"{name}, {role.lower()}" if role else name
        lines[owner] = Line(*outline(each, problem.horizon), stroke, label)
    return ByKey("arm", lines)


def _pinned_trends(pinned: Problem | None) -> list[Line]:
    if pinned is None:
        return []
    dotted = Stroke(looks.GREY, "dotted")
    distinct = dict.fromkeys(each.trend for each in pinned.arms)
    return [Line(*outline(each, pinned.horizon), dotted, "Pinned") for each in distinct]


def _widths_that_show_all(rows: np.ndarray) -> list[float]:
    """A curve is wider for each later one that coincides with it somewhere."""
    sample = rows[:, :: 1 + rows.shape[1] // 500]
    covering = [int((y == sample[arm + 1 :]).any(axis=1).sum()) for arm, y in enumerate(sample)]
    step = min(2, 4 / (max(covering) or 1))
    return [2.5 + step * count for count in covering]

"""The errors by round, by block and by state."""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.mistakes.overview import Overview
from trendbandits.mistakes.survey import Survey
from trendbandits.policies import POLICIES
from trendbandits.scenario.errors import ErrorMeasure, ErrorView
from trendbandits_app import theme
from trendbandits_app.plots.specs import Heatmap, Line, LineChart, Marks, Rule
from trendbandits_app.views.errors import words
from trendbandits_app.views.errors.focus import Counts, Focus


class Gauge(NamedTuple):
    choice: str
    title: str
    unit: str
    figure: str  # of an Overview
    scale: float = 100


MEASURES: dict[ErrorMeasure, Gauge] = {
    "value-lost": Gauge("Value lost", "Expected reward lost", "Value lost", "value_lost", 1),
    "visited-states": Gauge("Chance of erring", "Chance of erring", "% of games", "wrong_visits"),
    "all-states": Gauge("Share of states", "Share of all states", "% of states", "error_rate"),
}
_DECADES = 1e-4  # a logarithmic colour scale ends at this share of its top
# No scale of value lost ends below this share of the Bayes value, so slight errors look slight.
_SLIGHT = 3e-5
_RING = "#00A884"


def by_round_chart(survey: Survey, view: ErrorView, pulls: Counts | None) -> LineChart:
    gauge, horizon = MEASURES[view.measure], survey.bandit.horizon
    if view.measure == "all-states":
        values = survey.by_round("wrong_states") / survey.by_round("states")
    else:
        values = survey.by_round(gauge.figure)
    rounds, color = np.arange(1, horizon + 1), theme.policy_color(view.policy)
    return LineChart(
        title=f"{gauge.title} in each round",
        x_label="Round",
        y_label=gauge.unit,
        lines=(Line(gauge.unit, rounds, gauge.scale * values, color),),
        marks=(Marks("", rounds, gauge.scale * values, color),) if horizon == 1 else (),
        rules=() if pulls is None else (Rule("x", sum(pulls) + 1, color=_RING),),
        x_range=(0.5, horizon + 0.5),
        y_range=(0, 1.1 * max(gauge.scale * values.max(), _least_top(survey, view)) or 1),
        legend=None,
        message="" if values.any() else "It never reaches a state where it errs",
    )


def overview_chart(survey: Survey, cells: Overview, view: ErrorView, pulls: Counts) -> Heatmap:
    gauge, (first, second) = MEASURES[view.measure], view.pair
    values = gauge.scale * getattr(cells, gauge.figure)
    faultless = not (cells.error_rate > 0).any()
    log = view.measure != "all-states"
    # The tiny blocks of the first rounds have extreme shares, which would wash out the rest.
    top = 0 if faultless else np.quantile(values[cells.error_rate > 0], 1 if log else 0.995)
    return Heatmap(
        title="1. Click a split of the pulls · grey: no error",
        x_label="Round",
        y_label=f"Pulls of {words.arm(first)} (rest: {words.arm(second)})",
        x=cells.rounds,
        y=np.arange(cells.rounds.size),
        marks=_ring(sum(pulls) + 1, pulls[first]),
        value_label=gauge.unit,
        message="No errors with the other arms' pulls as set" if faultless else "",
        **_colors(values, cells.error_rate == 0, max(top, _least_top(survey, view)), log),
    )


def block_chart(focus: Focus) -> Heatmap:
    block, view, (across, up) = focus.block, focus.view, focus.view.pair
    lost, faultless = focus.plane(block.shortfall), focus.plane(block.wrong) == 0
    # Where visits do not count, or none of these errors is visited, each state stands alone.
    weighted = lost * focus.plane(block.visits)
    visited = view.measure != "all-states" and bool(weighted.any())
    values = weighted if visited else lost
    return Heatmap(
        title=f"2. Click a state in round {focus.round}"
        + (": no errors" if faultless.all() else ""),
        x_label=f"{theme.arm_name(across)}: successes out of {focus.pulls[across]}",
        y_label=f"{theme.arm_name(up)}: successes out of {focus.pulls[up]}",
        x=np.arange(lost.shape[1]),
        y=np.arange(lost.shape[0]),
        lines=(
            _boundary("optimal", focus.plane(block.optimal), "solid", 9, 0.5),
            _boundary(view.policy, focus.plane(block.policy), "dashed", 3, 1),
        ),
        marks=_ring(focus.successes[across], focus.successes[up]),
        value_label="Value lost" if visited else "Value lost if reached",
        legend="below",
        **_colors(values, faultless, values.max()),
    )


def edges(favoured: np.ndarray) -> np.ndarray:
    """The x and y of every side between two cells that differ. `favoured` is by [y, x, arm]."""
    sides = []
    for axis, (start, stop) in enumerate(([(-1, 1), (1, 1)], [(1, -1), (1, 1)])):
        cells = np.argwhere(np.diff(favoured, axis=axis).any(axis=2))[:, None, ::-1]
        sides.append((cells + np.array([start, stop, (np.nan, np.nan)]) / 2).reshape(-1, 2))
    return np.concatenate(sides).T


def _boundary(policy: str, chances: np.ndarray, dash: str, width: float, alpha: float) -> Line:
    x, y = edges(words.favoured(chances))
    label = f"{POLICIES[policy].title} boundary"
    return Line(label, x, y, theme.policy_color(policy), dash, width, alpha)


def _least_top(survey: Survey, view: ErrorView) -> float:
    return _SLIGHT * survey.bayes_value * (view.measure == "value-lost")


def _colors(
    values: np.ndarray, faultless: np.ndarray, top: float, log: bool = False
) -> dict[str, Any]:
    top = float(top) or 1.0
    return {
        "values": values,
        "muted": faultless,
        "palette": "cost",
        "log": log,
        "value_range": (top * _DECADES if log else 0, top),
    }


def _ring(x: int, y: int) -> tuple[Marks, ...]:
    sizes = (("white", 13), (_RING, 17), (_RING, 20))
    return tuple(Marks("", [x], [y], color, size=size, hollow=True) for color, size in sizes)

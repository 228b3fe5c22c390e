"""A policy's errors by round, by split of the pulls and by state; and the FH-Gittins index."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trendbandits.mistakes.block import Block, open_block
from trendbandits.mistakes.overview import overview
from trendbandits.mistakes.survey import Survey, survey
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, Path, line
from trendbandits.runtime.control import Control
from trendbandits.scenario.errors import ErrorMeasure
from trendbandits.words import arm_called


class Gauge(NamedTuple):
    title: str
    unit: str
    by_round: str  # in the result of `gittins_errors`
    by_split: str  # in an Overview
    scale: float = 100


MEASURES: dict[ErrorMeasure, Gauge] = {
    "value-lost": Gauge(
        "Expected reward lost", "Value lost", "value_lost_by_round", "value_lost", 1
    ),
    "visited-states": Gauge("Chance of erring", "% of games", "visited_error_rate", "wrong_visits"),
    "all-states": Gauge("Share of all states", "% of states", "error_rate", "error_rate"),
}
_DECADES = 1e-4  # a logarithmic colour scale ends at this share of its top
# No scale of value lost ends below this share of the Bayes value, so slight errors look slight.
_SLIGHT = 3e-5


def errors(
    result: Any,
    policy: str = "fh-gittins",
    measure: ErrorMeasure = "value-lost",
    marked_round: int | None = None,
) -> Chart:
    """One measure by round, from what `gittins_errors` returns for the policy."""
    gauge = MEASURES[measure]
    if not isinstance(result, Survey):
        values = result[gauge.by_round].values
    elif measure == "all-states":
        values = result.by_round("wrong_states") / result.by_round("states")
    else:
        values = result.by_round(gauge.by_split)
    values = gauge.scale * values
    if isinstance(result, Survey):
        value, caveat = result.value, not result.bandit.counts_suffice
    else:
        value, caveat = result.get("bayes_value", result.get("planned_value")), result.caveat
    top = max(values.max(), _least_top(float(value), measure))
    rounds, color = np.arange(values.size) + 1, looks.policy_color(policy)
    return elements.curves(
        f"{_subject(policy, caveat)}: {gauge.title.lower()} in each round",
        "Round",
        gauge.unit,
        [line(gauge.unit, rounds, values, color, key="")],
        x_range=(0.5, values.size + 0.5),
        y_range=(0, 1.1 * top or 1),
        upright=(marked_round, looks.GREEN) if marked_round else None,
        message="" if values.any() else "It never reaches a state where it errs",
    )


def error_map(
    problem: Problem | Survey,
    policy: str = "fh-gittins",
    measure: ErrorMeasure = "value-lost",
    pair: tuple[int, int] = (0, 1),
    pulls: Sequence[int] | None = None,
    names: Sequence[str] = (),
) -> Chart:
    """Errors by round and by how a pair of arms split their pulls. This solves the problem.

    `pulls` has a count for every arm: it fixes the other arms' and rings a cell.
    """
    found = survey(problem, policy, Control()) if isinstance(problem, Problem) else problem
    called = partial(arm_called, names or getattr(problem, "names", ()))
    fixed, gauge = pulls or [0] * found.bandit.arms, MEASURES[measure]
    cells, log = overview(found, pair, fixed), measure != "all-states"
    values, erring = gauge.scale * getattr(cells, gauge.by_split), cells.error_rate > 0
    # The tiny blocks of the first rounds have extreme shares, which would wash out the rest.
    top = np.quantile(values[erring], 1 if log else 0.995) if erring.any() else 0
    top = max(top, _least_top(found.value, measure)) or 1.0
    subject = _subject(policy, not found.bandit.counts_suffice)
    rest = "".join(f" · {called(k)} pulled {n}×" for k, n in enumerate(fixed) if k not in pair)
    return elements.heatmap(
        f"{subject}: errors by round and split{rest} · grey: none",
        ("Round", cells.rounds),
        (f"Pulls of {called(pair[0])} (rest: {called(pair[1])})", np.arange(cells.rounds.size)),
        (gauge.unit, values),
        looks.COST,
        scale=(top * _DECADES if log else 0, top),
        log=log,
        muted=cells.error_rate == 0,
        ring=(sum(pulls) + 1, pulls[pair[0]]) if pulls else None,
        message="" if erring.any() else "No errors with the other arms' pulls as set",
    )


def error_block(
    problem: Problem,
    pulls: Sequence[int],
    policy: str = "fh-gittins",
    measure: ErrorMeasure = "value-lost",
    pair: tuple[int, int] = (0, 1),
    successes: Sequence[int] | None = None,
    block: Block | None = None,
) -> Chart:
    """Errors in the states with these pulls, by a pair's successes. This solves the problem.

    `successes` has a count for every arm: it fixes the other arms' and rings a cell.
    """
    block, caveat = block or open_block(problem, policy, pulls, Control()), looks.caveat_of(problem)
    won = successes or [0] * len(pulls)
    lost, wrong, visits, best, chosen = (
        plane(by_state, pair, won)
        for by_state in (block.shortfall, block.wrong, block.visits, block.optimal, block.policy)
    )
    # Where visits do not count, or none of these errors is visited, each state stands alone.
    visited = measure != "all-states" and bool((lost * visits).any())
    values = lost * visits if visited else lost
    most = Bandit.of(problem).most_successes
    # A pull cannot succeed where the trend leaves no chance.
    for axis, arm in enumerate(pair[::-1]):
        values = np.where(np.indices(values.shape)[axis] > most[arm, pulls[arm]], np.nan, values)
    split = " + ".join(map(str, pulls))
    others = (k for k in range(len(pulls)) if k not in pair)
    rest = "".join(f" · {arm_called(problem.names, k)} won {won[k]}" for k in others)
    x, y = (
        (f"{problem.names[k]}: successes out of {pulls[k]}", np.arange(pulls[k] + 1)) for k in pair
    )
    return elements.heatmap(
        f"{_subject(policy, caveat)} in round {sum(pulls) + 1}, after {split} pulls{rest}",
        x,
        y,
        ("Value lost" if visited else "Value lost if reached", values),
        looks.COST,
        scale=(0, np.nanmax(values) or 1.0),
        muted=(wrong == 0) & ~np.isnan(values),
        lines=[
            _boundary("optimal", best, caveat),
            _boundary(policy, chosen, caveat) | {"dash": "dashed"},
        ],
        ring=(won[pair[0]], won[pair[1]]) if successes else None,
    )


def index_map(indices: np.ndarray, title: str = "FH-Gittins index") -> Chart:
    """What `GittinsTable.exact` returns, by successes and failures."""
    counts = np.arange(len(indices))
    return elements.heatmap(
        title, ("Successes", counts), ("Failures", counts), ("Index", indices.T), looks.VIRIDIS
    )


def plane(by_state: np.ndarray, pair: tuple[int, int], successes: Sequence[int]) -> np.ndarray:
    """[the pair's second arm's successes, its first's], with the other arms' as given."""
    at = tuple(slice(None) if arm in pair else won for arm, won in enumerate(successes))
    return by_state[at].swapaxes(0, 1) if pair[0] < pair[1] else by_state[at]


def favoured(chances: np.ndarray) -> np.ndarray:
    """Which arms are the likeliest to be pulled."""
    return chances >= chances.max(axis=-1, keepdims=True) - 1e-12


def edges(chosen: np.ndarray) -> np.ndarray:
    """The x and y of every side between two cells that differ. `chosen` is by [y, x, arm]."""
    sides = []
    for axis, (start, stop) in enumerate(([(-1, 1), (1, 1)], [(1, -1), (1, 1)])):
        cells = np.argwhere(np.diff(chosen, axis=axis).any(axis=2))[:, None, ::-1]
        sides.append((cells + np.array([start, stop, (np.nan, np.nan)]) / 2).reshape(-1, 2))
    return np.concatenate(sides).T


def _boundary(policy: str, chances: np.ndarray, caveat: str) -> Path:
    x, y = edges(favoured(chances))
    return line(
        f"{looks.policy_title(policy, caveat)} boundary", x, y, **looks.policy_stroke(policy)
    )


def _subject(policy: str, caveat: object) -> str:
    return looks.policy_title(policy, caveat) + " against a near-optimal plan" * bool(caveat)


def _least_top(value: float, measure: ErrorMeasure) -> float:
    return _SLIGHT * value * (measure == "value-lost")

"""A policy's errors by round, by split of the pulls and by state."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from trendbandits.mistakes.block import Block, open_block
from trendbandits.mistakes.overview import overview
from trendbandits.mistakes.survey import Survey, survey
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import CentredText, Chart, ChartPart, Line, Upright, axis
from trendbandits.plots.evaluation import ROUND
from trendbandits.plots.heatmaps import Ring, Scale, Side, heatmap
from trendbandits.plots.looks import Stroke
from trendbandits.runtime.control import Control
from trendbandits.scenario.errors import ErrorMeasure
from trendbandits.words import arm_called


class Gauge(NamedTuple):
    """How one measure of errors is found and named."""

    title: str
    unit: str
    by_round: str  # its variable in the result of `gittins_errors`
    by_split: str  # its field in an Overview
    factor: float = 100


MEASURES: dict[ErrorMeasure, Gauge] = {
    "value-lost": Gauge(
        "Expected reward lost", "Value lost", "value_lost_by_round", "value_lost", factor=1
    ),
    "visited-states": Gauge("Chance of erring", "% of games", "visited_error_rate", "wrong_visits"),
    "all-states": Gauge("Share of all states", "% of states", "error_rate", "error_rate"),
}
_DECADES = 1e-4  # a logarithmic colour scale ends at this share of its top
# No scale of value lost ends below this share of the Bayes value, so slight errors look slight.
_SLIGHT = 3e-5
_NAME_LETTERS = 14  # of an arm's name on an axis


def errors(
    result: Any,
    policy: str = "fh-gittins",
    measure: ErrorMeasure = "value-lost",
    marked_round: int | None = None,
) -> Chart:
    """A curve of a policy's errors by round, from the `result` of `gittins_errors`.

    `policy` names the policy that the result is for. `measure` is "value-lost", "visited-states"
    for the chance of erring in play, or "all-states" for the share of states with an error.
    `marked_round` draws an upright line at that round.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(tb.trends.Gear(on=2, off=2))] * 2, horizon=6)
    >>> chart = plots.errors(tb.gittins_errors(problem, "ucb1"), policy="ucb1")
    """
    gauge = MEASURES[measure]
    if isinstance(result, Survey):
        values = gauge.factor * _by_round(result, measure)
        value = result.value
        caveat = not result.bandit.counts_suffice
    else:
        values = gauge.factor * result[gauge.by_round].values
        value = float(result.get("bayes_value", result.get("planned_value")))
        caveat = result.caveat
    top = 1.1 * max(values.max(), _least_top(value, measure)) or 1
    stroke = Stroke(boundary_strokes(policy)[policy].color)
    return elements.compose(
        f"{_subject(policy, caveat)}: {gauge.title.lower()} in each round",
        ROUND.clone(range=(0.5, values.size + 0.5)),
        axis(gauge.by_split, gauge.unit, (0, top)),
        [
            Line(np.arange(values.size) + 1, values, stroke, gauge.unit, in_legend=False),
            Upright(marked_round, looks.GREEN) if marked_round else None,
            CentredText("" if values.any() else "It never reaches a state where it errs"),
        ],
    )


def error_map(
    problem: Problem | Survey,
    policy: str = "fh-gittins",
    measure: ErrorMeasure = "value-lost",
    pair: tuple[int, int] = (0, 1),
    pulls: Sequence[int] | None = None,
    names: Sequence[str] = (),
) -> Chart:
    """A heatmap of the errors of a `policy`, by round and by how two arms have split their pulls.

    This solves the `problem`. `measure` is as for `errors`, and `pair` chooses the two arms.
    `pulls` has a count for every arm: it fixes those of the other arms, and rings that cell.
    `names` stand in place of the arms' own. Grey cells hold no error.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(tb.trends.Gear(on=2, off=2))] * 2, horizon=6)
    >>> chart = plots.error_map(problem, policy="ucb1")
    """
    if isinstance(problem, Problem):
        found = survey(problem, policy, Control())
        names = names or problem.names
    else:
        found = problem
    names = looks.short_names(names, _NAME_LETTERS)
    fixed = pulls or [0] * found.bandit.arms
    gauge = MEASURES[measure]
    cells = overview(found, pair, fixed)
    values = gauge.factor * getattr(cells, gauge.by_split)
    erring = cells.error_rate > 0
    log = measure != "all-states"
    # The tiny blocks of the first rounds have extreme shares, which would wash out the rest.
    top = np.quantile(values[erring], 1 if log else 0.995) if erring.any() else 0
    top = max(top, _least_top(found.value, measure)) or 1.0
    span = top * _DECADES if log else 0, top

    subject = _subject(policy, not found.bandit.counts_suffice)
    rest = "".join(
        f" · {arm_called(names, arm)} pulled {count}×"
        for arm, count in enumerate(fixed)
        if arm not in pair
    )
    split = f"Pulls of {arm_called(names, pair[0])} (rest: {arm_called(names, pair[1])})"
    return heatmap(
        f"{subject}: errors by round and split{rest} · grey: none",
        Side("round", "Round", cells.rounds),
        Side("pulls", split, np.arange(cells.rounds.size)),
        values,
        Scale(gauge.by_split, gauge.unit, looks.COST, span, log=log),
        grey=cells.error_rate == 0,
        over=[
            Ring(sum(pulls) + 1, pulls[pair[0]]) if pulls else None,
            CentredText("" if erring.any() else "No errors with the other arms' pulls as set"),
        ],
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
    """A heatmap of the errors of a `policy` in the states where each arm has had these `pulls`.

    This solves the `problem`, unless `block` holds these states already, as it does in the
    dashboard. The axes are the successes of the two arms in `pair`. `successes` has a count for
    every arm: it fixes those of the other arms, and rings that cell.

    The colour is the expected value lost. If `measure` is "all-states", it is the value lost once
    the state is reached. Lines show where the optimal choice and the policy's choice change.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(tb.trends.Gear(on=2, off=2))] * 2, horizon=6)
    >>> chart = plots.error_block(problem, pulls=(2, 1), policy="ucb1")
    """
    block = block or open_block(problem, policy, pulls, Control())
    caveat = looks.caveat_of(problem)
    won = successes or [0] * len(pulls)

    lost = plane(block.shortfall, pair, won)
    expected = lost * plane(block.visits, pair, won)
    # Where visits do not count, or none of these errors is visited, each state stands alone.
    visited = measure != "all-states" and bool(expected.any())
    cut = _Cut(problem, pulls, pair, won)
    return cut.chart(
        _subject(policy, caveat),
        values=expected if visited else lost,
        label="Value lost" if visited else "Value lost if reached",
        errs=plane(block.wrong, pair, won) > 0,
        over=[
            cut.boundary("optimal", block.optimal, looks.policy_stroke("optimal")),
            cut.boundary(policy, block.policy, boundary_strokes(policy)[policy]),
            cut.ring() if successes else None,
        ],
    )


def choice_block(
    problem: Problem,
    pulls: Sequence[int],
    successes: Sequence[int],
    pair: tuple[int, int],
    pulled: int,
    block: Block,
) -> Chart:
    """What a pull of one arm gives up in each state with these pulls. One state is ringed."""
    cut = _Cut(problem, pulls, pair, successes)
    return cut.chart(
        f"A pull of {arm_called(cut.names, pulled)}",
        values=plane(block.given_up(pulled), pair, successes),
        label="Reward given up",
        errs=plane(block.optimal[..., pulled], pair, successes) == 0,
        over=[cut.boundary("optimal", block.optimal, looks.policy_stroke("optimal")), cut.ring()],
    )


@dataclass(frozen=True)
class _Cut:
    """The states of a block in which the arms outside the pair have the given successes."""

    problem: Problem
    pulls: Sequence[int]
    pair: tuple[int, int]
    successes: Sequence[int]

    @property
    def names(self) -> list[str]:
        return looks.short_names(self.problem.names, _NAME_LETTERS)

    def ring(self) -> Ring:
        across, up = self.pair
        return Ring(self.successes[across], self.successes[up])

    def boundary(self, whose: str, chances: np.ndarray, stroke: Stroke) -> Line:
        x, y = edges(favoured(plane(chances, self.pair, self.successes)))
        title = looks.policy_title(whose, looks.caveat_of(self.problem))
        return Line(x, y, stroke, f"{title} boundary")

    def chart(
        self,
        subject: str,
        values: np.ndarray,
        label: str,
        errs: np.ndarray,
        over: Sequence[ChartPart | None],
    ) -> Chart:
        pulls = self.pulls
        across, up = self.pair
        # A pull cannot succeed where the trend leaves no chance.
        most = Bandit.of(self.problem).most_successes
        values = np.array(values, dtype=float)
        values[:, most[across, pulls[across]] + 1 :] = np.nan
        values[most[up, pulls[up]] + 1 :, :] = np.nan

        split = " + ".join(str(count) for count in pulls)
        rest = "".join(
            f" · {arm_called(self.names, arm)} won {won}"
            for arm, won in enumerate(self.successes)
            if arm not in self.pair
        )
        return heatmap(
            f"{subject} in round {sum(pulls) + 1}, after {split} pulls{rest}",
            self._side("first_successes", across),
            self._side("second_successes", up),
            values,
            Scale("value_lost", label, looks.COST, (0, np.nanmax(values) or 1.0)),
            grey=~errs & ~np.isnan(values),
            over=over,
        )

    def _side(self, name: str, arm: int) -> Side:
        pulls = self.pulls[arm]
        return Side(name, f"{self.names[arm]}: successes out of {pulls}", np.arange(pulls + 1))


def boundary_strokes(policy: str) -> dict[str, Stroke]:
    """The looks of the optimal policy's boundary and of the examined one's, which is dashed."""
    strokes = looks.policy_strokes(["optimal", policy])
    return strokes | {policy: replace(strokes[policy], dash="dashed")}


def plane(by_state: np.ndarray, pair: tuple[int, int], successes: Sequence[int]) -> np.ndarray:
    """A block's values by [the pair's second arm's successes, its first arm's].

    The other arms have the given `successes`.
    """
    at = tuple(slice(None) if arm in pair else won for arm, won in enumerate(successes))
    return by_state[at].swapaxes(0, 1) if pair[0] < pair[1] else by_state[at]


def favoured(chances: np.ndarray) -> np.ndarray:
    """Which arms are the likeliest to be pulled."""
    return chances >= chances.max(axis=-1, keepdims=True) - 1e-12


def edges(chosen: np.ndarray) -> np.ndarray:
    """The x and y of every side between two cells that differ. `chosen` is by [y, x, arm].

    A side is its two ends and a NaN, which breaks the line.
    """
    gap = (np.nan, np.nan)
    top_side = np.array([(-0.5, 0.5), (0.5, 0.5), gap])
    right_side = np.array([(0.5, -0.5), (0.5, 0.5), gap])
    sides = []
    for direction, side in enumerate([top_side, right_side]):
        differs = np.diff(chosen, axis=direction).any(axis=2)
        centres = np.argwhere(differs)[:, ::-1]
        sides.append((centres[:, None, :] + side).reshape(-1, 2))
    return np.concatenate(sides).T


def _by_round(found: Survey, measure: ErrorMeasure) -> np.ndarray:
    if measure == "all-states":
        return found.by_round("wrong_states") / found.by_round("states")
    return found.by_round(MEASURES[measure].by_split)


def _subject(policy: str, caveat: object) -> str:
    title = looks.policy_title(policy, caveat)
    return f"{title} against a near-optimal plan" if caveat else title


def _least_top(value: float, measure: ErrorMeasure) -> float:
    return _SLIGHT * value if measure == "value-lost" else 0.0

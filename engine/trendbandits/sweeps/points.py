"""What a sweep keeps of one point: how each policy stands after the last round."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from threading import Event

from trendbandits.evaluation import bound
from trendbandits.evaluation.evaluate import answer
from trendbandits.model.rounding import only_rounding
from trendbandits.runtime.control import Control
from trendbandits.sweeps.grid import Grid


@dataclass(frozen=True)
class Summary:
    regret: float = math.nan
    regret_se: float = math.nan
    reward: float = math.nan
    method: str = ""
    note: str = ""  # why there are no numbers
    # Only where the grid asks for its `spread`.
    reward_sd: float = field(default=math.nan, compare=False)
    regret_p95: float = field(default=math.nan, compare=False)
    wrong_pick: float = field(default=math.nan, compare=False)
    pick_bias: float = field(default=math.nan, compare=False)


@dataclass(frozen=True)
class Point:
    number: int
    scores: dict[str, Summary]
    # Where it stands in for the optimal policy.
    bound: float = field(default=math.nan, compare=False)
    bound_se: float = field(default=math.nan, compare=False)

    @classmethod
    def failed(cls, grid: Grid, number: int, reason: str) -> "Point":
        return cls(number, dict.fromkeys(grid.policies, Summary(note=reason)))

    def loss(self, policy: str) -> float:
        """This policy's regret minus the optimal one's, or minus the bound in its place.

        With fixed means it can be negative.
        Rewards would not do: a simulated one carries the luck of its runs' means.
        """
        own = self.scores[policy]
        loss = own.regret - self._best.regret
        return 0.0 if only_rounding(loss, own.reward) else loss

    def loss_se(self, policy: str) -> float:
        """The standard error of `loss`, as if the two simulations were independent.

        They share their luck, so it errs high.
        """
        own = self.scores[policy]
        if policy == "optimal":
            return math.nan if math.isnan(own.regret_se) else 0.0
        return math.hypot(own.regret_se, self._best.regret_se)

    @property
    def _best(self) -> Summary:
        if math.isnan(self.bound):
            return self.scores.get("optimal", Summary())
        return Summary(self.bound, self.bound_se)

    @property
    def winners(self) -> tuple[str, ...]:
        """The policies with the least regret, among those that ran."""
        ran = {name: score for name, score in self.scores.items() if not score.note}
        least = min((score.regret for score in ran.values()), default=0.0)
        return tuple(
            name for name, score in ran.items() if only_rounding(score.regret - least, score.reward)
        )


def filled_up(grid: Grid, found: Mapping[int, Point]) -> list[Point]:
    """Every point in order, with a note on those that have not run."""
    return [found.get(n) or Point.failed(grid, n, "not run") for n in range(grid.size)]


def run_point(grid: Grid, number: int, cancel: Event | None = None) -> Point:
    try:
        request = grid.request_at(number)
    except ValueError as error:
        return Point.failed(grid, number, str(error))
    scores = {}
    for name, policy in grid.policies_at(number).items():
        try:
            curves = answer(request, [policy], Control(cancel=cancel))
        except ValueError as error:
            scores[name] = Summary(note=str(error))
            continue
        scores[name] = Summary(
            regret=float(curves["regret"].values[0, -1]),
            regret_se=float(curves["regret_se"].values[0, -1]) if "regret_se" in curves else 0.0,
            reward=float(curves["reward"].values[0, -1]),
            method=curves["method"].item(),
            **{measure: curves[measure].item() for measure in grid.spread},
        )
    point = Point(number, scores)
    evaluated = [name for name, score in scores.items() if score.method]
    if not (grid.may_need_bounds and evaluated and bound.stands_in(request, evaluated)):
        return point
    try:
        least = bound.for_request(request, Control(cancel=cancel))
    except ValueError:  # the optimal policy's note says that this is out of reach
        return point
    return replace(point, bound=least.regret, bound_se=least.se)

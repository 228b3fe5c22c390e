"""What a sweep keeps of one point: how each policy stands after the last round."""

import math
from dataclasses import dataclass
from threading import Event

from trendbandits.scenario.run import run
from trendbandits.sweeps.grid import Grid

_TIE = 1e-9  # of the reward; sums in another order differ by less


@dataclass(frozen=True)
class Summary:
    regret: float = math.nan
    regret_se: float = math.nan
    reward: float = math.nan
    method: str = ""
    note: str = ""  # why there are no numbers


@dataclass(frozen=True)
class Point:
    number: int
    scores: dict[str, Summary]

    @classmethod
    def failed(cls, grid: Grid, number: int, reason: str) -> "Point":
        return cls(number, dict.fromkeys(grid.policies, Summary(note=reason)))

    def loss(self, policy: str) -> float:
        """The optimal policy's reward minus this one's. With fixed means it can be negative."""
        return self.scores.get("optimal", Summary()).reward - self.scores[policy].reward

    @property
    def winners(self) -> tuple[str, ...]:
        """The policies with the least regret, among those that ran."""
        ran = {name: score for name, score in self.scores.items() if not score.note}
        least = min((score.regret for score in ran.values()), default=0.0)
        return tuple(name for name, s in ran.items() if s.regret <= least + _TIE * s.reward)


def run_point(grid: Grid, number: int, cancel: Event | None = None) -> Point:
    try:
        scenario = grid.at(number)
    except ValueError as error:
        return Point.failed(grid, number, str(error))
    scores = {}
    for name in grid.policies:
        try:
            curves = run(scenario, [name], cancel=cancel)
        except ValueError as error:
            scores[name] = Summary(note=str(error))
            continue
        last = {key: float(curves[key].values[0, -1]) for key in ("regret", "reward")}
        error_bar = float(curves["regret_se"].values[0, -1]) if "regret_se" in curves else 0.0
        scores[name] = Summary(last["regret"], error_bar, last["reward"], curves["method"].item())
    return Point(number, scores)

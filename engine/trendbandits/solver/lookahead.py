"""How far one arm's future is followed for an index, and what is lost by following it no further.

With the discount γ, the index is the largest E[Σ γ^k·reward_k] / E[Σ γ^k] over the rules that pull
at least once, and at most `remaining` times if that is given. We take the rules that stop within D
pulls. A rule that goes further with the chance q has then spent at least q·(1 − γ^D) / (1 − γ), and
can still earn at most q·Σ_{k ≥ D} γ^k·(f_k − λ)⁺ more than the index λ that we found. The ratio of
the two bounds the error, whatever q is.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from trendbandits.kernels import outcomes, posteriors, retirement, stopping
from trendbandits.kernels.jit import triangle_size
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.model.bandit import Bandit
from trendbandits.model.outcomes import OUTCOME_MODELS, OutcomeModel
from trendbandits.model.problem import AnyArm, GaussianArm, TrendScales
from trendbandits.model.trend import Trend
from trendbandits.runtime import limits, rates, threads
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

Discount = Annotated[float, Field(gt=0, le=limits.MAX_DISCOUNT)]
ACCURACY = 1e-6  # a larger error is always stated
_AIM = 1e-7  # of the highest payout, or of 1 if that is less
_NO_WEIGHT = 1e-21  # even the largest payout counts for nothing at this weight
_SECONDS_BETWEEN_CHECKS = 0.05


def require_bernoulli(arm: AnyArm) -> None:
    if isinstance(arm, GaussianArm):
        raise ValueError("arm: an index needs successes and failures, and this arm is Gaussian")


@dataclass(frozen=True)
class Lookahead:
    """Gives an arm's index in any state of up to `most_pulls` pulls.

    Without a `discount` that is the FH-Gittins index. Without `remaining` the future has no end.
    """

    arm: AnyArm
    most_pulls: int
    discount: float | None = None
    remaining: int | None = None
    trend_scales: TrendScales = "payout"

    def __post_init__(self) -> None:
        require_bernoulli(self.arm)

    @property
    def factor(self) -> float:
        """What a pull is worth, against the one before it."""
        return self.discount or 1.0

    @cached_property
    def trend(self) -> np.ndarray:
        """f(1), f(2), … as far as any pull counts."""
        pulls = self.most_pulls + self._counting
        return np.pad(self._valid_trend, (0, pulls - self._valid_trend.size), "edge")

    @cached_property
    def depth(self) -> int:
        """How many pulls ahead the rules may go. Raises ValueError if that is out of reach."""
        reach = limits.MAX_INDEX_ROUNDS
        if not self._outcome.conjugate:
            reach = limits.MAX_CHANCE_PLANNING_HORIZON - self.most_pulls
        if reach < (1 if self.discount else self._counting):
            raise ValueError(
                "remaining: with the trend on the chance of success, an index reaches an arm's "
                f"pull {limits.MAX_CHANCE_PLANNING_HORIZON:,}; take fewer rounds"
            )
        if self.discount is None:
            return self._counting
        aim = _AIM * min(1.0, self.trend.max())
        enough = 1 + int(np.argmax(self._errors(index=0.0) <= aim))
        return min(enough, reach)

    def error(self, index: float = 0.0) -> float:
        """The most by which the true index can exceed one that was found, and is at least this."""
        return float(self._errors(index)[self.depth - 1]) if self.discount else 0.0

    def doubts(self, least_index: float) -> list[str]:
        """Sentences on why indices that were found may be less accurate than usual."""
        doubts = []
        if (error := self.error(least_index)) > ACCURACY:
            doubts.append(
                f"The index looks {self.depth:,} pulls ahead, and at this discount may be too low "
                f"by up to {_rounded_up(error):g}."
            )
        valid = self._valid_trend.size
        weight_there = self.factor ** max(valid - self.most_pulls, 0)
        if valid < self.trend.size and weight_there * self.trend.max() > _AIM:
            doubts.append(
                f"The trend has no valid value at pull {valid + 1:,}, so from there on it is "
                f"taken to stay at {self.trend[-1]:.4g}."
            )
        return doubts

    @property
    def preparing(self) -> Work:
        """The work that comes before the first index."""
        return posteriors.work(self._bandit)

    @property
    def one_index(self) -> Work:
        return stopping.work(1, self.depth) * rates.LOOKAHEAD_PASSES

    def can_occur(self, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
        """Whether so many of the pulls can succeed. None can where the trend leaves no chance."""
        return successes <= self._bandit.most_successes[0, pulls]

    def indices(self, pulls: np.ndarray, successes: np.ndarray, control: Control) -> np.ndarray:
        """[state]: the index. It is the same whichever states are asked for together."""
        tables = self.tables
        at_once = 1 + int(_SECONDS_BETWEEN_CHECKS / self.one_index.seconds())
        starts = range(0, len(pulls), at_once)
        steps = control.side_by_side([1] * len(starts))

        def of_part(start: int) -> np.ndarray:
            part = slice(start, start + at_once)
            found = retirement.indices(
                tables._replace(trends=np.empty_like(tables.trends)),
                payouts=tables.trends[0],
                weights=self.weights,
                pulls=np.array(pulls[part], np.int64),
                successes=np.array(successes[part], np.int64),
            )
            steps[start // at_once].report(1)
            return found

        return np.concatenate([[], *threads.parallel(of_part, starts)])

    def index(self, pulls: int, successes: int, control: Control) -> float:
        return self.indices(np.array([pulls]), np.array([successes]), control).item()

    @cached_property
    def weights(self) -> np.ndarray:
        """[k]: γ^k."""
        return self.factor ** np.arange(self.depth)

    @cached_property
    def tables(self) -> ArmTables:
        """As `kernels.retirement` takes them."""
        tables = outcomes.believed(self._bandit)
        if not tables.on_chance:
            return tables
        rounds = self._bandit.horizon
        chances = tables.posteriors.copy()
        chances[0, : triangle_size(rounds)] *= np.repeat(tables.trends[0], np.arange(rounds) + 1)
        return tables._replace(trends=np.ones((1, rounds)), posteriors=chances, on_chance=False)

    @property
    def _outcome(self) -> OutcomeModel:
        return OUTCOME_MODELS[self.trend_scales]

    @cached_property
    def _bandit(self) -> Bandit:
        trend = self.trend[: self.most_pulls + self.depth]
        return Bandit(trend[None], np.array([self.arm.prior], float), outcome=self._outcome)

    @cached_property
    def _counting(self) -> int:
        """How many pulls ahead have any weight."""
        if self.discount is None:
            if self.remaining is None:
                raise ValueError("remaining: give the rounds left, a discount, or both")
            return self.remaining
        weighty = math.ceil(math.log(_NO_WEIGHT) / math.log(self.discount))
        return min(weighty, self.remaining or weighty)

    @cached_property
    def _valid_trend(self) -> np.ndarray:
        return _while_valid(self.arm.trend, self.trend_scales, self.most_pulls + self._counting)

    def _errors(self, index: float) -> np.ndarray:
        """[D − 1]: the bound on the error of looking D pulls ahead."""
        weights = self.factor ** np.arange(self._counting)
        highest = np.maximum.accumulate(self.trend)[self.most_pulls :]
        surplus = np.maximum(highest - index, 0)
        from_here_on = np.cumsum((weights * surplus)[::-1])[::-1]
        return np.append(from_here_on[1:], 0) / np.cumsum(weights)


@lru_cache(maxsize=8)
def _while_valid(trend: Trend, trend_scales: TrendScales, pulls: int) -> np.ndarray:
    """The trend at so many pulls, or up to the first at which the outcome model cannot use it.

    An index looks past the horizon, where nobody has checked the trend.
    """

    def values(count: int) -> np.ndarray:
        return OUTCOME_MODELS[trend_scales].trend_values(trend, np.arange(1.0, count + 1))

    def is_refused(count: int) -> bool:
        try:
            values(count)
        except ValueError:
            return True
        return False

    if is_refused(pulls):
        first_refused = bisect_left(range(pulls), True, lo=1, key=is_refused)
        pulls = max(first_refused - 1, 1)
    return values(pulls)


def _rounded_up(bound: float) -> float:
    """A bound with two digits, which is still a bound."""
    unit = 10.0 ** (math.floor(math.log10(bound)) - 1)
    return math.ceil(bound / unit) * unit

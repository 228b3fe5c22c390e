"""The trend-aware FH-Gittins index.

It is the largest E[reward] / E[pulls] over the rules that pull one arm at least once, at most
`remaining` times, and may stop after any pull. `lookahead.py` defines the discounted index.
"""

import warnings
from threading import Event
from typing import Annotated

import numpy as np
from pydantic import Field

from trendbandits.backends import choice, prices
from trendbandits.backends.jobs import Bracketing, Settling
from trendbandits.kernels import gittins, outcomes, posteriors, stopping
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Arm, Problem, TrendScales
from trendbandits.model.validation import checked
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver.lookahead import Discount, Lookahead

_Ahead = Annotated[int, Field(ge=1, le=limits.MAX_INDEX_ROUNDS)]
_Played = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]


def gittins_index(
    arm: Arm,
    successes: int,
    failures: int,
    remaining: int | None = None,
    *,
    discount: float | None = None,
    trend_scales: TrendScales = "payout",
) -> float:
    """The index of an `arm` after these `successes` and `failures`, as a reward for each pull.

    Give the `remaining` rounds for the exact FH-Gittins index, a `discount` for the classical one,
    or both. A discounted index is within 1e-6, or else a warning gives its error. The trend goes
    on from the arm's own count, and `trend_scales` is as for a `Problem`.

        tb.gittins_index(tb.Arm(), successes=0, failures=0, discount=0.9)  # 0.7029
    """
    arm = checked("arm", Arm, arm)
    won = checked("successes", _Played, successes)
    lost = checked("failures", _Played, failures)
    remaining = checked("remaining", _Ahead | None, remaining)
    trend_scales = checked("trend_scales", TrendScales, trend_scales)
    discount = checked_discount(discount)
    if remaining and discount is None and trend_scales == "payout":
        return _finite_horizon_index(arm, won, lost, remaining)
    ahead = Lookahead(
        arm, won + lost, discount=discount, remaining=remaining, trend_scales=trend_scales
    )
    if not ahead.can_occur(np.array(won + lost), np.array(won)):
        raise ValueError(f"successes: the trend does not let {won:,} of these pulls succeed")
    index = ahead.index(won + lost, won, Control())
    for doubt in ahead.doubts(index):
        warnings.warn(doubt, stacklevel=2)
    return index


def checked_discount(discount: float | None) -> float | None:
    """A discount of 1 is none at all."""
    if checked("discount", float | None, discount) in (None, 1):
        return None
    return checked("discount", Discount, discount)


def _finite_horizon_index(arm: Arm, won: int, lost: int, remaining: int) -> float:
    ahead = arm.trend.payouts(won + lost + remaining)[won + lost :]
    rest = Bandit(trends=ahead[None], priors=np.add([arm.prior], [won, lost]))
    untried = stopping.ArmState(arm=0, pulls=0, successes=0)
    return stopping.best_ratio(outcomes.believed(rest), untried, np.ones(remaining), price=0.0)


class GittinsTable:
    """One arm's index for all successes, failures and remaining that add up to at most a horizon.

    Building it brackets every index. `exact` settles those of one `remaining`.
    """

    def __init__(
        self,
        arm: Arm,
        horizon: int,
        backend: str = "auto",
        *,
        trend_scales: TrendScales = "payout",
        progress: Progress | None = None,
        cancel: Event | None = None,
    ) -> None:
        self._bandit = Bandit.of(Problem((arm,), horizon, trend_scales))
        self._backend = backend
        control = Control(progress, cancel)
        job = Bracketing(self._bandit)
        ran = choice.place(job, backend).run(lambda on: on.bracket(job, control), control=control)
        self._brackets = ran.result[0]
        self.device = ran.device
        self.device_note = ran.note

    def bounds(self, remaining: int) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds by [successes, failures]; NaN beyond the horizon."""
        remaining = self._checked(remaining)
        low, high = self._bounds(remaining).T
        return self._square(low, remaining), self._square(high, remaining)

    def exact(self, remaining: int, *, cancel: Event | None = None) -> np.ndarray:
        """The indices by [successes, failures]; NaN beyond the horizon."""
        remaining = self._checked(remaining)
        bounds = self._bounds(remaining)
        control = Control(cancel=cancel)
        job = Settling(self._bandit, remaining)
        placement = choice.place(job, self._backend)
        ran = placement.run(lambda on: on.settle(job, bounds, control), control=control)
        return self._square(ran.result, remaining)

    def _checked(self, remaining: int) -> int:
        return checked("remaining", Annotated[int, Field(ge=1, le=self._bandit.horizon)], remaining)

    def _bounds(self, remaining: int) -> np.ndarray:
        return self._brackets[gittins.entries_with(self._bandit.horizon, remaining)]

    def _square(self, entries: np.ndarray, remaining: int) -> np.ndarray:
        size = self._bandit.horizon - remaining + 1
        pulls, successes = np.tril_indices(size)
        square = np.full((size, size), np.nan)
        square[successes, pulls - successes] = entries
        return square


def out_of_reach(bandit: Bandit) -> str:
    """Why the horizon is too long for a table of indices. Empty if it is not."""
    return prices.out_of_reach(bandit) or posteriors.out_of_reach(bandit)

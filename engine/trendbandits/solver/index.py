"""The trend-aware FH-Gittins index.

It is the largest E[reward] / E[pulls] over the rules that pull one arm at least once, at most
`remaining` times, and may stop after any pull.
"""

from threading import Event
from typing import Annotated, NamedTuple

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

_Ahead = Annotated[int, Field(ge=1, le=limits.MAX_INDEX_ROUNDS)]
_Played = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]


def gittins_index(arm: Arm, successes: int, failures: int, remaining: int) -> float:
    """The exact index of an arm after these outcomes, with `remaining` rounds left."""
    arm = checked("arm", Arm, arm)
    won = checked("successes", _Played, successes)
    lost = checked("failures", _Played, failures)
    remaining = checked("remaining", _Ahead, remaining)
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


class TableSeconds(NamedTuple):
    building: float
    exact: float


def seconds_for_table(bandit: Bandit, remaining: int, backend: str) -> TableSeconds:
    """Nominal seconds of a `GittinsTable` for this one arm. "auto" opens no card.

    Raises ValueError, with the reason, if the table is out of reach.
    """
    offer = choice.offer(backend)
    return TableSeconds(
        building=offer.place(Bracketing(bandit)).seconds,
        exact=offer.place(Settling(bandit, remaining)).own_seconds,
    )


def out_of_reach(bandit: Bandit) -> str:
    """Why the horizon is too long for a table of indices. Empty if it is not."""
    return prices.out_of_reach(bandit) or posteriors.out_of_reach(bandit)

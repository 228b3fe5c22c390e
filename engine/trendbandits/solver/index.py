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
from trendbandits.solver.lookahead import Discount, Lookahead, require_bernoulli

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

    Set the arm against a safe one, to which you may retire at any time. The index is the safe
    payout at which going on and retiring are equally good. The trend goes on from the arm's own
    count of pulls, and `trend_scales` is as for a `Problem`.

    Give the `remaining` rounds for the exact finite-horizon (FH-Gittins) index, a `discount` of at
    most 0.9999 for the classical one, or both. A discounted index is within 1e-6, or else a warning
    gives its error.

    >>> import trendbandits as tb
    >>> round(tb.gittins_index(tb.Arm(), successes=0, failures=0, remaining=3), 4)
    0.5909
    >>> round(tb.gittins_index(tb.Arm(), successes=0, failures=0, discount=0.9), 4)
    0.7029
    """
    arm = _checked_arm(arm)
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


def _checked_arm(arm: Arm) -> Arm:
    require_bernoulli(arm)
    return checked("arm", Arm, arm)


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
    """The finite-horizon indices of one `arm`, in every state of a game of `horizon` rounds.

    The horizon is at most 1,000. Building the table finds a lower and an upper bound for every
    index, which `bounds` returns at once. `exact` computes the indices themselves, for one number
    of remaining rounds. `device` says what built the table, and `device_note` why the GPU did not.

    `trend_scales` is as for a `Problem`. `backend` is "cpu", "gpu", or "auto" to let the size of
    the job decide. `progress` is called with the share done, from any thread. `cancel` is a
    `threading.Event`, and setting it raises `Cancelled`.

    >>> import trendbandits as tb
    >>> table = tb.GittinsTable(tb.Arm(), horizon=5)
    >>> indices = table.exact(remaining=3)  # by successes and failures
    >>> print(indices[0, 0].round(4))
    0.5909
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
        self._bandit = Bandit.of(Problem((_checked_arm(arm),), horizon, trend_scales))
        self._backend = backend
        control = Control(progress, cancel)
        job = Bracketing(self._bandit)
        ran = choice.place(job, backend).run(lambda on: on.bracket(job, control), control=control)
        self._brackets = ran.result[0]
        self.device = ran.device
        self.device_note = ran.note

    def bounds(self, remaining: int) -> tuple[np.ndarray, np.ndarray]:
        """Two arrays by [successes, failures], which bound the indices from below and above.

        They are for `remaining` rounds, and are NaN in states that leave fewer rounds than that.
        """
        remaining = self._checked(remaining)
        low, high = self._bounds(remaining).T
        return self._square(low, remaining), self._square(high, remaining)

    def exact(self, remaining: int, *, cancel: Event | None = None) -> np.ndarray:
        """An array of the indices by [successes, failures], with `remaining` rounds to play.

        It is NaN in states that leave fewer rounds than that. Setting `cancel` raises `Cancelled`.
        """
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

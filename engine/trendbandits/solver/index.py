"""The trend-aware FH-Gittins index.

It is the largest E[reward] / E[pulls] over the rules that pull one arm at least once, at most
`remaining` times, and may stop after any pull.
"""

from threading import Event
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from trendbandits import backends
from trendbandits.backends.base import Backend
from trendbandits.kernels import gittins
from trendbandits.kernels.gittins import Slice
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.validation import Horizon, checked
from trendbandits.runtime import cache, limits, memory, threads
from trendbandits.runtime.control import Control, Progress

_JOB = "the FH-Gittins table"
_SECONDS_AN_ENTRY_AND_PRICE = 0.27e-9
_Played = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]
_slice_start = gittins.slice_start.py_func


def gittins_index(arm: Arm, successes: int, failures: int, remaining: int) -> float:
    """The exact index of an arm after these outcomes, with `remaining` rounds left."""
    arm = checked("arm", Arm, arm)
    won, lost = checked("successes", _Played, successes), checked("failures", _Played, failures)
    ahead = arm.trend.payouts(won + lost + checked("remaining", Horizon, remaining))[won + lost :]
    return gittins.exact_index(ahead, arm.prior[0] + won, arm.prior[1] + lost, 0.0)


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
        progress: Progress | None = None,
        cancel: Event | None = None,
    ) -> None:
        bandit = self._bandit = Bandit.of(Problem((arm,), horizon))
        self._brackets, self.device, self.device_note = backends.run_on(
            backend,
            lambda device: device.get(brackets(bandit, device, Control(progress, cancel))),
            table_seconds(bandit),
            table_bytes(bandit),
        )

    def bounds(self, remaining: int) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds by [successes, failures]; NaN beyond the horizon."""
        table = self._slice(remaining)
        low, high = table.brackets[0, table.start : table.start + table.exact.size].T
        return self._square(low, remaining), self._square(high, remaining)

    def exact(self, remaining: int, *, cancel: Event | None = None) -> np.ndarray:
        """The indices by [successes, failures]; NaN beyond the horizon."""
        table, control = self._slice(remaining), Control(cancel=cancel)

        def settle_row(pulls: int) -> None:
            control.check()
            successes = np.arange(pulls + 1, dtype=np.int32).reshape(-1, 1)
            gittins.settle_each(table, np.zeros(1, int), np.full_like(successes, pulls), successes)

        threads.parallel(settle_row, range(self._bandit.horizon - remaining + 1))
        return self._square(table.exact[0], remaining)

    def _slice(self, remaining: int) -> Slice:
        within = Annotated[int, Field(ge=1, le=self._bandit.horizon)]  # type: ignore[valid-type]
        return slice_of(self._bandit, self._brackets, checked("remaining", within, remaining), np)

    def _square(self, entries: np.ndarray, remaining: int) -> np.ndarray:
        size = self._bandit.horizon - remaining + 1
        pulls, successes = np.tril_indices(size)
        square = np.full((size, size), np.nan)
        square[successes, pulls - successes] = entries
        return square


def table_entries(bandit: Bandit) -> int:
    return bandit.one_of_each_kind.arms * _slice_start(bandit.horizon, 0)


def table_bytes(bandit: Bandit) -> float:
    """Raises ValueError if the table is out of reach."""
    if bandit.horizon > limits.MAX_GITTINS_HORIZON:
        raise ValueError(
            f"horizon: {_JOB} reaches {limits.MAX_GITTINS_HORIZON:,} rounds; shorten the horizon"
        )
    size = 8.0 * table_entries(bandit)
    memory.require(size, _JOB)
    return size


def table_seconds(bandit: Bandit) -> float:
    entries = table_bytes(bandit) / 8
    return _SECONDS_AN_ENTRY_AND_PRICE * entries * (_grid_size(bandit) + 60) / threads.count()


def brackets(bandit: Bandit, backend: Backend, control: Control) -> Any:
    """[kind, entry, 2]: the bounds of every index."""
    distinct = bandit.one_of_each_kind

    def build() -> Any:
        with backend.reserve(table_bytes(bandit), _JOB, control):
            prices = [_prices(distinct, arm) for arm in range(distinct.arms)]
            return backend.bracket(distinct, prices, control)

    return cache.shared(("gittins", backend.name, distinct.key), build, control)


def slice_of(bandit: Bandit, table: Any, remaining: int, xp: Any) -> Slice:
    distinct = bandit.one_of_each_kind
    start, stop = (_slice_start(bandit.horizon, left) for left in (remaining, remaining - 1))
    unsettled = xp.full((distinct.arms, stop - start), np.nan)
    payouts, priors = xp.asarray(distinct.payouts), xp.asarray(distinct.priors)
    return Slice(remaining, payouts, priors, table, start, unsettled)


def _grid_size(bandit: Bandit) -> int:
    # Settling a comparison costs remaining², so long horizons repay narrower brackets.
    return int(np.clip(3 * bandit.horizon, 64, 1024))


def _prices(bandit: Bandit, arm: int) -> np.ndarray:
    """Half of the grid is even. Half follows the rewards, which may span many magnitudes."""
    payouts, (alpha, beta) = bandit.payouts[arm], bandit.priors[arm]
    top, shares = payouts.max() or 1.0, np.linspace(0, 1, _grid_size(bandit) // 2)
    pulls = np.arange(bandit.horizon)[:, None]
    rewards = payouts[:, None] * (alpha + pulls * np.linspace(0, 1, 33)) / (alpha + beta + pulls)
    typical = np.quantile(np.append(rewards[rewards > 0], top), shares)
    # Few digits, so that no two prices are close enough for rounding to reorder their advantages.
    fraction, exponent = np.frexp(np.concatenate([typical, top * shares]))
    grid = np.ldexp(np.round(fraction * 2**14) / 2**14, exponent)
    return np.append(np.unique(grid), top * np.array([1.01, 1.02, 1.03]))

"""The trend-aware FH-Gittins index.

It is the largest E[reward] / E[pulls] over the rules that pull one arm at least once, at most
`remaining` times, and may stop after any pull.
"""

from threading import Event
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from trendbandits import backends
from trendbandits.backends import rates
from trendbandits.backends.base import Backend
from trendbandits.kernels import arms, gittins, posteriors
from trendbandits.kernels.arms import ArmTables
from trendbandits.kernels.gittins import Slice
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Arm, Problem, TrendScales
from trendbandits.model.validation import checked
from trendbandits.runtime import limits, threads
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver import cost

JOB = "the FH-Gittins table"
_SECONDS_AN_ENTRY_AND_PRICE = 0.27e-9
_SECONDS_AN_ENTRY_AND_STEP = 8e-10
LONGEST_SINGLE = 10_000  # rounds ahead for one index, whose work is quadratic in them
_Ahead = Annotated[int, Field(ge=1, le=LONGEST_SINGLE)]
_Played = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]
_slice_start = gittins.slice_start.py_func


def gittins_index(arm: Arm, successes: int, failures: int, remaining: int) -> float:
    """The exact index of an arm after these outcomes, with `remaining` rounds left."""
    arm = checked("arm", Arm, arm)
    won, lost = checked("successes", _Played, successes), checked("failures", _Played, failures)
    ahead = arm.trend.payouts(won + lost + checked("remaining", _Ahead, remaining))[won + lost :]
    rest = arms.believed(Bandit(ahead[None], np.add([arm.prior], [won, lost])))
    return gittins.best_ratio(rest, 0, 0, 0, np.ones(ahead.size), 0.0)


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
        bandit = self._bandit = Bandit.of(Problem((arm,), horizon, trend_scales))
        self._backend = backend
        self._brackets, self.device, self.device_note = backends.run_on(
            backend,
            lambda device: device.get(brackets(bandit, device, Control(progress, cancel))),
            table_seconds(bandit),
            table_on_card(bandit),
        )

    def bounds(self, remaining: int) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds by [successes, failures]; NaN beyond the horizon."""
        low, high = self._bounds(remaining).T
        return self._square(low, remaining), self._square(high, remaining)

    def exact(self, remaining: int, *, cancel: Event | None = None) -> np.ndarray:
        """The indices by [successes, failures]; NaN beyond the horizon."""
        given = arms.believed(self._bandit), self._bounds(remaining), remaining
        settled = backends.run_on(
            self._backend,
            lambda device: device.settle(*given, Control(cancel=cancel)),
            *settling(self._bandit.horizon, remaining),
        )
        return self._square(settled.result, remaining)

    def _bounds(self, remaining: int) -> np.ndarray:
        horizon = self._bandit.horizon
        checked("remaining", Annotated[int, Field(ge=1, le=horizon)], remaining)
        return self._brackets[0, slice(*_slice_range(horizon, remaining))]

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
            f"horizon: {JOB} reaches {limits.MAX_GITTINS_HORIZON:,} rounds; shorten the horizon"
        )
    return 8.0 * table_entries(bandit)


def table_seconds(bandit: Bandit) -> float:
    entries = table_bytes(bandit) / 8
    work = _SECONDS_AN_ENTRY_AND_PRICE * entries * (_grid_size(bandit) + 60)
    return work / cost.speed_up() + posteriors.seconds(bandit)


def table_on_card(bandit: Bandit) -> rates.Work:
    launches = bandit.one_of_each_kind.arms * bandit.horizon
    return rates.bracketing(launches, table_entries(bandit) * _grid_size(bandit))


def settling(horizon: int, remaining: int) -> tuple[float, rates.Work]:
    """What `GittinsTable.exact` takes, on the CPU and on a card."""
    steps = ((horizon - remaining + 1) * remaining) ** 2
    return _SECONDS_AN_ENTRY_AND_STEP * steps / threads.count(), rates.bracketing(30, steps)


def brackets(bandit: Bandit, backend: Backend, control: Control) -> Any:
    """[kind, entry, 2]: the bounds of every index."""
    distinct = bandit.one_of_each_kind

    def build() -> Any:
        with backend.reserve(table_bytes(bandit), JOB, control):
            prices = [_prices(distinct, arm) for arm in range(distinct.arms)]
            return backend.bracket(arms.believed(distinct), prices, control)

    return backend.cache.shared(("gittins", distinct.key), build, control)


def slice_of(tables: ArmTables, table: np.ndarray, remaining: int) -> Slice:
    kinds, horizon = tables.trends.shape
    start, stop = _slice_range(horizon, remaining)
    return Slice(remaining, tables, table, start, np.full((kinds, stop - start), np.nan))


def _slice_range(horizon: int, remaining: int) -> tuple[int, int]:
    return _slice_start(horizon, remaining), _slice_start(horizon, remaining - 1)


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

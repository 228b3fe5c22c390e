"""The FH-Gittins table on the CPU."""

from itertools import count

import numpy as np

from trendbandits.backends import prices
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.jobs import Bracketing, Settling
from trendbandits.kernels import gittins, outcomes
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control

_TOO_SHORT_FOR_THREADS = 80  # rounds


def brackets(bandit: Bandit, control: Control) -> np.ndarray:
    """[kind, entry, 2]: the bounds of every index, which all jobs on this bandit share."""
    distinct = bandit.one_of_each_kind

    def build() -> np.ndarray:
        with HOST.reserve(prices.table_bytes(bandit), Bracketing.name, control):
            return _bracket(distinct, control)

    return HOST.cache.shared(("gittins", distinct.key), build, control)


def _bracket(bandit: Bandit, control: Control) -> np.ndarray:
    tables = outcomes.believed(bandit)
    grids = [prices.grid(bandit, arm) for arm in range(bandit.arms)]
    table = np.empty((bandit.arms, gittins.entries(bandit.horizon), 2), np.float32)
    diagonals = [(arm, end) for end in range(bandit.horizon, 0, -1) for arm in range(bandit.arms)]
    finished = count(1)

    def fill(diagonal: tuple[int, int]) -> None:
        arm, end = diagonal
        gittins.bracket(tables, arm, grids[arm], end, out=table[arm])
        # The longest go first, and the work of those that are left is cubic in their number.
        share_left = 1 - next(finished) / len(diagonals)
        control.report(1 - share_left**3)

    threads.parallel(fill, diagonals, alone=bandit.horizon <= _TOO_SHORT_FOR_THREADS)
    return table


def settle(job: Settling, bounds: np.ndarray, control: Control) -> np.ndarray:
    table = gittins.Slice(
        remaining=job.remaining,
        tables=outcomes.believed(job.bandit),
        brackets=bounds[None],
        start=0,
        exact=np.full((1, len(bounds)), np.nan),
    )

    def settle_row(pulls: int) -> None:
        control.check()
        gittins.settle_row(table, pulls)

    threads.parallel(settle_row, range(job.bandit.horizon - job.remaining + 1))
    return table.exact[0]

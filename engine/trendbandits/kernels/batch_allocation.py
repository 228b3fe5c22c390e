"""The oracle at the end of each batch, in a time that does not grow with the pulls.

The best allocation is found on a grid, and then polished down to single pulls. That is exact on
trends that only fall or only rise, and wherever the grid has a place for every pull. On other
trends it is the best near the grid's, so it can miss teeth that are finer than the grid.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import allocation, batch_outcomes
from trendbandits.kernels.allocation import Knapsack
from trendbandits.kernels.batch_outcomes import sum_at
from trendbandits.kernels.jit import inline, kernel, signed
from trendbandits.model.bandit import Bandit

_CELLS = 1024
_ZOOM = 8  # each grid serves the ends down to this part of its own reach
_STEPS_A_POLISH = 40  # of `Knapsack.steps`, for one arm and one size of move


class EndsGrid(NamedTuple):
    """The trends on a grid, for some neighbouring rounds."""

    knapsack: Knapsack  # with a cell in place of each pull
    unit: float  # the pulls in a cell
    first: int  # the place of its first round among all
    ends: np.ndarray  # [round]: the pulls made


@lru_cache(maxsize=2)
def grids(bandit: Bandit) -> list[EndsGrid]:
    """From the last round back. Early rounds get finer grids."""
    whole = Knapsack.of(bandit)
    ends = bandit.schedule.ends
    found = []
    while ends.size:
        reach = int(ends[-1])
        cells = min(reach, _CELLS)
        first = 0 if cells == reach else int(np.searchsorted(ends, reach / _ZOOM))
        places = np.linspace(0, reach, cells + 1)
        sums = np.ascontiguousarray(bandit.trend_sums(places[:, None]).T)
        knapsack = Knapsack(np.diff(sums), sums, whole.trend_numbers, whole.shape)
        found.append(EndsGrid(knapsack, reach / cells, first, ends[first:]))
        ends = ends[:first]
    return found


def is_exact(bandit: Bandit) -> bool:
    return bandit.horizon <= _CELLS or Knapsack.of(bandit).shape != allocation.ANY_SHAPE


def steps(bandit: Bandit) -> float:
    """As `Knapsack.steps`, and equal to that where the grid has a place for every pull."""
    polishes = sum(grid.ends.size * math.log2(grid.unit) for grid in grids(bandit))
    on_grids = sum(grid.knapsack.steps for grid in grids(bandit))
    return on_grids + _STEPS_A_POLISH * bandit.arms * polishes


def allocate(bandit: Bandit, means: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """[round, point]: the oracle's rewards. Adds its allocations to `pulls`, if that has room."""
    rewards = np.empty((len(bandit.schedule.rounds), len(means)))
    for grid in grids(bandit):
        splits = allocation.new_splits(grid.knapsack)
        _allocate(batch_outcomes.of(bandit), grid, splits, means, rewards, pulls)
    return rewards


@kernel
def _allocate(
    arms: batch_outcomes.SpacedTables,
    grid: EndsGrid,
    splits: allocation.Splits,
    means: np.ndarray,
    rewards: np.ndarray,
    pulls: np.ndarray,
) -> None:
    arm_count, cells = grid.knapsack.trends.shape
    on_grid = np.empty((cells, arm_count))
    unused = np.empty((cells, 1))
    shares = np.empty(arm_count, np.int64)
    for point in range(len(means)):
        on_grid[:] = 0
        own = means[point : point + 1]
        allocation.allocate(grid.knapsack, own, signed(1), cells + 1, splits, unused, on_grid)
        for place, end in enumerate(grid.ends):
            nearest = max(1, int(end / grid.unit + 0.5))
            _scale_to(on_grid[nearest - 1], end / nearest, end, shares)
            if grid.unit > 1:
                _polish(arms.tables.cumulative, arms.spacing, own[0], int(2 * grid.unit), shares)
            reward = 0.0
            for arm in range(arm_count):
                reward += own[0, arm] * batch_outcomes.trend_sum(arms, arm, shares[arm])
                if pulls.size:
                    pulls[grid.first + place, arm] += shares[arm]
            rewards[grid.first + place, point] = reward


@inline
def _scale_to(cells: np.ndarray, unit: float, end: int, shares: np.ndarray) -> None:
    so_far = 0.0
    handed = 0
    for arm in range(shares.size):
        so_far += cells[arm]
        reached = min(int(so_far * unit + 0.5), end)
        shares[arm] = reached - handed
        handed = reached


@inline
def _polish(
    sums: np.ndarray, spacing: float, means: np.ndarray, size: int, shares: np.ndarray
) -> None:
    """Move pulls from one arm to another while that pays, and then fewer at a time."""
    while size:
        if not _move(sums, spacing, means, size, shares):
            size //= 2


@inline
def _move(
    sums: np.ndarray, spacing: float, means: np.ndarray, size: int, shares: np.ndarray
) -> bool:
    """Make the best move of so many pulls, if it gains more than rounding could."""
    best = 0.0
    giver = taker = -1
    # The best of the arms so far to give and to take. Each arm is tried against these.
    least_loss = math.inf
    most_gain = -math.inf
    cheapest = dearest = -1
    reach = (sums.shape[1] - 1) * spacing
    for arm in range(shares.size):
        n = shares[arm]
        now = sum_at(sums[arm], spacing, n)
        noise = 1e-13 * abs(means[arm]) * now
        loss = math.inf
        gain = -math.inf
        if n >= size:
            loss = means[arm] * (now - sum_at(sums[arm], spacing, n - size)) + noise
        if n + size <= reach:
            gain = means[arm] * (sum_at(sums[arm], spacing, n + size) - now) - noise
        if gain - least_loss > best:
            best, giver, taker = gain - least_loss, cheapest, arm
        if most_gain - loss > best:
            best, giver, taker = most_gain - loss, arm, dearest
        if loss < least_loss:
            least_loss, cheapest = loss, arm
        if gain > most_gain:
            most_gain, dearest = gain, arm
    if giver < 0:
        return False
    shares[giver] -= size
    shares[taker] += size
    return True

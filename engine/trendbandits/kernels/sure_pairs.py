"""`planning.sure_values` for two arms, as a table of all the states in a band of rounds.

While the rival stays in one state, the arm's k-th pull costs the same whatever the round. So one
backward pass gives the arm's sure value in all of its own states. The rival's successes only scale
the costs, so a pass takes a vector of them at once.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, unsigned
from trendbandits.kernels.outcomes import ArmTables, mean, payout, scale
from trendbandits.kernels.planning import least_cost
from trendbandits.kernels.simd import WIDE


class Band(NamedTuple):
    """A block holds the values for one pair of pull counts: [rival's vector, successes, lane]."""

    first: int  # the pulls made before its first round
    offsets: np.ndarray  # [pulls made − first, rival's pulls]: where a block begins
    values: np.ndarray  # [kind, place]


class _Rival(NamedTuple):
    arm: int
    pulls: int
    vector: int  # which `WIDE` counts of its successes
    means: np.ndarray  # [lane]


def block_sizes(played: range) -> np.ndarray:
    """[pulls made − first, rival's pulls], with 0 where there is no such block."""
    rivals_pulls = np.arange(played.stop)
    own_pulls = np.array(played)[:, None] - rivals_pulls
    return np.maximum(own_pulls + 1, 0) * (rivals_pulls // WIDE + 1) * WIDE


def empty_band(played: range, kinds: int) -> Band:
    sizes = block_sizes(played)
    offsets = sizes.cumsum().reshape(sizes.shape) - sizes
    return Band(played.start, offsets, values=np.empty((kinds, sizes.sum())))


@kernel
def fill(band: Band, tables: ArmTables, arm: int, start: int, stop: int) -> None:
    """Find the arm's values against a rival that has had from `start` to `stop` pulls."""
    horizon = tables.trends.shape[1]
    rivals_means = np.empty(WIDE)
    surplus = np.empty((horizon + 2) * WIDE)
    floors = np.empty(horizon)
    for rivals_pulls in range(start, stop):
        _set_floors(tables.trends, arm, rivals_pulls, floors)
        for vector in range(rivals_pulls // WIDE + 1):
            for lane in range(WIDE):
                successes = min(vector * WIDE + lane, rivals_pulls)
                rivals_means[lane] = mean(tables, 1 - arm, rivals_pulls, successes)
            rival = _Rival(1 - arm, rivals_pulls, vector, rivals_means)
            fewest_pulls = max(band.first - rivals_pulls, 0)
            pulls = band.offsets.shape[1] - 1 - rivals_pulls
            while pulls >= fewest_pulls:  # one pass serves for as long as the floor stays
                lowest = pulls
                while lowest > fewest_pulls and floors[lowest - 1] == floors[pulls]:
                    lowest -= 1
                _induct(band, tables, rival, lowest, pulls, floors[pulls], surplus)
                pulls = lowest - 1


@inline
def _set_floors(trends: np.ndarray, arm: int, rivals_pulls: int, floors: np.ndarray) -> None:
    """[pulls]: the least cost in `planning.displaced`, or 0 if no cost is as low as that."""
    horizon = trends.shape[1]
    top = 0.0
    cheapest = np.inf
    for n in range(horizon - rivals_pulls - 1, -1, -1):
        cost = trends[1 - arm, horizon - 1 - n]
        top = max(top, trends[arm, n], cost)
        cheapest = min(cheapest, cost)
        floor = least_cost(top)
        floors[n] = floor if cheapest < floor else 0.0


@subroutine
def _induct(
    band: Band,
    tables: ArmTables,
    rival: _Rival,
    lowest: int,
    highest: int,
    floor: float,
    surplus: np.ndarray,
) -> None:
    """Go back from the last round, and keep the values from the `highest` pulls to the `lowest`.

    `surplus` [successes × WIDE + lane] is the best rule's reward less its costs.
    """
    arm = 1 - rival.arm
    horizon = tables.trends.shape[1]
    values = band.values[arm]
    means = simd.load_wide(rival.means, 0)
    nothing = simd.splat_wide(0.0)
    for s in range(horizon - rival.pulls + 1):
        simd.store(surplus, s * WIDE, nothing)
    tabled = tables.posteriors.size > 0
    alpha = tables.priors[arm, 0]
    all_costs = 0.0
    for n in range(horizon - rival.pulls - 1, lowest - 1, -1):
        pays = simd.splat_wide(payout(tables, arm, n))
        displaced = max(tables.trends[rival.arm, horizon - 1 - n], floor)
        all_costs += displaced
        cost = simd.multiply(means, simd.splat_wide(displaced))
        rivals_reward = simd.multiply(means, simd.splat_wide(all_costs))
        factor = scale(tables, arm, n) if tabled else 1 / (alpha + tables.priors[arm, 1] + n)
        is_kept = n <= highest
        row = _row(band, n, rival.pulls, rival.vector) if is_kept else 0
        lost = simd.load_wide(surplus, 0)
        for s in range(n + 1):
            p = simd.splat_wide(factor * (mean(tables, arm, n, s) if tabled else alpha + s))
            won = simd.load_wide(surplus, (s + 1) * WIDE)
            gained = simd.multiply(p, simd.subtract(simd.add(pays, won), lost))
            going_on = simd.subtract(simd.add(lost, gained), cost)
            simd.store(surplus, s * WIDE, simd.maximum(going_on, nothing))
            if is_kept:  # the first pull is not a choice
                simd.store(values, row + s * WIDE, simd.add(rivals_reward, going_on))
            lost = won


@inline
def _row(band: Band, pulls: int, rivals_pulls: int, vector: int) -> int:
    block = band.offsets[unsigned(pulls + rivals_pulls - band.first), unsigned(rivals_pulls)]
    return block + vector * (pulls + 1) * WIDE


@kernel
def look_up(band: Band, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """[state, arm]: the sure values."""
    found = np.empty(pulls.shape)
    _look_up(band, kinds, pulls, successes, found)
    return found


@inline
def _look_up(
    band: Band, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray, out: np.ndarray
) -> None:
    for state in range(unsigned(len(pulls))):
        for arm in range(2):
            vector, lane = divmod(signed(successes[state, 1 - arm]), WIDE)
            row = _row(band, signed(pulls[state, arm]), signed(pulls[state, 1 - arm]), vector)
            place = row + successes[state, arm] * WIDE + lane
            out[state, arm] = band.values[unsigned(kinds[arm]), unsigned(place)]

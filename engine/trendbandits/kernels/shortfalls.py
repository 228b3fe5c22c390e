"""Tallying a policy's errors by block on the CPU. An error is a pull whose Q is not tied with V."""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.arms import ArmTables, chance, fill_chances, payout
from trendbandits.kernels.blocks import Step, aim
from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.simd import ALL_LANES, LANES
from trendbandits.kernels.tolerances import TIE

# The columns of a tally: three sums over a block's states, then two maxima.
WRONG_STATES, WRONG_VISITS, VALUE_LOST, MOST_LOST, MOST_SHORTFALL = range(5)
TALLY_COLUMNS = 5


@inline
def _next_arrangement(twins: np.ndarray, successes: np.ndarray) -> None:
    """Step through the distinct orders of the successes among twins, as an odometer does."""
    for group in range(twins.size):
        later = rise = -1
        for arm in range(twins.size - 1, group - 1, -1):
            if twins[arm] == group and rise < 0:
                rise, later = (arm if later >= 0 and successes[arm] < successes[later] else -1), arm
        for arm in range(twins.size - 1, rise if rise >= 0 else twins.size, -1):
            if twins[arm] == group and successes[arm] > successes[rise]:
                successes[arm], successes[rise] = successes[rise], successes[arm]
                break
        low, high = rise + 1, twins.size - 1
        while low < high:
            if twins[low] == group and twins[high] == group:
                successes[low], successes[high] = successes[high], successes[low]
                low, high = low + 1, high - 1
            else:
                low, high = low + (twins[low] != group), high - (twins[high] != group)
        if rise >= 0:
            return


@inline
def _shared_mass(step: Step, block: int, successes: np.ndarray, mass: np.ndarray) -> float:
    """The mean over the mirror images within a block, among which the walk does not spread it."""
    total, images, start = 0.0, 0, -1
    while True:
        place = step.offsets[block]
        for arm in range(successes.size):
            place += successes[arm] * step.strides[block, arm]
        if place == start:
            return total / images
        total, images, start = total + mass[place], images + 1, place if start < 0 else start
        _next_arrangement(step.twins[block], successes)


@kernel
def tally(
    step: Step,
    stretches: Stretches,
    choices: np.ndarray,
    tables: ArmTables,
    most_successes: np.ndarray,
    mass: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` [block, column]. States that cannot occur are left out."""
    blocks, pulls, successes, along, lengths, starts = stretches
    arms, block = pulls.shape[1], -1
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    longest = pulls[0].sum() + 1
    in_row, wrong, shortfall = np.zeros(longest), np.zeros(longest), np.zeros(longest)
    state = np.empty(arms, np.int64)
    for k in range(blocks.size):
        inner, start, erred = signed(along[k]), starts[k], False
        if blocks[k] != block:
            block = signed(blocks[k])
            aim(step, block, moves, rows)
            fill_chances(tables, inner, signed(pulls[k, inner]), in_row, 0)
        first = signed(successes[k, inner])
        length = min(lengths[k], most_successes[inner, pulls[k, inner]] + 1 - first)
        for arm in range(arms):
            length *= successes[k, arm] <= most_successes[arm, pulls[k, arm]]
        for arm in range(arms):
            share, n = choices[k, arm], signed(pulls[k, arm])
            if share == 0:
                continue
            target, stride, win = rows[arm], moves[arm, inner], moves[arm, arm]
            for axis in range(unsigned(arms)):
                target += successes[k, axis] * moves[arm, axis]
            p, pays = chance(tables, arm, n, signed(successes[k, arm])), payout(tables, arm, n)
            clear = 0  # the states before this have no error
            while stride == 1 and clear + LANES <= length:
                lost_v, won_v = (
                    simd.load(next_values, target + clear),
                    simd.load(next_values, target + clear + win),
                )
                p_v = simd.load(in_row, first + clear) if arm == inner else simd.spread(p)
                tied = simd.multiply(simd.load(values, start + clear), simd.spread(1 - TIE))
                if simd.lanes_at_least(simd.expected(p_v, pays, won_v, lost_v), tied) != ALL_LANES:
                    break
                clear += LANES
            for i in range(clear, length):
                at, best = target + stride * i, values[unsigned(start + i)]
                lost, won = next_values[unsigned(at)], next_values[unsigned(at + win)]
                q = lost + (in_row[unsigned(first + i)] if arm == inner else p) * (
                    pays + won - lost
                )
                if q < best * (1 - TIE):
                    wrong[i] += share
                    shortfall[i] += share * (best - q)
                    erred = True
        for i in range(length * erred):
            if wrong[i]:
                for arm in range(arms):
                    state[arm] = successes[k, arm] + i * (arm == inner)
                lost = _shared_mass(step, block, state, mass) * shortfall[i]
                out[block, WRONG_STATES] += wrong[i]
                out[block, WRONG_VISITS] += mass[start + i] * wrong[i]
                out[block, VALUE_LOST] += mass[start + i] * shortfall[i]
                out[block, MOST_LOST] = max(out[block, MOST_LOST], lost)
                out[block, MOST_SHORTFALL] = max(out[block, MOST_SHORTFALL], shortfall[i])
                wrong[i] = shortfall[i] = 0

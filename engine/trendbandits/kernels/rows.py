"""A stage's states as stretches of rows, which is how the CPU walks them.

Along a row only one arm's successes change, and most policies change their choice there once at
most. So the rows with mass are cut wherever the choice might change, the policy is asked about the
first state of each stretch, and the whole stretch moves on as vectors.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.blocks import Stage, order_axes
from trendbandits.kernels.jit import inline, kernel, unsigned
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import NEGLIGIBLE


class Stretches(NamedTuple):
    """Neighbouring states of a row, each stretch given by its first state."""

    blocks: np.ndarray  # [stretch], int32
    pulls: np.ndarray  # [stretch, arm], int32
    successes: np.ndarray  # [stretch, arm], int32
    along: np.ndarray  # [stretch], int32: the arm whose successes rise
    lengths: np.ndarray  # [stretch], int32
    starts: np.ndarray  # [stretch], int64: the place in the stage's array


@kernel
def room_for(count: int, arms: int) -> Stretches:
    each, by_arm = np.empty((3, count), np.int32), np.empty((2, count, arms), np.int32)
    return Stretches(each[0], by_arm[0], by_arm[1], each[1], each[2], np.empty(count, np.int64))


@kernel
def collect(
    stage: Stage, mass: np.ndarray, block: int, place: int, stop: int, most: int, out: Stretches
) -> tuple[int, int, int]:
    """List the rows with mass from a place in `block` up to `stop`, less their negligible ends.

    An empty `mass` lists every row whole. The list ends once it holds `most` states. Returns its
    length, and the block and place to go on from.
    """
    counts, strides = stage.counts, stage.strides
    arms, found, states = counts.shape[1], 0, 0
    axes, successes = np.empty(arms, np.int64), np.empty(arms, np.int32)
    while block < stop:
        order_axes(counts, block, axes)
        inner, outer = axes[0], axes[arms - 1]
        length = counts[block, inner] + 1
        for arm in range(arms):
            successes[arm] = place // strides[block, arm] % (counts[block, arm] + 1)
        while place < strides[block, outer] * (counts[block, outer] + 1):
            if found == out.blocks.size or states >= most:
                return found, block, place
            row = stage.offsets[block] + place
            low, high = _trim(mass, row, row + length) if mass.size else (row, row + length)
            if low < high:
                for arm in range(arms):
                    out.pulls[found, arm], out.successes[found, arm] = (
                        counts[block, arm],
                        successes[arm],
                    )
                out.successes[found, inner] = low - row
                out.blocks[found], out.along[found] = block, inner
                out.starts[found], out.lengths[found] = low, high - low
                found, states = found + 1, states + high - low
            place += length
            for axis in range(1, arms):
                arm = unsigned(axes[axis])
                successes[arm] = successes[arm] + 1 if successes[arm] < counts[block, arm] else 0
                if successes[arm]:
                    break
        block, place = block + 1, 0
    return found, block, place


@inline
def _trim(mass: np.ndarray, low: int, high: int) -> tuple[int, int]:
    """The range without the negligible masses at its ends, which are set to 0."""
    nothing = simd.spread(0.0)
    while low < high and not simd.differ(simd.load(mass, low), nothing):
        low += LANES
    while low + LANES < high and not simd.differ(simd.load(mass, high - LANES), nothing):
        high -= LANES
    while low < high and mass[unsigned(low)] <= NEGLIGIBLE:
        mass[unsigned(low)], low = 0, low + 1
    while low < high and mass[unsigned(high - 1)] <= NEGLIGIBLE:
        mass[unsigned(high - 1)], high = 0, high - 1
    return low, high

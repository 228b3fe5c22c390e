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
from trendbandits.kernels.simd import WIDE
from trendbandits.kernels.tolerances import NEGLIGIBLE

_AHEAD = 512  # states that are fetched before they are searched for mass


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
    return Stretches(
        blocks=np.empty(count, np.int32),
        pulls=np.empty((count, arms), np.int32),
        successes=np.empty((count, arms), np.int32),
        along=np.empty(count, np.int32),
        lengths=np.empty(count, np.int32),
        starts=np.empty(count, np.int64),
    )


@kernel
def collect(
    stage: Stage,
    mass: np.ndarray,
    block: int,
    place: int,
    stop: int,
    most_rows: int,
    most_states: int,
) -> tuple[Stretches, int, int]:
    """List the rows with mass, less their negligible ends, from a place in `block` up to `stop`.

    An empty `mass` lists every row whole. The list ends at `most_rows` or at `most_states`.
    Returns it, and the block and place to go on from.
    """
    arms = stage.counts.shape[1]
    axes = np.empty(arms, np.int64)
    successes = np.empty(arms, np.int32)
    out = room_for(most_rows, arms)
    count, block, place = _collect(
        stage, mass, block, place, stop, most_states, out, axes, successes
    )
    found = Stretches(
        blocks=out.blocks[:count],
        pulls=out.pulls[:count],
        successes=out.successes[:count],
        along=out.along[:count],
        lengths=out.lengths[:count],
        starts=out.starts[:count],
    )
    return found, block, place


@inline
def _collect(
    stage: Stage,
    mass: np.ndarray,
    block: int,
    place: int,
    stop: int,
    most_states: int,
    out: Stretches,
    axes: np.ndarray,
    successes: np.ndarray,
) -> tuple[int, int, int]:
    counts = stage.counts
    strides = stage.strides
    arms = counts.shape[1]
    found = 0
    states = 0
    while block < stop:
        order_axes(counts, block, axes)
        inner = axes[0]
        outer = axes[arms - 1]
        length = counts[block, inner] + 1
        size = strides[block, outer] * (counts[block, outer] + 1)
        for arm in range(arms):
            successes[arm] = place // strides[block, arm] % (counts[block, arm] + 1)
        while place < size:
            if found == out.blocks.size or states >= most_states:
                return found, block, place
            row = stage.offsets[block] + place
            low = row
            high = row + length
            if mass.size:
                low, high = _trim(mass, low, high)
            if low < high:
                new = unsigned(found)
                for arm in range(unsigned(arms)):
                    out.pulls[new, arm] = counts[unsigned(block), arm]
                    out.successes[new, arm] = successes[arm]
                out.successes[new, unsigned(inner)] = low - row
                out.blocks[new] = block
                out.along[new] = inner
                out.starts[new] = low
                out.lengths[new] = high - low
                found += 1
                states += high - low
            # On to the next row, with the other axes turning as an odometer's wheels do.
            place += length
            for axis in range(1, arms):
                arm = unsigned(axes[axis])
                if successes[arm] < counts[block, arm]:
                    successes[arm] += 1
                    break
                successes[arm] = 0
        block += 1
        place = 0
    return found, block, place


@inline
def _trim(mass: np.ndarray, low: int, high: int) -> tuple[int, int]:
    """The range without the negligible masses at its ends. All negligible masses are set to 0."""
    negligible = simd.splat_wide(NEGLIGIBLE)
    nothing = simd.splat_wide(0.0)
    first = high
    last = low - 1
    for place in range(low, high, WIDE):
        simd.prefetch(mass, place + _AHEAD)
        found = simd.load_wide(mass, place)
        masses = simd.first_lanes(found, high - place)
        dropped = simd.where_at_least(negligible, masses, masses)
        if simd.differ(dropped, nothing):
            simd.store(mass, place, simd.subtract(found, dropped))
        kept = simd.lanes_at_least(negligible, masses) ^ ((1 << WIDE) - 1)
        first = min(first, place + simd.first_lane(kept)) if kept else first
        last = place + simd.last_lane(kept) if kept else last
    return first, last + 1

"""One stage of backward induction on the CPU."""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.arms import ArmTables, fill_chances, payout
from trendbandits.kernels.blocks import Step, order_axes, swapped
from trendbandits.kernels.jit import inline, inline_with_arrays, kernel, signed
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import TIE


@inline
def _read(values: np.ndarray, row: int, stride: int, lane: int, last: int) -> simd.Vector:
    """Four neighbours of a row whose final place is `last`."""
    if stride == 1:
        return simd.load(values, row + lane)
    return simd.pack(
        values[np.uint64(row + stride * lane)],
        values[np.uint64(row + stride * min(lane + 1, last))],
        values[np.uint64(row + stride * min(lane + 2, last))],
        values[np.uint64(row + stride * min(lane + 3, last))],
    )


@kernel
def induct(
    step: Step,
    first: int,
    stop: int,
    tables: ArmTables,
    next_values: np.ndarray,
    values: np.ndarray,
    keep_policy: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill `values` for the blocks from `first` to `stop`.

    Returns the best arms as runs: each block's number of runs, and each run's start within its
    block and bit mask of arms. Axes are numbered as by `order_axes`.
    """
    given = step, first, stop, tables, next_values, values
    # Loops over a few arms cost more than their bodies. With literals the compiler unrolls them.
    if not keep_policy and len(tables.priors) == 2:
        return _induct(signed(2), np.bool_(False), *given)
    if not keep_policy and len(tables.priors) == 3:
        return _induct(signed(3), np.bool_(False), *given)
    if not keep_policy and len(tables.priors) == 4:
        return _induct(signed(4), np.bool_(False), *given)
    return _induct(len(tables.priors), keep_policy, *given)


@inline_with_arrays
def _induct(
    arms: int,
    keep_policy: bool,
    step: Step,
    first: int,
    stop: int,
    tables: ArmTables,
    next_values: np.ndarray,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts, offsets = step.counts, step.offsets
    room = offsets[stop] - offsets[first] if keep_policy else 0
    runs_in_block = np.zeros(stop - first, np.int64)
    starts, masks, runs = np.empty(room, np.uint32), np.empty(room, np.uint64), 0

    width = tables.trends.shape[1] + LANES
    chances = np.zeros(arms * width)  # by axis and successes
    axes, successes = np.empty(arms, np.int64), np.zeros(arms, np.int64)
    moves = np.empty((arms, arms), np.int64)  # [axis, pulled axis]: stride in the successor
    rows = np.empty(arms, np.int64)  # by pulled axis: where this row lies in the successor
    means, pays, bits = np.empty(arms), np.empty(arms), np.empty(arms)
    q, lanes = np.empty(arms * LANES), np.empty(LANES)

    for block in range(first, stop):
        order_axes(counts, block, axes)
        for k in range(arms):
            arm, successor = axes[k], step.successors[block, axes[k]]
            n = counts[block, arm]
            fill_chances(tables, arm, n, chances, k * width)
            for j in range(arms):
                moves[j, k] = step.next_strides[
                    successor, swapped(axes[j], arm, step.twins[block, arm])
                ]
            rows[k] = step.next_offsets[successor]
            means[k], pays[k], bits[k] = chances[k * width], payout(tables, arm, n), 1 << arm

        last, place, current, runs_before = counts[block, axes[0]], 0, 0.0, runs
        out = offsets[block]
        while True:
            for lane in range(0, last + 1, LANES):
                # The largest count stays the largest, so its own successor is contiguous.
                best = simd.expected(
                    simd.load(chances, lane),
                    pays[0],
                    simd.load(next_values, rows[0] + lane + 1),
                    simd.load(next_values, rows[0] + lane),
                )
                if keep_policy:
                    simd.store(q, 0, best)
                for k in range(1, arms):
                    stride = moves[0, k]
                    other = simd.expected(
                        simd.spread(means[k]),
                        pays[k],
                        _read(next_values, rows[k] + moves[k, k], stride, lane, last),
                        _read(next_values, rows[k], stride, lane, last),
                    )
                    if keep_policy:
                        simd.store(q, k * LANES, other)
                    best = simd.maximum(best, other)
                simd.store(values, out + place + lane, best)
                if not keep_policy:
                    continue
                # The masks are sums of powers of two, which doubles hold exactly for 53 arms.
                tied, mask = simd.multiply(best, simd.spread(1 - TIE)), simd.spread(0.0)
                for k in range(arms):
                    bit = simd.where_at_least(simd.load(q, k * LANES), tied, simd.spread(bits[k]))
                    mask = simd.add(mask, bit)
                if simd.differ(mask, simd.spread(current)):
                    simd.store(lanes, 0, mask)
                    for i in range(min(LANES, last + 1 - lane)):
                        starts[runs], masks[runs] = place + lane + i, np.int64(lanes[i])
                        runs += lanes[i] != current
                        current = lanes[i]

            place += last + 1
            j = 1
            while j < arms and successes[j] == counts[block, axes[j]]:
                for k in range(arms):
                    rows[k] -= successes[j] * moves[j, k]
                successes[j], means[j] = 0, chances[j * width]
                j += 1
            if j == arms:
                break
            for k in range(arms):
                rows[k] += moves[j, k]
            successes[j] += 1
            means[j] = chances[j * width + successes[j]]
        runs_in_block[block - first] = runs - runs_before
    return runs_in_block, starts[:runs].copy(), masks[:runs].copy()

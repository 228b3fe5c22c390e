"""One stage of backward induction on the CPU."""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.blocks import Transition, order_axes, swapped
from trendbandits.kernels.jit import flag, inline, inline_with_arrays, kernel, signed, unsigned
from trendbandits.kernels.outcomes import ArmTables, fill_chances, payout
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import TIE

_AHEAD = 512  # places. A stage outgrows the caches, so its values are fetched before they are due.


class StagePart(NamedTuple):
    """The blocks from `first` up to `stop` of one stage, with all that solving them needs."""

    transition: Transition
    first: int
    stop: int
    tables: ArmTables
    next_values: np.ndarray
    values: np.ndarray


@kernel
def induct(part: StagePart, keep_policy: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill in the part's `values`, and return the fields of its `run_lengths.Spans`."""
    arms = len(part.tables.priors)
    # Loops over a few arms cost more than their bodies. With constants the compiler unrolls them.
    if arms == 2 and not keep_policy:
        return _induct(part, arms=signed(2), keep_policy=flag(False))
    if arms == 3 and not keep_policy:
        return _induct(part, arms=signed(3), keep_policy=flag(False))
    if arms == 4 and not keep_policy:
        return _induct(part, arms=signed(4), keep_policy=flag(False))
    return _induct(part, arms=arms, keep_policy=keep_policy)


@inline_with_arrays
def _induct(
    part: StagePart, arms: int, keep_policy: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Axes are numbered as by `order_axes`, so axis 0 runs along the rows.

    This is one function because its scratch arrays stay in registers only where they are made.
    """
    transition, first, stop, tables, next_values, values = part
    counts = transition.counts
    offsets = transition.offsets

    room = offsets[stop] - offsets[first] if keep_policy else 0
    spans_in_block = np.zeros(stop - first, np.int64)
    starts = np.empty(room, np.uint32)
    masks = np.empty(room, np.uint64)
    spans = 0

    width = tables.trends.shape[1] + LANES
    chances = np.zeros(arms * width)  # by axis and successes
    axes = np.empty(arms, np.int64)
    moves = np.empty((arms, arms), np.int64)  # [axis, pulled axis]: the stride in the successor
    # These are by axis, and describe the present row.
    successes = np.zeros(arms, np.int64)
    targets = np.empty(arms, np.int64)  # where the row lies in the successor
    row_chances = np.empty(arms)
    payouts = np.empty(arms)
    bits = np.empty(arms)  # of a mask. Doubles hold sums of them exactly, for up to 53 arms.
    q = np.empty(arms * LANES)
    lane_masks = np.empty(LANES)

    for block in range(first, stop):
        order_axes(counts, block, axes)
        for pulled in range(arms):
            arm = axes[pulled]
            n = counts[block, arm]
            successor = transition.successors[block, arm]
            twin = transition.twins[block, arm]
            fill_chances(tables, arm, n, chances, pulled * width)
            for axis in range(arms):
                next_axis = swapped(axes[axis], arm, twin)
                moves[axis, pulled] = transition.next_strides[successor, next_axis]
            targets[pulled] = transition.next_offsets[successor]
            row_chances[pulled] = chances[pulled * width]
            payouts[pulled] = payout(tables, arm, n)
            bits[pulled] = 1 << arm

        offset = offsets[block]
        last = counts[block, axes[0]]  # place in a row
        row = 0  # its first place in the block
        current_mask = 0.0
        spans_before = spans
        while True:
            for lane in range(0, last + 1, LANES):
                simd.prefetch(values, offset + row + lane + _AHEAD)
                simd.prefetch(next_values, targets[0] + lane + _AHEAD)
                # The largest count stays the largest, so its own successor is contiguous.
                best = simd.expected(
                    chance=simd.load(chances, lane),
                    payout=payouts[0],
                    won=simd.load(next_values, targets[0] + lane + 1),
                    lost=simd.load(next_values, targets[0] + lane),
                )
                if keep_policy:
                    simd.store(q, 0, best)
                for pulled in range(1, arms):
                    stride = moves[0, pulled]
                    if_lost = targets[pulled]
                    if_won = if_lost + moves[pulled, pulled]
                    simd.prefetch(next_values, if_won + lane + _AHEAD)
                    other = simd.expected(
                        chance=simd.splat(row_chances[pulled]),
                        payout=payouts[pulled],
                        won=_read(next_values, if_won, stride, lane, last),
                        lost=_read(next_values, if_lost, stride, lane, last),
                    )
                    if keep_policy:
                        simd.store(q, pulled * LANES, other)
                    best = simd.maximum(best, other)
                simd.store(values, offset + row + lane, best)
                if not keep_policy:
                    continue
                mask = _best_arms(q, best, bits, arms)
                if simd.differ(mask, simd.splat(current_mask)):
                    simd.store(lane_masks, 0, mask)
                    for i in range(min(LANES, last + 1 - lane)):
                        # Written always and kept only if new, which spares a hard branch.
                        starts[spans] = row + lane + i
                        masks[spans] = signed(lane_masks[i])
                        if lane_masks[i] != current_mask:
                            spans += 1
                        current_mask = lane_masks[i]

            # On to the next row, with the other axes turning as an odometer's wheels do.
            row += last + 1
            axis = 1
            while axis < arms and successes[axis] == counts[block, axes[axis]]:
                for pulled in range(arms):
                    targets[pulled] -= successes[axis] * moves[axis, pulled]
                successes[axis] = 0
                row_chances[axis] = chances[axis * width]
                axis += 1
            if axis == arms:
                break
            for pulled in range(arms):
                targets[pulled] += moves[axis, pulled]
            successes[axis] += 1
            row_chances[axis] = chances[axis * width + successes[axis]]
        spans_in_block[block - first] = spans - spans_before
    return spans_in_block, starts[:spans].copy(), masks[:spans].copy()


@inline
def _read(values: np.ndarray, row: int, stride: int, lane: int, last: int) -> simd.Vector:
    """Four neighbours, from `lane` on, of a row whose final place is `last`."""
    if stride == 1:
        return simd.load(values, row + lane)
    return simd.pack(
        values[unsigned(row + stride * lane)],
        values[unsigned(row + stride * min(lane + 1, last))],
        values[unsigned(row + stride * min(lane + 2, last))],
        values[unsigned(row + stride * min(lane + 3, last))],
    )


@inline
def _best_arms(q: np.ndarray, best: simd.Vector, bits: np.ndarray, arms: int) -> simd.Vector:
    """In each lane, the sum of the bits of the arms whose Q ties with the best."""
    tied = simd.multiply(best, simd.splat(1 - TIE))
    mask = simd.splat(0.0)
    for axis in range(arms):
        bit = simd.where_at_least(simd.load(q, axis * LANES), tied, simd.splat(bits[axis]))
        mask = simd.add(mask, bit)
    return mask

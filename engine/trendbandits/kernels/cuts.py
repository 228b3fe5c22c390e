"""Cutting rows into stretches on which a policy's choice cannot change.

A needless cut costs only time, so ties are left to the policy's own rule.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.blocks import Stage
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, triangle, unsigned
from trendbandits.kernels.rows import Stretches, room_for
from trendbandits.kernels.run_lengths import RunLengths, find_block
from trendbandits.kernels.simd import WIDE
from trendbandits.kernels.tolerances import NEGLIGIBLE, lowest_tied


class _Cuts(NamedTuple):
    """Where stretches begin, in order. Each row has a cut at 0."""

    rows: np.ndarray
    places: np.ndarray  # within the row


@kernel
def _room_for_cuts(rows: Stretches) -> _Cuts:
    """Enough for a cut at every state."""
    room = np.empty((2, rows.lengths.sum()), np.int32)
    return _Cuts(rows=room[0], places=room[1])


@kernel
def cut_by_scores(
    low: np.ndarray, high: np.ndarray, kinds: np.ndarray, rows: Stretches
) -> Stretches:
    """For a rule that pulls the highest score, given its bounds [kind, triangle]."""
    cuts = _room_for_cuts(rows)
    found = _cut_by_scores(low.reshape(-1), high.reshape(-1), kinds * low.shape[1], rows, cuts)
    return _split(rows, cuts, found)


@inline
def _cut_by_scores(
    lows: np.ndarray, highs: np.ndarray, origins: np.ndarray, rows: Stretches, cuts: _Cuts
) -> int:
    """Fill in the cuts, and count them. `origins` [arm] says where its bounds begin."""
    found = 0
    for row in range(unsigned(rows.lengths.size)):
        along = unsigned(rows.along[row])
        rival_low = -np.inf
        rival_high = -np.inf
        for arm in range(unsigned(origins.size)):
            if arm != along:
                entry = origins[arm] + triangle(rows.pulls[row, arm], rows.successes[row, arm])
                rival_low = max(rival_low, lows[unsigned(entry)])
                rival_high = max(rival_high, highs[unsigned(entry)])
        # The row's own arm is sure to lose below the first, and to win alone above the second.
        beaten = lowest_tied(rival_low)
        clear = -lowest_tied(lowest_tied(-rival_high))

        first = origins[along] + triangle(rows.pulls[row, along], rows.successes[row, along])
        stop = first + rows.lengths[row]
        entry = first
        while entry < stop:
            cuts.rows[unsigned(found)] = row
            cuts.places[unsigned(found)] = entry - first
            found += 1
            least = lows[unsigned(entry)]
            most = highs[unsigned(entry)]
            entry += 1
            if most < beaten:
                entry = _first_at_least(highs, entry, stop, sign=1.0, bound=beaten)
            elif least > clear:
                entry = _first_at_least(lows, entry, stop, sign=-1.0, bound=-clear)
            elif least == most:  # a tie, which lasts while the score stays the same
                while entry < stop and lows[unsigned(entry)] == most == highs[unsigned(entry)]:
                    entry += 1
    return found


@inline
def _first_at_least(values: np.ndarray, start: int, stop: int, sign: float, bound: float) -> int:
    """The first place from `start` where sign·value ≥ bound, or else `stop`."""
    while start < stop and start + WIDE <= values.size:
        signed_values = simd.multiply(simd.load_wide(values, start), simd.splat_wide(sign))
        lanes = simd.lanes_at_least(signed_values, simd.splat_wide(bound))
        if lanes:
            return min(start + simd.first_lane(lanes), stop)
        start += WIDE
    while start < stop and sign * values[unsigned(start)] < bound:
        start += 1
    return min(start, stop)


@kernel
def cut_by_spans(stage: Stage, policy: RunLengths, kinds: np.ndarray, rows: Stretches) -> Stretches:
    """For the optimal policy, whose `stage` may be folded where that of the rows is not."""
    cuts = _room_for_cuts(rows)
    found = 0
    stored = np.empty(kinds.size, np.int64)
    block = span = stop = stride = 0
    for row in range(rows.lengths.size):
        if row == 0 or rows.blocks[row] != rows.blocks[row - 1]:
            block = find_block(stage.counts, kinds, rows.pulls[row], stored)
            span = policy.first[block]
            stop = policy.first[block + 1]
        # The row's first place in the policy's block, and its stride there.
        first = 0
        for axis in range(kinds.size):
            first += rows.successes[row, stored[axis]] * stage.strides[block, axis]
            if stored[axis] == rows.along[row]:
                stride = stage.strides[block, axis]
        while policy.starts[span] > first:
            span -= 1
        place = 0
        while place < rows.lengths[row]:
            cuts.rows[found] = row
            cuts.places[found] = place
            found += 1
            while span + 1 < stop and policy.starts[span + 1] <= first + stride * place:
                span += 1
            if span + 1 == stop:
                break
            place = (signed(policy.starts[span + 1]) - first + stride - 1) // stride
    return _split(rows, cuts, found)


@kernel
def cut_by_states(rows: Stretches, mass: np.ndarray) -> Stretches:
    """For any rule: a cut at each state with mass, or at every state if `mass` is empty."""
    cuts = _room_for_cuts(rows)
    found = 0
    for row in range(rows.lengths.size):
        for place in range(rows.lengths[row]):
            if place == 0 or mass.size == 0 or mass[rows.starts[row] + place] > NEGLIGIBLE:
                cuts.rows[found] = row
                cuts.places[found] = place
                found += 1
    return _split(rows, cuts, found)


@kernel
def _split(rows: Stretches, cuts: _Cuts, count: int) -> Stretches:
    """The stretches between the first `count` cuts."""
    out = room_for(count, rows.pulls.shape[1])
    _fill(out, rows, cuts)
    return out


@subroutine
def _fill(out: Stretches, rows: Stretches, cuts: _Cuts) -> None:
    count = unsigned(out.blocks.size)
    arms = unsigned(rows.pulls.shape[1])
    for i in range(count):
        row = unsigned(cuts.rows[i])
        place = cuts.places[i]
        along = rows.along[row]
        for arm in range(arms):
            further = place if signed(arm) == along else 0
            out.pulls[i, arm] = rows.pulls[row, arm]
            out.successes[i, arm] = rows.successes[row, arm] + further
        following = i + unsigned(1)
        row_goes_on = following < count and cuts.places[following] > 0
        end = cuts.places[following] if row_goes_on else rows.lengths[row]
        out.blocks[i] = rows.blocks[row]
        out.along[i] = along
        out.starts[i] = rows.starts[row] + place
        out.lengths[i] = end - place

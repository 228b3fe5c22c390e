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
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import NEGLIGIBLE, lowest_tied


class Cuts(NamedTuple):
    """Where stretches begin, in order. Each row has a cut at 0."""

    rows: np.ndarray
    places: np.ndarray  # within the row


@inline
def _first_at_least(values: np.ndarray, start: int, stop: int, sign: float, bound: float) -> int:
    """The first place from `start` where sign·value ≥ bound, or else `stop`."""
    while start + LANES <= stop:
        signed_values = simd.multiply(simd.load(values, start), simd.spread(sign))
        if simd.lanes_at_least(signed_values, simd.spread(bound)):
            break
        start += LANES
    while start < stop and sign * values[unsigned(start)] < bound:
        start += 1
    return start


@kernel
def cut_by_scores(low: np.ndarray, high: np.ndarray, kinds: np.ndarray, rows: Stretches) -> Cuts:
    """For a rule that pulls the highest score, given its bounds by kind and `triangle`."""
    lows, highs = low.reshape(-1), high.reshape(-1)
    cuts, found = np.empty((2, rows.lengths.sum()), np.int32), 0
    for row in range(rows.lengths.size):
        along, rival_low, rival_high = rows.along[row], -np.inf, -np.inf
        for arm in range(kinds.size):
            if arm != along:
                entry = triangle(rows.pulls[row, arm], rows.successes[row, arm])
                rival_low = max(rival_low, low[kinds[arm], entry])
                rival_high = max(rival_high, high[kinds[arm], entry])
        beaten, clear = lowest_tied(rival_low), -lowest_tied(lowest_tied(-rival_high))
        first = kinds[along] * low.shape[1]
        first += triangle(rows.pulls[row, along], rows.successes[row, along])
        entry, stop = first, first + rows.lengths[row]
        while entry < stop:
            cuts[0, found], cuts[1, found], found = row, entry - first, found + 1
            least, most, entry = lows[entry], highs[entry], entry + 1
            if most < beaten:
                entry = _first_at_least(highs, entry, stop, 1.0, beaten)
            elif least > clear:
                entry = _first_at_least(lows, entry, stop, -1.0, -clear)
            elif least == most:  # a tie, which lasts while the score stays the same
                while entry < stop and lows[unsigned(entry)] == most == highs[unsigned(entry)]:
                    entry += 1
    return Cuts(cuts[0, :found], cuts[1, :found])


@kernel
def cut_by_runs(stage: Stage, runs: RunLengths, kinds: np.ndarray, rows: Stretches) -> Cuts:
    """For the optimal policy, whose `stage` may be folded where that of the rows is not."""
    cuts, found = np.empty((2, rows.lengths.sum()), np.int32), 0
    stored = np.empty(kinds.size, np.int64)
    block = run = stop = stride = 0
    for row in range(rows.lengths.size):
        if row == 0 or rows.blocks[row] != rows.blocks[row - 1]:
            block = find_block(stage.counts, kinds, rows.pulls[row], stored)
            run, stop = runs.first[block], runs.first[block + 1]
        first = 0
        for axis in range(kinds.size):
            first += rows.successes[row, stored[axis]] * stage.strides[block, axis]
            stride = stage.strides[block, axis] if stored[axis] == rows.along[row] else stride
        while runs.starts[run] > first:
            run -= 1
        place = 0
        while place < rows.lengths[row]:
            cuts[0, found], cuts[1, found], found = row, place, found + 1
            while run + 1 < stop and runs.starts[run + 1] <= first + stride * place:
                run += 1
            if run + 1 == stop:
                break
            place = (signed(runs.starts[run + 1]) - first + stride - 1) // stride
    return Cuts(cuts[0, :found], cuts[1, :found])


@kernel
def cut_by_states(rows: Stretches, mass: np.ndarray) -> Cuts:
    """For any rule. States without mass go with their neighbours, unless `mass` is empty."""
    cuts, found = np.empty((2, rows.lengths.sum()), np.int32), 0
    for row in range(rows.lengths.size):
        for place in range(rows.lengths[row]):
            if not place or not mass.size or mass[rows.starts[row] + place] > NEGLIGIBLE:
                cuts[0, found], cuts[1, found], found = row, place, found + 1
    return Cuts(cuts[0, :found], cuts[1, :found])


@kernel
def split(rows: Stretches, cuts: Cuts) -> Stretches:
    out = room_for(cuts.rows.size, rows.pulls.shape[1])
    _fill(out, rows, cuts)
    return out


@subroutine
def _fill(out: Stretches, rows: Stretches, cuts: Cuts) -> None:
    count, arms = unsigned(cuts.rows.size), unsigned(rows.pulls.shape[1])
    for i in range(count):
        row, place, after = unsigned(cuts.rows[i]), cuts.places[i], i + unsigned(1)
        along = rows.along[row]
        for arm in range(arms):
            out.pulls[i, arm] = rows.pulls[row, arm]
            out.successes[i, arm] = rows.successes[row, arm] + place * (signed(arm) == along)
        out.blocks[i], out.along[i] = rows.blocks[row], along
        end = cuts.places[after] if after < count and cuts.places[after] else rows.lengths[row]
        out.starts[i], out.lengths[i] = rows.starts[row] + place, end - place

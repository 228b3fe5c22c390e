"""Cutting rows into stretches on which a policy's choice cannot change.

A needless cut costs only time, so ties are left to the policy's own rule.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels.blocks import Stage
from trendbandits.kernels.jit import kernel, signed, triangle, unsigned
from trendbandits.kernels.rows import Stretches, room_for
from trendbandits.kernels.run_lengths import RunLengths, find_block
from trendbandits.kernels.tolerances import NEGLIGIBLE, lowest_tied


class Cuts(NamedTuple):
    """Where stretches begin, in order. Each row has a cut at 0."""

    rows: np.ndarray
    places: np.ndarray  # within the row


@kernel
def cut_by_scores(low: np.ndarray, high: np.ndarray, kinds: np.ndarray, rows: Stretches) -> Cuts:
    """For a rule that pulls the highest score, given its bounds by kind and `triangle`."""
    cuts, found = np.empty((2, rows.lengths.sum()), np.int32), 0
    for row in range(rows.lengths.size):
        along, rival_low, rival_high = rows.along[row], -np.inf, -np.inf
        for arm in range(kinds.size):
            if arm != along:
                entry = triangle(rows.pulls[row, arm], rows.successes[row, arm])
                rival_low = max(rival_low, low[kinds[arm], entry])
                rival_high = max(rival_high, high[kinds[arm], entry])
        kind, beaten = unsigned(kinds[along]), lowest_tied(rival_low)
        first = triangle(rows.pulls[row, along], rows.successes[row, along])
        entry, stop = first, first + rows.lengths[row]
        while entry < stop:
            cuts[0, found], cuts[1, found], found = row, entry - first, found + 1
            least, most, entry = low[kind, entry], high[kind, entry], entry + 1
            if most < beaten:
                while entry < stop and high[kind, unsigned(entry)] < beaten:
                    entry += 1
            elif lowest_tied(least) > rival_high:
                while entry < stop and lowest_tied(low[kind, unsigned(entry)]) > rival_high:
                    entry += 1
            elif least == most:  # a tie, which lasts while the score stays the same
                while entry < stop and low[kind, unsigned(entry)] == most == high[kind, entry]:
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
    count, arms = cuts.rows.size, rows.pulls.shape[1]
    out = room_for(count, arms)
    for i in range(count):
        row, place = unsigned(cuts.rows[i]), cuts.places[i]
        for arm in range(unsigned(arms)):
            out.pulls[i, arm], out.successes[i, arm] = (
                rows.pulls[row, arm],
                rows.successes[row, arm],
            )
        out.successes[i, rows.along[row]] += place
        out.blocks[i], out.along[i] = rows.blocks[row], rows.along[row]
        end = cuts.places[i + 1] if i + 1 < count and cuts.places[i + 1] else rows.lengths[row]
        out.starts[i], out.lengths[i] = rows.starts[row] + place, end - place
    return out

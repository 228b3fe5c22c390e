"""Exact evaluation on the CPU, by stretches of a row in place of single states.

Along a row only one arm's successes change, and most policies change their choice there once at
most. So the rows with mass are cut wherever the choice might change, the policy is asked about the
first state of each stretch, and the whole stretch moves on as vectors.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.blocks import Stage, Step, order_axes
from trendbandits.kernels.forward import NEGLIGIBLE, Truth, aim, true_mean
from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.simd import LANES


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
    stage: Stage, mass: np.ndarray, block: int, place: int, most_states: int, out: Stretches
) -> tuple[int, int, int]:
    """List the rows with mass from a place in `block` on, less their negligible ends.

    Returns their number, and the block and place to go on from.
    """
    counts, strides = stage.counts, stage.strides
    arms, found, states = counts.shape[1], 0, 0
    axes = np.empty(arms, np.int64)
    while block < len(counts):
        order_axes(counts, block, axes)
        inner, outer = axes[0], axes[arms - 1]
        length = counts[block, inner] + 1
        while place < strides[block, outer] * (counts[block, outer] + 1):
            if found == out.blocks.size or states >= most_states:
                return found, block, place
            row = stage.offsets[block] + place
            low, high = _trim(mass, row, row + length)
            if low < high:
                for arm in range(arms):
                    n = out.pulls[found, arm] = counts[block, arm]
                    out.successes[found, arm] = place // strides[block, arm] % (n + 1)
                out.successes[found, inner] = low - row
                out.blocks[found], out.along[found] = block, inner
                out.starts[found], out.lengths[found] = low, high - low
                found, states = found + 1, states + high - low
            place += length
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


@inline
def _masses(mass: np.ndarray, start: int, length: int, i: int) -> simd.Vector:
    """Four masses from the stretch's i-th on, with zeros past its end."""
    within = simd.spread(length - 1.0), simd.count_from(float(i))
    return simd.where_at_least(*within, simd.load(mass, start + i))


@inline
def _moments(mass: np.ndarray, start: int, length: int) -> tuple[float, float]:
    """Σ mass and Σ i·mass."""
    total = weighted = simd.spread(0.0)
    for i in range(0, length, LANES):
        held = _masses(mass, start, length, i)
        total = simd.add(total, held)
        weighted = simd.add(weighted, simd.multiply(held, simd.count_from(float(i))))
    return simd.total(total), simd.total(weighted)


@inline
def _mean_a_success(priors: np.ndarray, means: np.ndarray, arm: int, n: int) -> float:
    """How much `true_mean` rises with each success."""
    return 0.0 if means.size else 1 / (priors[arm, 0] + priors[arm, 1] + n)


@kernel
def push(
    step: Step,
    stretches: Stretches,
    chances: np.ndarray,
    truth: Truth,
    mass: np.ndarray,
    next_mass: np.ndarray,
) -> np.ndarray:
    """`forward.push` for stretches. Leaves zeros behind."""
    blocks, pulls, successes, along, lengths, starts = stretches
    payouts, priors, means = truth
    arms = pulls.shape[1]
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    sums, block = np.zeros(arms + 1), -1
    for k in range(unsigned(blocks.size)):
        if blocks[k] != block:
            block = blocks[k]
            aim(step, block, moves, rows)
        start, length, inner = starts[k], signed(lengths[k]), unsigned(along[k])
        total, weighted = _moments(mass, start, length)
        for arm in range(unsigned(arms)):
            chance, n = chances[k, arm], pulls[k, arm]
            if chance == 0:
                continue
            # The i-th state succeeds with the share won + rise·i of its mass.
            won = chance * true_mean(priors, means, arm, n, successes[k, arm])
            rise = chance * _mean_a_success(priors, means, arm, n) * (arm == inner)
            target, stride = rows[arm], moves[arm, inner]
            for axis in range(unsigned(arms)):
                target += successes[k, axis] * moves[arm, axis]
            _add(next_mass, target, stride, mass, start, length, chance - won, -rise)
            _add(next_mass, target + moves[arm, arm], stride, mass, start, length, won, rise)
            sums[arm] += chance * total
            sums[arms] += (won * total + rise * weighted) * payouts[arm, unsigned(n)]
        for i in range(unsigned(length)):
            mass[unsigned(start) + i] = 0
    return sums


@inline
def _add(
    out: np.ndarray,
    target: int,
    stride: int,
    mass: np.ndarray,
    start: int,
    length: int,
    share: float,
    rise: float,
) -> None:
    if stride != 1:
        for i in range(length):
            out[unsigned(target + stride * i)] += mass[unsigned(start + i)] * (share + rise * i)
        return
    for i in range(0, length, LANES):
        rises = simd.multiply(simd.spread(rise), simd.count_from(float(i)))
        flow = simd.multiply(_masses(mass, start, length, i), simd.add(simd.spread(share), rises))
        simd.store(out, target + i, simd.add(simd.load(out, target + i), flow))


@kernel
def greedy_gain(rows: Stretches, truth: Truth, mass: np.ndarray) -> float:
    """`forward.greedy_gain` for rows: a row's own arm looks best from some success on."""
    _, pulls, successes, along, lengths, starts = rows
    _, priors, means = truth
    total = 0.0
    for k in range(unsigned(along.size)):
        best, gain, tied, inner = -1.0, 0.0, 0, signed(along[k])
        for arm in range(pulls.shape[1]):
            n, s = pulls[k, arm], successes[k, arm]
            if arm != inner and s / n >= best:  # NaN for an untried arm
                if s / n > best:
                    best, gain, tied = s / n, 0.0, 0
                gain, tied = gain + true_mean(priors, means, arm, n, s), tied + 1
        n, first, start, length = pulls[k, inner], successes[k, inner], starts[k], lengths[k]
        i = min(max(int(best * n) - 1 - first, 0), length)
        while i < length and (first + i) / n < best:
            i += 1
        if i:
            total += _moments(mass, start, i)[0] * gain / tied
        if i < length and (first + i) / n == best:
            own = true_mean(priors, means, inner, n, first + i)
            total, i = total + mass[start + i] * (gain + own) / (tied + 1), i + 1
        ahead, weighted = _moments(mass, start + i, length - i)
        total += ahead * true_mean(priors, means, inner, n, first + i)
        total += weighted * _mean_a_success(priors, means, inner, n)
    return total

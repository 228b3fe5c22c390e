"""Pushing probability from one stage to the next on the CPU."""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.arms import (
    NO_EVIDENCE,
    ArmTables,
    chance,
    evidence,
    fill_chances,
    join_greedy,
    mean,
    observed_rate,
    payout,
)
from trendbandits.kernels.blocks import Step, aim
from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import lowest_tied


@inline
def _masses(mass: np.ndarray, start: int, length: int, i: int) -> simd.Vector:
    """Four masses from the stretch's i-th on, with zeros past its end."""
    within = simd.spread(length - 1.0), simd.count_from(float(i))
    return simd.where_at_least(*within, simd.load(mass, start + i))


@inline
def _sums(
    mass: np.ndarray, start: int, length: int, weights: np.ndarray, first: int
) -> tuple[float, float]:
    """Σ mass and Σ mass·weight, with the weights from their `first` on."""
    total = weighted = simd.spread(0.0)
    for i in range(0, length, LANES):
        held = _masses(mass, start, length, i)
        total = simd.add(total, held)
        weighted = simd.add(weighted, simd.multiply(held, simd.load(weights, first + i)))
    return simd.total(total), simd.total(weighted)


@inline
def _add(
    out: np.ndarray,
    target: int,
    stride: int,
    mass: np.ndarray,
    start: int,
    length: int,
    share: float,
    slope: float,
    weights: np.ndarray,
    first: int,
) -> None:
    """Move on the part share + slope·weight of each mass."""
    if stride != 1:
        for i in range(length):
            part = share + slope * weights[unsigned(first + i)]
            out[unsigned(target + stride * i)] += mass[unsigned(start + i)] * part
        return
    for i in range(0, length, LANES):
        varying = simd.multiply(simd.spread(slope), simd.load(weights, first + i))
        flow = simd.multiply(_masses(mass, start, length, i), simd.add(simd.spread(share), varying))
        simd.store(out, target + i, simd.add(simd.load(out, target + i), flow))


@kernel
def push(
    step: Step,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    next_mass: np.ndarray,
    clear: bool,
    pulled: np.ndarray,
) -> float:
    """Add what flows on to `next_mass`, and each arm's share to `pulled`. Returns the reward."""
    blocks, pulls, successes, along, lengths, starts = stretches
    arms = pulls.shape[1]
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    in_row, reward, block = np.zeros(pulls[0].sum() + 2 * LANES), 0.0, -1
    for k in range(unsigned(blocks.size)):
        start, length, inner = starts[k], signed(lengths[k]), signed(along[k])
        if blocks[k] != block:
            block = blocks[k]
            aim(step, block, moves, rows)
            fill_chances(truth, inner, signed(pulls[k, inner]), in_row, 0)
        first = signed(successes[k, inner])
        total, weighted = _sums(mass, start, length, in_row, first)
        for arm in range(arms):
            share, n = choices[k, arm], signed(pulls[k, arm])
            if share == 0:
                continue
            # A state succeeds with the part won + slope·in_row of its mass.
            won, slope = 0.0, share
            if arm != inner:
                won, slope = share * chance(truth, arm, n, signed(successes[k, arm])), 0.0
            target, stride = rows[arm], moves[arm, inner]
            for axis in range(unsigned(arms)):
                target += successes[k, axis] * moves[arm, axis]
            source = mass, start, length
            _add(next_mass, target, stride, *source, share - won, -slope, in_row, first)
            _add(next_mass, target + moves[arm, arm], stride, *source, won, slope, in_row, first)
            pulled[arm] += share * total
            reward += (won * total + slope * weighted) * payout(truth, arm, n)
        for i in range(unsigned(length * clear)):
            mass[unsigned(start) + i] = 0
    return reward


@kernel
def carry_reward(
    step: Step,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    carried: np.ndarray,
    next_carried: np.ndarray,
) -> float:
    """Move on E[reward so far; state], with fixed means. Returns the rise of E[reward²]."""
    blocks, pulls, successes, along, lengths, starts = stretches
    arms, rise, block = pulls.shape[1], 0.0, -1
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    for k in range(blocks.size):
        if blocks[k] != block:
            block = blocks[k]
            aim(step, block, moves, rows)
        for arm in range(arms):
            share, n, target = choices[k, arm], signed(pulls[k, arm]), rows[arm]
            p, pays = chance(truth, arm, n, signed(0)), payout(truth, arm, n)
            for axis in range(arms):
                target += successes[k, axis] * moves[arm, axis]
            for i in range(lengths[k] if share else 0):
                at, own = target + moves[arm, along[k]] * i, share * carried[starts[k] + i]
                paid = pays * share * mass[starts[k] + i]
                next_carried[at] += own * (1 - p)
                next_carried[at + moves[arm, arm]] += (own + paid) * p
                rise += p * pays * (2 * own + paid)
    return rise


@kernel
def greedy_gain(rows: Stretches, truth: ArmTables, mass: np.ndarray) -> float:
    """These rows' part of μ_g. A row's own arm looks best from some success on."""
    blocks, pulls, successes, along, lengths, starts = rows
    in_row, total, block = np.zeros(pulls[0].sum() + 2 * LANES), 0.0, -1
    for k in range(unsigned(along.size)):
        best, means, tied, inner = 2 * NO_EVIDENCE, 0.0, 0.0, signed(along[k])
        for arm in range(pulls.shape[1]):
            n, s = signed(pulls[k, arm]), signed(successes[k, arm])
            if arm != inner:
                rate = observed_rate(s, evidence(truth, arm, n))
                best, means, tied = join_greedy(best, means, tied, rate, mean(truth, arm, n, s))
        n, first = signed(pulls[k, inner]), signed(successes[k, inner])
        if blocks[k] != block:
            block = blocks[k]
            for s in range(n + 1):
                in_row[s] = mean(truth, inner, n, s)
        start, length, seen = starts[k], signed(lengths[k]), evidence(truth, inner, n)
        i = int(min(max(best * seen - 1 - first, 0), length))
        while i < length and observed_rate(first + i, seen) < lowest_tied(best):
            i += 1
        if i:
            total += _sums(mass, start, i, in_row, first)[0] * means / tied
        while i < length and lowest_tied(observed_rate(first + i, seen)) <= best:
            total, i = total + mass[start + i] * (means + in_row[first + i]) / (tied + 1), i + 1
        total += _sums(mass, start + i, length - i, in_row, first + i)[1]
    return total

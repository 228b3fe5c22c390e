"""Pushing probability from one stage to the next on the CPU."""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import greedy, simd
from trendbandits.kernels.blocks import Transition, aim, place_after_failure
from trendbandits.kernels.greedy import observed_rate
from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.outcomes import ArmTables, chance, evidence, fill_chances, mean, payout
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import lowest_tied


class _Weighted(NamedTuple):
    """A stretch's masses, each beside a weight that depends on its place in the row."""

    mass: np.ndarray
    start: int  # in `mass`
    length: int
    weights: np.ndarray
    first: int  # in `weights`


@inline
def _masses(stretch: _Weighted, i: int) -> simd.Vector:
    """Four masses from the stretch's i-th on, with zeros past its end."""
    last = simd.splat(stretch.length - 1.0)
    masses = simd.load(stretch.mass, stretch.start + i)
    return simd.where_at_least(last, simd.count_from(float(i)), masses)


@inline
def _sums(stretch: _Weighted) -> tuple[float, float]:
    """Σ mass and Σ mass·weight."""
    total = weighted = simd.splat(0.0)
    for i in range(0, stretch.length, LANES):
        masses = _masses(stretch, i)
        weights = simd.load(stretch.weights, stretch.first + i)
        total = simd.add(total, masses)
        weighted = simd.add(weighted, simd.multiply(masses, weights))
    return simd.total(total), simd.total(weighted)


@inline
def _move(
    stretch: _Weighted, out: np.ndarray, target: int, stride: int, share: float, slope: float
) -> None:
    """Add the part share + slope·weight of each mass to `out`, from `target` on."""
    if stride != 1:
        for i in range(stretch.length):
            part = share + slope * stretch.weights[unsigned(stretch.first + i)]
            out[unsigned(target + stride * i)] += stretch.mass[unsigned(stretch.start + i)] * part
        return
    for i in range(0, stretch.length, LANES):
        weights = simd.load(stretch.weights, stretch.first + i)
        parts = simd.add(simd.splat(share), simd.multiply(simd.splat(slope), weights))
        flow = simd.multiply(_masses(stretch, i), parts)
        simd.store(out, target + i, simd.add(simd.load(out, target + i), flow))


@kernel
def push(
    transition: Transition,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    next_mass: np.ndarray,
    clear: bool,
    pulled: np.ndarray,
) -> float:
    """Add what flows on to `next_mass`, and each arm's share to `pulled`. Returns the reward.

    `choices` [stretch, arm] are the chances of each pull. `clear` leaves zeros behind in `mass`.
    """
    blocks, pulls, successes, along, lengths, starts = stretches
    arms = pulls.shape[1]
    origins = np.empty(arms, np.int64)
    moves = np.empty((arms, arms), np.int64)
    row_chances = np.zeros(transition.pulls + 2 * LANES)  # of the row's own arm, by its successes
    reward = 0.0
    block = -1
    for k in range(unsigned(blocks.size)):
        inner = signed(along[k])
        if blocks[k] != block:
            block = blocks[k]
            aim(transition, block, origins, moves)
            fill_chances(truth, inner, signed(pulls[k, inner]), row_chances, 0)
        stretch = _Weighted(
            mass=mass,
            start=starts[k],
            length=signed(lengths[k]),
            weights=row_chances,
            first=signed(successes[k, inner]),
        )
        total, weighted = _sums(stretch)
        for arm in range(arms):
            share = choices[k, arm]
            if share == 0:
                continue
            # A state pulls this arm and succeeds with the part won + slope·weight of its mass.
            n = signed(pulls[k, arm])
            if arm == inner:
                won = 0.0
                slope = share
            else:
                won = share * chance(truth, arm, n, signed(successes[k, arm]))
                slope = 0.0
            if_lost = place_after_failure(origins, moves, arm, successes, k)
            if_won = if_lost + moves[arm, arm]
            stride = moves[arm, inner]
            _move(stretch, next_mass, if_lost, stride, share=share - won, slope=-slope)
            _move(stretch, next_mass, if_won, stride, share=won, slope=slope)
            pulled[arm] += share * total
            reward += (won * total + slope * weighted) * payout(truth, arm, n)
        if clear:
            for i in range(unsigned(stretch.length)):
                mass[unsigned(stretch.start) + i] = 0
    return reward


@kernel
def carry_reward(
    transition: Transition,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    carried: np.ndarray,
    next_carried: np.ndarray,
) -> float:
    """Move on each state's reward so far times its chance. Returns the rise of E[reward²].

    The means must be fixed.
    """
    blocks, pulls, successes, along, lengths, starts = stretches
    arms = pulls.shape[1]
    origins = np.empty(arms, np.int64)
    moves = np.empty((arms, arms), np.int64)
    rise = 0.0
    block = -1
    for k in range(unsigned(blocks.size)):
        if blocks[k] != block:
            block = blocks[k]
            aim(transition, block, origins, moves)
        for arm in range(arms):
            share = choices[k, arm]
            if share == 0:
                continue
            n = signed(pulls[k, arm])
            p = chance(truth, arm, n, signed(0))
            pays = payout(truth, arm, n)
            target = place_after_failure(origins, moves, arm, successes, k)
            for i in range(lengths[k]):
                if_lost = target + moves[arm, along[k]] * i
                so_far = share * carried[starts[k] + i]
                paid = pays * share * mass[starts[k] + i]
                next_carried[if_lost] += so_far * (1 - p)
                next_carried[if_lost + moves[arm, arm]] += (so_far + paid) * p
                rise += p * pays * (2 * so_far + paid)
    return rise


@kernel
def greedy_gain(rows: Stretches, truth: ArmTables, mass: np.ndarray) -> float:
    """These rows' part of μ_g.

    Along a row its own arm first looks worse than the best of the others, then ties, then wins.
    """
    blocks, pulls, successes, along, lengths, starts = rows
    row_means = np.zeros(pulls[0].sum() + 2 * LANES)  # of the row's own arm, by its successes
    gain = 0.0
    block = -1
    for k in range(unsigned(along.size)):
        inner = signed(along[k])
        best = greedy.NO_ARM_YET
        sum_of_means = 0.0
        tied = 0.0
        for arm in range(pulls.shape[1]):
            if arm != inner:
                n = signed(pulls[k, arm])
                s = signed(successes[k, arm])
                rate = observed_rate(s, evidence(truth, arm, n))
                own_mean = mean(truth, arm, n, s)
                best, sum_of_means, tied = greedy.compare(best, sum_of_means, tied, rate, own_mean)

        n = signed(pulls[k, inner])
        if blocks[k] != block:
            block = blocks[k]
            for s in range(n + 1):
                row_means[s] = mean(truth, inner, n, s)
        first = signed(successes[k, inner])
        start = starts[k]
        length = signed(lengths[k])
        seen = evidence(truth, inner, n)

        i = int(min(max(best * seen - 1 - first, 0), length))  # a place or two before the tie
        while i < length and observed_rate(first + i, seen) < lowest_tied(best):
            i += 1
        if i:
            losing_mass, _ = _sums(_Weighted(mass, start, i, row_means, first))
            gain += losing_mass * sum_of_means / tied
        while i < length and lowest_tied(observed_rate(first + i, seen)) <= best:
            gain += mass[start + i] * (sum_of_means + row_means[first + i]) / (tied + 1)
            i += 1
        _, winning_gain = _sums(_Weighted(mass, start + i, length - i, row_means, first + i))
        gain += winning_gain
    return gain

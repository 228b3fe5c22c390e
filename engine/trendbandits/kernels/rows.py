"""One round of exact evaluation for a policy whose scores lie in a table, on the CPU.

This does the work of `collect`, `look_up`, `split_ties`, `push` and `greedy_gain` in one pass.
Along a row only one arm's state changes, so everything about the other arms is found once a row.
"""

import numpy as np

from trendbandits.kernels.blocks import Step, order_axes
from trendbandits.kernels.forward import NEGLIGIBLE, Truth, aim, true_mean
from trendbandits.kernels.jit import kernel, lowest_tied, signed, triangle, unsigned


@kernel
def push_rows(
    step: Step,
    first: int,
    stop: int,
    table: np.ndarray,
    kinds: np.ndarray,
    epsilon: float,
    truth: Truth,
    mass: np.ndarray,
    next_mass: np.ndarray,
) -> np.ndarray:
    """Move the mass of a range of blocks on, and leave zeros behind.

    Returns the chance of pulling each arm, the reward, and these states' part of μ_g.
    """
    counts, strides, (payouts, priors, means) = step.counts, step.strides, truth
    arms, width = counts.shape[1], payouts.shape[1] + 1
    axes, successes = np.empty(arms, np.int64), np.zeros(arms, np.int64)
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    scores, own_means, own_rates = np.empty(arms), np.empty(width), np.empty(width)
    floors, shares, held = np.empty(width), np.empty(width), np.empty(width)
    sums = np.zeros(arms + 2)
    for block in range(first, stop):
        order_axes(counts, block, axes)
        aim(step, block, moves, rows)
        inner, outer = axes[0], axes[arms - 1]
        last = signed(counts[block, inner])
        own_scores = table[kinds[inner], triangle(last, 0) :]
        for s in range(last + 1):
            own_means[s], own_rates[s] = true_mean(priors, means, inner, last, s), s / last

        for place in range(0, strides[block, outer] * (counts[block, outer] + 1), last + 1):
            row, occupied = unsigned(step.offsets[block] + place), 0
            for i in range(unsigned(last + 1)):
                occupied += mass[row + i] != 0
            if not occupied:
                continue
            for i in range(unsigned(last + 1)):
                held[i], mass[row + i] = mass[row + i] * (mass[row + i] > NEGLIGIBLE), 0
            low, high = 0, last + 1
            while low < high and held[low] == 0:
                low += 1
            while low < high and held[high - 1] == 0:
                high -= 1
            live = range(unsigned(low), unsigned(high))

            rival, rate, gain, greedy = -np.inf, -1.0, 0.0, 0
            for k in range(1, arms):
                arm, n = axes[k], counts[block, axes[k]]
                s = successes[arm] = place // strides[block, arm] % (n + 1)
                scores[k] = table[kinds[arm], triangle(n, s)]
                rival = max(rival, scores[k])
                if s / n > rate:
                    rate, gain, greedy = s / n, 0.0, 0
                if s / n == rate:
                    gain, greedy = gain + true_mean(priors, means, arm, n, s), greedy + 1
            behind, total = gain / greedy if greedy else 0.0, 0.0
            for i in live:
                level = (gain + own_means[i]) / (greedy + 1) if own_rates[i] == rate else behind
                total += held[i] * (own_means[i] if own_rates[i] > rate else level)
            sums[arms + 1] += total

            for i in live:
                floors[i] = lowest_tied(max(own_scores[i], rival))
                shares[i] = own_scores[i] >= floors[i]
            for k in range(1, arms):
                score = scores[k]
                for i in live:
                    shares[i] += score >= floors[i]
            for i in live:
                shares[i] = (1 - epsilon) / shares[i]

            for k in range(arms):
                arm, n, score = axes[k], counts[block, axes[k]], scores[k]
                target, stride, up = rows[arm], moves[arm, inner], unsigned(moves[arm, arm])
                for j in range(1, arms):
                    target += successes[axes[j]] * moves[arm, axes[j]]
                mean, pulled, won = true_mean(priors, means, arm, n, successes[arm]), 0.0, 0.0
                for i in live:
                    if k == 0:
                        score, mean = own_scores[i], own_means[i]
                    flow = held[i] * (epsilon / arms + shares[i] * (score >= floors[i]))
                    if flow:
                        at = unsigned(target + stride * signed(i))
                        next_mass[at] += flow - flow * mean
                        next_mass[at + up] += flow * mean
                        pulled, won = pulled + flow, won + flow * mean
                sums[arm] += pulled
                sums[arms] += won * payouts[arm, n]
    return sums

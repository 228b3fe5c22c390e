"""The best split of a number of pulls among arms whose means are known."""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import kernel, unsigned
from trendbandits.model.bandit import Bandit, kinds_of

FALLING, RISING, ANY_SHAPE = range(3)


class Knapsack(NamedTuple):
    payouts: np.ndarray  # [arm, n]
    cumulative: np.ndarray  # [arm, n + 1]
    trends: np.ndarray  # [arm]: equal numbers for equal trends
    shape: int  # of all the trends

    @classmethod
    def of(cls, bandit: Bandit) -> "Knapsack":
        changes = np.diff(bandit.payouts)
        shape = RISING if (changes >= 0).all() else FALLING if (changes <= 0).all() else ANY_SHAPE
        trends = np.array(kinds_of(row.tobytes() for row in bandit.payouts))
        return cls(bandit.payouts, bandit.cumulative, trends, shape)

    @property
    def operations(self) -> float:
        """About how many `allocate` takes for one vector of means."""
        arms, horizon = self.payouts.shape
        convolutions = (self.shape == ANY_SHAPE) * min(arms - 1, 1.5 * (self.trends.max() + 1))
        return 4 * arms * horizon + convolutions * horizon**2 / 2


@kernel
def allocate(knapsack: Knapsack, means: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """[t, point]: the oracle's reward after t + 1 rounds, for each row of `means`.

    Adds the allocations to `pulls` [t, arm], unless that is empty.
    """
    payouts, cumulative, trends, shape = knapsack
    arms, horizon = payouts.shape
    rewards = np.empty((horizon, means.shape[0]))
    taken, best = np.zeros((arms, horizon + 1), np.int64), np.zeros(horizon + 1)
    for point in range(means.shape[0]):
        order = np.argsort(-means[point], kind="mergesort")
        if shape == FALLING:
            _best_pull_first(payouts, means[point], order, taken, best)
        elif shape == RISING:
            _best_arm_only(cumulative, means[point], order, taken, best)
        else:
            _arm_by_arm(cumulative, trends, means[point], order, taken, best)
        for t in range(horizon):
            rewards[t, point] = best[t + 1]
        for t in range(pulls.shape[0]):
            left = t + 1
            for place in range(arms - 1, -1, -1):
                count = taken[order[place], left if shape == ANY_SHAPE else t + 1]
                pulls[t, order[place]] += count
                left -= count
    return rewards


@kernel
def _best_pull_first(
    payouts: np.ndarray, means: np.ndarray, order: np.ndarray, taken: np.ndarray, best: np.ndarray
) -> None:
    for t in range(1, best.size):
        top, chosen = -1.0, 0
        for arm in order:
            taken[arm, t] = taken[arm, t - 1]
            if means[arm] * payouts[arm, taken[arm, t]] > top:
                top, chosen = means[arm] * payouts[arm, taken[arm, t]], arm
        taken[chosen, t] += 1
        best[t] = best[t - 1] + top


@kernel
def _best_arm_only(
    cumulative: np.ndarray,
    means: np.ndarray,
    order: np.ndarray,
    taken: np.ndarray,
    best: np.ndarray,
) -> None:
    for t in range(1, best.size):
        top, chosen = -1.0, 0
        for arm in order:
            taken[arm, t] = 0
            if means[arm] * cumulative[arm, t] > top:
                top, chosen = means[arm] * cumulative[arm, t], arm
        taken[chosen, t], best[t] = t, top


@kernel
def _arm_by_arm(
    cumulative: np.ndarray,
    trends: np.ndarray,
    means: np.ndarray,
    order: np.ndarray,
    taken: np.ndarray,
    best: np.ndarray,
) -> None:
    """taken[arm, t]: the arm's share when t pulls go to it and the arms before it in `order`."""
    size = best.size
    before = np.empty(size)
    ranks = np.zeros(order.size, np.int64)  # by trend; -1 once its further arms are useless
    for place, arm in enumerate(order):
        share, rank = taken[arm], ranks[trends[arm]] + 1
        for t in range(size):
            before[t], share[t] = best[t], 0
            if place == 0:
                best[t], share[t] = means[arm] * cumulative[arm, t], t
        if rank == 0:
            continue
        ranks[trends[arm]] = rank
        if place == 0:
            continue
        # On one trend a better arm gets at least as many pulls, so this one gets at most t / rank.
        for m in range(1, (size - 1) // rank + 1):
            gain = means[arm] * cumulative[arm, m]
            for rest in range(unsigned(m * (rank - 1)), unsigned(size - m)):
                t, total = rest + unsigned(m), before[rest] + gain
                better = total > best[t]
                best[t], share[t] = (total if better else best[t]), (m if better else share[t])
        if not share.any():
            ranks[trends[arm]] = -1


@kernel
def two_uniform_arms(cumulative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The oracle's expected reward [t] and pulls [t, arm] when both means are uniform.

    As μ_2/μ_1 grows, the best allocation walks the convex hull of the points (F_1(m), F_2(t − m)).
    An edge that gives up a and gains b adds E[(b·μ_2 − a·μ_1)⁺].
    """
    horizon = cumulative.shape[1] - 1
    rewards, pulls = np.empty(horizon), np.empty((horizon, 2))
    hull = np.empty(horizon + 1, np.int64)
    for t in range(1, horizon + 1):
        x, y = cumulative[0], cumulative[1, t::-1]
        size = 0
        for m in range(t, -1, -1):
            if size and y[m] <= y[hull[size - 1]]:
                continue
            while size:
                near, far = hull[size - 1], hull[max(size - 2, 0)]
                bulges = size == 1 or (y[near] - y[far]) * (x[near] - x[m]) > (y[m] - y[near]) * (
                    x[far] - x[near]
                )
                if bulges and x[m] < x[near]:
                    break
                size -= 1
            hull[size] = m
            size += 1
        reward, first = (x[hull[0]] + y[hull[0]]) / 2, float(hull[0])
        for edge in range(1, size):
            a, b = x[hull[edge - 1]] - x[hull[edge]], y[hull[edge]] - y[hull[edge - 1]]
            reward += b * (b / a) / 6 if b < a else (b - a) / 2 + a * (a / b) / 6
            first -= (hull[edge - 1] - hull[edge]) * (b / a / 2 if b < a else 1 - a / b / 2)
        rewards[t - 1], pulls[t - 1, 0], pulls[t - 1, 1] = reward, first, t - first
    return rewards, pulls

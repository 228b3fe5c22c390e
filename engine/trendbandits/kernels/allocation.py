"""The best split of a number of pulls among arms whose means are known."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import kernel, signed, subroutine, unsigned
from trendbandits.model.bandit import Bandit, kinds_of

FALLING, RISING, ANY_SHAPE = range(3)


class Knapsack(NamedTuple):
    payouts: np.ndarray  # [arm, n]
    cumulative: np.ndarray  # [arm, n + 1]
    trends: np.ndarray  # [arm]: equal numbers for equal trends
    shape: int  # of all the trends

    @classmethod
    @lru_cache(maxsize=2)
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


class Plans(NamedTuple):
    """By arm and number of pulls t. For ANY_SHAPE the arms count in order of falling means."""

    taken: np.ndarray  # the arm's share; for ANY_SHAPE, when t pulls go to it and those before it
    best: np.ndarray  # the reward of those arms; the last row is that of all


def new_plans(knapsack: Knapsack) -> Plans:
    arms, size = knapsack.cumulative.shape
    rows = arms if knapsack.shape == ANY_SHAPE else 1
    return Plans(np.zeros((arms, size), np.int32), np.zeros((rows, size)))


@kernel
def allocate(
    knapsack: Knapsack,
    means: np.ndarray,
    first: int,
    stop: int,
    plans: Plans,
    rewards: np.ndarray,
    pulls: np.ndarray,
) -> None:
    """Fill `rewards` [t, point] for t from `first` to `stop`: the oracle's after t + 1 rounds.

    A point is a row of `means`. Adds the allocations to `pulls` [t, arm], unless that is empty.
    A single point can go on from the `plans` that its earlier rounds left.
    """
    payouts, cumulative, trends, shape = knapsack
    taken, best = plans.taken, plans.best[-1]
    for point in range(means.shape[0]):
        order = _by_falling(means[point])
        if shape == FALLING:
            _best_pull_first(payouts, means[point], order, first + 1, stop + 1, taken, best)
        elif shape == RISING:
            _best_arm_only(cumulative, means[point], order, first + 1, stop + 1, taken, best)
        else:
            _arm_by_arm(cumulative, trends, means[point], order, first + 1, stop + 1, plans)
        for t in range(first, stop):
            rewards[t, point] = best[t + 1]
        for t in range(first, stop if pulls.size else first):
            left = t + 1
            for place in range(order.size - 1, -1, -1):
                count = taken[place, left] if shape == ANY_SHAPE else taken[order[place], t + 1]
                pulls[t, order[place]] += count
                left -= count


@kernel
def _by_falling(means: np.ndarray) -> np.ndarray:
    order = np.arange(means.size)
    for arm in range(means.size):
        place = arm
        while place and means[order[place - 1]] < means[arm]:
            order[place], place = order[place - 1], place - 1
        order[place] = arm
    return order


@subroutine
def _best_pull_first(
    payouts: np.ndarray,
    means: np.ndarray,
    order: np.ndarray,
    first: int,
    stop: int,
    taken: np.ndarray,
    best: np.ndarray,
) -> None:
    for t in range(first, stop):
        top, chosen = -1.0, 0
        for arm in order:
            taken[arm, t] = taken[arm, t - 1]
            if means[arm] * payouts[arm, taken[arm, t]] > top:
                top, chosen = means[arm] * payouts[arm, taken[arm, t]], arm
        taken[chosen, t] += 1
        best[t] = best[t - 1] + top


@subroutine
def _best_arm_only(
    cumulative: np.ndarray,
    means: np.ndarray,
    order: np.ndarray,
    first: int,
    stop: int,
    taken: np.ndarray,
    best: np.ndarray,
) -> None:
    for t in range(first, stop):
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
    first: int,
    stop: int,
    plans: Plans,
) -> None:
    ranks = np.zeros(order.size, np.int64)  # by trend; -1 once its further arms are useless
    for place, arm in enumerate(order):
        share, rank = plans.taken[place], ranks[trends[arm]] + 1
        before, best = plans.best[place - 1], plans.best[place]
        for t in range(first, stop):
            best[t], share[t] = (before[t], 0) if place else (means[arm] * cumulative[arm, t], t)
        if rank == 0:
            continue
        ranks[trends[arm]] = rank
        if place == 0:
            continue
        # On one trend a better arm gets at least as many pulls, so this one gets at most t / rank.
        for m in range(1, (stop - 1) // rank + 1):
            gain, count = means[arm] * cumulative[arm, m], np.int32(m)
            for t in range(unsigned(max(m * rank, first)), unsigned(stop)):
                total, so_far, taken = before[t - unsigned(m)] + gain, best[t], share[t]
                best[t], share[t] = (total, count) if total > so_far else (so_far, taken)
        if not share[:stop].any():
            ranks[trends[arm]] = -1


@kernel
def shares_ahead(
    knapsack: Knapsack, means: np.ndarray, pulls: np.ndarray, rounds: int
) -> np.ndarray:
    """[run, arm]: the oracle's allocation of the rounds left, after each run's `pulls`."""
    payouts, cumulative, _, shape = knapsack
    (runs, arms), size = means.shape, rounds + 1 if shape == ANY_SHAPE else 0
    shares, ahead = np.zeros((runs, arms)), np.empty((arms, size))
    plans = Plans(np.zeros((arms, size), np.int32), np.zeros((arms, size)))
    for run in range(runs):
        order, left = _by_falling(means[run]), rounds
        if shape == ANY_SHAPE:
            for arm in range(arms):
                for m in range(rounds):
                    ahead[arm, m + 1] = (ahead[arm, m] if m else 0) + payouts[
                        arm, pulls[run, arm] + m
                    ]
            _arm_by_arm(ahead, np.arange(arms), means[run], order, signed(1), size, plans)
            for place in range(arms - 1, -1, -1):
                shares[run, order[place]] = plans.taken[place, left]
                left -= plans.taken[place, left]
        while left:
            # On falling trends, the arm whose pull so far ahead pays most is sure of them all.
            step, top, chosen = left if shape == RISING else max(1, left // arms), -1.0, 0
            for arm in order:
                n = pulls[run, arm] + int(shares[run, arm])
                gain = payouts[arm, n + step - 1]
                if shape == RISING:
                    gain = cumulative[arm, n + step] - cumulative[arm, n]
                if means[run, arm] * gain > top:
                    top, chosen = means[run, arm] * gain, arm
            shares[run, chosen] += step
            left -= step
    return shares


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

"""The best split of a number of pulls among arms whose means are known."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, subroutine, unsigned
from trendbandits.model.bandit import Bandit, kinds_of

FALLING, RISING, ANY_SHAPE = range(3)
_USELESS = -1  # in place of the number of better arms on a trend


class Knapsack(NamedTuple):
    trends: np.ndarray  # [arm, n]
    cumulative: np.ndarray  # [arm, n + 1]
    trend_numbers: np.ndarray  # [arm]: equal for equal trends
    shape: int  # of all the trends

    @classmethod
    @lru_cache(maxsize=2)
    def of(cls, bandit: Bandit) -> "Knapsack":
        changes = np.diff(bandit.trends)
        if (changes >= 0).all():
            shape = RISING
        elif (changes <= 0).all():
            shape = FALLING
        else:
            shape = ANY_SHAPE
        trend_numbers = np.array(kinds_of(row.tobytes() for row in bandit.trends))
        return cls(bandit.trends, bandit.cumulative, trend_numbers, shape)

    @property
    def steps(self) -> float:
        """About how many `allocate` takes for one vector of means.

        The oracle under the priors samples as many means as this allows, so results rest on it.
        """
        arms, horizon = self.trends.shape
        steps: float = 4 * arms * horizon
        if self.shape == ANY_SHAPE:
            convolutions = min(arms - 1, 1.5 * (self.trend_numbers.max() + 1))
            steps += convolutions * horizon**2 / 2
        return steps

    @property
    def steps_ahead(self) -> float:
        """About how many `shares_ahead` takes for one run, on average over the rounds."""
        arms, horizon = self.trends.shape
        if self.shape == RISING:
            return 20 * arms
        if self.shape == FALLING:
            return 10 * arms**2 * math.log(1 + horizon)
        return 200 + arms * horizon * (3 + horizon / 12)


class Splits(NamedTuple):
    """By arm and number of pulls t. For ANY_SHAPE the arms count in order of falling means."""

    taken: np.ndarray  # the arm's share; for ANY_SHAPE, when t pulls go to it and those before it
    best: np.ndarray  # the reward of those arms; the last row is that of all


def new_splits(knapsack: Knapsack) -> Splits:
    arms, size = knapsack.cumulative.shape
    rows = arms if knapsack.shape == ANY_SHAPE else 1
    return Splits(taken=np.zeros((arms, size), np.int32), best=np.zeros((rows, size)))


@kernel
def allocate(
    knapsack: Knapsack,
    means: np.ndarray,
    first: int,
    stop: int,
    splits: Splits,
    rewards: np.ndarray,
    pulls: np.ndarray,
) -> None:
    """Fill `rewards` [t − 1, point] with the oracle's after t pulls, for t from `first` to `stop`.

    A point is a row of `means`. Adds the allocations to `pulls` [t − 1, arm], unless that is empty.
    A single point can go on from the `splits` that its earlier rounds left.
    """
    for point in range(means.shape[0]):
        own = means[point]
        order = _by_falling(own)
        shape = _shape_of_rewards(knapsack, own[order[0]])
        if shape == FALLING:
            _best_pull_first(knapsack.trends, own, order, first, stop, splits)
        elif shape == RISING:
            _best_arm_only(knapsack.cumulative, own, order, first, stop, splits)
        else:
            _arm_by_arm(
                knapsack.cumulative, knapsack.trend_numbers, own, order, first, stop, splits
            )
        best = splits.best[-1]
        for t in range(first, stop):
            rewards[t - 1, point] = best[t]
        if pulls.size == 0:
            continue
        for t in range(first, stop):
            left = t
            for place in range(order.size - 1, -1, -1):
                arm = order[place]
                if knapsack.shape == ANY_SHAPE:
                    count = splits.taken[place, left]
                else:
                    count = splits.taken[arm, t]
                pulls[t - 1, arm] += count
                left -= count


@inline
def _shape_of_rewards(knapsack: Knapsack, best_mean: float) -> int:
    """Arms with negative means get pulls only if all have one. Then rewards fall as trends rise."""
    if best_mean >= 0 or knapsack.shape == ANY_SHAPE:
        return knapsack.shape
    return RISING if knapsack.shape == FALLING else FALLING


@kernel
def _by_falling(means: np.ndarray) -> np.ndarray:
    """The arms in order of falling means. Numba's own sort takes far longer to compile."""
    order = np.arange(means.size)
    for arm in range(means.size):
        place = arm
        while place and means[order[place - 1]] < means[arm]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = arm
    return order


@subroutine
def _best_pull_first(
    trends: np.ndarray, means: np.ndarray, order: np.ndarray, first: int, stop: int, splits: Splits
) -> None:
    """If rewards never rise, each further pull goes where it pays most."""
    taken = splits.taken
    best = splits.best[-1]
    for t in range(first, stop):
        top = -math.inf
        chosen = 0
        for arm in order:
            taken[arm, t] = taken[arm, t - 1]
            gain = means[arm] * trends[arm, taken[arm, t]]
            if gain > top:
                top = gain
                chosen = arm
        taken[chosen, t] += 1
        best[t] = best[t - 1] + top


@subroutine
def _best_arm_only(
    cumulative: np.ndarray,
    means: np.ndarray,
    order: np.ndarray,
    first: int,
    stop: int,
    splits: Splits,
) -> None:
    """If rewards never fall, one arm gets every pull."""
    taken = splits.taken
    best = splits.best[-1]
    for t in range(first, stop):
        top = -math.inf
        chosen = 0
        for arm in order:
            taken[arm, t] = 0
            gain = means[arm] * cumulative[arm, t]
            if gain > top:
                top = gain
                chosen = arm
        taken[chosen, t] = t
        best[t] = top


@kernel
def _arm_by_arm(
    cumulative: np.ndarray,
    trend_numbers: np.ndarray,
    means: np.ndarray,
    order: np.ndarray,
    first: int,
    stop: int,
    splits: Splits,
) -> None:
    """On any trends, add one arm at a time to the best splits among the arms before it."""
    arms_so_far = np.zeros(order.size, np.int64)  # by trend
    for place, arm in enumerate(order):
        share = splits.taken[place]
        best = splits.best[place]
        trend = trend_numbers[arm]
        if place == 0:
            for t in range(first, stop):
                best[t] = means[arm] * cumulative[arm, t]
                share[t] = t
            arms_so_far[trend] = 1
            continue
        before = splits.best[place - 1]
        for t in range(first, stop):
            best[t] = before[t]
            share[t] = 0
        if arms_so_far[trend] == _USELESS:
            continue
        # On one trend a better arm gets at least as many pulls, so this one gets at most t / rank.
        arms_so_far[trend] += 1
        rank = arms_so_far[trend]
        for m in range(1, (stop - 1) // rank + 1):
            gain = means[arm] * cumulative[arm, m]
            count = np.int32(m)
            for t in range(unsigned(max(m * rank, first)), unsigned(stop)):
                # Every value is read and written, so that the loop works on vectors.
                total = before[t - unsigned(m)] + gain
                best_so_far = best[t]
                share_so_far = share[t]
                best[t] = total if total > best_so_far else best_so_far
                share[t] = count if total > best_so_far else share_so_far
        if not share[:stop].any():
            arms_so_far[trend] = _USELESS


@kernel
def shares_ahead(
    knapsack: Knapsack, means: np.ndarray, pulls: np.ndarray, rounds: int
) -> np.ndarray:
    """[run, arm]: the oracle's allocation of the rounds left, after each run's `pulls`."""
    runs, arms = means.shape
    shares = np.zeros((runs, arms))
    if knapsack.shape != ANY_SHAPE:
        for run in range(runs):
            order = _by_falling(means[run])
            _share_out_greedily(knapsack, means[run], order, pulls[run], rounds, shares[run])
        return shares

    size = rounds + 1
    ahead = np.zeros((arms, size))  # F from each arm's next pull on
    all_unlike = np.arange(arms)
    splits = Splits(np.zeros((arms, size), np.int32), np.zeros((arms, size)))
    for run in range(runs):
        for arm in range(arms):
            for m in range(rounds):
                ahead[arm, m + 1] = ahead[arm, m] + knapsack.trends[arm, pulls[run, arm] + m]
        order = _by_falling(means[run])
        _arm_by_arm(ahead, all_unlike, means[run], order, signed(1), size, splits)
        left = rounds
        for place in range(arms - 1, -1, -1):
            shares[run, order[place]] = splits.taken[place, left]
            left -= splits.taken[place, left]
    return shares


@inline
def _share_out_greedily(
    knapsack: Knapsack,
    means: np.ndarray,
    order: np.ndarray,
    pulls: np.ndarray,
    left: int,
    shares: np.ndarray,
) -> None:
    """If rewards rise, one arm gets all that is left.

    If they fall, look an even share ahead. The arm that pays most there is sure of that share.
    """
    shape = _shape_of_rewards(knapsack, means[order[0]])
    while left:
        lot = left if shape == RISING else max(1, left // means.size)
        top = -math.inf
        chosen = 0
        for arm in order:
            n = pulls[arm] + int(shares[arm])
            if shape == RISING:
                gain = knapsack.cumulative[arm, n + lot] - knapsack.cumulative[arm, n]
            else:
                gain = knapsack.trends[arm, n + lot - 1]
            if means[arm] * gain > top:
                top = means[arm] * gain
                chosen = arm
        shares[chosen] += lot
        left -= lot


@kernel
def two_uniform_arms(cumulative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The oracle's expected reward [t] and pulls [t, arm] when both means are uniform.

    As μ_2/μ_1 grows, the best allocation walks the convex hull of the points (F_1(m), F_2(t − m)).
    An edge that gives up a and gains b adds E[(b·μ_2 − a·μ_1)⁺].
    """
    horizon = cumulative.shape[1] - 1
    rewards = np.empty(horizon)
    pulls = np.empty((horizon, 2))
    hull = np.empty(horizon + 1, np.int64)
    for t in range(1, horizon + 1):
        x = cumulative[0]
        y = cumulative[1, t::-1]
        corners = _upper_hull(x, y, hull)
        reward = (x[hull[0]] + y[hull[0]]) / 2
        first_pulls = float(hull[0])
        for edge in range(1, corners):
            a = x[hull[edge - 1]] - x[hull[edge]]
            b = y[hull[edge]] - y[hull[edge - 1]]
            if b < a:
                reward += b * (b / a) / 6
                chance_taken = b / a / 2
            else:
                reward += (b - a) / 2 + a * (a / b) / 6
                chance_taken = 1 - a / b / 2
            first_pulls -= (hull[edge - 1] - hull[edge]) * chance_taken
        rewards[t - 1] = reward
        pulls[t - 1, 0] = first_pulls
        pulls[t - 1, 1] = t - first_pulls
    return rewards, pulls


@inline
def _upper_hull(x: np.ndarray, y: np.ndarray, hull: np.ndarray) -> int:
    """List the hull's corners by falling x and rising y, and return how many there are."""
    corners = 0
    for m in range(y.size - 1, -1, -1):
        if corners and y[m] <= y[hull[corners - 1]]:
            continue
        while corners:
            near = hull[corners - 1]
            far = hull[max(corners - 2, 0)]
            rise_before = (y[near] - y[far]) * (x[near] - x[m])
            rise_after = (y[m] - y[near]) * (x[far] - x[near])
            bulges = corners == 1 or rise_before > rise_after
            if bulges and x[m] < x[near]:
                break
            corners -= 1
        hull[corners] = m
        corners += 1
    return corners

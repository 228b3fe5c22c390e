"""The oracle: the most that t pulls can earn when the means are known, solved afresh for each t."""

from dataclasses import dataclass

import numpy as np

from trendbandits.evaluation.environment import Environment, even_out
from trendbandits.kernels import allocation
from trendbandits.kernels.allocation import Knapsack
from trendbandits.model.bandit import Bandit
from trendbandits.model.beliefs import best_of
from trendbandits.runtime import cache, threads
from trendbandits.runtime.control import Control

SECONDS_AN_OPERATION = 5e-10
_BATCH_OPERATIONS = 2e7  # between two looks at Cancel
_PART_OPERATIONS = 2e8
_SAMPLING_OPERATIONS = 4e8
_LONGEST_HULL = 10_000  # rounds; the closed form for two arms is quadratic, whatever their shape


@dataclass(frozen=True)
class Oracle:
    method: str
    reward: np.ndarray  # [round]
    pulls: np.ndarray  # [round, arm]

    @property
    def nbytes(self) -> int:
        return self.reward.nbytes + self.pulls.nbytes


def oracle(environment: Environment, control: Control) -> Oracle:
    bandit, means = environment.paying, environment.means

    def compute() -> Oracle:
        if means is None:
            return _under_prior(bandit, control)
        return Oracle("exact", *_average(bandit, np.array([means]), control))

    return cache.shared(("oracle", bandit.key, means), compute, control)


def seconds(environment: Environment, runs: int = 0) -> float:
    """With so many simulated `runs`, each of which has its own oracle if its means are drawn."""
    bandit, knapsack, points = environment.paying, Knapsack.of(environment.paying), 1
    if environment.means is None:
        sampled = not _is_closed_form(bandit, knapsack)
        points = runs + (2 ** _sampling_power(bandit, knapsack) if sampled else 1)
    return knapsack.operations * SECONDS_AN_OPERATION * max(1, points / threads.count())


def by_run(bandit: Bandit, means: np.ndarray, control: Control) -> np.ndarray:
    """[round, run]: the oracle's reward for each row of `means`."""
    knapsack, no_pulls = Knapsack.of(bandit), np.empty((0, 0))
    return np.hstack(
        threads.parallel(
            lambda batch: _allocate(knapsack, means[batch], no_pulls, control.silent()),
            _batches(knapsack, len(means)),
        )
    )


def _batches(knapsack: Knapsack, points: int) -> list[slice]:
    size = max(1, int(_BATCH_OPERATIONS / knapsack.operations))
    return [slice(first, first + size) for first in range(0, points, size)]


def _allocate(
    knapsack: Knapsack, means: np.ndarray, pulls: np.ndarray, control: Control
) -> np.ndarray:
    """[round, point]. A long horizon is taken in parts, between which Cancel is heard."""
    horizon, plans = knapsack.payouts.shape[1], allocation.new_plans(knapsack)
    rewards, parts = np.empty((horizon, len(means))), 1 + knapsack.operations // _PART_OPERATIONS
    means, step = np.ascontiguousarray(means), int(-(-horizon // parts))
    for first in range(0, horizon, step):
        control.report((first / horizon) ** 2)
        allocation.allocate(
            knapsack, means, first, min(first + step, horizon), plans, rewards, pulls
        )
    return rewards


def _average(bandit: Bandit, means: np.ndarray, control: Control) -> tuple[np.ndarray, np.ndarray]:
    knapsack, total = Knapsack.of(bandit), np.zeros((bandit.horizon, 1 + bandit.arms))
    batches, at_once = _batches(knapsack, len(means)), threads.count()

    def totals(batch: slice) -> np.ndarray:
        pulls = np.zeros((bandit.horizon, bandit.arms))
        rewards = _allocate(
            knapsack, means[batch], pulls, control.silent() if batches[1:] else control
        )
        return np.column_stack([rewards.sum(axis=1), pulls])

    for first in range(0, len(batches), at_once):
        control.report(first / len(batches))
        for part in threads.parallel(totals, batches[first : first + at_once]):
            total += part
    return total[:, 0] / len(means), total[:, 1:] / len(means)


def _one_arm_is_best(bandit: Bandit, knapsack: Knapsack) -> bool:
    """On one trend that never falls, the best arm gets every pull."""
    return bandit.arms == 1 or (knapsack.shape == allocation.RISING and not knapsack.trends.any())


def _is_closed_form(bandit: Bandit, knapsack: Knapsack) -> bool:
    hull = bandit.arms == 2 and (bandit.priors == 1).all() and bandit.horizon <= _LONGEST_HULL
    return bool(hull) or _one_arm_is_best(bandit, knapsack)


def _under_prior(bandit: Bandit, control: Control) -> Oracle:
    knapsack, arms = Knapsack.of(bandit), bandit.arms
    uniform = bool((bandit.priors == 1).all())
    if _one_arm_is_best(bandit, knapsack):
        chances, best = (
            (np.full(arms, 1 / arms), arms / (arms + 1)) if uniform else best_of(bandit.priors)
        )
        method = "exact" if uniform else "quadrature"
        reward = best * bandit.cumulative[0, 1:]
        pulls = np.outer(np.arange(1, bandit.horizon + 1), chances)
    elif _is_closed_form(bandit, knapsack):
        method, (reward, pulls) = "exact", allocation.two_uniform_arms(bandit.cumulative)
    else:
        method = "quasi-monte-carlo"
        reward, pulls = _average(bandit, _spread_means(bandit, knapsack), control)
    return Oracle(method, reward, even_out(pulls, bandit.kinds))


def _spread_means(bandit: Bandit, knapsack: Knapsack) -> np.ndarray:
    from scipy import special
    from scipy.stats import qmc

    points = qmc.Sobol(bandit.arms, rng=0).random_base2(_sampling_power(bandit, knapsack))
    if (bandit.priors == 1).all():
        return points
    return special.betaincinv(*bandit.priors.T, points)


def _sampling_power(bandit: Bandit, knapsack: Knapsack) -> int:
    # Only a simulation reaches the largest sizes, and it takes just the allocation from here.
    fewest = 12 if bandit.arms == 2 and bandit.horizon <= 1000 else 4
    return int(np.clip(np.log2(_SAMPLING_OPERATIONS / knapsack.operations), fewest, 15))

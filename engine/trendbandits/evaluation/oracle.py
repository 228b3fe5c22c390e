"""The oracle: the most that t pulls can earn when the means are known, solved afresh for each t."""

from dataclasses import dataclass

import numpy as np

from trendbandits.evaluation.environment import Environment, even_out
from trendbandits.evaluation.posteriors import best_of
from trendbandits.kernels import allocation
from trendbandits.kernels.allocation import Knapsack
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import cache, threads
from trendbandits.runtime.control import Control

SECONDS_AN_OPERATION = 5e-10
_BATCH_OPERATIONS = 2e7  # between two looks at Cancel
_SAMPLING_OPERATIONS = 4e8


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


def seconds(environment: Environment) -> float:
    bandit, knapsack = environment.paying, Knapsack.of(environment.paying)
    points = 1 if environment.means else 2 ** _sampling_power(bandit, knapsack)
    return points * knapsack.operations * SECONDS_AN_OPERATION


def by_run(bandit: Bandit, means: np.ndarray, control: Control) -> np.ndarray:
    """[round, run]: the oracle's reward for each row of `means`."""
    knapsack, rewards = Knapsack.of(bandit), np.empty((bandit.horizon, len(means)))
    for batch in _batches(knapsack, len(means)):
        control.check()
        rewards[:, batch] = allocation.allocate(knapsack, means[batch], np.empty((0, 0)))
    return rewards


def _batches(knapsack: Knapsack, points: int) -> list[slice]:
    size = max(1, int(_BATCH_OPERATIONS / knapsack.operations))
    return [slice(first, first + size) for first in range(0, points, size)]


def _average(bandit: Bandit, means: np.ndarray, control: Control) -> tuple[np.ndarray, np.ndarray]:
    knapsack = Knapsack.of(bandit)

    def totals(batch: slice) -> np.ndarray:
        control.check()
        pulls = np.zeros((bandit.horizon, bandit.arms))
        rewards = allocation.allocate(knapsack, means[batch], pulls)
        return np.column_stack([rewards.sum(axis=1), pulls])

    average = np.sum(threads.parallel(totals, _batches(knapsack, len(means))), axis=0) / len(means)
    return average[:, 0], average[:, 1:]


def _under_prior(bandit: Bandit, control: Control) -> Oracle:
    knapsack, arms = Knapsack.of(bandit), bandit.arms
    uniform = bool((bandit.priors == 1).all())
    if arms == 1 or (knapsack.shape == allocation.RISING and not knapsack.trends.any()):
        # On one trend that never falls, the best arm gets every pull.
        chances, best = (
            (np.full(arms, 1 / arms), arms / (arms + 1)) if uniform else best_of(bandit.priors)
        )
        method = "exact" if uniform else "quadrature"
        reward = best * bandit.cumulative[0, 1:]
        pulls = np.outer(np.arange(1, bandit.horizon + 1), chances)
    elif arms == 2 and uniform:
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

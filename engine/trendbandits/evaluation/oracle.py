"""The oracle: the most that t pulls can earn when the means are known, solved afresh for each t.

A *point* is one vector of means. In batches, t is the pulls made at the end of each round.
"""

import math
from dataclasses import dataclass

import numpy as np

from trendbandits.backends.base import OracleRewards
from trendbandits.backends.jobs import Simulating
from trendbandits.kernels import allocation, batch_allocation
from trendbandits.kernels.allocation import Knapsack
from trendbandits.model.bandit import Bandit, even_out
from trendbandits.model.environment import Environment
from trendbandits.runtime import cache, rates, threads
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

# These count the steps of `Knapsack.steps`.
_STEPS_A_TASK = 2e7  # of the points that one thread takes at once
_STEPS_BETWEEN_CHECKS = 2e8  # of a single point with a long horizon
_SAMPLING_STEPS = 4e8  # of all the points that stand for the priors
_LONGEST_HULL = 10_000  # rounds; the closed form for two arms is quadratic, whatever their shape
_NO_PULLS = np.empty((0, 0))


@dataclass(frozen=True)
class Oracle:
    method: str
    reward: np.ndarray  # [round]
    pulls: np.ndarray  # [round, arm]

    @property
    def nbytes(self) -> int:
        return self.reward.nbytes + self.pulls.nbytes


def oracle(environment: Environment, control: Control) -> Oracle:
    """With drawn means, its expectation under the priors."""
    bandit = environment.paying
    means = environment.means

    def compute() -> Oracle:
        if means is None:
            return _under_priors(bandit, control)
        reward, pulls = _average(bandit, np.array([means]), control)
        return Oracle("grid" if _is_on_a_grid(bandit) else "exact", reward, pulls)

    return cache.shared(("oracle", bandit.key, means), compute, control)


def for_runs(job: Simulating, best: Oracle, control: Control) -> OracleRewards:
    """What a simulation's runs are measured against. With drawn means each has its own oracle."""
    bandit = job.environment.paying

    def rewards(cohort: range, means: np.ndarray) -> np.ndarray:
        if not job.environment.means_are_drawn:
            return best.reward.reshape(-1, 1)
        key = ("oracle by run", bandit.key, job.seed, cohort)
        return cache.shared(key, lambda: by_point(bandit, means, control), control)

    return rewards


def method_for_runs(environment: Environment, best: Oracle) -> str:
    """How the rewards of `for_runs` are found."""
    if not environment.means_are_drawn:
        return best.method
    return "per-run grid" if _is_on_a_grid(environment.paying) else "per-run"


def _is_on_a_grid(bandit: Bandit) -> bool:
    """Whether the allocation may fall a little short of the best."""
    return bandit.schedule.batch > 1 and not batch_allocation.is_exact(bandit)


def _steps(bandit: Bandit) -> float:
    """For one point."""
    if bandit.schedule.batch > 1:
        return batch_allocation.steps(bandit)
    return Knapsack.of(bandit).steps


def work(environment: Environment, runs: int = 0) -> Work:
    """The work of `oracle`, and of `for_runs` with so many runs."""
    bandit = environment.paying
    knapsack = Knapsack.of(bandit)
    points = 1
    if environment.means_are_drawn:
        sampled = 1 if _is_closed_form(bandit, knapsack) else 2 ** _sampling_power(bandit)
        points = runs + sampled
    return point_work(bandit) * max(1, points / threads.count())


def point_work(bandit: Bandit) -> Work:
    """The work of the oracle for one point."""
    return rates.ALLOCATION_STEP * _steps(bandit)


def by_point(bandit: Bandit, means: np.ndarray, control: Control) -> np.ndarray:
    """[round, point]: the oracle's reward for each row of `means`."""

    def rewards(points: slice) -> np.ndarray:
        return _allocate(bandit, means[points], _NO_PULLS, control.silent())

    return np.hstack(threads.parallel(rewards, _tasks(bandit, len(means))))


def _tasks(bandit: Bandit, points: int) -> list[slice]:
    size = max(1, int(_STEPS_A_TASK / _steps(bandit)))
    return [slice(first, first + size) for first in range(0, points, size)]


def _allocate(bandit: Bandit, means: np.ndarray, pulls: np.ndarray, control: Control) -> np.ndarray:
    """[round, point]: the rewards. A long horizon goes in parts, between which Cancel is heard."""
    means = np.ascontiguousarray(means)
    if bandit.schedule.batch > 1:
        control.check()
        return batch_allocation.allocate(bandit, means, pulls)
    knapsack = Knapsack.of(bandit)
    horizon = bandit.horizon
    splits = allocation.new_splits(knapsack)
    rewards = np.empty((horizon, len(means)))
    parts = 1 + knapsack.steps // _STEPS_BETWEEN_CHECKS
    length = math.ceil(horizon / parts)
    for done in range(0, horizon, length):
        control.report((done / horizon) ** 2)
        stop = min(done + length, horizon) + 1
        allocation.allocate(knapsack, means, done + 1, stop, splits, rewards, pulls)
    return rewards


def _average(bandit: Bandit, means: np.ndarray, control: Control) -> tuple[np.ndarray, np.ndarray]:
    """The oracle's reward [round] and pulls [round, arm], averaged over the points."""
    rounds = len(bandit.schedule.rounds)
    tasks = _tasks(bandit, len(means))
    task_control = control if len(tasks) == 1 else control.silent()

    def sums(points: slice) -> tuple[np.ndarray, np.ndarray]:
        pulls = np.zeros((rounds, bandit.arms))
        rewards = _allocate(bandit, means[points], pulls, task_control)
        return rewards.sum(axis=1), pulls

    total_reward = np.zeros(rounds)
    total_pulls = np.zeros((rounds, bandit.arms))
    at_once = threads.count()
    for first in range(0, len(tasks), at_once):
        control.report(first / len(tasks))
        for reward, pulls in threads.parallel(sums, tasks[first : first + at_once]):
            total_reward += reward
            total_pulls += pulls
    return total_reward / len(means), total_pulls / len(means)


def _one_arm_is_best(bandit: Bandit, knapsack: Knapsack) -> bool:
    """On one trend that never falls, the best arm gets every pull, unless its mean is negative."""
    if bandit.outcome.least_mean < 0 and np.ptp(bandit.trends) > 0:
        return bandit.arms == 1
    one_trend = not knapsack.trend_numbers.any()
    return bandit.arms == 1 or (one_trend and knapsack.shape == allocation.RISING)


def _is_two_uniform_arms(bandit: Bandit) -> bool:
    uniform = bandit.outcome.is_uniform(bandit.priors)
    return bandit.arms == 2 and uniform and bandit.horizon <= _LONGEST_HULL


def _is_closed_form(bandit: Bandit, knapsack: Knapsack) -> bool:
    return _one_arm_is_best(bandit, knapsack) or _is_two_uniform_arms(bandit)


def _under_priors(bandit: Bandit, control: Control) -> Oracle:
    knapsack = Knapsack.of(bandit)
    ends = bandit.schedule.ends
    method = "exact"
    if _one_arm_is_best(bandit, knapsack):
        if bandit.outcome.is_uniform(bandit.priors):
            chances = np.full(bandit.arms, 1 / bandit.arms)
            best_mean = bandit.arms / (bandit.arms + 1)
        else:
            method = "quadrature"
            chances, best_mean = bandit.outcome.best_of(bandit.priors)
        reward = best_mean * bandit.trend_sums_of(np.zeros_like(ends), ends)
        pulls = np.outer(ends, chances)
    elif _is_two_uniform_arms(bandit):
        reward, pulls = allocation.two_uniform_arms(bandit.cumulative)
        reward = reward[ends - 1]
        pulls = pulls[ends - 1]
    else:
        method = "quasi-monte-carlo"
        reward, pulls = _average(bandit, _sobol_points(bandit), control)
    return Oracle(method, reward, even_out(pulls, bandit.kinds))


def _sobol_points(bandit: Bandit) -> np.ndarray:
    from scipy.stats import qmc

    levels = qmc.Sobol(bandit.arms, rng=0).random_base2(_sampling_power(bandit))
    return bandit.outcome.quantiles(bandit.priors, levels)


def _sampling_power(bandit: Bandit) -> int:
    """The priors are sampled at 2 to this power points."""
    # Only a simulation reaches the largest sizes, and it takes just the allocation from here.
    fewest = 12 if bandit.arms == 2 and bandit.horizon <= 1000 else 4
    return int(np.clip(np.log2(_SAMPLING_STEPS / _steps(bandit)), fewest, 15))

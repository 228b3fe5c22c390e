"""Gaussian arms with trends, one run at a time. Imports nothing of the product.

A past is the list of an arm's rewards, in their order.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import literal
import literal_runs
from literal_runs import mix, uniform


@dataclass
class Bandit:
    trends: list  # [arm][n]: f(n + 1), as the policy assumes it
    true_trends: list
    priors: list  # [arm]: a mean and a standard deviation
    noises: list
    horizon: int

    @property
    def arms(self):
        return range(len(self.trends))

    def posterior(self, arm, past, trend):
        mean, deviation = self.priors[arm]
        precision = 1 / deviation**2
        shifted = precision * mean
        for f, y in zip(trend, past, strict=False):
            precision += f**2 / self.noises[arm] ** 2
            shifted += f * y / self.noises[arm] ** 2
        return shifted / precision, precision**-0.5


def least_squares(past, trend):
    """The estimate of the mean, or None, and Σ f²."""
    squares = sum(f * f for f in trend[: len(past)])
    if squares == 0:
        return None, 0
    return sum(f * y for f, y in zip(trend, past, strict=False)) / squares, squares


def best_plan(trends, means, pulls):
    """The best reward and split of so many pulls, by trying every split."""
    return max(
        (sum(mean * sum(f[:m]) for mean, f, m in zip(means, trends, plan, strict=True)), plan)
        for plan in literal.splits(pulls, len(means))
    )


def _bound(bandit, policy, arm, past, t):
    trend = bandit.trends[arm]
    n = len(past)
    sigma = bandit.noises[arm]
    weight = {
        "a-ucb": trend[n],
        "modified-ucb": sum(trend[n : n + bandit.horizon - t + 1]),
        "modified-kl-ucb": sum(trend[n : n + bandit.horizon - t + 1]),
    }.get(policy)
    estimate, evidence = least_squares(past, [1] * n if weight is None else trend)
    if weight == 0:
        return 0
    if estimate is None:
        return math.inf
    if "kl" in policy:  # the largest q with evidence·(q − estimate)² / 2σ² ≤ ln t
        bound = estimate + math.sqrt(2 * sigma**2 * math.log(t) / evidence)
    else:
        bound = estimate + 2 * sigma * math.sqrt(2 * math.log(t) / evidence)
    return bound if weight is None else bound * weight


def _score(bandit, policy, arm, history):
    past = [reward for pulled, reward in history if pulled == arm]
    sigma = bandit.noises[arm]
    if policy == "sliding-window-ucb:window=6":
        return literal_runs.sliding_window_ucb(history, arm, 0, window=6, c=0.6 * 4 * sigma**2)
    if policy in literal_runs.BY_HISTORY:
        return literal_runs.BY_HISTORY[policy](history, arm, 0, sigma=sigma)
    if policy == "explore-then-commit:trial=3" and len(past) != 3:
        return 1e30 * (1 + max(3 - len(past), 0))
    if not past:
        return math.inf
    if "ucb" in policy:
        return _bound(bandit, policy, arm, past, t=len(history) + 1)
    return sum(past) / len(past)


def scores(bandit, policy, pasts, history, key):
    if "thompson" not in policy:
        return [_score(bandit, policy, arm, history) for arm in bandit.arms]
    rng = literal_runs.generator(key, len(history) + 1)
    if policy == "thompson:parallel=1":
        flat = [1] * bandit.horizon
        return [rng.normal(*bandit.posterior(arm, pasts[arm], flat)) for arm in bandit.arms]
    drawn = [rng.normal(*bandit.posterior(a, pasts[a], bandit.trends[a])) for a in bandit.arms]
    ahead = [bandit.trends[arm][len(pasts[arm]) :] for arm in bandit.arms]
    return best_plan(ahead, drawn, bandit.horizon - len(history))[1]


def greedy_gain(bandit, pasts, means):
    estimates = [least_squares(pasts[arm], bandit.true_trends[arm])[0] for arm in bandit.arms]
    known = [estimate for estimate in estimates if estimate is not None]
    if not known:
        return sum(means) / len(means)
    return means[estimates.index(max(known))]


def play(bandit, policy, means, seed, run):
    """By round: each arm's pulls, the sum of μ·f, and the mean of the arm that looks best."""
    key = mix(mix(seed, 1), run + 1)
    pasts = [[] for _ in bandit.arms]
    history = []
    reward = 0
    rounds = []
    for t in range(1, bandit.horizon + 1):
        best = literal.tied_for_best(scores(bandit, policy, pasts, history, key))
        chances = literal.evenly(best, len(pasts))
        if policy == "epsilon-greedy":
            chances = [0.9 * chance + 0.1 / len(pasts) for chance in chances]
        draw = uniform(key, 255, t)
        arm = max(a for a, chance in enumerate(chances) if chance and sum(chances[:a]) <= draw)
        n = len(pasts[arm])
        expected = means[arm] * bandit.true_trends[arm][n]
        outcome = NormalDist(expected, bandit.noises[arm]).inv_cdf(uniform(key, arm, n))
        pasts[arm].append(outcome)
        history.append((arm, outcome))
        reward += expected
        rounds.append(([len(past) for past in pasts], reward, greedy_gain(bandit, pasts, means)))
    return rounds

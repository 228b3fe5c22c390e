"""The definitions, transcribed as slowly and plainly as possible. Imports nothing of the product.

A state is a tuple with one (pulls, successes) for each arm.
"""

import itertools
import math
from collections import defaultdict
from functools import cache

from scipy import integrate, special


def tied_for_best(scores):
    best = max(scores)
    return [
        a for a, x in enumerate(scores) if x == best or best - x <= 1e-12 * abs(best) < math.inf
    ]


def evenly(arms, count):
    return [(a in arms) / len(arms) for a in range(count)]


def after(state, arm, success):
    n, s = state[arm]
    return (*state[:arm], (n + 1, s + success), *state[arm + 1 :])


@cache
def splits(total, arms):
    return [m for m in itertools.product(range(total + 1), repeat=arms) if sum(m) == total]


def states_after(pulls, arms):
    for counts in splits(pulls, arms):
        for successes in itertools.product(*(range(n + 1) for n in counts)):
            yield tuple(zip(counts, successes, strict=True))


def bisect(holds, low, high):
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


@cache
def index(payouts, alpha, beta, costs=None):
    """The price a pull at which the arm is just worth starting, given the payouts ahead."""
    costs = costs or (1,) * len(payouts)

    def worth_starting(price):
        @cache
        def advantage(n, s):
            if n == len(payouts):
                return 0.0
            p = (alpha + s) / (alpha + beta + n)
            ahead = p * max(0, advantage(n + 1, s + 1)) + (1 - p) * max(0, advantage(n + 1, s))
            return p * payouts[n] - price * costs[n] + ahead

        return advantage(0, 0) >= 0

    return bisect(worth_starting, 0.0, max(f / c for f, c in zip(payouts, costs, strict=True)))


@cache
def kl_bound(n, s, t):
    def kl(p, q):
        return sum(x * math.log(x / y) if y else math.inf for x, y in ((p, q), (1 - p, 1 - q)) if x)

    return 1.0 if s == n else bisect(lambda q: n * kl(s / n, q) <= math.log(t), s / n, 1.0)


@cache
def chance_highest(posteriors, arm):
    def integrand(x):
        a, b = posteriors[arm]
        others = [special.betainc(*p, x) for k, p in enumerate(posteriors) if k != arm]
        return x ** (a - 1) * (1 - x) ** (b - 1) / special.beta(a, b) * math.prod(others)

    return integrate.quad(integrand, 0, 1, epsabs=1e-13)[0]


class Bandit:
    def __init__(self, trends, priors, horizon):
        self.trends = [tuple(map(float, trend)) for trend in trends]
        self.priors, self.horizon, self.arms = priors, horizon, len(trends)
        self.start = ((0, 0),) * self.arms
        self.value = cache(self.value)

    def posterior(self, state, arm):
        (n, s), (alpha, beta) = state[arm], self.priors[arm]
        return alpha + s, beta + n - s

    def mean(self, state, arm):
        alpha, beta = self.posterior(state, arm)
        return alpha / (alpha + beta)

    def remaining(self, state):
        return self.horizon - sum(n for n, _ in state)

    def ahead(self, state, arm):
        return self.trends[arm][state[arm][0] :][: self.remaining(state)]

    def q(self, state, arm):
        p, payout = self.mean(state, arm), self.trends[arm][state[arm][0]]
        won, lost = self.value(after(state, arm, 1)), self.value(after(state, arm, 0))
        return p * (payout + won) + (1 - p) * lost

    def value(self, state):
        return max(self.q(state, a) for a in range(self.arms)) if self.remaining(state) else 0.0

    def best_arms(self, state):
        return tuple(tied_for_best([self.q(state, a) for a in range(self.arms)]))

    def score(self, policy, state, arm):
        (n, s), ahead = state[arm], self.ahead(state, arm)
        t = self.horizon - len(ahead) + 1
        if policy == "optimal":
            return self.q(state, arm)
        if policy == "fh-gittins":
            return index(ahead, *self.posterior(state, arm))
        if policy == "blind-gittins":
            return index((1.0,) * len(ahead), *self.posterior(state, arm))
        if policy == "planning-gittins":
            return index(ahead, *self.posterior(state, arm), self.displaced(state, arm))
        if policy == "random":
            return 0
        if policy == "round-robin":
            return arm == (t - 1) % self.arms
        if n == 0:
            return math.inf
        if policy == "explore-then-commit":
            trial = next(m for m in itertools.count() if m**3 * self.arms**2 >= self.horizon**2)
            counts = [pulls for pulls, _ in state]
            return -n if min(counts) < trial else n if max(counts) > trial else s / n
        ucb = s / n + math.sqrt(2 * math.log(t) / n)
        return {
            "ucb1": ucb,
            "kl-ucb": kl_bound(n, s, t),
            "a-ucb": ucb * ahead[0],
            "modified-ucb": ucb * math.fsum(ahead),
            "modified-kl-ucb": kl_bound(n, s, t) * math.fsum(ahead),
            "greedy": s / n,
            "epsilon-greedy": s / n,
            "epsilon-decreasing": s / n,
        }[policy]

    def displaced(self, state, arm):
        others, rounds = [a for a in range(self.arms) if a != arm], self.remaining(state)
        hopes = [self.score("blind-gittins", state, a) for a in others]

        def plan(split):
            arms = zip(hopes, others, split, strict=True)
            return sum(hope * sum(self.ahead(state, a)[:m]) for hope, a, m in arms)

        best = [max(map(plan, splits(m, len(others)))) for m in range(rounds + 1)]
        top = max(max(self.ahead(state, a)) for a in range(self.arms))
        floor = 1e-6 * max(hopes) * (top or 1)
        return tuple(max(best[m] - best[m - 1], floor) for m in range(rounds, 0, -1))

    def chances(self, policy, state):
        arms = range(self.arms)
        if callable(policy):
            return policy(self, state)
        if policy == "thompson":
            return [chance_highest(tuple(self.posterior(state, k) for k in arms), a) for a in arms]
        best = evenly(tied_for_best([self.score(policy, state, a) for a in arms]), self.arms)
        t = self.horizon - self.remaining(state) + 1
        epsilon = {"epsilon-greedy": 0.1, "epsilon-decreasing": min(1, 2 * self.arms / t)}
        explore = epsilon.get(policy, 0)
        return [(1 - explore) * chance + explore / self.arms for chance in best]

    def evaluate(self, policy, means=None, paying=None):
        """By round: reward, greedy gain, pulls, and the distribution of states before the pull."""

        def mean(state, arm):
            return self.mean(state, arm) if means is None else means[arm]

        def greedy_mean(state):
            picks = tied_for_best([s / n if n else -1 for n, s in state])
            return sum(mean(state, a) for a in picks) / len(picks)

        mass, reward, curves = {self.start: 1.0}, 0.0, defaultdict(list)
        for _ in range(self.horizon):
            curves["visits"].append(mass)
            following = defaultdict(float)
            for state, weight in mass.items():
                for arm, chance in enumerate(self.chances(policy, state)):
                    if chance:
                        flow, p = weight * chance, mean(state, arm)
                        reward += flow * p * (paying or self.trends)[arm][state[arm][0]]
                        following[after(state, arm, 1)] += flow * p
                        following[after(state, arm, 0)] += flow * (1 - p)
            mass = following
            curves["reward"].append(reward)
            curves["greedy_gain"].append(sum(w * greedy_mean(x) for x, w in mass.items()))
            curves["pulls"].append(
                [sum(w * x[a][0] for x, w in mass.items()) for a in range(self.arms)]
            )
        return curves

    def earned(self, means, allocation):
        return sum(mu * sum(f[:m]) for mu, f, m in zip(means, self.trends, allocation, strict=True))

    def oracle(self, means):
        rounds = range(1, self.horizon + 1)
        return [max(self.earned(means, m) for m in splits(t, self.arms)) for t in rounds]

    def shortfall(self, policy, state):
        """The chance that the policy errs in this state, and the value that it loses."""
        best, chances = self.best_arms(state), self.chances(policy, state)
        wrong = [a for a in range(self.arms) if a not in best]
        lost = sum(chances[a] * (self.value(state) - self.q(state, a)) for a in wrong)
        return sum(chances[a] for a in wrong), lost

"""The definitions, transcribed as slowly and plainly as possible. Imports nothing of the product.

A state is a tuple with one (pulls, successes) for each arm.
"""

import itertools
import math
from collections import defaultdict
from functools import cache, partial

from scipy import integrate, optimize, special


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


def advantage(chance, payouts, costs, price):
    """Of starting on an arm and stopping when that is best. `chance` is by pulls and successes."""

    @cache
    def from_here(n, s):
        if n == len(payouts):
            return 0.0
        p = chance(n, s)
        ahead = p * max(0, from_here(n + 1, s + 1)) + (1 - p) * max(0, from_here(n + 1, s))
        return p * payouts[n] - price * costs[n] + ahead

    return from_here(0, 0)


def best_price(chance, payouts, costs):
    """The price at which the arm is just worth starting."""
    top = max(f / c for f, c in zip(payouts, costs, strict=True))
    gain = partial(advantage, chance, payouts, costs)
    return top if gain(top) >= 0 else optimize.brentq(gain, 0.0, top, xtol=1e-300, rtol=1e-15)


@cache
def index(payouts, alpha, beta):
    return best_price(lambda n, s: (alpha + s) / (alpha + beta + n), payouts, (1,) * len(payouts))


@cache
def mean_given_counts(scales, prior, successes):
    """E[μ | so many successes], by quadrature over the Poisson-binomial likelihood."""
    x, weights = special.roots_jacobi(len(scales) // 2 + 2, prior[1] - 1, prior[0] - 1)
    mu = (1 + x) / 2
    by_successes = [weights]
    for f in scales:
        pairs = zip([*by_successes, 0], [0, *by_successes], strict=True)
        by_successes = [same * (1 - mu * f) + fewer * mu * f for same, fewer in pairs]
    if not by_successes[successes].any():  # it cannot occur, so its pulls are taken for successes
        return (prior[0] + successes) / (sum(prior) + successes)
    return float(by_successes[successes] @ mu / by_successes[successes].sum())


@cache
def kl_bound(n, s, level):
    def kl(p, q):
        return sum(x * math.log(x / y) if y else math.inf for x, y in ((p, q), (1 - p, 1 - q)) if x)

    return 1.0 if s >= n else bisect(lambda q: n * kl(s / n, q) <= level, s / n, 1.0)


@cache
def chance_highest(posteriors, arm):
    def integrand(x):
        a, b = posteriors[arm]
        others = [special.betainc(c, d, x) for k, (c, d) in enumerate(posteriors) if k != arm]
        return x ** (a - 1) * (1 - x) ** (b - 1) / special.beta(a, b) * math.prod(others)

    return integrate.quad(integrand, 0, 1, epsabs=1e-13)[0]


def settings_of(policy):
    family, _, typed = policy.partition(":")
    pairs = (setting.split("=") for setting in typed.split(",") if setting)
    return family, {name: float(value) for name, value in pairs}


class Bandit:
    def __init__(self, trends, priors, horizon, on_chance=False):
        self.trends = [tuple(map(float, trend)) for trend in trends]
        self.priors = priors
        self.horizon = horizon
        self.arms = len(trends)
        self.start = ((0, 0),) * self.arms
        self.on_chance = on_chance
        self.value = cache(self.value)
        self.price = cache(self.price)
        self.chances = cache(self.chances)
        self.sure_value = cache(self.sure_value)
        self.mean_after = cache(self.mean_after)

    def posterior(self, state, arm):
        n, s = state[arm]
        alpha, beta = self.priors[arm]
        return alpha + s, beta + n - s

    def evidence(self, arm, n):
        return math.fsum(self.trends[arm][:n]) if self.on_chance else n

    def mean_after(self, arm, n, s):
        if self.on_chance:
            return mean_given_counts(self.trends[arm][:n], tuple(self.priors[arm]), s)
        return (self.priors[arm][0] + s) / (sum(self.priors[arm]) + n)

    def mean(self, state, arm):
        n, s = state[arm]
        return self.mean_after(arm, n, s)

    def scale_and_payout(self, f):
        return (f, 1.0) if self.on_chance else (1.0, f)

    def future(self, arm, n, s, pulls):
        """The chance of success by further pulls and successes, and the payouts."""
        pairs = [self.scale_and_payout(f) for f in self.trends[arm][n:][:pulls]]
        scales = tuple(scale for scale, _ in pairs)
        payouts = tuple(payout for _, payout in pairs)
        return lambda j, i: scales[j] * self.mean_after(arm, n + j, s + i), payouts

    def price(self, arm, n, s, costs):
        chance, payouts = self.future(arm, n, s, len(costs))
        return best_price(chance, payouts, costs)

    def possible(self, state):
        live = (sum(f > 0 for f in self.trends[a][:n]) for a, (n, _) in enumerate(state))
        return not self.on_chance or all(
            s <= most for (_, s), most in zip(state, live, strict=True)
        )

    def remaining(self, state):
        return self.horizon - sum(n for n, _ in state)

    def ahead(self, state, arm):
        return self.trends[arm][state[arm][0] :][: self.remaining(state)]

    def q(self, state, arm):
        scale, payout = self.scale_and_payout(self.trends[arm][state[arm][0]])
        p = scale * self.mean(state, arm)
        won = self.value(after(state, arm, 1))
        lost = self.value(after(state, arm, 0))
        return p * (payout + won) + (1 - p) * lost

    def value(self, state):
        return max(self.q(state, a) for a in range(self.arms)) if self.remaining(state) else 0.0

    def best_arms(self, state):
        return tuple(tied_for_best([self.q(state, a) for a in range(self.arms)]))

    def score(self, policy, state, arm):
        n, s = state[arm]
        ahead = self.ahead(state, arm)
        t = self.horizon - len(ahead) + 1
        policy, settings = settings_of(policy)
        if policy == "optimal":
            return self.q(state, arm)
        if policy == "fh-gittins":
            return self.price(arm, n, s, (1,) * len(ahead))
        if policy == "blind-gittins":
            alpha, beta = self.posterior(state, arm)
            return index((1.0,) * len(ahead), alpha, beta)
        if policy in ("guarded-gittins", "planner"):
            margin = settings.get("margin", 0.015 if policy == "planner" else 0.02)
            sure = [self.sure_value(state, a) for a in range(self.arms)]
            if sure[arm] < (1 - margin) * (1 - 1e-12) * max(sure):
                return -1
        if policy in ("planning-gittins", "guarded-gittins"):
            return self.price(arm, n, s, self.displaced(state, arm, self.optimistic_mean))
        if policy == "planner":
            rival = self.most_hopeful_rival(state, arm)

            def mean_of(state, a):
                return self.optimistic_mean(state, a) if a == rival else self.mean(state, a)

            return self.price(arm, n, s, self.displaced(state, arm, mean_of))
        if policy == "random":
            return 0
        if policy == "round-robin":
            return arm == (t - 1) % self.arms
        if n == 0:
            return math.inf
        if policy == "explore-then-commit":
            trial = next(m for m in itertools.count() if m**3 * self.arms**2 >= self.horizon**2)
            trial = settings.get("trial", trial)
            counts = [pulls for pulls, _ in state]
            return -n if min(counts) < trial else n if max(counts) > trial else s / n
        if policy in ("greedy", "epsilon-greedy", "epsilon-decreasing"):
            return s / n
        weight = ahead[0] if policy == "a-ucb" else math.fsum(ahead) if "modified" in policy else 1
        seen = n if policy in ("ucb1", "kl-ucb") else self.evidence(arm, n)
        if not seen:
            return math.inf if weight else 0
        if "kl" in policy:
            return weight * kl_bound(seen, s, settings.get("c", 1) * math.log(t))
        return weight * (s / seen + math.sqrt(settings.get("c", 2) * math.log(t) / seen))

    def optimistic_mean(self, state, arm):
        n, s = state[arm]
        alpha, beta = self.priors[arm]
        missed = max(self.evidence(arm, n) - s, 0)
        return index((1.0,) * self.remaining(state), alpha + s, beta + missed)

    def most_hopeful_rival(self, state, arm):
        """A tie goes to the first kind of arm, and then to the fewest pulls."""
        rivals = [a for a in range(self.arms) if a != arm]
        tied = [rivals[k] for k in tied_for_best([self.optimistic_mean(state, a) for a in rivals])]
        kinds = [(list(self.trends[a]), list(self.priors[a])) for a in range(self.arms)]
        return min(tied, key=lambda a: (kinds.index(kinds[a]), state[a][0]))

    def displaced(self, state, arm, mean_of):
        others = [a for a in range(self.arms) if a != arm]
        rounds = self.remaining(state)
        means = [mean_of(state, a) for a in others]

        def plan(split):
            arms = zip(means, others, split, strict=True)
            return sum(mean * sum(self.ahead(state, a)[:m]) for mean, a, m in arms)

        best = [max(map(plan, splits(m, len(others)))) for m in range(rounds + 1)]
        top = max(max(self.ahead(state, a)) for a in range(self.arms))
        floor = 1e-6 * max(means) * (top or 1)
        return tuple(max(best[m] - best[m - 1], floor) for m in range(rounds, 0, -1))

    def sure_value(self, state, arm):
        costs = self.displaced(state, arm, self.mean)
        n, s = state[arm]
        chance, payouts = self.future(arm, n, s, len(costs))
        return sum(costs) + advantage(chance, payouts, costs, 1)

    def chances(self, policy, state):
        arms = range(self.arms)
        if callable(policy):
            return policy(self, state)
        family, settings = settings_of(policy)
        if family == "thompson":
            return [chance_highest(tuple(self.posterior(state, k) for k in arms), a) for a in arms]
        best = evenly(tied_for_best([self.score(policy, state, a) for a in arms]), self.arms)
        t = self.horizon - self.remaining(state) + 1
        explore = {
            "epsilon-greedy": settings.get("epsilon", 0.1),
            "epsilon-decreasing": min(1, settings.get("decay", 2) * self.arms / t),
        }.get(family, 0)
        return [(1 - explore) * chance + explore / self.arms for chance in best]

    def evaluate(self, policy, means=None, paying=None):
        """By round: reward, greedy gain, pulls, and the distribution of states before the pull."""
        paying = paying or self.trends
        truth = Bandit(paying, self.priors, self.horizon, self.on_chance)

        def mean(state, arm):
            return truth.mean(state, arm) if means is None else means[arm]

        @cache
        def greedy_mean(state):
            seen = [
                n if not self.on_chance else sum(paying[a][:n]) for a, (n, _) in enumerate(state)
            ]
            picks = tied_for_best(
                [s / e if e else -1 for e, (_, s) in zip(seen, state, strict=True)]
            )
            return sum(mean(state, a) for a in picks) / len(picks)

        mass = {self.start: 1.0}
        reward = 0.0
        curves = defaultdict(list)
        for _ in range(self.horizon):
            curves["visits"].append(mass)
            following = defaultdict(float)
            for state, weight in mass.items():
                for arm, chance in enumerate(self.chances(policy, state)):
                    if chance:
                        scale, payout = self.scale_and_payout(paying[arm][state[arm][0]])
                        flow = weight * chance
                        p = scale * mean(state, arm)
                        reward += flow * p * payout
                        following[after(state, arm, 1)] += flow * p
                        following[after(state, arm, 0)] += flow * (1 - p)
            mass = following
            curves["reward"].append(reward)
            curves["greedy_gain"].append(sum(w * greedy_mean(x) for x, w in mass.items()))
            curves["pulls"].append(
                [sum(w * x[a][0] for x, w in mass.items()) for a in range(self.arms)]
            )
        curves["endings"] = mass
        return curves

    def reward_sd(self, policy, means):
        """Of the reward really received, from its law in every state."""
        mass = {(self.start, 0.0): 1.0}
        for _ in range(self.horizon):
            following = defaultdict(float)
            for (state, total), weight in mass.items():
                for arm, chance in enumerate(self.chances(policy, state)):
                    scale, payout = self.scale_and_payout(self.trends[arm][state[arm][0]])
                    for won, p in (1, scale * means[arm]), (0, 1 - scale * means[arm]):
                        if chance * p:
                            outcome = after(state, arm, won), round(total + won * payout, 13)
                            following[outcome] += weight * chance * p
            mass = following
        mean = sum(total * weight for (_, total), weight in mass.items())
        return math.sqrt(sum((total - mean) ** 2 * weight for (_, total), weight in mass.items()))

    def earned(self, means, allocation):
        return sum(mu * sum(f[:m]) for mu, f, m in zip(means, self.trends, allocation, strict=True))

    def oracle(self, means):
        rounds = range(1, self.horizon + 1)
        return [max(self.earned(means, m) for m in splits(t, self.arms)) for t in rounds]

    def shortfall(self, policy, state):
        """The chance that the policy errs in this state, and the value that it loses."""
        best = self.best_arms(state)
        chances = self.chances(policy, state)
        wrong = [a for a in range(self.arms) if a not in best]
        lost = sum(chances[a] * (self.value(state) - self.q(state, a)) for a in wrong)
        return sum(chances[a] for a in wrong), lost

"""Reference values and seeded random problems, each beside its literal twin."""

import json
from pathlib import Path

import numpy as np

import literal
import trendbandits as tb
from trendbandits.evaluation.plan import plan_of
from trendbandits.evaluation.request import Request

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text())
# With rules by counts that the literal reference follows quickly.
BY_COUNTS = [
    "optimal",
    "fh-gittins",
    "blind-gittins",
    "ucb1",
    "kl-ucb",
    "a-ucb",
    "modified-ucb",
    "modified-kl-ucb",
    "greedy",
    "random",
    "epsilon-greedy",
    "epsilon-decreasing",
    "round-robin",
    "explore-then-commit",
    "ucb1:c=0.3",
    "kl-ucb:c=0.5",
    "epsilon-greedy:epsilon=0.4",
    "epsilon-decreasing:decay=0.5",
    "explore-then-commit:trial=1",
]
WITH_MEMORY = [
    "sliding-window-ucb",
    "sliding-window-ucb:window=7,c=0.2",
    "raw-ucb",
    "raw-ucb:sigma=0.1",
    "r-ed-ucb",
    "r-ed-ucb:sigma=0.01,share=0.5,confidence=2",
]


def plan(problem, policy, means=None, backend="cpu", **settings):
    return plan_of(Request(problem, means, backend=backend, **settings), policy)


def flat(arms, horizon):
    return tb.Problem([tb.Arm()] * arms, horizon)


def problem_of(trends, priors, horizon, trend_scales="payout", **_):
    arms = [tb.Arm(tb.trends.Table(f), prior) for f, prior in zip(trends, priors, strict=True)]
    return tb.Problem(arms, horizon, trend_scales)


def random_case(seed):
    """2 to 4 arms: all alike, all unlike or mixed, with gaps, repeats and payouts above 1."""
    rng = np.random.default_rng(seed)
    arms = 2 + seed % 3
    shortest, stop = {2: (7, 12), 3: (5, 8), 4: (4, 7)}[arms]
    horizon = int(rng.integers(shortest, stop))
    kinds = [[0] * arms, range(arms), rng.integers(2, size=arms)][seed // 3 % 3]
    shapes = [
        lambda: 2 * rng.random(horizon),
        lambda: rng.choice([0.0, 0.6, 1.0], horizon),
        lambda: np.sort(rng.random(horizon)),
        lambda: np.sort(rng.random(horizon))[::-1],
    ]
    trends = [shapes[seed % 4]().tolist() for _ in range(arms)]
    priors = [(1, 1), (2, 3), (1, 2), (3, 1)] if seed % 2 else (3 * rng.random((4, 2))).tolist()
    trends = [trends[k] for k in kinds]
    priors = [tuple(priors[k]) for k in kinds]
    return problem_of(trends, priors, horizon), literal.Bandit(trends, priors, horizon)


def chance_case(seed, *, two_levels=False):
    """The same with the trend on the chance of success, and if asked only 0 and one other value."""
    _, slow = random_case(seed)
    trends = np.array(slow.trends) / max(1, np.max(slow.trends))
    if two_levels:
        trends = np.where(trends > 0.3, trends.max(axis=1, keepdims=True), 0)
    problem = problem_of(trends.tolist(), slow.priors, slow.horizon, "chance")
    return problem, literal.Bandit(trends.tolist(), slow.priors, slow.horizon, on_chance=True)


def counts(state):
    """The successes and the failures by arm, of a state of the literal reference."""
    return tuple(s for _, s in state), tuple(n - s for n, s in state)


def best_arms_in(solution, state):
    successes, failures = counts(state)
    return solution.best_arms(successes, failures)


def advice_in(problem, state):
    successes, failures = counts(state)
    return tb.advise(problem, successes, failures)

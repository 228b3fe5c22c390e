"""The built-in policies' scores, as numbers that the CPU and CUDA kernels both read."""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.arms import ArmTables, evidence
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, triangle, unsigned

# By counts; then by posterior draws; then by the history of rewards; then by tables made elsewhere.
RATE, UCB, KL, COMMIT, LEVEL, TURN, DRAW, SERIAL_DRAW, WINDOW, RAW, RISING, TABLE, BEST_ARMS = (
    range(13)
)
# What multiplies a bound. With either of the last two, n pulls count as their `evidence`.
UNWEIGHTED, NEXT_PAYOUT, PAYOUT_AHEAD = range(3)


class Formula(NamedTuple):
    code: int
    weight: int = UNWEIGHTED
    width: float = 0.0  # what multiplies ln t in a confidence bound
    length: float = 0.0  # of a trial or a window
    epsilon: float = 0.0
    decay: float = 0.0


def typed(formula: Formula) -> Formula:
    """With floats where they belong: an int there would compile the kernels once more."""
    return Formula(*formula[:2], *map(float, formula[2:]))


@inline
def exploration(formula: Formula, round_: int, arms: int) -> float:
    """The chance that the pull goes to any arm, whatever the scores."""
    return min(1.0, formula.epsilon + formula.decay * arms / round_)


@inline
def ucb(successes: float, pulls: float, level: float) -> float:
    return successes / pulls + math.sqrt(level / pulls) if pulls > 0 else math.inf


@subroutine
def score(formula: Formula, tables: ArmTables, round_: int, arm: int, n: int, s: int) -> float:
    """For the codes up to TURN. An arm that is still to be tried scores ∞."""
    code, (arms, horizon) = formula.code, tables.trends.shape
    if code in (LEVEL, TURN):
        return 1.0 if code == TURN and arm == (round_ - 1) % arms else 0.0
    if code == COMMIT and n != formula.length:
        # An arm with more pulls than the trial is the one committed to.
        return 2 + max(formula.length - n, 0.0)
    if n == 0:
        return math.inf
    if code in (RATE, COMMIT):
        return s / n
    seen = float(n) if formula.weight == UNWEIGHTED else evidence(tables, arm, n)
    level = formula.width * math.log(round_)
    bound = ucb(s, seen, level) if code == UCB or seen == 0 else kl_bound(s / seen, level / seen)
    return weighted(formula, tables, arm, n, horizon - round_ + 1, bound)


@inline
def weighted(
    formula: Formula, tables: ArmTables, arm: int, n: int, remaining: int, bound: float
) -> float:
    if formula.weight == UNWEIGHTED or n == 0:
        return bound
    row, now, end = unsigned(arm), unsigned(n), unsigned(n + remaining)
    weight = tables.trends[row, now]
    if formula.weight == PAYOUT_AHEAD:
        weight = tables.cumulative[row, end] - tables.cumulative[row, now]
        weight += tables.rounding[row, end] - tables.rounding[row, now]
    return bound * weight if weight > 0 else 0.0


@inline
def kl_bound(p: float, slack: float) -> float:
    """The largest q with kl(p, q) ≤ slack."""
    if not (0 < p < 1 and slack > 0):
        return -math.expm1(-slack) if p == 0 else min(p, 1.0)
    # kl is convex in q, so Newton's steps from any upper bound fall straight to the root.
    target = slack - p * math.log(p) - (1 - p) * math.log(1 - p)
    q = min(
        p + math.sqrt(2 * slack * min(0.25, 1 - p)),
        p + slack + math.sqrt(slack * (slack + 2 * p)),
        1 - math.exp(-target / (1 - p)),
    )
    while q < 1:
        excess = -p * math.log(q) - (1 - p) * math.log(1 - q) - target
        change = excess * q * (1 - q) / (q - p)
        q -= change
        if change < 1e-8 * min(q - p, 1 - q):  # the next change would be its square
            break
        if change < 2e-16:
            break
    return q


@kernel
def score_table(formula: Formula, tables: ArmTables, round_: int, arms: np.ndarray) -> np.ndarray:
    """[place in `arms`, triangle]: the score of every state that one arm can be in."""
    table = np.empty((arms.size, triangle(round_, 0)))
    for row, arm in enumerate(arms):
        for n in range(round_):
            for s in range(n + 1):
                table[row, triangle(n, s)] = score(formula, tables, round_, arm, n, s)
    return table


@kernel
def score_states(
    formula: Formula, tables: ArmTables, round_: int, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    """[state, arm]."""
    scores = np.empty(pulls.shape)
    for state in range(pulls.shape[0]):
        for arm in range(pulls.shape[1]):
            n, s = signed(pulls[state, arm]), signed(successes[state, arm])
            scores[state, arm] = score(formula, tables, round_, arm, n, s)
    return scores

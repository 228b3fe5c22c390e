"""The built-in policies' scores. In each round the arm with the highest score is pulled.

A `Score` names one by its code, and holds its settings as numbers that a kernel can read.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import kl_rows
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, triangle, unsigned
from trendbandits.kernels.outcomes import ArmTables, evidence, highest_rate, variance_ratio

# The codes. Each needs a number of its own, and their order means nothing.
RATE = 0
UCB = 1
KL = 2
COMMIT = 3
EQUAL = 4
IN_TURN = 5
DRAW = 6
SERIAL_DRAW = 7
WINDOW = 8
RAW = 9
RISING = 10

# These exist only in simulated runs. Every other score is found by `by_counts`.
BY_DRAWS = (DRAW, SERIAL_DRAW)
BY_HISTORY = (WINDOW, RAW, RISING)

# What multiplies a bound. With a weight, n pulls count as their `evidence`.
UNWEIGHTED = 0
NEXT_PAYOUT = 1
PAYOUT_AHEAD = 2


class Score(NamedTuple):
    """Give the float fields floats. An int there would compile the kernels once more."""

    code: int
    weight: int = UNWEIGHTED
    width: float = 0.0  # what multiplies ln t in a confidence bound
    trial_pulls: float = 0.0  # of each arm, before COMMIT picks one
    window_rounds: float = 0.0  # that WINDOW remembers
    window_share: float = 0.0  # of an arm's pulls, in each of RISING's two windows
    epsilon: float = 0.0  # see `exploration`
    decay: float = 0.0


@inline
def exploration(score: Score, round_: int, arms: int) -> float:
    """The chance that the pull goes to any arm, whatever the scores."""
    return min(1.0, score.epsilon + score.decay * arms / round_)


@inline
def by_counts(
    score: Score, tables: ArmTables, round_: int, arm: int, n: int, total: float
) -> float:
    """The score of an arm whose n pulls had outcomes that add up to `total`.

    For a score with a weight, that is the weighted total.
    """
    code = score.code
    if code == EQUAL:
        return 0.0
    if code == IN_TURN:
        turn = unsigned(round_ - 1) % unsigned(len(tables.priors))
        return 1.0 if unsigned(arm) == turn else 0.0
    if code == COMMIT and n != score.trial_pulls:
        # These beat every rate. An arm with more pulls than the trial is the one committed to.
        return (2 + max(score.trial_pulls - n, 0.0)) * highest_rate(tables)
    if n == 0:
        return math.inf  # so that every arm is tried once
    if code in (RATE, COMMIT):
        return total / n

    seen = float(n) if score.weight == UNWEIGHTED else evidence(tables, arm, n)
    level = score.width * math.log(round_)
    if seen == 0:
        bound = math.inf
    elif code == UCB:
        bound = ucb(total, seen, level * variance_ratio(tables, arm))
    elif code == KL:
        bound = kl_bound(total / seen, level / seen)
    else:
        raise NotImplementedError("scores.by_counts has no branch for this code")
    return weighted(score, tables, round_, arm, n, bound)


@inline
def ucb(total: float, pulls: float, level: float) -> float:
    return (total + math.sqrt(level * pulls)) / pulls if pulls > 0 else math.inf


@inline
def weighted(score: Score, tables: ArmTables, round_: int, arm: int, n: int, bound: float) -> float:
    """A bound times the score's weight. An untried arm keeps its infinite bound."""
    if score.weight == UNWEIGHTED or n == 0:
        return bound
    row = unsigned(arm)
    now = unsigned(n)
    if score.weight == NEXT_PAYOUT:
        weight = tables.trends[row, now]
    else:
        remaining = tables.trends.shape[1] - round_ + 1
        end = unsigned(n + remaining)
        weight = tables.cumulative[row, end] - tables.cumulative[row, now]
        weight += tables.rounding[row, end] - tables.rounding[row, now]
    return bound * weight if weight > 0 else 0.0


@subroutine
def kl_bound(p: float, slack: float) -> float:
    """The largest q with kl(p, q) ≤ slack."""
    if p == 0:
        return -math.expm1(-slack)
    if p >= 1 or slack <= 0:
        return min(p, 1.0)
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
def table(score: Score, tables: ArmTables, round_: int, arms: np.ndarray) -> np.ndarray:
    """[place in `arms`, triangle]: the score of every state that one arm can be in."""
    out = np.empty((arms.size, triangle(round_, 0)))
    scratch = np.empty((kl_rows.SCRATCH_ROWS, round_))
    for place, arm in enumerate(arms):
        for n in range(round_):
            row = out[place, triangle(n, 0) : triangle(n + 1, 0)]
            _fill_row(score, tables, round_, arm, n, row, scratch)
    return out


@subroutine
def _fill_row(
    score: Score,
    tables: ArmTables,
    round_: int,
    arm: int,
    n: int,
    row: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """`by_counts` for 0 to n successes. The bounds have loops that work on vectors."""
    size = unsigned(row.size)
    seen = float(n) if score.weight == UNWEIGHTED else evidence(tables, arm, n)
    if score.code not in (UCB, KL) or seen == 0:
        for s in range(size):
            row[s] = by_counts(score, tables, round_, arm, n, float(s))
        return

    level = score.width * math.log(round_)
    if score.code == UCB:
        for s in range(size):
            row[s] = ucb(float(s), seen, level)
    else:
        kl_rows.fill(seen, level / seen, row, scratch)
        for s in range(size):
            if math.isnan(row[s]):
                row[s] = kl_bound(s / seen, level / seen)
    weight = weighted(score, tables, round_, arm, n, 1.0)
    for s in range(size):
        row[s] = row[s] * weight if weight > 0 else 0.0


@kernel
def in_states(
    score: Score, tables: ArmTables, round_: int, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    """[state, arm]: the scores in these states."""
    out = np.empty(pulls.shape)
    for state in range(pulls.shape[0]):
        for arm in range(pulls.shape[1]):
            n = signed(pulls[state, arm])
            total = np.float64(successes[state, arm])
            out[state, arm] = by_counts(score, tables, round_, arm, n, total)
    return out

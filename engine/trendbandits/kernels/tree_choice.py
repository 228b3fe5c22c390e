"""The planner's choice among arms, each of whose futures is a tree."""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import rivals, tree
from trendbandits.kernels.jit import flag, inline, inline_with_arrays, kernel, signed
from trendbandits.kernels.tree import GRID, Belief, Curves, Trees

_TIE = 1e-7  # of the reward of an average pull, which is well above an index's own error


class Standing(NamedTuple):
    """By arm, all as floats."""

    pulls: np.ndarray  # made so far
    means: np.ndarray
    variances: np.ndarray
    stints: np.ndarray  # the pulls that it gets, if chosen, before the next plan


class Verdict(NamedTuple):
    """By arm."""

    chances: np.ndarray  # of being chosen
    indices: np.ndarray  # what each pull promises above what it displaces
    shortfalls: np.ndarray  # how much less than the best choice a stint of it promises


@kernel
def weigh(
    curves: Curves, standing: Standing, remaining: float, margin: float, in_full: bool
) -> Verdict:
    """Unless asked `in_full`, only the chances are found, and the rest is not to be read."""
    arms = standing.pulls.size
    verdict = Verdict(chances=np.ones(arms), indices=np.zeros(arms), shortfalls=np.zeros(arms))
    if arms == 1:
        return verdict
    trees = tree.new_trees(arms)
    hopes = np.empty(arms)
    ahead = np.empty((arms, GRID + 1))
    for arm in range(arms):
        _grow(trees, curves, standing, arm, remaining, flag(True))
        guess = standing.means[arm] + math.sqrt(standing.variances[arm])
        hopes[arm] = tree.index(trees, arm, guess, -math.inf)
        _grow(trees, curves, standing, arm, remaining, flag(False))
        _sum_ahead(curves, arm, standing.pulls[arm], remaining, ahead[arm])

    alone = np.empty((arms, GRID + 1))
    for arm in range(arms):
        _scale(ahead[arm], standing.means[arm], alone[arm])
    sure = _sure_values(trees, rivals.without_each(alone))
    top = sure[_highest(sure, signed(-1))]
    stake = abs(top)
    if curves.noises.size:  # amounts may add up to nothing, and then it is the doubt that counts
        for arm in range(arms):
            stake = max(stake, math.sqrt(standing.variances[arm]) * ahead[arm, GRID])
    tolerance = _TIE * stake / remaining
    least_sure = top - margin * stake - tolerance

    leader = _highest(hopes, signed(-1))
    runner_up = _highest(hopes, leader)
    _scale(ahead[leader], hopes[leader], alone[leader])
    others = rivals.without_each(alone)
    for arm in range(arms):
        tree.charge(trees, arm, others[arm])
    _scale(ahead[runner_up], hopes[runner_up], alone[runner_up])
    tree.charge(trees, leader, rivals.without(alone, leader))

    # One pass dismisses an arm that cannot reach the best so far, so the leader goes first.
    best = -math.inf
    chosen = leader
    for turn in range(arms):
        arm = (leader + turn) % arms
        is_allowed = sure[arm] >= least_sure
        if in_full:
            verdict.indices[arm] = tree.index(trees, arm, 0.0, -math.inf)
        elif is_allowed:
            guess = 0.0 if best == -math.inf else -math.inf
            verdict.indices[arm] = tree.index(trees, arm, guess, best - 2 * tolerance)
        if is_allowed and verdict.indices[arm] > best:
            best = verdict.indices[arm]
            chosen = arm

    tied = 0.0
    for arm in range(arms):
        is_best = sure[arm] >= least_sure and verdict.indices[arm] >= best - tolerance
        verdict.chances[arm] = 1.0 if is_best else 0.0
        tied += verdict.chances[arm]
    for arm in range(arms):
        verdict.chances[arm] /= tied
    if in_full:
        _find_shortfalls(trees, sure, least_sure, chosen, verdict)
    return verdict


@inline
def _grow(
    trees: Trees, curves: Curves, standing: Standing, arm: int, remaining: float, is_flat: bool
) -> None:
    belief = Belief(standing.means[arm], standing.variances[arm])
    first_stop = remaining if is_flat else standing.stints[arm]
    tree.grow(trees, arm, curves, arm, belief, standing.pulls[arm], remaining, first_stop, is_flat)


@inline
def _sum_ahead(curves: Curves, arm: int, pulls: float, remaining: float, out: np.ndarray) -> None:
    """The sum of the arm's trend over each share g / GRID of the pulls left."""
    so_far = tree.trend_sum(curves, arm, pulls)
    for cell in range(GRID + 1):
        out[cell] = tree.trend_sum(curves, arm, pulls + remaining * cell / GRID) - so_far


@inline
def _scale(sums: np.ndarray, mean: float, out: np.ndarray) -> None:
    for cell in range(GRID + 1):
        out[cell] = mean * sums[cell]


@inline
def _highest(values: np.ndarray, left_out: int) -> int:
    found = -1
    for arm in range(values.size):
        if arm != left_out and (found < 0 or values[arm] > values[found]):
            found = arm
    return found


@inline_with_arrays
def _sure_values(trees: Trees, others: np.ndarray) -> np.ndarray:
    """[arm]: pull it, go on while that is best, and leave the rest to the plan for the others."""
    sure = np.empty(len(others))
    for arm in range(sure.size):
        tree.charge(trees, arm, others[arm])
        surplus, _ = tree.best_rule(trees, arm, 0.0)
        sure[arm] = others[arm, GRID] + surplus
    return sure


@inline
def _find_shortfalls(
    trees: Trees, sure: np.ndarray, least_sure: float, chosen: int, verdict: Verdict
) -> None:
    """What the index says of an arm that is ruled out, or against one, is not to be trusted."""
    guard_decided = sure[_highest(verdict.indices, signed(-1))] < least_sure
    for arm in range(sure.size):
        if verdict.chances[arm] > 0:
            continue
        if guard_decided or sure[arm] < least_sure:
            verdict.shortfalls[arm] = max(0.0, sure[chosen] - sure[arm])
        else:
            surplus, _ = tree.best_rule(trees, arm, 0.0)
            verdict.shortfalls[arm] = max(0.0, -surplus)

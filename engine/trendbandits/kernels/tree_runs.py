"""Whole runs of the planner. It plans, gives the chosen arm a stint of pulls, and plans again."""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import outcomes, simulation, tree, tree_choice
from trendbandits.kernels.jit import flag, inline, kernel, signed, unsigned
from trendbandits.kernels.simulation import Arena
from trendbandits.kernels.tree import Belief, Curves
from trendbandits.kernels.tree_choice import Standing

_GROWTH = 16  # a stint adds one part in so many to the arm's pulls
_FEWEST_PLANS = 100  # since no stint is longer than one part in so many of the horizon
_DROP = 0.8  # a trend that falls below this share of its level ends a stint


class Knowledge(NamedTuple):
    """What the planner is told of a bandit."""

    curves: Curves
    squares: np.ndarray  # [arm, place]: the sum of f²; empty unless f is on the chance
    priors: np.ndarray  # [arm, parameter]
    margin: float


class Stints(NamedTuple):
    """Where some runs stand in their plans."""

    left: np.ndarray  # [run]: the pulls until the next plan
    chances: np.ndarray  # [run, arm]: of the next pull


def new_stints(runs: int, arms: int) -> Stints:
    return Stints(left=np.zeros(runs, np.int64), chances=np.zeros((runs, arms)))


@kernel
def play(arena: Arena, knowledge: Knowledge, stints: Stints, first_round: int, stop: int) -> None:
    """Play these rounds of every run."""
    pulls = arena.runs.pulls
    totals = arena.runs.weighted
    pulled = arena.runs.pulled
    left = stints.left
    chances = stints.chances
    arms, runs = pulls.shape
    horizon = knowledge.curves.sums.shape[1] - 1
    lengths = np.empty((runs, arms))  # of the stint that each arm would get
    planned = np.empty(runs, np.int64)
    for round_ in range(first_round, stop):
        plans = 0
        for run in range(runs):
            if left[run] == 0:
                now = standing(knowledge, pulls[:, run].copy(), totals[:, run].copy())
                remaining = float(horizon - round_ + 1)
                verdict = tree_choice.weigh(
                    knowledge.curves, now, remaining, knowledge.margin, flag(False)
                )
                for arm in range(arms):
                    chances[run, arm] = verdict.chances[arm]
                    lengths[run, arm] = now.stints[arm]
                planned[plans] = run
                plans += 1
        simulation.advance(arena, round_, chances)
        for plan in range(plans):  # by now a tie has been drawn
            run = planned[plan]
            left[run] = int(lengths[run, pulled[run]])
            for arm in range(arms):
                chances[run, arm] = 1.0 if arm == pulled[run] else 0.0
        for run in range(runs):
            left[run] -= 1


@kernel
def standing(knowledge: Knowledge, pulls: np.ndarray, totals: np.ndarray) -> Standing:
    """The beliefs and the stints after these pulls [arm] and weighted totals of their outcomes."""
    arms = pulls.size
    found = Standing(np.empty(arms), np.empty(arms), np.empty(arms), np.empty(arms))
    for arm in range(arms):
        n = signed(pulls[arm])
        belief = belief_after(knowledge, arm, n, totals[arm])
        found.pulls[arm] = n
        found.means[arm] = belief.mean
        found.variances[arm] = belief.variance
        found.stints[arm] = _stint(knowledge.curves.sums[arm], n)
    return found


@inline
def belief_after(knowledge: Knowledge, arm: int, n: int, weighted: float) -> Belief:
    if not outcomes.are_normal(knowledge.priors):
        return _beta_belief(knowledge, arm, n, weighted)
    evidence = tree.evidence(knowledge.curves, arm, n)
    mean, variance = outcomes.normal_belief(knowledge.priors, arm, evidence, weighted)
    return Belief(mean, variance)


@inline
def _beta_belief(knowledge: Knowledge, arm: int, n: int, successes: float) -> Belief:
    """With the trend on the chance, all failures are put at the level c of an average success.

    The posterior is then the prior times μ^s·(1 − c·μ)^k. The belief is the Beta law with the same
    peak and curvature over the log-odds, which is the posterior itself where c is 1.
    """
    alpha = knowledge.priors[arm, 0] + successes
    beta = knowledge.priors[arm, 1]
    level = 1.0
    failures = n - successes
    if knowledge.squares.size:
        total = tree.evidence(knowledge.curves, arm, n)
        squares = tree.between(knowledge.squares[arm], n / knowledge.curves.spacing)
        level = min(1.0, squares / total) if total > 0 else 1.0
        failures = max(total / level - successes, 0.0) if level > 0 else 0.0
    size = alpha + beta + failures
    mean = alpha / size
    if level < 1 - 1e-9:
        middle = alpha * level + alpha + beta + failures * level
        mean = 2 * alpha / (middle + math.sqrt(max(middle**2 - 4 * level * size * alpha, 0.0)))
        bend = (1 - 2 * mean + level * mean**2) / (1 - level * mean) ** 2
        size = max(alpha + beta + failures * level * bend, beta)
    mean = min(mean, 1 - 1e-15)
    return Belief(mean, mean * (1 - mean) / (size + 1))


@inline
def _stint(sums: np.ndarray, n: int) -> int:
    """It ends early where the trend drops for a good while, but not at each of some fine teeth."""
    horizon = sums.size - 1
    length = min(1 + n // _GROWTH, 1 + horizon // _FEWEST_PLANS)
    for place in range(n + 1, min(n + length, horizon)):
        here = sums[unsigned(place)]
        if sums[unsigned(place + 1)] - here < _DROP * (here - sums[unsigned(place - 1)]):
            window = min(length, place, horizon - place)
            if sums[place + window] - here < _DROP * (here - sums[place - window]):
                return place - n
    return length


def plans_a_run(arms: int, horizon: int) -> float:
    """About how many plans a run makes, if its arms share the pulls as they usually do."""
    short_stints = _GROWTH * math.log1p(horizon / _FEWEST_PLANS)
    return min(horizon, _FEWEST_PLANS + short_stints * math.sqrt(2 * arms))

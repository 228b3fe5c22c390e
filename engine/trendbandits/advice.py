"""The next pull in a real experiment, solved from where it stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

import numpy as np

from trendbandits.evaluation.posteriors import best_of
from trendbandits.kernels.scores import split_ties
from trendbandits.model.bandit import Bandit, one_state
from trendbandits.model.problem import Problem
from trendbandits.policies import planning
from trendbandits.runtime import memory, threads
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver import cost, q_values

_MOST_STATES = 5e9  # some seconds of work


@dataclass(frozen=True)
class Advice:
    arm: int  # from 0; the first of `best_arms`
    best_arms: tuple[int, ...]
    method: str  # "exact" or "planning-gittins"
    reason: str  # why it is not exact
    remaining: int
    chance_best: tuple[float, ...]  # that the arm has the highest mean
    cost: tuple[float, ...]  # expected reward lost by pulling the arm now; rough unless exact
    posteriors: tuple[tuple[float, float], ...]


def advise(
    problem: Problem,
    successes: Sequence[int],
    failures: Sequence[int],
    *,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Advice:
    """Which arm to pull after these outcomes. The horizon counts past and future rounds."""
    rest, control = _rest(problem, successes, failures), Control(progress, cancel)
    if reason := why_not_exact(rest):
        _, scores, costs = planning.explain(rest, control)
    else:
        scores = q_values.at_start(rest, control)
        costs = scores.max() - scores
    best = np.flatnonzero(split_ties(np.array([scores])))
    costs[best] = 0
    return Advice(
        int(best[0]),
        tuple(best.tolist()),
        planning.PLANNING_GITTINS.name if reason else "exact",
        reason,
        rest.horizon,
        tuple(best_of(rest.priors)[0].tolist()),
        tuple(costs.tolist()),
        tuple((alpha, beta) for alpha, beta in rest.priors.tolist()),
    )


def seconds(problem: Problem, successes: Sequence[int], failures: Sequence[int]) -> float:
    rest = _rest(problem, successes, failures)
    if why_not_exact(rest):
        return 5 * planning.choice_seconds(rest.arms, rest.horizon) / threads.count()
    return cost.by_stages(rest, keep_policy=False).seconds


def why_not_exact(bandit: Bandit) -> str:
    needs = cost.by_stages(bandit, keep_policy=False)
    if needs.states <= _MOST_STATES and needs.bytes <= memory.budget():
        return ""
    return (
        f"the exact solution of {bandit.horizon:,} rounds with {bandit.arms} arms takes "
        f"{needs.states:.2g} states and {memory.in_words(needs.bytes)} of memory"
    )


def _rest(problem: Problem, successes: Sequence[int], failures: Sequence[int]) -> Bandit:
    bandit = Bandit.of(problem)
    _, (pulls,), (won,) = one_state(bandit, successes, failures)
    return bandit.after(won, pulls - won)

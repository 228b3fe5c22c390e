"""The next pull in a real experiment, solved from where it stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import posteriors
from trendbandits.model import evidence
from trendbandits.model.bandit import Bandit, counts_by_arm, one_state
from trendbandits.model.beliefs import best_of
from trendbandits.model.problem import Problem
from trendbandits.model.validation import Horizon, Payout, checked
from trendbandits.policies.base import Explanation, Position
from trendbandits.policies.planning import GUARDED_GITTINS
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver import cost, q_values

FailedAt = Sequence[Sequence[tuple[float, float]]]

_MOST_STATES = 5e9  # some seconds of work
_LONGEST_TABLED = 1_000  # rounds, past and future
_ON_COUNTS = (
    "with this trend on the chance of success it matters which pulls fail, and the plan goes by "
    "how many do"
)


@dataclass(frozen=True)
class Advice:
    arm: int  # from 0; the first of `best_arms`
    best_arms: tuple[int, ...]
    method: str  # "exact", "near-optimal" or "guarded-gittins"
    reason: str  # why it is not exact
    remaining: int
    chance_best: tuple[float, ...]  # that the arm has the highest mean
    cost: tuple[float, ...]  # expected reward lost by pulling the arm now; rough unless exact
    posteriors: tuple[tuple[float, float], ...]


class _Rest(NamedTuple):
    bandit: Bandit  # what is left to play, as one that starts afresh
    exact: bool  # whether its optimal policy is that of the whole experiment


def advise(
    problem: Problem,
    successes: Sequence[int],
    failures: Sequence[int],
    *,
    remaining: int | None = None,
    failed_at: FailedAt | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Advice:
    """Which arm to pull after these outcomes.

    The horizon counts past and future rounds, unless `remaining` gives the future ones. Where the
    trend scales the chance of success, `failed_at` can tell when the failures came: for each arm,
    pairs of a pull's number and the failures there.
    """
    rest, exact = _rest(problem, successes, failures, remaining, failed_at)
    control = Control(progress, cancel)
    if reason := why_not_solved(rest):
        method, found = GUARDED_GITTINS.name, GUARDED_GITTINS.appraise(rest, control)
        chances, costs = found.chances, found.shortfalls
    else:
        method, reason = ("exact", "") if exact else ("near-optimal", _ON_COUNTS)
        q = q_values.at_start(rest, control)
        chances, costs = Explanation.highest(q).chances, q.max() - q
    best = np.flatnonzero(chances)
    costs[best] = 0
    return Advice(
        int(best[0]),
        tuple(best.tolist()),
        method,
        reason,
        rest.horizon,
        tuple(best_of(rest.priors).chances.tolist()),
        tuple(costs.tolist()),
        tuple((alpha, beta) for alpha, beta in rest.priors.tolist()),
    )


def seconds(
    problem: Problem,
    successes: Sequence[int],
    failures: Sequence[int],
    remaining: int | None = None,
) -> float:
    """Quick whatever the input, since it takes the arms for unlike and reads no trend."""
    arms, left = len(problem.arms), _rounds_left(problem, successes, failures, remaining)
    unlike = Bandit(np.ones((arms, min(left, 10_001))), np.arange(1.0, 2 * arms + 1).reshape(-1, 2))
    believing = 0.1 * arms * problem.on_chance
    if why_not_solved(unlike):
        return believing + GUARDED_GITTINS.explaining_seconds(
            unlike, Position(*np.zeros((2, arms), int))
        )
    return believing + cost.by_stages(unlike, keep_policy=False).seconds


def why_not_solved(bandit: Bandit) -> str:
    needs = cost.by_stages(replace(bandit, on_chance=False), keep_policy=False)
    too_long = bandit.on_chance and bandit.horizon > _LONGEST_TABLED
    if needs.states <= _MOST_STATES and needs.bytes <= memory.budget() and not too_long:
        return ""
    return (
        f"the exact solution of {bandit.horizon:,} rounds with {bandit.arms} arms takes "
        f"{needs.states:.2g} states and {memory.in_words(needs.bytes)} of memory"
    )


def _rounds_left(
    problem: Problem, successes: Sequence[int], failures: Sequence[int], remaining: int | None
) -> int:
    if remaining is not None:
        return checked("remaining", Horizon, remaining)
    played = int(counts_by_arm(len(problem.arms), successes, failures, problem.horizon).sum())
    return problem.horizon - played


def _rest(
    problem: Problem,
    successes: Sequence[int],
    failures: Sequence[int],
    remaining: int | None,
    failed_at: FailedAt | None,
) -> _Rest:
    problem = checked("problem", Problem, problem)
    left = _rounds_left(problem, successes, failures, remaining)
    won, lost = counts_by_arm(len(problem.arms), successes, failures)
    pasts = list(zip(problem.arms, won.tolist(), lost.tolist(), strict=True))
    trends = np.array(
        [problem.values_of(arm.trend, pulls=left, after=s + f) for arm, s, f in pasts]
    )
    if not problem.on_chance:
        priors = np.add([arm.prior for arm in problem.arms], np.column_stack([won, lost]))
        return _Rest(Bandit(trends, priors), True)

    failed = [evidence.in_any_order(*past) for past in pasts]
    if failed_at is not None:
        pairs = checked("failed_at", tuple[tuple[tuple[Payout, Payout], ...], ...], failed_at)
        if [round(sum(count for _, count in each)) for each in pairs] != lost.tolist():
            raise ValueError("failed_at: each arm's failures there should add up to its `failures`")
        failed = list(map(evidence.in_order, problem.arms, pairs))
    beliefs = np.array(list(map(evidence.belief, problem.arms, won.tolist(), failed)))
    rest, horizon = Bandit(trends, beliefs, True), left + int(won.sum() + lost.sum())
    if horizon <= _LONGEST_TABLED:
        whole = Bandit.of(replace(problem, horizon=horizon))
        if whole.counts_suffice or failed_at is None:
            _, (pulls,), (wins,) = one_state(whole, successes, failures)
            tabled = replace(posteriors.after(whole, pulls, wins), priors=beliefs)
            return _Rest(tabled, whole.counts_suffice)
    return _Rest(rest, rest.counts_suffice and all(each.leave_a_beta for each in failed))

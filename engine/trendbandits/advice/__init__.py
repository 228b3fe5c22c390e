"""The next pull, or the split of the next batch, from where a real experiment stands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from trendbandits.advice import prospects as prospecting
from trendbandits.advice.past import LONGEST_TABLED, Past, rest_after
from trendbandits.advice.prospects import Prospects
from trendbandits.advice.split import next_split
from trendbandits.kernels import counting
from trendbandits.model.bandit import Bandit, counts_by_arm
from trendbandits.model.beliefs import best_of
from trendbandits.model.problem import Problem, check_floor, check_reach
from trendbandits.model.schedule import Schedule
from trendbandits.model.tallies import ArmTallies, PooledCounts, fit_within
from trendbandits.model.validation import Count, Delay, LongHorizon, Payout, Share, checked
from trendbandits.policies.base import Explanation
from trendbandits.policies.planner import PLANNER, weighing_work
from trendbandits.runtime import limits, memory, rates
from trendbandits.runtime.control import Control, Progress
from trendbandits.runtime.work import NO_WORK, Work
from trendbandits.solver import q_values

FailedAt = Sequence[Sequence[tuple[float, float]]]
Tallies = Sequence[Sequence[Sequence[int]]]

_MOST_STATES = 5e9  # some seconds of work


@dataclass(frozen=True)
class Advice:
    arm: int  # from 0; the first of `best_arms`
    best_arms: tuple[int, ...]  # in batches, those that get the most pulls
    method: str  # "exact", "near-optimal" or "planner"
    reason: str  # why it is not exact
    remaining: int
    chance_best: tuple[float, ...]  # that the arm has the highest mean
    cost: tuple[float, ...]  # expected reward lost by pulling the arm now; rough unless exact
    posteriors: tuple[tuple[float, float], ...]
    warnings: tuple[str, ...] = ()  # what the advice rests on that may not hold
    split: tuple[int, ...] = ()  # each arm's pulls in the next batch; `cost` is then empty
    prospects: Prospects | None = None  # in batches: the gains, and the loss from stopping


def advise(
    problem: Problem,
    successes: Sequence[int],
    failures: Sequence[int],
    *,
    remaining: int | None = None,
    batch: int | None = None,
    delay: int | None = None,
    floor: float | None = None,
    pending: Sequence[int] | None = None,
    gains: bool = True,
    failed_at: FailedAt | None = None,
    tallies: Tallies | None = None,
    by_exposure: bool = False,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Advice:
    """Which arm to pull after these outcomes, or how to split the next batch.

    The horizon counts past and future rounds, unless `remaining` gives the future ones.

    `batch`, `delay` and `floor` stand in place of the problem's. `pending` has each arm's pulls
    that are made, but whose outcomes have not come. In batches the result's `split` has whole pulls
    for each arm. Unless `gains` is false, its `prospects` then have the `gain_over_even`, the
    `gain_over_thompson` and the `stopping_loss`, each as a `value` and its `se`.

    `tallies`, as `Log.tallies()` gives them, say when the outcomes came. Arms are then compared
    within the same periods, and periods that vary more than coin flips count for less.
    `by_exposure` says that they are other users' views, so that the trends start afresh.
    Without a log, `failed_at` can tell when the failures came: for each arm, pairs of a pull's
    number and the failures there. That matters only if the trend scales the chance of success.

        problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=600_000, batch=20_000)
        print(tb.advise(problem, successes=(410, 450), failures=(19_590, 19_550)).split)
    """
    problem = checked("problem", Problem, problem)
    if tallies is None and isinstance(successes, PooledCounts):
        tallies = successes.tallies()
        by_exposure = True
    pasts = _pasts(problem, successes, failures, failed_at, tallies, by_exposure=by_exposure)
    schedule = _schedule_ahead(
        problem, pasts, remaining, batch=batch, delay=delay, floor=floor, pending=pending
    )
    control = Control(progress, cancel)
    if schedule.in_batches:
        return _in_batches(problem, pasts, schedule, control, gains=bool(gains))
    rest = rest_after(problem, pasts, schedule.horizon)
    if reason := why_not_solved(rest.bandit):
        method = PLANNER.name
        verdict = PLANNER.weigh(rest.bandit, control)
        chances = verdict.chances
        costs = verdict.shortfalls
    else:
        reason = rest.why_not_exact
        method = "near-optimal" if reason else "exact"
        q = q_values.at_start(rest.bandit, control)
        chances = Explanation.highest(q).chances
        costs = q.max() - q
    best = np.flatnonzero(chances)
    costs[best] = 0
    return Advice(
        arm=int(best[0]),
        best_arms=tuple(best.tolist()),
        method=method,
        reason=reason,
        remaining=rest.bandit.horizon,
        chance_best=tuple(best_of(rest.bandit.priors).chances.tolist()),
        cost=tuple(costs.tolist()),
        posteriors=tuple((alpha, beta) for alpha, beta in rest.bandit.priors.tolist()),
        warnings=rest.warnings,
    )


def _in_batches(
    problem: Problem, pasts: Sequence[Past], schedule: Schedule, control: Control, *, gains: bool
) -> Advice:
    found = next_split(problem, pasts, schedule, control, gains=gains)
    most = np.flatnonzero(found.pulls == found.pulls.max()).tolist()
    return Advice(
        arm=most[0],
        best_arms=tuple(most),
        method=found.method,
        reason=found.reason,
        remaining=schedule.horizon,
        chance_best=tuple(best_of(found.beliefs).chances.tolist()),
        cost=(),
        posteriors=tuple((alpha, beta) for alpha, beta in found.beliefs.tolist()),
        warnings=found.warnings,
        split=tuple(found.pulls.tolist()),
        prospects=found.prospects,
    )


def work(problem: Problem, remaining: int) -> Work:
    """Quick whatever the input, since it takes the arms for unlike and reads no trend."""
    arms = len(problem.arms)
    unlike_priors = np.arange(1.0, 2 * arms + 1).reshape(-1, 2)
    rounds = min(remaining, limits.MAX_INDEX_ROUNDS + 1)
    unlike = Bandit(np.ones((arms, rounds)), unlike_priors)
    believing = rates.BELIEF_FROM_HISTORY * arms if problem.on_chance else NO_WORK
    if problem.in_batches:
        return believing + rates.SPLIT_OF_A_BATCH
    if why_not_solved(unlike):
        return believing + weighing_work(arms, remaining)
    return believing + q_values.needs(unlike).work


def gains_work(problem: Problem, remaining: int) -> Work:
    """What `gains` add to the `work` in batches."""
    return prospecting.most_work(len(problem.arms), math.ceil(remaining / problem.batch))


def why_not_solved(bandit: Bandit) -> str:
    # The tables of posteriors are small beside the states, and may not reach this horizon.
    plain = Bandit(bandit.trends, bandit.priors)
    states = counting.states_up_to(plain.kinds, plain.horizon - 1)
    size = q_values.needs(plain).bytes
    too_long = bandit.on_chance and bandit.horizon > LONGEST_TABLED
    if states <= _MOST_STATES and size <= memory.budget() and not too_long:
        return ""
    return (
        f"the exact solution of {bandit.horizon:,} rounds with {bandit.arms} arms takes "
        f"{states:.2g} states and {memory.in_words(size)} of memory"
    )


def _schedule_ahead(
    problem: Problem,
    pasts: Sequence[Past],
    remaining: int | None,
    *,
    batch: int | None,
    delay: int | None,
    floor: float | None,
    pending: Sequence[int] | None,
) -> Schedule:
    """The caller's account of what is left to play, checked."""
    arms = len(pasts)
    waiting = (0,) * arms if pending is None else checked("pending", tuple[Count, ...], pending)
    if len(waiting) != arms:
        raise ValueError(f"pending: give one count for each of the {arms} arms")
    if sum(waiting) > limits.MAX_HORIZON_IN_BATCHES:
        raise ValueError(f"pending: should be at most {limits.MAX_HORIZON_IN_BATCHES:,} in all")
    played = sum(past.place for past in pasts) + sum(waiting)
    schedule = Schedule(
        horizon=_rounds_left(problem, played, remaining),
        batch=problem.batch if batch is None else checked("batch", LongHorizon, batch),
        delay=problem.delay if delay is None else checked("delay", Delay, delay),
        floor=problem.floor if floor is None else checked("floor", Share, floor),
        pending=waiting,
    )
    check_reach("remaining", schedule.horizon, schedule.batch)
    check_floor(schedule.floor, arms=arms, batch=schedule.batch)
    return schedule


def _rounds_left(problem: Problem, played: int, remaining: int | None) -> int:
    if remaining is not None:
        return checked("remaining", LongHorizon, remaining)
    if played >= problem.horizon:
        raise ValueError(
            f"successes and failures: {played} pulls leave no round of the horizon "
            f"{problem.horizon}; raise the horizon, or give remaining="
        )
    return problem.horizon - played


def _pasts(
    problem: Problem,
    successes: Sequence[int],
    failures: Sequence[int],
    failed_at: FailedAt | None,
    tallies: Tallies | None,
    *,
    by_exposure: bool,
) -> list[Past]:
    """The caller's account of each arm, checked."""
    won, lost = counts_by_arm(len(problem.arms), successes, failures).tolist()
    dates: Sequence[Any] = [None] * len(won)
    if failed_at is not None and problem.on_chance:
        dates = checked("failed_at", tuple[tuple[tuple[Payout, Payout], ...], ...], failed_at)
        if [round(sum(count for _, count in pairs)) for pairs in dates] != lost:
            raise ValueError("failed_at: each arm's failures there should add up to its `failures`")
    by_arm = [()] * len(won)
    if tallies is not None:
        by_arm = checked("tallies", tuple[ArmTallies, ...], tallies)
    if len(by_arm) != len(won):
        raise ValueError(f"tallies: give a list for each of the {len(won)} arms")
    pasts = [
        Past(won[k], lost[k], failed_at=dates[k], tallies=by_arm[k], by_exposure=by_exposure)
        for k in range(len(won))
    ]
    if not all(fit_within(past.tallies, past.successes, past.failures) for past in pasts):
        raise ValueError("tallies: they hold more outcomes than `successes` and `failures` do")
    return pasts

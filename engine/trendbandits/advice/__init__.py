"""The next pull, or the split of the next batch, from where a real experiment stands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from trendbandits.advice import prospects as prospecting
from trendbandits.advice.amounts import AmountPast
from trendbandits.advice.past import LONGEST_TABLED, NO_STATES, Past, Pasts, rest_after
from trendbandits.advice.prospects import Prospects
from trendbandits.advice.split import next_split
from trendbandits.kernels import counting
from trendbandits.model.bandit import Bandit, counts_by_arm
from trendbandits.model.problem import Problem, check_floor, check_reach, outcome_of
from trendbandits.model.schedule import Schedule
from trendbandits.model.tallies import AmountTallies, ArmTallies, PooledCounts, Total, fit_within
from trendbandits.model.validation import Count, Delay, LongHorizon, Payout, Share, checked
from trendbandits.policies.base import Explanation
from trendbandits.policies.planner import PLANNER, weighing_work
from trendbandits.runtime import limits, memory, rates
from trendbandits.runtime.control import Control, Progress
from trendbandits.runtime.work import NO_WORK, Work
from trendbandits.solver import q_values

FailedAt = Sequence[Sequence[tuple[float, float]]]
Tallies = Sequence[Sequence[Sequence[float]]]

_MOST_STATES = 5e9  # some seconds of work


@dataclass(frozen=True)
class Advice:
    """What to pull next, as `advise` returns it. Arms count from 0.

    - `arm` is the arm to pull, and `best_arms` has all that tie with it. In batches they are the
      arms that get the most pulls.
    - `method` is "exact" if no other choice earns more on average. It is "near-optimal" if the
      rounds left were solved on a simplified model, and "planner" if they could not be solved.
      `reason` then says why the advice is not exact.
    - `remaining` is the number of pulls still to make.
    - `chance_best` is each arm's chance of having the highest mean.
    - `cost` is the expected reward lost by pulling each arm now. It is rough unless the advice is
      exact, and empty in batches.
    - `posteriors` has the α and β of the belief about each arm's mean. For a Gaussian arm it has a
      mean and a standard deviation. `means` has the mean of each belief.
    - `warnings` are sentences on what the advice rests on that may not hold.
    - `split` has each arm's pulls in the next batch, and `prospects` says what following the advice
      gains and what stopping would lose. Both are given only in batches.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=20, batch=5)
    >>> advice = tb.advise(problem, successes=(2, 0), failures=(0, 3), gains=False)
    >>> advice.split, advice.method, advice.remaining
    ((5, 0), 'exact', 15)
    """

    arm: int  # from 0; the first of `best_arms`
    best_arms: tuple[int, ...]  # in batches, those that get the most pulls
    method: str  # "exact", "near-optimal" or "planner"
    reason: str  # why it is not exact
    remaining: int
    chance_best: tuple[float, ...]  # that the arm has the highest mean
    cost: tuple[float, ...]  # expected reward lost by pulling the arm now; rough unless exact
    posteriors: tuple[tuple[float, float], ...]  # α and β, or a mean and its standard deviation
    warnings: tuple[str, ...] = ()  # what the advice rests on that may not hold
    split: tuple[int, ...] = ()  # each arm's pulls in the next batch; `cost` is then empty
    prospects: Prospects | None = None  # in batches: the gains, and the loss from stopping
    means: tuple[float, ...] = ()  # of the posteriors


def advise(
    problem: Problem,
    successes: Sequence[int] | None = None,
    failures: Sequence[int] | None = None,
    *,
    counts: Sequence[int] | None = None,
    totals: Sequence[float] | None = None,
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
    """Which arm of a `problem` to pull next, or how to split the next batch.

    `successes` and `failures` have a count for each arm. Gaussian arms take their pulls as `counts`
    and the sums of their rewards as `totals` instead. The problem's horizon counts past, pending
    and future pulls, unless `remaining` gives the future ones.

    `batch`, `delay` and `floor` stand in place of the problem's. `pending` has each arm's pulls
    that are made, but whose outcomes have not come. In batches the rest of the experiment is also
    simulated, to tell what the advice gains, unless `gains` is false.

    `tallies`, as `Log.tallies()` gives them, say when the outcomes came. Arms are then compared
    within the same periods, and periods that vary more than coin flips count for less. Set
    `by_exposure` if the tallies count each user's views: the advice is then for a new user, whose
    trends start from the first view. Without a log, `failed_at` can tell when the failures came:
    for each arm, pairs of a pull's number and the failures there. That matters only if the trend
    scales the chance of success.

    `progress` is called with the share done, from any thread. `cancel` is a `threading.Event`, and
    setting it raises `Cancelled`.

    The result is an `Advice`. It has the `arm` to pull, each arm's `chance_best` of having the
    highest mean, and the `cost` of pulling each arm now. `method` says whether it is exact, and
    `warnings` what may not hold. In batches it has the `split`, with whole pulls for each arm, and
    the `prospects`. `help(advice)` describes every field.

    In this example the first arm is more likely the better one, but the second is worth learning
    about:

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=1062)
    >>> advice = tb.advise(problem, successes=(550, 1), failures=(450, 1))
    >>> advice.arm, advice.method, round(advice.chance_best[0], 2)
    (1, 'exact', 0.57)
    """
    problem = checked("problem", Problem, problem)
    pooled = successes if counts is None else counts
    if tallies is None and isinstance(pooled, PooledCounts):
        tallies = pooled.tallies()
        by_exposure = True
    pasts: Pasts
    if problem.is_gaussian:
        if counts is None or totals is None or successes is not None or failures is not None:
            raise ValueError("counts: Gaussian arms take counts= and totals=, and no successes")
        pasts = _amount_pasts(problem, counts, totals, tallies, by_exposure=by_exposure)
    else:
        if successes is None or failures is None or counts is not None or totals is not None:
            raise ValueError("successes: these arms take successes and failures, and no totals")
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
        cost=tuple(costs.tolist()),
        warnings=rest.warnings,
        **_believed(problem, rest.bandit.priors),
    )


def _in_batches(
    problem: Problem, pasts: Pasts, schedule: Schedule, control: Control, *, gains: bool
) -> Advice:
    found = next_split(problem, pasts, schedule, control, gains=gains)
    most = np.flatnonzero(found.pulls == found.pulls.max()).tolist()
    return Advice(
        arm=most[0],
        best_arms=tuple(most),
        method=found.method,
        reason=found.reason,
        remaining=schedule.horizon,
        cost=(),
        warnings=found.warnings,
        split=tuple(found.pulls.tolist()),
        prospects=found.prospects,
        **_believed(problem, found.beliefs),
    )


def _believed(problem: Problem, beliefs: np.ndarray) -> dict[str, Any]:
    """The fields of `Advice` that describe the beliefs."""
    outcome = outcome_of(problem)
    return {
        "chance_best": tuple(outcome.best_of(beliefs).chances.tolist()),
        "posteriors": tuple(map(tuple, beliefs[:, :2].tolist())),
        "means": tuple(outcome.means_of(beliefs).tolist()),
    }


def work(problem: Problem, remaining: int) -> Work:
    """Quick whatever the input, since it takes the arms for unlike and reads no trend."""
    arms = len(problem.arms)
    unlike_priors = np.arange(1.0, 2 * arms + 1).reshape(-1, 2)
    rounds = min(remaining, limits.MAX_INDEX_ROUNDS + 1)
    unlike = Bandit(np.ones((arms, rounds)), unlike_priors)
    believing = rates.BELIEF_FROM_HISTORY * arms if problem.on_chance else NO_WORK
    if problem.in_batches:
        return believing + rates.SPLIT_OF_A_BATCH
    if not outcome_of(problem).has_states or why_not_solved(unlike):
        return believing + weighing_work(arms, remaining)
    return believing + q_values.needs(unlike).work


def gains_work(problem: Problem, remaining: int) -> Work:
    """What `gains` add to the `work` in batches."""
    return prospecting.most_work(len(problem.arms), math.ceil(remaining / problem.batch))


def why_not_solved(bandit: Bandit) -> str:
    if not bandit.outcome.has_states:
        return NO_STATES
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
    pasts: Pasts,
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
        field = outcome_of(problem).terms.past_field
        raise ValueError(
            f"{field}: {played} pulls leave no round of the horizon "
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


def _amount_pasts(
    problem: Problem,
    counts: Sequence[int],
    totals: Sequence[float],
    tallies: Tallies | None,
    *,
    by_exposure: bool,
) -> list[AmountPast]:
    """The same for Gaussian arms."""
    arms = len(problem.arms)
    given = {
        "counts": checked("counts", tuple[Count, ...], counts),
        "totals": checked("totals", tuple[Total, ...], totals),
        "tallies": checked("tallies", tuple[AmountTallies, ...], tallies or [()] * arms),
    }
    for name, values in given.items():
        if len(values) != arms:
            raise ValueError(f"{name}: give one for each of the {arms} arms")
    pasts = [
        AmountPast(pulls, total, own, by_exposure)
        for pulls, total, own in zip(
            given["counts"], given["totals"], given["tallies"], strict=True
        )
    ]
    if any(past.total and not past.pulls for past in pasts):
        raise ValueError("totals: an arm without pulls has the total 0")
    if any(sum(tally.pulls for tally in past.tallies) > past.pulls for past in pasts):
        raise ValueError("tallies: they hold more pulls than `counts` do")
    return pasts

"""The split of the next batch in a real experiment."""

from typing import NamedTuple

import numpy as np

from trendbandits.advice import prospects
from trendbandits.advice.past import NO_STATES, ON_COUNTS, Pasts, beliefs_after
from trendbandits.advice.prospects import Prospects
from trendbandits.backends.cpu import batch_needs, batch_optimum
from trendbandits.backends.jobs import SolvingInBatches
from trendbandits.choosers import Splitter
from trendbandits.kernels import draws
from trendbandits.kernels.batch_runs import Turn
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem, law_of
from trendbandits.model.schedule import Schedule
from trendbandits.policies.bayesian import OPTIMAL
from trendbandits.policies.planner import PLANNER
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control

_MOST_SECONDS_SOLVING = 2.0  # nominal


class NextSplit(NamedTuple):
    pulls: np.ndarray  # [arm]
    method: str
    reason: str  # why it is not exact
    beliefs: np.ndarray  # [arm, parameter]
    warnings: tuple[str, ...]
    prospects: Prospects | None


def next_split(
    problem: Problem, pasts: Pasts, schedule: Schedule, control: Control, *, gains: bool
) -> NextSplit:
    """`schedule` is that of the pulls left. With `gains`, the rest is also simulated."""
    if any(past.by_exposure for past in pasts):
        raise ValueError(
            "batch: this log's trend follows each user's views, so its advice is for one user, "
            "pull by pull; set the batch to 1, or read the log without its users"
        )
    reach = schedule.horizon + max(schedule.pending)
    believed = beliefs_after(problem, pasts, reach)
    places = [past.place for past in pasts]
    rest = Bandit.ahead(problem, schedule, places, believed.beliefs)

    best = None
    if reason := _why_not_solved(rest):
        method = PLANNER.name
        splitter = PLANNER.in_batches(rest).start(np.random.default_rng(0))
    else:
        reason = believed.why_not_exact or ("" if rest.counts_suffice else ON_COUNTS)
        method = "near-optimal" if reason else "exact"
        best = OPTIMAL.in_batches(rest)
        solving, control = control.split(0.5)
        splitter = batch_optimum.kept(rest, solving).split

    found = None
    if gains:
        made = np.add(places, schedule.pending).tolist()
        at_once = Schedule(schedule.horizon, batch=schedule.horizon)
        ahead = Bandit.ahead(problem, at_once, made, believed.beliefs)
        priors = np.array([law_of(arm) for arm in problem.arms])
        totals = np.array([past.total for past in pasts])
        blind_beliefs = rest.outcome.beliefs(priors, np.array(places), totals)
        found = prospects.of(rest, ahead, blind_beliefs, best, control)
    pulls = _first_split(splitter, schedule)
    return NextSplit(pulls, method, reason, believed.beliefs, believed.warnings, found)


def _why_not_solved(rest: Bandit) -> str:
    if not rest.outcome.has_states:
        return NO_STATES
    if reason := OPTIMAL.why_not_in_batches(rest) or OPTIMAL.out_of_reach(rest):
        return reason
    needs = batch_needs.solving(SolvingInBatches(rest, keep_policy=True))
    if needs.work.seconds() > _MOST_SECONDS_SOLVING or needs.bytes > memory.budget():
        return f"the exact optimum of {rest.horizon:,} pulls in these batches takes too long"
    return ""


def _first_split(splitter: Splitter, schedule: Schedule) -> np.ndarray:
    """[arm]. Ties are drawn with a fixed seed, so that the same input gives the same split."""
    arms = len(schedule.pending)
    least = schedule.least(1, arms)
    if not schedule.free(1, arms):
        return np.full(arms, least)
    turn = Turn(
        round=1,
        free=schedule.free(1, arms),
        remaining=schedule.horizon - least * arms,
        keys=draws.run_keys(0, 0, 1),
        made=np.array([schedule.pending]) + least,
        seen=np.zeros((1, arms), np.int64),
        totals=np.zeros((1, arms)),
        weighted=np.zeros((1, arms)),
        received=np.zeros((1, arms)),
    )
    return least + splitter(turn)[0]

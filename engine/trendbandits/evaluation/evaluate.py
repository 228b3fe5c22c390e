"""`evaluate`: runs each policy by its plan and gathers the curves in one dataset."""

from collections.abc import Sequence
from threading import Event
from typing import TYPE_CHECKING

from trendbandits.backends.base import Backend
from trendbandits.backends.choice import Ran
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.jobs import Simulating, Walking
from trendbandits.evaluation import curves, datasets, oracle
from trendbandits.evaluation import spread as spreads
from trendbandits.evaluation.curves import Curves
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.plan import Plan, RequestPlanner
from trendbandits.evaluation.request import Request
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.policies import AnyPolicy, find, listed_once
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import xarray as xr


def evaluate(
    problem: Problem,
    policies: Sequence[AnyPolicy],
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    seed: int = 0,
    backend: str = "auto",
    true_trends: Trend | Sequence[Trend] | None = None,
    spread: bool = False,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """Regret, reward, μ_g and pulls of each policy, by round.

    A policy is a built-in's name, with any settings as in "ucb1:c=1"; a function that scores
    `ArmStates`; or a `Learner`. `means=None` draws the means from the priors. `true_trends`, one
    for all arms or one each, hold in place of the trends that the policies assume. `method` is
    "exact", "simulate", or "auto" for exact where affordable. `spread` adds how single runs vary.

    If any policy is simulated, `behind` is each one's final regret minus the leader's, and
    `behind_se` the standard error of that, paired run by run.
    """
    request = Request(
        problem=problem,
        means=means,
        method=method,
        runs=runs,
        seed=seed,
        backend=backend,
        true_trends=true_trends,
        spread=spread,
    )
    return answer(request, policies, Control(progress, cancel))


def answer(request: Request, policies: Sequence[AnyPolicy], control: Control) -> "xr.Dataset":
    """What `evaluate` returns for a request."""
    return datasets.with_gaps(answer_by_run(request, policies, control))


def answer_by_run(
    request: Request, policies: Sequence[AnyPolicy], control: Control
) -> "xr.Dataset":
    """With each simulated run's final regret, so that `gaps` can compare separate answers."""
    planner = RequestPlanner(request)
    chosen = [find(policy) for policy in listed_once(policies)]
    plans = planner.together(chosen)
    spread_plans = [planner.for_spread(policy) for policy in chosen] if request.spread else []
    groups = _groups(plans)

    group_seconds = [sum(plans[number].seconds for number in group) for group in groups]
    spread_seconds = [plan.seconds for plan in spread_plans]
    oracle_control, curves_control, spread_control = control.side_by_side(
        [plans[0].oracle_seconds, sum(group_seconds), sum(spread_seconds)]
    )
    group_controls = curves_control.side_by_side(group_seconds)
    spread_controls = spread_control.side_by_side(spread_seconds)

    best = oracle.oracle(planner.environment, oracle_control)
    oracle_control.report(1)
    found: dict[int, Ran[Curves]] = {}

    def run_group(place: int) -> None:
        group = groups[place]
        own_control = group_controls[place]

        def on(backend: Backend) -> list[Curves]:
            return _curves([plans[number].job for number in group], backend, best, own_control)

        def without_the_card() -> list[Curves]:
            """Walks that only a card affords are planned again, and so are simulated."""
            jobs = [planner.one(chosen[number]).job for number in group]
            return _curves(jobs, CPU, best, own_control)

        placement = plans[group[0]].placement
        results, device, note = placement.run(on, instead=without_the_card, control=own_control)
        for number, result in zip(group, results, strict=True):
            found[number] = Ran(result, device, note)

    def run_spread(number: int) -> spreads.Spread:
        return spreads.of(spread_plans[number].job, best, spread_controls[number])

    longest_first = sorted(range(len(groups)), key=lambda place: -group_seconds[place])
    threads.parallel(run_group, longest_first)
    ran = [found[number] for number in range(len(chosen))]
    result = datasets.of_curves(chosen, ran, planner.environment.assumed, best)
    if not request.spread:
        return result
    return datasets.with_spread(result, threads.parallel(run_spread, range(len(chosen))))


def _groups(plans: Sequence[Plan]) -> list[list[int]]:
    """The numbers of the policies that go to their back end together."""
    sharing = [number for number, plan in enumerate(plans) if plan.shares_a_walk]
    groups = [[number] for number in range(len(plans)) if number not in sharing]
    if sharing:
        groups.append(sharing)
    return groups


def _curves(
    jobs: Sequence[Walking | Simulating], backend: Backend, best: Oracle, control: Control
) -> list[Curves]:
    walkings = [job for job in jobs if isinstance(job, Walking)]
    if len(walkings) == len(jobs):
        sums = backend.walk(walkings, control)
        return [curves.of_walk(job, own, best) for job, own in zip(walkings, sums, strict=True)]

    found = []
    for job, part in zip(jobs, control.side_by_side([1] * len(jobs)), strict=True):
        if isinstance(job, Walking):
            found += _curves([job], backend, best, part)
        else:
            groups = backend.simulate(job, oracle.for_runs(job, best, part), part)
            found.append(curves.of_runs(job, groups, best))
    return found

"""The regret tab's jobs: one for each policy on the CPU, and one for all that a GPU walks."""

from collections.abc import Container
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from trendbandits.evaluation import bound
from trendbandits.evaluation.evaluate import answer_by_run
from trendbandits.evaluation.plan import Plan, plan_of
from trendbandits.evaluation.request import Request
from trendbandits.runtime.control import Control
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import request_of
from trendbandits_app.jobs.pool import Job

Together = tuple[str, ...]  # the policies of one job


class CurveJobs(NamedTuple):
    jobs: dict[Together, Job]  # each gives its policies' curves by name
    refused: dict[str, str]  # why a policy is out of reach


def curve_jobs(scenario: Scenario, spread: bool) -> CurveJobs:
    plans: dict[str, Plan] = {}
    refused = {}
    request = request_of(scenario, spread=spread)
    for name in scenario.policies:
        try:
            plans[name] = plan_of(request, name)
        except ValueError as error:
            refused[name] = str(error)

    walked = tuple(name for name, each in plans.items() if each.shares_a_walk)
    groups: list[Together] = [(name,) for name in plans if name not in walked]
    if walked:
        groups.append(walked)
    jobs = {
        names: replace(
            curve_job(scenario, names, spread),
            seconds=sum(plans[name].seconds for name in names),
            shared_seconds=plans[names[0]].shared_seconds,
        )
        for names in groups
    }
    return CurveJobs(jobs, refused)


def curve_job(scenario: Scenario, names: Together, spread: bool) -> Job:
    """The job without an estimate, which is enough to look for its result."""
    request = request_of(scenario, spread=spread)
    return Job.of(partial(_evaluate, request, names), shares=replace(request, spread=False))


def bound_job(scenario: Scenario, evaluated: Container[str]) -> Job | None:
    """The job, if the bound stands in for the optimal policy. It outlasts a change of `runs`."""
    request = Request(
        scenario.problem, scenario.means, seed=scenario.seed, true_trends=scenario.true_trends
    )
    if not bound.stands_in(request, evaluated):
        return None
    return Job.of(partial(bound.for_request, request), seconds=bound.work(request).seconds())


def _evaluate(request: Request, names: Together, control: Control) -> dict[str, Any]:
    result = answer_by_run(request, names, control)
    return {name: result.isel(policy=number) for number, name in enumerate(names)}

"""The regret tab's jobs: one for each policy on the CPU, and one for all that a GPU walks."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from trendbandits.evaluation.plan import Plan, plan
from trendbandits.runtime.control import Control
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import run
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.requests import experiment_of

Together = tuple[str, ...]  # the policies of one job


class CurveJobs(NamedTuple):
    jobs: dict[Together, Job]  # each gives its policies' curves by name
    refused: dict[str, str]  # why a policy is out of reach


def curve_jobs(scenario: Scenario, spread: bool) -> CurveJobs:
    plans: dict[str, Plan] = {}
    refused = {}
    for name in scenario.policies:
        try:
            plans[name] = _plan(scenario, name, spread)
        except ValueError as error:
            refused[name] = str(error)

    walked = tuple(name for name, each in plans.items() if each.on_card and each.method == "exact")
    groups: list[Together] = [(name,) for name in plans if name not in walked]
    if walked:
        groups.append(walked)
    jobs = {
        names: replace(
            curve_job(scenario, names, spread),
            seconds=sum(plans[name].seconds for name in names),
            shared_seconds=plans[names[0]].oracle_seconds,
        )
        for names in groups
    }
    return CurveJobs(jobs, refused)


def curve_job(scenario: Scenario, names: Together, spread: bool) -> Job:
    """The job without an estimate, which is enough to look for its result."""
    request = experiment_of(scenario)
    return Job.of(partial(_evaluate, request, names, spread), shares=request)


def _plan(scenario: Scenario, name: str, spread: bool) -> Plan:
    return plan(
        scenario.problem,
        name,
        scenario.means,
        scenario.method,
        runs=scenario.runs,
        true_trends=scenario.true_trends,
        backend=scenario.backend,
        spread=spread,
    )


def _evaluate(request: Scenario, names: Together, spread: bool, control: Control) -> dict[str, Any]:
    result = run(request, names, spread=spread, progress=control.progress, cancel=control.cancel)
    return {name: result.isel(policy=number) for number, name in enumerate(names)}

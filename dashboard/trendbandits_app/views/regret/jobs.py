"""The regret tab's jobs: one for each policy on the CPU, and one for all that a GPU walks."""

from functools import partial
from typing import Any, NamedTuple

from trendbandits.evaluation.plan import Plan, plan
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import run
from trendbandits_app.jobs.pool import Job

Together = tuple[str, ...]


class CurveJobs(NamedTuple):
    jobs: dict[Together, Job]  # each gives its policies' curves by name
    refused: dict[str, str]  # why a policy is out of reach


def curve_jobs(scenario: Scenario, spread: bool) -> CurveJobs:
    s, plans, refused = scenario, dict[str, Plan](), {}
    options: dict[str, Any] = {"runs": s.runs, "true_trends": s.true_trends, "backend": s.backend}
    for name in s.policies:
        try:
            plans[name] = plan(s.problem, name, s.means, s.method, spread=spread, **options)
        except ValueError as error:
            refused[name] = str(error)
    walked = tuple(name for name, p in plans.items() if p.on_card and p.method == "exact")
    groups = [(name,) for name in plans if name not in walked] + [walked] * bool(walked)
    setting = s.problem, s.means, s.true_trends, s.method, s.runs, s.seed, s.backend

    def job(names: Together) -> Job:
        work, seconds = (
            partial(_evaluate, scenario, names, spread=spread),
            sum(plans[n].seconds for n in names),
        )
        oracle = plans[names[0]].oracle_seconds
        return Job(("curves", names, spread, *setting), work, seconds, oracle, shares=setting)

    return CurveJobs({names: job(names) for names in groups}, refused)


def _evaluate(scenario: Scenario, names: Together, **options: Any) -> dict[str, Any]:
    result = run(scenario, names, **options)
    return {name: result.isel(policy=number) for number, name in enumerate(names)}

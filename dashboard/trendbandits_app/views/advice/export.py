"""The advice tab's export."""

from functools import partial
from typing import TYPE_CHECKING

from trendbandits.model.problem import Problem
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.advice import entry

if TYPE_CHECKING:
    from trendbandits_app.views.advice.view import AdviceTab

_COLUMNS = {
    "arm": "Arm",
    "successes": "Successes",
    "failures": "Failures",
    "chance_best": "Chance of the best mean",
    "cost": "Cost of pulling it",
    "method": "Method",
}


def export(view: "AdviceTab") -> Export:
    scenario, advice = view.exported_scenario("Advice"), view.advice()
    if advice is None:
        raise ValueError("There is no advice to export yet.")
    names, pasts = entry.names(scenario), scenario.advice.histories(scenario.problem)
    rows = [
        [name, past.successes, past.failures, chance, cost, advice.method]
        for name, past, chance, cost in zip(
            names, pasts, advice.chance_best, advice.cost, strict=True
        )
    ]
    cells = ([f"{c:.3g}" if isinstance(c, float) else str(c) for c in row] for row in rows)
    findings = [view.verdict(names, advice), *map(content.remark, view.gaps())]
    findings.append(ui.table("Arms", list(_COLUMNS.values()), cells))
    csv = partial(results.to_csv, scenario, list(_COLUMNS), rows)
    setting = content.bandit(scenario.replace(true_trends=None))
    return Export(scenario, setting, findings, view.charts(), csv, partial(_lines, scenario))


def _lines(scenario: Scenario) -> list[str]:
    problem, settings = scenario.problem, scenario.advice
    histories = settings.histories(problem)
    won, lost = [past.successes for past in histories], [past.failures for past in histories]
    try:
        problem = Problem(problem.arms, settings.played(problem) + settings.rounds_left(problem))
    except ValueError:  # too long a past for one horizon: it goes into the trends and priors
        problem, won, lost = settings.ahead(problem), [0] * len(won), [0] * len(won)
    work = script.call("result = tb.advise(", ["problem", f"successes={won}", f"failures={lost}"])
    return [*script.problem(problem), work, "print(result)"]

"""The advice tab's export."""

from functools import partial
from typing import TYPE_CHECKING

from trendbandits import plots
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.outlook import arguments
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.advice import fitting, table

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


def of_advice(view: "AdviceTab") -> Export:
    scenario, advice = view.exported_scenario("Advice"), view.advice()
    if advice is None:
        raise ValueError("There is no advice to export yet.")
    names = scenario.advice.names(scenario.problem)
    pasts = scenario.advice.histories(scenario.problem)
    rows = [
        [name, past.successes, past.failures, chance, cost, advice.method]
        for name, past, chance, cost in zip(
            names, pasts, advice.chance_best, advice.cost, strict=True
        )
    ]
    cells = ([f"{c:.3g}" if isinstance(c, float) else str(c) for c in row] for row in rows)
    findings = [table.verdict(names, advice), *map(content.remark, view.gaps())]
    findings.append(ui.table("Arms", list(_COLUMNS.values()), cells))
    csv = partial(results.to_csv, scenario, list(_COLUMNS), rows)
    setting = content.bandit(scenario.replace(true_trends=None))
    return Export(scenario, setting, findings, view.charts(), csv, partial(_lines, scenario))


def of_fit(fitted: fitting.Fitted) -> Export:
    fit, scenario = fitted
    findings = [content.remark(fit.verdict()), fitting.estimates(fit), fitting.comparison(fit)]
    csv = partial(results.to_csv, scenario, list(fit.estimates), fit.estimates.to_numpy().tolist())
    charts = {"fit": plots.fit(fit), "trend": plots.trend(scenario.problem)}
    return Export(scenario, content.bandit(scenario, fit.means), findings, charts, csv)


def _lines(scenario: Scenario) -> list[str]:
    given = arguments(scenario.problem, scenario.advice)
    named = [f"{name}={value!r}" for name, value in given.items()]
    work = script.call("result = tb.advise(", ["problem", *named])
    return [*script.problem(scenario.problem), work, "print(result)"]

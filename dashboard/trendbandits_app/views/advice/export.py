"""The advice tab's exports."""

from collections.abc import Mapping, Sequence
from functools import partial

from trendbandits import plots
from trendbandits.advice import Advice
from trendbandits.plots.elements import Chart
from trendbandits.scenario import results
from trendbandits.scenario.advice import History
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.outlook import arguments
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.advice import fitting, split, table

_OF_OUTCOMES = {
    "successes": "Successes",
    "failures": "Failures",
    "count": "Pulls",
    "mean": "Mean reward",
}
_SINGLY = {"cost": "Cost of pulling it", "method": "Method"}
_IN_BATCHES = {"pending": "Pending", "pulls": "Next batch", "method": "Method"}


def of_advice(
    scenario: Scenario, advice: Advice, charts: Mapping[str, Chart], gaps: Sequence[str]
) -> Export:
    names = scenario.advice.names(scenario.problem)
    rows = [
        [
            names[k],
            *past.in_columns(scenario.problem).values(),
            advice.chance_best[k],
            *([past.pending, advice.split[k]] if advice.split else [advice.cost[k]]),
            advice.method,
        ]
        for k, past in enumerate(scenario.advice.histories(scenario.problem))
    ]
    columns = {
        "arm": "Arm",
        **{name: _OF_OUTCOMES[name] for name in History().in_columns(scenario.problem)},
        "chance_best": "Chance of the best mean",
        **(_IN_BATCHES if advice.split else _SINGLY),
    }
    cells = ([f"{c:.3g}" if isinstance(c, float) else str(c) for c in row] for row in rows)
    findings = [
        table.verdict(names, advice),
        *(content.remark(words) for words in (*advice.warnings, *gaps)),
        ui.table("Arms", list(columns.values()), cells),
    ]
    if found := advice.prospects:
        amounts = split.amounts(found).items()
        said = [f"{title}: {found.in_figures(amount, places=1)}." for title, amount in amounts]
        findings += content.remarks([*said, *split.remarks(names, found)])
    return Export(
        scenario=scenario,
        setting=content.bandit(scenario.replace(true_trends=None)),
        findings=findings,
        charts=charts,
        csv=partial(results.to_csv, scenario, list(columns), rows),
        script=partial(_advising, scenario),
    )


def of_fit(fitted: fitting.Fitted) -> Export:
    fit = fitted.fit
    scenario = fitted.scenario.replace(tab="advice")
    findings = [
        *(content.remark(words) for words in (fit.verdict(), *fit.warnings)),
        fitting.estimates(fit),
        fitting.comparison(fit),
    ]
    rows = fit.estimates.to_numpy().tolist()
    return Export(
        scenario=scenario,
        setting=content.bandit(scenario, fit.means),
        findings=findings,
        charts={"fit": plots.fit(fit), "trend": plots.trend(scenario.problem)},
        csv=partial(results.to_csv, scenario, list(fit.estimates), rows),
        script=partial(_fitting, fitted.request),
    )


def _advising(scenario: Scenario) -> list[str]:
    given = arguments(scenario.problem, scenario.advice)
    named = [f"{name}={value!r}" for name, value in given.items()]
    work = script.call("result = tb.advise(", ["problem", *named])
    return [*script.problem(scenario.problem), work, "print(result)"]


def _fitting(request: fitting.FitRequest) -> list[str]:
    return [
        *request.read.lines,
        f"result = tb.fit_trend(log, family={request.family!r}, shared={request.shared})",
        "print(result.verdict(), *result.warnings, result.estimates, sep='\\n')",
    ]

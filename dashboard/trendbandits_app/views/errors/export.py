"""The error tab's export."""

from collections.abc import Mapping

from trendbandits.mistakes.survey import Survey
from trendbandits.plots import looks
from trendbandits.plots.elements import Chart
from trendbandits.scenario.errors import ErrorView
from trendbandits.scenario.model import Scenario
from trendbandits_app.export import content, script
from trendbandits_app.export.content import CsvRow, Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.errors import words
from trendbandits_app.views.errors.focus import Focus


def of_errors(
    scenario: Scenario,
    chosen: ErrorView,
    survey: Survey,
    focus: Focus | None,
    charts: Mapping[str, Chart],
) -> Export:
    findings = [words.headline(survey, chosen.policy), content.remark(words.averaged(survey))]
    lines = [f"result = tb.gittins_errors(problem, {chosen.policy!r})", "print(result)"]
    if not survey.costliest:
        findings.append(content.remark(words.faultless(survey, chosen.policy)))
    if focus:
        findings.append(content.heading("The ringed state"))
        findings += words.explanation(focus, survey, step="")
        lines += _state_lines(focus)
    return _export(scenario, findings, charts, lines, focus)


def of_choice(scenario: Scenario, focus: Focus, pulled: int, charts: Mapping[str, Chart]) -> Export:
    findings = [words.choice_headline(focus, pulled), *words.choice_explanation(focus, pulled)]
    lines = [
        f"successes = {list(focus.successes)}",
        f"failures = {_failures(focus)}",
        "result = tb.advise(problem, successes, failures)",
        f'print("The choice gives up", result.cost[{pulled}])',
    ]
    return _export(scenario, findings, charts, lines, focus)


def _export(
    scenario: Scenario,
    findings: list[ui.FormItem],
    charts: Mapping[str, Chart],
    lines: list[str],
    focus: Focus | None,
) -> Export:
    rows: list[CsvRow] = []
    if focus:
        arms = range(1, len(focus.pulls) + 1)
        q = focus.block.q[focus.successes]
        for name, values in {"pulls": focus.pulls, "successes": focus.successes, "Q": q}.items():
            rows += content.curve_rows("state", name, arms, values, _method(scenario))
    results = {name: chart for name, chart in charts.items() if name != "trend"}

    def csv() -> str:
        return content.series_csv(
            scenario, [*content.chart_rows(results, _method(scenario)), *rows]
        )

    setting = content.bandit(scenario.replace(true_trends=None))
    whole_script = [*script.problem(scenario.problem), *lines]
    return Export(scenario, setting, findings, charts, csv, lambda: whole_script)


def _state_lines(focus: Focus) -> list[str]:
    """The part of the script that gives the two maps and the ringed state."""
    view = focus.view
    shared = [f"policy={view.policy!r}", f"measure={view.measure!r}", f"pair={view.pair}"]
    return [
        "",
        "# The ringed state, and the two maps as HoloViews objects.",
        "from trendbandits import plots",
        "",
        f"pulls = {list(focus.pulls)}",
        f"successes = {list(focus.successes)}",
        f"failures = {_failures(focus)}",
        script.call("overview = plots.error_map(", ["problem", "pulls=pulls", *shared]),
        script.call(
            "block = plots.error_block(", ["problem", "pulls", "successes=successes", *shared]
        ),
        "print(block.get(0).dframe())",
        "state = tb.advise(problem, successes, failures)",
        'print("Each arm gives up", state.cost, "and the best are", state.best_arms)',
    ]


def _failures(focus: Focus) -> list[int]:
    return [pulls - won for pulls, won in zip(focus.pulls, focus.successes, strict=True)]


def _method(scenario: Scenario) -> str:
    return "near-optimal" if looks.caveat_of(scenario.problem) else "exact"

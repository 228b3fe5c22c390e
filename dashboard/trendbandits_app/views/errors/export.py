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
from trendbandits_app.views.errors import index_map, words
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
    rows: list[CsvRow] = []
    if not survey.costliest:
        findings.append(content.remark(words.faultless(survey, chosen.policy)))
    if focus:
        findings.append(content.heading("The ringed state"))
        findings += words.explanation(focus, survey, step="")
        lines += _state_lines(focus)
        arms = range(1, len(focus.pulls) + 1)
        q = focus.block.q[focus.successes]
        for name, values in {"pulls": focus.pulls, "successes": focus.successes, "Q": q}.items():
            rows += content.curve_rows("state", name, arms, values, _method(scenario))
    return _export(scenario, findings, charts, lines, rows)


def of_index_map(scenario: Scenario, chosen: ErrorView, charts: Mapping[str, Chart]) -> Export:
    table = ["arm", "problem.horizon"]
    if scenario.problem.on_chance:
        table.append('trend_scales="chance"')
    lines = [
        f"arm = arms[{chosen.index_arm}]",
        script.call("table = tb.GittinsTable(", table),
        f"result = table.exact({chosen.remaining})  # by [successes, failures]",
    ]
    if scenario.problem.on_chance:
        lines += [
            "# A pull cannot succeed where the trend is 0, so some of these states cannot occur.",
            "can_succeed = arm.trend.payouts(problem.horizon) > 0",
            "for successes, row in enumerate(result):",
            "    for failures in range(len(row)):",
            "        if successes > can_succeed[: successes + failures].sum():",
            '            row[failures] = float("nan")',
        ]
    findings = [content.remark(f"The index {index_map.ABOUT}")]
    return _export(scenario, findings, charts, [*lines, "print(result)"], rows=[])


def _state_lines(focus: Focus) -> list[str]:
    """The part of the script that gives the two maps and the ringed state."""
    view = focus.view
    failures = [pulled - won for pulled, won in zip(focus.pulls, focus.successes, strict=True)]
    shared = [f"policy={view.policy!r}", f"measure={view.measure!r}", f"pair={view.pair}"]
    return [
        "",
        "# The ringed state, and the two maps as HoloViews objects.",
        "from trendbandits import plots",
        "",
        f"pulls = {list(focus.pulls)}",
        f"successes = {list(focus.successes)}",
        f"failures = {failures}",
        script.call("overview = plots.error_map(", ["problem", "pulls=pulls", *shared]),
        script.call(
            "block = plots.error_block(", ["problem", "pulls", "successes=successes", *shared]
        ),
        "print(block.get(0).dframe())",
        "state = tb.advise(problem, successes, failures)",
        'print("Each arm gives up", state.cost, "and the best are", state.best_arms)',
    ]


def _export(
    scenario: Scenario,
    findings: list[ui.FormItem],
    charts: Mapping[str, Chart],
    lines: list[str],
    rows: list[CsvRow],
) -> Export:
    """`rows` follow those of the charts in the CSV file."""
    results = {name: chart for name, chart in charts.items() if name != "trend"}

    def csv() -> str:
        return content.series_csv(
            scenario, [*content.chart_rows(results, _method(scenario)), *rows]
        )

    setting = content.bandit(scenario.replace(true_trends=None))
    whole_script = [*script.problem(scenario.problem), *lines]
    return Export(scenario, setting, findings, charts, csv, lambda: whole_script)


def _method(scenario: Scenario) -> str:
    return "near-optimal" if looks.caveat_of(scenario.problem) else "exact"

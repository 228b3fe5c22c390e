"""The error tab's export."""

from typing import TYPE_CHECKING, Any

from trendbandits.plots import looks
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.views.errors import index_map, words

if TYPE_CHECKING:
    from trendbandits_app.views.errors.view import ErrorsView


def export(view: "ErrorsView") -> Export:
    chosen, survey, focus = view.controls.view, view.survey(), view.focus
    subject = f"Errors of {looks.policy_title(chosen.policy)}"
    scenario = view.exported_scenario(subject if survey else "FH-Gittins index")
    charts, rows = view.charts(), list[Any]()
    method = "near-optimal" if looks.caveat_of(view.store.scenario.problem) else "exact"
    if survey:
        lines = [f"result = tb.gittins_errors(problem, {chosen.policy!r})"]
        findings = [words.headline(survey, chosen.policy), content.remark(words.averaged(survey))]
        if not survey.costliest:
            findings.append(content.remark(words.faultless(survey, chosen.policy)))
    else:
        scales = ', trend_scales="chance"' * scenario.problem.on_chance
        table = f"tb.GittinsTable(arms[{chosen.index_arm}], problem.horizon{scales})"
        lines = [f"result = {table}.exact({chosen.remaining})  # [successes, failures]"]
        findings = [content.remark(f"The index {index_map.ABOUT}")]
    if survey and focus:
        findings += [content.heading("The ringed state"), *words.explanation(focus, survey, "")]
        arms = range(1, len(focus.pulls) + 1)
        state = {"pulls": focus.pulls, "successes": focus.successes}
        for name, values in {**state, "Q": focus.block.q[focus.successes]}.items():
            rows += content.curve_rows("state", name, arms, values, method)
    drawn = {name: chart for name, chart in charts.items() if name != "trend"}

    def csv() -> str:
        return content.series_csv(scenario, [*content.chart_rows(drawn, method), *rows])

    lines = [*script.problem(scenario.problem), *lines, "print(result)"]
    setting = content.bandit(scenario.replace(true_trends=None))
    return Export(scenario, setting, findings, charts, csv, lambda: lines)

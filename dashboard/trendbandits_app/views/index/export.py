"""The index tab's export."""

from collections.abc import Mapping, Sequence
from functools import partial

from trendbandits.plots.elements import Chart
from trendbandits.scenario import index_table
from trendbandits.scenario.model import Scenario
from trendbandits.solver.retirement import IndexGrid
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.index import words
from trendbandits_app.views.index.subject import Subject


def export(
    scenario: Scenario,
    subject: Subject,
    findings: Sequence[ui.FormItem],
    table: IndexGrid,
    whole_map: IndexGrid | None,
    charts: Mapping[str, Chart],
) -> Export:
    grids = [table] if whole_map is None else [table, whole_map]
    caption = content.heading(index_table.title(subject.ahead))
    return Export(
        scenario,
        setting=content.bandit(scenario.replace(true_trends=None)),
        findings=[*findings, content.remark(words.ABOUT), caption, words.table(subject, table)],
        charts=charts,
        csv=partial(index_table.as_csv, scenario, subject.ahead, grids),
        script=partial(_lines, subject, table),
    )


def _lines(subject: Subject, table: IndexGrid) -> list[str]:
    """The script gives the table on the page."""
    ahead = subject.ahead
    arguments = ["arm", "successes", "failures"]
    if ahead.discount is None:
        arguments.append(f"remaining={ahead.remaining}")
    else:
        arguments.append(f"discount={ahead.discount!r}")
    if subject.problem.on_chance:
        arguments.append('trend_scales="chance"')
    states = [(won, lost) for won, lost, _ in index_table.entries([table])]
    return [
        *script.problem(subject.problem),
        f"arm = arms[{subject.view.arm}]",
        script.call("states = [", [repr(state) for state in states], "]"),
        "result = {}",
        "for successes, failures in states:",
        f"    index = tb.gittins_index({', '.join(arguments)})",
        "    result[successes, failures] = index",
        "    print(successes, failures, index)",
    ]

"""The regret tab's export, with the pinned scenario beside the current one."""

from collections.abc import Mapping, Sequence
from functools import partial

from trendbandits.evaluation.bound import Bound
from trendbandits.evaluation.spread import MEASURES
from trendbandits.plots.elements import Chart
from trendbandits.runtime import limits
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits_app.captions import as_it_stands
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.views.designer.edits import paying
from trendbandits_app.views.regret import spread
from trendbandits_app.views.regret.ranking import ByPolicy, ranking, remark


def export(
    scenario: Scenario,
    curves: ByPolicy,
    pinned: Scenario | None,
    pins: ByPolicy,
    bound: Bound | None,
    remarks: Sequence[str],
    charts: Mapping[str, Chart],
) -> Export:
    if not curves:
        raise ValueError("There are no curves to export.")
    spreads = spread.shown_spreads(scenario, curves)
    findings = [
        *content.remarks([*remarks, remark(scenario, curves, bound)]),
        ranking(scenario, curves, pins, missing={}, bound=bound),
        *spread.table(scenario, spreads),
    ]
    scenario = scenario.replace(policies=list(curves))
    parts = [(scenario, results.compared(curves, bound))]
    setting = content.bandit(scenario, scenario.means)
    lines = _lines(scenario, "result")
    if len(spreads) == len(curves):
        lines = _lines(scenario, "result", with_spread=True)
    elif spreads:
        lines += ["", *_lines(scenario.replace(policies=list(spreads)), "spread", with_spread=True)]
    if bound:
        if scenario.true_trends:
            lines += ["", "# The bound is for the trends that really hold."]
            lines += script.problem(paying(scenario))
        lines.append(f"print(tb.bound(problem, seed={scenario.seed}))")
    if pins and pinned:
        pinned = as_it_stands(pinned)
        name = f"Pinned: {pinned.name}"[: limits.MAX_NAME_LENGTH]
        pinned = pinned.replace(name=name, policies=list(pins))
        parts.append((pinned, results.compared(pins, bound=None)))
        setting += content.bandit(pinned, pinned.means, "The pinned bandit")
        lines += ["", f"# {pinned.name!r}", *_lines(pinned, "pinned")]
    csv = partial(results.curves_csv, *parts)
    return Export(scenario, setting, findings, charts, csv, lambda: lines)


def _lines(scenario: Scenario, variable: str, with_spread: bool = False) -> list[str]:
    arguments = ["problem", *script.settings(scenario, scenario.policies)]
    printing = [f'print({variable}["regret"].isel(round=-1).to_series())']
    if with_spread:
        arguments.append("spread=True")
        printing.append(f"print({variable}[{list(MEASURES)}].reset_coords(drop=True).to_pandas())")
    evaluating = script.call(f"{variable} = tb.evaluate(", arguments)
    return [*script.problem(scenario.problem), evaluating, *printing]

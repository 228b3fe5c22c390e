"""The regret tab's export, with the pinned scenario beside the current one."""

from functools import partial
from typing import TYPE_CHECKING

from trendbandits.evaluation.spread import MEASURES
from trendbandits.runtime import limits
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits_app.captions import as_it_stands
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.views.regret import spread
from trendbandits_app.views.regret.ranking import ranking, why_optimal_trails

if TYPE_CHECKING:
    from trendbandits_app.views.regret.view import RegretView


def export(view: "RegretView") -> Export:
    curves, pins = view.results("current"), view.results("pinned")
    scenario = view.exported_scenario("Regret").replace(policies=list(curves))
    if not curves:
        raise ValueError("There are no curves to export.")
    parts, setting = [(scenario, curves)], content.bandit(scenario, scenario.means)
    lines = _lines(scenario, "result", scenario.spread.shown)
    if pins and view.store.pinned:
        pinned = as_it_stands(view.store.pinned)
        name = f"Pinned: {pinned.name}"[: limits.MAX_NAME_LENGTH]
        pinned = pinned.replace(name=name, policies=list(pins))
        parts.append((pinned, pins))
        setting += content.bandit(pinned, pinned.means, "The pinned bandit")
        lines += ["", f"# {pinned.name!r}", *_lines(pinned, "pinned", False)]
    remarks = view.summary(), *view.gaps(), why_optimal_trails(scenario, curves)
    findings = [*map(content.remark, remarks), ranking(scenario, curves, pins, {})]
    findings += spread.table(scenario, curves) if scenario.spread.shown else []
    csv = partial(results.curves_csv, *parts)
    return Export(scenario, setting, findings, view.charts(), csv, lambda: lines)


def _lines(scenario: Scenario, name: str, with_spread: bool) -> list[str]:
    settings = script.settings(scenario, scenario.policies) + ["spread=True"] * with_spread
    return [
        *script.problem(scenario.problem),
        script.call(f"{name} = tb.evaluate(", ["problem", *settings]),
        f'print({name}["regret"].isel(round=-1).to_series())',
        *[f"print({name}[{list(MEASURES)}].reset_coords(drop=True).to_pandas())"] * with_spread,
    ]

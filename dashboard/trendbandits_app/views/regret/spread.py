"""The regret tab's spread of outcomes: its controls and its table."""

from typing import Any

import numpy as np

from trendbandits import policies
from trendbandits.evaluation.spread import MEASURES
from trendbandits.plots.evaluation import runs_differ
from trendbandits.plots.looks import policy_strokes
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.regret.ranking import ByPolicy, figure, places_for, policy_cell

_ABOUT = (
    "The curves are averages. This shows how far single runs stray from them, and whether the arm "
    "that looks best at the end can be believed."
)
_HEADS = {"reward_sd": "σ", "regret_p95": "95%", "wrong_pick": "Wrong", "pick_bias": "Bias"}
_LEGEND = (
    "σ of the reward received; regret's 95th percentile; the chance that the arm which looks "
    "best is not, and the bias of its rate."
)


def shown_spreads(scenario: Scenario, current: ByPolicy) -> ByPolicy:
    """Those of the results whose spread is wanted and has been computed."""
    if not scenario.spread.shown:
        return {}
    return {name: part for name, part in current.items() if "regret_quantile" in part.variables}


def shaded_policy(scenario: Scenario, spreads: ByPolicy) -> str | None:
    """The user's choice, or else the first policy whose band has some width."""
    if scenario.spread.policy in scenario.policies:
        return scenario.spread.policy
    for name in scenario.policies:
        if name in spreads and runs_differ(spreads[name]):
            return name
    return next(iter(scenario.policies), None)


def counted_arm(scenario: Scenario) -> int:
    """The user's choice, or else the best arm."""
    arm = scenario.spread.arm
    if arm is not None and arm < len(scenario.problem.arms):
        return arm
    return int(np.argmax(scenario.means or [0]))


def controls(store: Store, spreads: ByPolicy) -> ui.FormItem:
    scenario = store.scenario

    def setter(field: str) -> ui.Handler:
        return lambda value: store.update(spread=store.scenario.spread.replace(**{field: value}))

    shown = scenario.spread.shown
    switch = ui.switch("Spread of outcomes", shown, setter("shown"), help=_ABOUT, style="grow")
    if not shown:
        return ui.row("spread", [switch])
    titles = {name: policies.find(name, scenario.problem).title for name in scenario.policies}
    arms = dict(enumerate(scenario.problem.names))
    choices = [
        ui.select("Quantiles of", shaded_policy(scenario, spreads), setter("policy"), titles),
        ui.select("Pulls of", counted_arm(scenario), setter("arm"), arms),
    ]
    return ui.row("spread", [switch, ui.menu("Whose", choices, style="link")])


def table(scenario: Scenario, spreads: ByPolicy) -> list[ui.FormItem]:
    """The table, in the ranking's order, and the words under it. With no results there is none."""
    if not spreads:
        return []
    names = sorted(spreads, key=lambda name: spreads[name]["regret"].values[-1])
    strokes = policy_strokes(scenario.policies)
    columns: list[list[Any]] = [
        [policy_cell(name, scenario.problem, strokes[name]) for name in names]
    ]
    for measure in _HEADS:
        columns.append(_column(measure, [spreads[name][measure].item() for name in names]))
    head = [{"text": text, "help": f"{MEASURES[measure]}."} for measure, text in _HEADS.items()]

    simulated = [part["spread_method"].item() == "simulate" for part in spreads.values()]
    if all(simulated):
        method = f"Simulated in {scenario.runs:,} runs."
    elif any(simulated):
        method = f"Partly simulated in {scenario.runs:,} runs."
    else:
        method = "Exact."
    return [
        ui.table("Spread", ["Policy", *head], zip(*columns, strict=True)),
        ui.text("spread", f"{_LEGEND} {method}", style="muted"),
    ]


def _column(measure: str, values: list[float]) -> list[str]:
    if measure == "wrong_pick":
        return [f"{value:.1%}" for value in values]
    places = places_for(values)
    if measure == "pick_bias":
        places = min(places, 4)
    return [figure(value, places) for value in values]

"""The regret tab's spread of outcomes: its controls and its table."""

from typing import Any

import numpy as np

from trendbandits import policies
from trendbandits.evaluation.spread import MEASURES
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.regret.ranking import ByPolicy, figure, places_for, policy_cell

_ABOUT = (
    "The curves are averages. This shows how far single runs stray from them, and whether the arm "
    "that looks best at the end can be believed."
)
_HEADS = {"reward_sd": "σ", "regret_p95": "95%", "wrong_pick": "Wrong", "pick_bias": "Bias"}


def shaded_policy(scenario: Scenario) -> str | None:
    chosen = scenario.spread.policy
    return chosen if chosen in scenario.policies else next(iter(scenario.policies), None)


def counted_arm(scenario: Scenario) -> int:
    if (arm := scenario.spread.arm) is not None and arm < len(scenario.problem.arms):
        return arm
    return int(np.argmax(scenario.means or [0]))


def controls(store: Store) -> ui.Item:
    scenario = store.scenario

    def setter(field: str) -> ui.Handler:
        return lambda value: store.update(spread=store.scenario.spread.replace(**{field: value}))

    titles = {name: policies.find(name, scenario.problem).title for name in scenario.policies}
    arms = dict(enumerate(scenario.problem.names))
    choices = [
        ui.select("Quantiles of", shaded_policy(scenario), setter("policy"), titles),
        ui.select("Pulls of", counted_arm(scenario), setter("arm"), arms),
    ]
    shown = scenario.spread.shown
    switch = ui.switch("Spread of outcomes", shown, setter("shown"), help=_ABOUT, style="grow")
    return ui.row("spread", [switch, ui.menu("Whose", choices, style="link") if shown else None])


def table(scenario: Scenario, current: ByPolicy) -> list[ui.Item]:
    """In the ranking's order. With no results there is none."""
    parts = sorted(current.items(), key=lambda item: item[1]["regret"].values[-1])
    columns: list[Any] = [[policy_cell(name, scenario.problem) for name, _ in parts]]
    for measure in _HEADS:
        values = [part[measure].item() for _, part in parts]
        if measure == "wrong_pick":
            columns.append([f"{value:.1%}" for value in values])
        else:
            places = min(places_for(values), 4 if measure == "pick_bias" else 99)
            columns.append([figure(value, places) for value in values])
    head = [{"text": text, "help": f"{MEASURES[measure]}."} for measure, text in _HEADS.items()]
    simulated = [part["spread_method"].item() == "simulate" for _, part in parts]
    words = (
        "σ of the reward received; regret's 95th percentile; the chance that the arm which looks "
        "best is not, and the bias of its rate. "
    )
    if any(simulated):
        words += (
            f"{'Simulated' if all(simulated) else 'Partly simulated'} in {scenario.runs:,} runs."
        )
    else:
        words += "Exact."
    rows = zip(*columns, strict=True)
    found = [ui.table("Spread", ["Policy", *head], rows), ui.text("spread", words, style="muted")]
    return found if parts else []

"""The policies in order of their final regret."""

import math
from collections.abc import Mapping
from typing import Any

from trendbandits import policies
from trendbandits.model.problem import Problem
from trendbandits.model.rounding import ROUNDING, only_rounding
from trendbandits.plots import looks
from trendbandits.plots.elements import STANDARD_ERRORS
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui

ByPolicy = Mapping[str, Any]  # its xarray.Dataset, with the policy dimension selected away

_METHODS = {"exact": "exact", "simulate": "simulated"}
_HEAD = {
    "Regret": "The oracle's expected reward minus the policy's, after the last round.",
    "Reward": "The policy's expected total reward after the last round.",
    "Pinned": "The regret in the pinned scenario, after its last round.",
    "Method": "Exact follows every possible history. Simulated is an average, with its 95% margin.",
}


def ranking(
    scenario: Scenario, current: ByPolicy, pins: ByPolicy, missing: Mapping[str, str]
) -> ui.FormItem:
    """`missing` gives a word or two for each chosen policy that has no curves."""
    regrets = _last(current, "regret")
    rewards = _last(current, "reward")
    pinned = _last(pins, "regret")
    methods = {
        name: _METHODS[curves.variables["method"].item()] for name, curves in current.items()
    }
    mixed = len(set(methods.values())) > 1  # or else the status line has the method
    places = places_for([*regrets.values(), *pinned.values()])

    columns: dict[str, dict[str, Any]] = {"Regret": {}}
    for name, curves in current.items():
        columns["Regret"][name] = figure(regrets[name], places) + _plus_minus(curves, places)
    for name, why in missing.items():
        columns["Regret"][name] = muted(why)
    if not (pinned and mixed):  # there is room for three columns
        reward_places = places_for(list(rewards.values()))
        columns["Reward"] = {name: figure(value, reward_places) for name, value in rewards.items()}
    if pinned:
        columns["Pinned"] = {name: figure(value, places) for name, value in pinned.items()}
    if mixed:
        columns["Method"] = {name: muted(method) for name, method in methods.items()}

    strokes = looks.policy_strokes([*scenario.policies, *pins])
    best_first = sorted(regrets, key=lambda name: regrets[name])
    rows = []
    for name in dict.fromkeys([*best_first, *missing, *pinned]):
        cells = [column.get(name, "") for column in columns.values()]
        rows.append([policy_cell(name, scenario.problem, strokes[name]), *cells])
    head = [{"text": title, "help": _HEAD[title]} for title in columns]
    return ui.table("Ranking", ["Policy", *head], rows)


def why_optimal_trails(scenario: Scenario, current: ByPolicy) -> str:
    """Nothing, unless another policy beats it for a reason other than luck."""
    regrets = _last(current, "regret")
    if "optimal" not in regrets:
        return ""
    first = min(regrets, key=lambda name: regrets[name])
    behind = regrets["optimal"] - regrets[first]
    luck = math.hypot(_margin(current["optimal"]), _margin(current[first]))
    if behind <= luck or only_rounding(behind, _last(current, "reward")["optimal"]):
        return ""
    caveat = current["optimal"]["caveat"].item()
    assumed = [arm.trend for arm in scenario.problem.arms]
    if list(scenario.true_trends or assumed) != assumed:
        why = "it plans for the assumed trend, and another holds."
    elif scenario.means is not None:
        why = "it plans for the average over the priors, not for these fixed means."
        if not caveat:
            why += " With means drawn from the prior, no policy beats it."
    elif caveat:
        why = "it plans on counts alone, which here do not hold all that is known."
    else:
        return ""
    return f"{looks.policy_title('optimal', caveat)} is not first: {why}"


def policy_cell(name: str, problem: Problem, stroke: looks.Stroke) -> dict[str, Any]:
    """A policy's title in a table, after the key to its curve."""
    policy = policies.find(name, problem)
    return {"text": policy.title, "help": policy.help, "color": stroke.color, "dash": stroke.dash}


def muted(text: str) -> dict[str, str]:
    return {"text": text, "style": "muted"}


def places_for(values: list[float]) -> int:
    """Decimal places that give the largest value three digits or more."""
    largest = max((abs(value) for value in values), default=0)
    if largest <= ROUNDING:
        return 2
    if largest >= 100:
        return 0
    return max(2 - math.floor(math.log10(largest)), 2)


def figure(value: float, places: int) -> str:
    if abs(value) >= 1e7 or places > 6:
        return f"{value:.3g}"
    return f"{value:z,.{places}f}"


def _margin(curves: Any) -> float:
    if "regret_se" not in curves.variables:
        return 0.0
    return STANDARD_ERRORS * curves.variables["regret_se"].values[-1]


def _plus_minus(curves: Any, places: int) -> str:
    return f" ±{figure(_margin(curves), places)}" if "regret_se" in curves.variables else ""


def _last(by_policy: ByPolicy, variable: str) -> dict[str, float]:
    return {
        name: float(curves.variables[variable].values[-1]) for name, curves in by_policy.items()
    }

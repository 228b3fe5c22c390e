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

_METHODS = {
    "exact": {"text": "exact", "style": "muted"},
    "simulate": {"text": "simulated", "style": "muted"},
}
_HEAD = {
    "Regret": "The oracle's expected reward minus the policy's, after the last round.",
    "Reward": "The policy's expected total reward after the last round.",
    "Pinned": "The regret in the pinned scenario, after its last round.",
    "Method": "Exact follows every possible history. Simulated is an average, with its 95% margin.",
}


def ranking(
    scenario: Scenario, current: ByPolicy, pins: ByPolicy, missing: Mapping[str, str]
) -> ui.Item:
    """`missing` gives a word or two for each chosen policy that has no curves."""
    regrets, rewards = _last(current, "regret"), _last(current, "reward")
    pinned = _last(pins, "regret")
    places = places_for([*regrets.values(), *pinned.values()])
    columns: dict[str, dict[str, Any]] = {
        "Regret": {
            n: figure(regrets[n], places) + _plus_minus(current[n], places) for n in regrets
        },
        "Reward": {
            n: figure(value, places_for([*rewards.values()])) for n, value in rewards.items()
        },
        "Pinned": {name: figure(value, places) for name, value in pinned.items()},
        "Method": {name: _METHODS[each["method"].item()] for name, each in current.items()},
    }
    columns["Regret"] |= {name: {"text": why, "style": "muted"} for name, why in missing.items()}
    mixed = len({cell["text"] for cell in columns["Method"].values()}) > 1
    if not mixed:  # the status line has it
        del columns["Method"]
    if not pinned or mixed:  # there is room for three
        del columns["Reward" if pinned else "Pinned"]
    names = dict.fromkeys([*sorted(regrets, key=regrets.__getitem__), *missing, *pinned])
    rows = [
        [policy_cell(name, scenario.problem), *(cells.get(name, "") for cells in columns.values())]
        for name in names
    ]
    head = [{"text": title, "help": _HEAD[title]} for title in columns]
    return ui.table("Ranking", ["Policy", *head], rows)


def why_optimal_trails(scenario: Scenario, current: ByPolicy) -> str:
    """Nothing, unless another policy beats it for a reason other than luck."""
    regrets = _last(current, "regret")
    if "optimal" not in regrets:
        return ""
    first = min(regrets, key=regrets.__getitem__)
    behind = regrets["optimal"] - regrets[first]
    luck = math.hypot(_margin(current["optimal"]), _margin(current[first]))
    if behind <= luck or only_rounding(behind, _last(current, "reward")["optimal"]):
        return ""
    caveat, assumed = current["optimal"]["caveat"].item(), [a.trend for a in scenario.problem.arms]
    if list(scenario.true_trends or assumed) != assumed:
        why = "it plans for the assumed trend, and another holds."
    elif scenario.means is not None:
        why = "it plans for the average over the priors, not for these fixed means."
        why += " With means drawn from the prior, no policy beats it." * (not caveat)
    elif caveat:
        why = "it plans on counts alone, which here do not hold all that is known."
    else:
        return ""
    return f"{looks.policy_title('optimal', caveat)} is not first: {why}"


def _margin(curves: Any) -> float:
    return STANDARD_ERRORS * curves["regret_se"].values[-1] if "regret_se" in curves else 0.0


def _plus_minus(curves: Any, places: int) -> str:
    return f" ±{figure(_margin(curves), places)}" if "regret_se" in curves else ""


def policy_cell(name: str, problem: Problem | None = None) -> dict[str, Any]:
    policy, color, dash = (
        policies.find(name, problem),
        looks.policy_color(name),
        looks.policy_dash(name),
    )
    return {"text": policy.title, "help": policy.help, "color": color, "dash": dash}


def _last(by_policy: ByPolicy, variable: str) -> dict[str, float]:
    return {name: float(curves[variable].values[-1]) for name, curves in by_policy.items()}


def places_for(values: list[float]) -> int:
    """Decimal places that give the largest value three digits or more."""
    largest = max(map(abs, values), default=0)
    return (
        max(2 - math.floor(math.log10(largest)), 2 * (largest < 100)) if largest > ROUNDING else 2
    )


def figure(value: float, places: int) -> str:
    return f"{value:.3g}" if abs(value) >= 1e7 or places > 6 else f"{value:z,.{places}f}"

"""The policies in order of their final regret."""

import math
from collections.abc import Mapping
from typing import Any

from trendbandits import policies
from trendbandits.evaluation import gaps
from trendbandits.evaluation.bound import Bound
from trendbandits.evaluation.gaps import Gap
from trendbandits.model.problem import Problem
from trendbandits.model.rounding import ROUNDING, only_rounding
from trendbandits.plots import looks
from trendbandits.plots.elements import STANDARD_ERRORS
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui

ByPolicy = Mapping[str, Any]  # its xarray.Dataset, with the policy dimension selected away

_MOST_COLUMNS = 3  # that there is room for
_MOST_SHARE = 0.25  # of amounts; a larger one mostly says that they add up to about nothing
_BOUND_HELP = (
    "No policy's regret is lower, on average over the priors. The optimal policy's lies between "
    "this and the leader's."
)
_METHODS = {"exact": "exact", "simulate": "simulated"}
_HEAD = {
    "Regret": "The oracle's expected reward minus the policy's, after the last round.",
    "Behind": (
        "Its regret minus the leader's, with the 95% margin. All policies meet the same luck, so "
        "the margin is found run by run. Within it, they tie."
    ),
    "Reward": "The policy's expected total reward after the last round.",
    "Pinned": "The regret in the pinned scenario, after its last round.",
    "Method": "Exact follows every possible history. Simulated is an average, with its 95% margin.",
}


def ranking(
    scenario: Scenario,
    current: ByPolicy,
    pins: ByPolicy,
    missing: Mapping[str, str],
    bound: Bound | str | None = None,
) -> ui.FormItem:
    """`missing` has a word or two for each policy without curves, and `bound` may be such too."""
    regrets = _last(current, "regret")
    rewards = _last(current, "reward")
    pinned = _last(pins, "regret")
    methods = {
        name: _METHODS[curves.variables["method"].item()] for name, curves in current.items()
    }
    places = places_for([*regrets.values(), *pinned.values()])
    reward_places = places_for(list(rewards.values()))

    columns: dict[str, dict[str, Any]] = {"Regret": {}}
    for name, curves in current.items():
        columns["Regret"][name] = figure(regrets[name], places) + _plus_minus(curves, places)
    for name, why in missing.items():
        columns["Regret"][name] = muted(why)
    if pinned:
        columns["Pinned"] = {name: figure(value, places) for name, value in pinned.items()}
    if len(current) > 1 and "simulated" in methods.values():
        columns["Behind"] = _gap_cells(gaps.of(current), places)
    if len(set(methods.values())) > 1:  # or else the status line has the method
        columns["Method"] = {name: muted(method) for name, method in methods.items()}
    columns["Reward"] = {name: figure(value, reward_places) for name, value in rewards.items()}
    titles = [title for title in _HEAD if title in list(columns)[:_MOST_COLUMNS]]

    strokes = looks.policy_strokes([*scenario.policies, *pins])
    best_first = sorted(regrets, key=lambda name: regrets[name])
    rows = [_bound_row(bound, titles, places, reward_places)] if bound else []
    for name in dict.fromkeys([*best_first, *missing, *pinned]):
        cells = [columns[title].get(name, "") for title in titles]
        rows.append([policy_cell(name, scenario.problem, strokes[name]), *cells])
    head = [{"text": title, "help": _HEAD[title]} for title in titles]
    return ui.table("Ranking", ["Policy", *head], rows)


def _gap_cells(found: Mapping[str, Gap], places: int) -> dict[str, Any]:
    ties = sum(gap.is_tie for gap in found.values())
    cells: dict[str, Any] = {}
    for name, gap in found.items():
        words = _gap_in_words(gap, places)
        if not gap.is_tie:
            cells[name] = words
        elif ties == 1:
            cells[name] = muted("leads")
        else:
            cells[name] = {"text": "tie", "help": words if gap.behind else "The least regret."}
    return cells


def _gap_in_words(gap: Gap, places: int) -> str:
    """With more places than the regrets have, if it would otherwise read as 0."""
    margin = STANDARD_ERRORS * gap.se
    smallest = margin or gap.behind
    if smallest > ROUNDING:
        places = max(places, -math.floor(math.log10(smallest)))
    words = f"+{figure(gap.behind, places)}"
    return f"{words} ±{figure(margin, places)}" if margin else words


def _bound_row(bound: Bound | str, titles: list[str], places: int, reward_places: int) -> list[Any]:
    stroke = looks.BOUND
    key = {"text": "Bound", "help": _BOUND_HELP, "color": stroke.color, "dash": stroke.dash}
    cells: dict[str, Any] = {}
    if isinstance(bound, str):
        cells["Regret"] = muted(bound)
    else:
        margin = figure(STANDARD_ERRORS * bound.se, places)
        cells["Regret"] = f"{figure(bound.regret, places)} ±{margin}"
        cells["Reward"] = figure(bound.value, reward_places)
    return [key, *(cells.get(title, "") for title in titles)]


def remark(scenario: Scenario, current: ByPolicy, bound: Bound | None) -> str:
    """What there is to say of the leader, if anything."""
    regrets = _last(current, "regret")
    if bound is None or not regrets:
        return _why_optimal_trails(scenario, current)
    leader = min(regrets, key=lambda name: regrets[name])
    margin = math.hypot(_margin(current[leader]), STANDARD_ERRORS * bound.se)
    share = bound.share_short(regrets[leader] + margin)
    title = policies.find(leader, scenario.problem).title
    if scenario.problem.is_gaussian and share > _MOST_SHARE:
        lost = _rounded_up(regrets[leader] + margin - bound.regret)
        return f"{title} earns at most {lost:,.10g} less than the best possible."
    return f"{title} earns within {_rounded_up(100 * share):g}% of the best possible."


def _rounded_up(value: float) -> float:
    """To two digits, and not below 0.001."""
    value = max(value, 0.001)
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return math.ceil(value / unit - ROUNDING) * unit


def _why_optimal_trails(scenario: Scenario, current: ByPolicy) -> str:
    """Nothing, unless another policy beats it for a reason other than luck."""
    regrets = _last(current, "regret")
    if "optimal" not in regrets:
        return ""
    first = min(regrets, key=lambda name: regrets[name])
    behind = regrets["optimal"] - regrets[first]
    luck = STANDARD_ERRORS * gaps.paired_error(current["optimal"], current[first])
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

"""The policies in order of their final regret."""

import math
from collections.abc import Mapping
from typing import Any

from trendbandits.policies import POLICIES
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.regret.charts import STANDARD_ERRORS, Curves, Shown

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


def ranking(shown: Shown, missing: Mapping[str, str]) -> ui.Control:
    """`missing` gives a word or two for each chosen policy that has no curves."""
    regrets, rewards = _last(shown.current, "regret"), _last(shown.current, "reward")
    pinned = _last(shown.pinned, "regret")
    places = _places([*regrets.values(), *pinned.values()])
    columns: dict[str, dict[str, Any]] = {
        "Regret": {
            n: _figure(regrets[n], places) + _margin(shown.current[n], places) for n in regrets
        },
        "Reward": {n: _figure(value, _places([*rewards.values()])) for n, value in rewards.items()},
        "Pinned": {name: _figure(value, places) for name, value in pinned.items()},
        "Method": {name: _METHODS[each["method"].item()] for name, each in shown.current.items()},
    }
    columns["Regret"] |= {name: {"text": why, "style": "muted"} for name, why in missing.items()}
    mixed = len({cell["text"] for cell in columns["Method"].values()}) > 1
    if not mixed:  # the status line has it
        del columns["Method"]
    if not pinned or mixed:  # there is room for three
        del columns["Reward" if pinned else "Pinned"]
    names = dict.fromkeys([*sorted(regrets, key=regrets.__getitem__), *missing, *pinned])
    rows = [[_name(name), *(cells.get(name, "") for cells in columns.values())] for name in names]
    head = [{"text": title, "help": _HEAD[title]} for title in columns]
    return ui.table("Ranking", ["Policy", *head], rows)


def _margin(curves: Any, places: int) -> str:
    if "regret_se" not in curves:
        return ""
    return f" ±{_figure(STANDARD_ERRORS * curves['regret_se'].values[-1], places)}"


def _name(name: str) -> dict[str, Any]:
    policy, color, dash = POLICIES[name], theme.policy_color(name), theme.policy_dash(name)
    return {"text": policy.title, "help": policy.help, "color": color, "dash": dash}


def _last(by_policy: Curves, variable: str) -> dict[str, float]:
    return {name: float(curves[variable].values[-1]) for name, curves in by_policy.items()}


def _places(values: list[float]) -> int:
    """Decimal places that give the largest value three digits or more."""
    largest = max(map(abs, values), default=0)
    return max(2 - math.floor(math.log10(largest)), 2 * (largest < 100)) if largest > 1e-9 else 2


def _figure(value: float, places: int) -> str:
    return f"{value:.3g}" if abs(value) >= 1e7 or places > 6 else f"{value:z,.{places}f}"

"""The policies in order of their final regret."""

import math
from collections.abc import Mapping
from typing import Any

from trendbandits.policies import POLICIES
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.regret.charts import STANDARD_ERRORS, Curves, Shown

_METHODS = {
    "exact": ("exact", "Every possible history is followed with its probability: no noise."),
    "simulate": ("simulated", "An average over simulated games, with its 95% margin."),
}
_HEAD = {
    "Regret": "The oracle's expected reward minus the policy's, after the last round.",
    "Reward": "The policy's expected total reward after the last round.",
    "Pinned": "The regret in the pinned scenario, after its last round.",
}


def ranking(shown: Shown, missing: Mapping[str, str]) -> ui.Control:
    """`missing` gives a word or two for each chosen policy that has no curves."""
    regrets = _last(shown.current, "regret")
    other = "Pinned" if shown.pinned else "Reward"
    others = _last(shown.pinned, "regret") if shown.pinned else _last(shown.current, "reward")
    places = _places([*regrets.values(), *(others.values() if shown.pinned else ())])
    other_places = places if shown.pinned else _places(list(others.values()))
    rows = []
    for name in dict.fromkeys([*sorted(regrets, key=regrets.__getitem__), *missing, *others]):
        regret, method = "", {"text": missing.get(name, ""), "style": "muted"}
        if name in regrets:
            curves, regret = shown.current[name], _figure(regrets[name], places)
            method["text"], method["help"] = _METHODS[curves["method"].item()]
            if "regret_se" in curves:
                margin = STANDARD_ERRORS * curves["regret_se"].values[-1]
                regret += f" ±{_figure(margin, places)}"
        second = _figure(others[name], other_places) if name in others else ""
        rows.append([_name(name), regret, second, method])
    head = [{"text": title, "help": _HEAD[title]} for title in ("Regret", other)]
    return ui.table("Ranking", ["Policy", *head, "Method"], rows)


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

"""The charts of what `evaluate` returns.

Each also takes a mapping from policies to their parts of such a result.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trendbandits.model.rounding import only_rounding
from trendbandits.plots import elements, looks, spans
from trendbandits.plots.elements import Chart, Path, line
from trendbandits.plots.spans import Wanted


def regret(result: Any, pinned: Any = None, fading: Any = None) -> Chart:
    """Each policy's regret by round. Those of `pinned` are dotted, and those of `fading` faint."""
    every = [*_by_policy(result).values(), *_by_policy(pinned).values()]
    none = all(
        only_rounding(each["regret"].values.max(), each["reward"].values[-1]) for each in every
    )
    lines = _lines("regret", result, pinned, fading)
    keys = " · dotted: pinned" * bool(_by_policy(pinned))
    keys += " · shaded: 95% confidence" * any(path["band"] for path in lines)
    return elements.curves(
        f"Regret: reward lost against the oracle{keys}",
        "Round",
        "Expected regret",
        lines,
        y_range=(-0.05, 1) if none else (None, None),
        message="" if every else "No curves to show",
    )


def greedy_gain(
    result: Any, means: Sequence[float] | None = None, pinned: Any = None, fading: Any = None
) -> Chart:
    """Each policy's μ_g by round, below the best of the `means` if they are given."""
    lines, equal = _lines("greedy_gain", result, pinned, fading), len(set(means or ())) == 1
    span: Wanted = None, None
    if means and lines:
        rounds = max(path["x"].max(initial=1) for path in lines)
        lines.append(line("Best mean", [1, rounds], [max(means)] * 2, looks.GREY, "dashed", 1.5))
        values = spans.finite(path["y"] for path in lines)
        room = (max(means) if equal else np.ptp(values) + 0.015 * max(means)) or 1.0
        span = values.min() - 0.05 * room, values.max() + (0.2 if equal else 0.08) * room
    return elements.curves(
        "μ_g: true mean of the arm that looks best",
        "Round",
        "Greedy gain, μ_g",
        lines,
        y_range=span,
        message="The means are equal, so the gain cannot change" if equal else "",
    )


def pulls(result: Any, names: Sequence[str] = (), remark: str = "pale: the oracle") -> Chart:
    """How often each policy, and the oracle, pulls each arm in all."""
    parts, rows = _by_policy(result), []
    for name, part in parts.items():
        alpha = 1.0 if looks.policy_dash(name) == "solid" else 0.55
        look = {
            "label": _title(name, part),
            "color": looks.policy_color(name),
            "alpha": alpha,
        }
        rows.append(look | {"values": part["pulls"].values[-1]})
    oracle = next((part["oracle_pulls"].values[-1] for part in parts.values()), np.zeros(1))
    rows.insert(0, {"label": "Oracle", "color": looks.GREY, "alpha": 0.2, "values": oracle})
    names = names if names and parts else [looks.arm_name(k) for k in range(len(oracle))]
    return elements.bars(f"Pulls of each arm · {remark}", "Arm", "Expected pulls", names, rows)


def _by_policy(result: Any) -> Mapping[str, Any]:
    if not hasattr(result, "coords"):
        return result or {}
    parts = [result.sel(policy=p) for p in result.policy] if "policy" in result.dims else [result]
    return {part["policy"].item(): part for part in parts}


def _title(name: str, part: Any) -> str:
    return looks.policy_title(name, part.variables["caveat"].item())


def _lines(variable: str, result: Any, pinned: Any, fading: Any) -> list[Path]:
    dotted = {"dash": "dotted", "width": 2.5, "alpha": 1.0, "band": None, "key": ""}
    pins = [p | dotted | {"label": f"{p['label']}, pinned"} for p in _curves(pinned, variable)]
    if pins:
        pins.append(line("", [], [], looks.GREY, "dotted", key="Pinned"))
    faint = [path | {"label": "", "key": "", "alpha": 0.15} for path in _curves(fading, variable)]
    return [*_curves(result, variable), *pins, *faint]


def _curves(result: Any, variable: str) -> list[Path]:
    lines = []
    for name, part in _by_policy(result).items():
        y, errors = part.variables[variable].values, part.variables.get(f"{variable}_se")
        look = {"band": elements.margins(y, errors), **looks.policy_stroke(name)}
        lines.append(line(_title(name, part), part.variables["round"].values, y, **look))
    return lines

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


def regret(
    result: Any, pinned: Any = None, fading: Any = None, quantiles_of: str | None = None
) -> Chart:
    """Each policy's regret by round. Those of `pinned` are dotted, and those of `fading` faint.

    `quantiles_of` names a policy whose single runs are shaded, in a result with the spread.
    """
    every = [*by_policy(result).values(), *by_policy(pinned).values()]
    none = all(
        only_rounding(each["regret"].values.max(), each["reward"].values[-1]) for each in every
    )
    lines = _lines("regret", result, pinned, fading)
    keys = " · dotted: pinned" * bool(by_policy(pinned))
    if quantiles_of:
        part = with_spread(by_policy(result)[quantiles_of])
        lines = [*(path | {"band": None} for path in lines), *_quantiles(part)]
        keys += f" · shaded: the middle 50% and 90% of {title_in(part)}'s runs"
    elif any(path["band"] for path in lines):
        keys += " · shaded: 95% confidence"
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
    parts, rows = by_policy(result), []
    for name, part in parts.items():
        alpha = 1.0 if looks.policy_dash(name) == "solid" else 0.55
        look = {
            "label": title_in(part),
            "color": looks.policy_color(name),
            "alpha": alpha,
        }
        rows.append(look | {"values": part["pulls"].values[-1]})
    oracle = next((part["oracle_pulls"].values[-1] for part in parts.values()), np.zeros(1))
    rows.insert(0, {"label": "Oracle", "color": looks.GREY, "alpha": 0.2, "values": oracle})
    names = names if names and parts else [looks.arm_name(k) for k in range(len(oracle))]
    return elements.bars(f"Pulls of each arm · {remark}", "Arm", "Expected pulls", names, rows)


def by_policy(result: Any) -> Mapping[str, Any]:
    if not hasattr(result, "coords"):
        return result or {}
    parts = [result.sel(policy=p) for p in result.policy] if "policy" in result.dims else [result]
    return {part["policy"].item(): part for part in parts}


def with_spread(part: Any) -> Any:
    if "regret_quantile" not in part.variables:
        raise ValueError("result: it has no spread; evaluate with spread=True")
    return part


def title_in(part: Any) -> str:
    return looks.policy_title(part.variables["policy"].item(), part.variables["caveat"].item())


def _lines(variable: str, result: Any, pinned: Any, fading: Any) -> list[Path]:
    dotted = {"dash": "dotted", "width": 2.5, "alpha": 1.0, "band": None, "key": ""}
    pins = [p | dotted | {"label": f"{p['label']}, pinned"} for p in _curves(pinned, variable)]
    if pins:
        pins.append(line("", [], [], looks.GREY, "dotted", key="Pinned"))
    faint = [path | {"label": "", "key": "", "alpha": 0.15} for path in _curves(fading, variable)]
    return [*_curves(result, variable), *pins, *faint]


def _quantiles(part: Any) -> list[Path]:
    kept = part["regret_quantile"].dropna("round")  # a long simulation passes over some rounds
    color, lines = looks.policy_color(part["policy"].item()), []
    for levels in (0.05, 0.95), (0.25, 0.75):
        low, high = (kept.sel(quantile=level).values for level in levels)
        for level, y, band in zip(levels, (low, high), (None, (low, high)), strict=True):
            label = f"{100 * level:.0f}th percentile"
            lines.append(line(label, kept["round"], y, color, width=0.6, band=band, key=""))
    return lines


def _curves(result: Any, variable: str) -> list[Path]:
    lines = []
    for name, part in by_policy(result).items():
        y, errors = part.variables[variable].values, part.variables.get(f"{variable}_se")
        look = {"band": elements.margins(y, errors), **looks.policy_stroke(name)}
        lines.append(line(title_in(part), part.variables["round"].values, y, **look))
    return lines

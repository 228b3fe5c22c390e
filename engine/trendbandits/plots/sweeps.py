"""The chart of what `sweep` returns: lines over one axis, or a heatmap over two."""

from typing import Any

import numpy as np

from trendbandits.evaluation.spread import MEASURES as SPREAD
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, dots, line
from trendbandits.scenario.sweep import SweepMeasure

_MEASURES = {
    "regret": ("Regret after the last round", "Expected regret"),
    "loss": ("Reward lost against {}", "Expected loss"),
    "winner": ("Regret after the last round · dots: the winner", "Expected regret"),
    "reward_sd": (SPREAD["reward_sd"], "Standard deviation"),
    "regret_p95": (SPREAD["regret_p95"], "Regret"),
    "wrong_pick": (SPREAD["wrong_pick"], "Chance"),
    "pick_bias": ("Bias of the observed rate of the arm that looks best", "Bias"),
}
_MARKED_POINTS = 40
_NEGATIVE = 1e-6  # of the largest loss


def sweep(result: Any, measure: SweepMeasure = "regret", policy: str | None = None) -> Chart:
    """A heatmap is of one `policy`, by default the first that is not optimal."""
    names = result["policy"].values.tolist()
    axes = [(result[d].attrs.get("long_name", d), result[d].values) for d in result["winner"].dims]
    if measure == "loss" and "loss" not in result:
        raise ValueError('measure: the loss needs "optimal" among the policies')
    if measure not in result:
        raise ValueError(f"measure: {measure} needs a sweep with spread=True")
    if len(axes) == 1:
        return _lines(result, measure, names, *axes[0])
    if measure == "winner":
        return _winners(result, names, axes)
    policy = policy or next((name for name in names if name != "optimal"), "optimal")
    values, (title, label) = result[measure].sel(policy=policy).values.T, _words(result, measure)
    missing, reach = np.isnan(values), np.nanmax(np.abs(values), initial=0)
    signed = np.nanmin(values, initial=0) < -_NEGATIVE * reach  # red stays worse than optimal
    return elements.heatmap(
        f"{_title(result, policy)}: {title[0].lower()}{title[1:]}{_gaps(missing)}",
        axes[0],
        axes[1],
        (label, values),
        looks.DIVERGING if signed else looks.HEAT,
        scale=(-reach if signed else 0, reach or 1),
        muted=missing,
    )


def _title(result: Any, policy: str) -> str:
    return looks.policy_title(policy, "caveat" in result.coords and any(result["caveat"].values))


def _words(result: Any, measure: SweepMeasure) -> tuple[str, str]:
    title, label = _MEASURES[measure]
    return title.format(_title(result, "optimal")), label


def _gaps(missing: np.ndarray) -> str:
    return " · grey: no result" * bool(missing.any())


def _lines(
    result: Any, measure: SweepMeasure, names: list[str], label: str, x: np.ndarray
) -> Chart:
    variable, lines, marks = "regret" if measure == "winner" else measure, [], []
    winners = [each.split(" = ") for each in result["winner"].values]
    errors = result.get(f"{variable}_se", 0 * result[variable]).values
    for name, y, error in zip(names, result[variable].values, errors, strict=True):
        look = {"band": elements.margins(y, error), **looks.policy_stroke(name)}
        lines.append(line(_title(result, name), x, y, **look))
        marked, size = np.isfinite(y) & (x.size <= _MARKED_POINTS), 6
        if measure == "winner":
            marked, size = np.array([name in each for each in winners]), 14
        marks.append(dots(x[marked], y[marked], look["color"], size))
    (title, y_label), room = _words(result, measure), 0.02 * (np.ptp(x) or 1)
    title += " · shaded: 95% confidence" * any(path["band"] for path in lines)
    title += " · some points have no result" * bool(result[variable].isnull().any())
    span = x[0] - room, x[-1] + room
    return elements.curves(title, label, y_label, lines, marks, x_range=span)


def _winners(result: Any, names: list[str], axes: list[Any]) -> Chart:
    winners = result["winner"].values.T
    missing, values = winners == "", np.full(winners.shape, np.nan)
    classes: dict[str, str] = {}
    for name in (name for name in names if (winners == name).any()):
        color = looks.policy_color(name)
        while color in classes.values():  # lines tell such policies apart by their dashes
            color = "#" + bytes((part + 255) // 2 for part in bytes.fromhex(color[1:])).hex()
        values[winners == name], classes[_title(result, name)] = len(classes), color
    if (tied := np.isnan(values) & ~missing).any() or not classes:
        values[tied], classes["Tie"] = len(classes), "#5F6670"
    return elements.heatmap(
        f"The policy with the least regret{_gaps(missing)}",
        axes[0],
        axes[1],
        ("Winner", values),
        list(classes.values()),
        classes=list(classes),
        muted=missing,
    )

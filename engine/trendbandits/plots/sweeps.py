"""The chart of what `sweep` returns: lines over one axis, or a heatmap over two."""

from typing import Any

import numpy as np

from trendbandits.evaluation.spread import MEASURES as SPREAD
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import ByKey, Chart, Dots, Line, axis
from trendbandits.plots.heatmaps import Scale, Side, heatmap
from trendbandits.scenario.sweep import SweepMeasure

# The title of each measure's plot, and the label of its values.
_MEASURES = {
    "regret": ("Regret after the last round", "Expected regret"),
    "loss": ("Reward lost against {}", "Expected loss"),
    "winner": ("Regret after the last round · dots: the winner", "Expected regret"),
    "reward_sd": (SPREAD["reward_sd"], "Standard deviation"),
    "regret_p95": (SPREAD["regret_p95"], "Regret"),
    "wrong_pick": (SPREAD["wrong_pick"], "Chance"),
    "pick_bias": ("Bias of the observed rate of the arm that looks best", "Bias"),
}
_MOST_MARKED_POINTS = 40
_NEGATIVE = 1e-6  # of the largest loss
_TIE_COLOR = "#5F6670"


def sweep(result: Any, measure: SweepMeasure = "regret", policy: str | None = None) -> Chart:
    """A chart of the `result` of `tb.sweep`: curves for one axis, or a heatmap for two.

    `measure` is "regret", "loss" or "winner". After a sweep with `spread=True` it may also be
    "reward_sd", "regret_p95", "wrong_pick" or "pick_bias". A heatmap shows one `policy`, by default
    the first that is not "optimal".

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.sweep(tb.Scenario(problem=problem), "horizon=2:6:3")
    >>> chart = plots.sweep(result, measure="loss")
    """
    if measure == "loss" and "loss" not in result:
        raise ValueError('measure: the loss needs "optimal" among the policies')
    if measure not in result:
        raise ValueError(f"measure: {measure} needs a sweep with spread=True")
    names = result["policy"].values.tolist()
    strokes = looks.policy_strokes(names)
    sides = [
        Side(name, result[name].attrs.get("long_name", name), result[name].values)
        for name in result["winner"].dims
    ]
    if len(sides) == 1:
        return _lines(result, measure, strokes, sides[0])
    if measure == "winner":
        return _winners(result, strokes, x=sides[0], y=sides[1])
    policy = policy or next((name for name in names if name != "optimal"), "optimal")
    return _map_of(result, measure, policy, x=sides[0], y=sides[1])


def _lines(
    result: Any, measure: SweepMeasure, strokes: dict[str, looks.Stroke], side: Side
) -> Chart:
    variable = "regret" if measure == "winner" else measure
    x = np.asarray(side.centres)
    winners = [each.split(" = ") for each in result["winner"].values]
    errors = result.get(f"{variable}_se")
    lines = {}
    marks = {}
    for number, (name, stroke) in enumerate(strokes.items()):
        y = result[variable].values[number]
        band = elements.margins(y, None if errors is None else errors.values[number])
        lines[name] = Line(x, y, stroke, _title(result, name), band)
        if measure == "winner":
            won = np.array([name in each for each in winners])
            marks[name] = Dots(x[won], y[won], stroke.color, size=14)
        elif x.size <= _MOST_MARKED_POINTS:
            known = np.isfinite(y)
            marks[name] = Dots(x[known], y[known], stroke.color, size=6)

    title, label = _words(result, measure)
    if any(line.band is not None for line in lines.values()):
        title += " · shaded: 95% confidence"
    if result[variable].isnull().any():
        title += " · some points have no result"
    room = 0.02 * (np.ptp(x) or 1)
    return elements.compose(
        title,
        axis(side.name, side.label, (x[0] - room, x[-1] + room), counts=not (x % 1).any()),
        axis(variable, label),
        [ByKey("policy", lines), ByKey("policy", marks)],
    )


def _map_of(result: Any, measure: SweepMeasure, policy: str, x: Side, y: Side) -> Chart:
    values = result[measure].sel(policy=policy).values.T
    title, label = _words(result, measure)
    reach = np.nanmax(np.abs(values), initial=0) or 1
    lowest = np.nanmin(values, initial=0)
    if lowest < -_NEGATIVE * reach:  # red stays worse than optimal
        scale = Scale(measure, label, looks.DIVERGING, (-reach, reach))
    else:
        scale = Scale(measure, label, looks.HEAT, (0, reach))
    title = f"{_title(result, policy)}: {title[0].lower()}{title[1:]}"
    return _with_gaps(title, x, y, values, scale)


def _winners(result: Any, strokes: dict[str, looks.Stroke], x: Side, y: Side) -> Chart:
    winners = result["winner"].values.T
    values = np.full(winners.shape, np.nan)
    classes: list[str] = []
    colors = []
    for name, stroke in strokes.items():
        if (winners == name).any():
            values[winners == name] = len(classes)
            classes.append(_title(result, name))
            colors.append(stroke.color)
    tied = np.isnan(values) & (winners != "")
    if tied.any() or not classes:
        values[tied] = len(classes)
        classes.append("Tie")
        colors.append(_TIE_COLOR)
    scale = Scale("winner", "Winner", colors, classes=classes)
    return _with_gaps("The policy with the least regret", x, y, values, scale)


def _with_gaps(title: str, x: Side, y: Side, values: np.ndarray, scale: Scale) -> Chart:
    missing = np.isnan(values)
    if missing.any():
        return heatmap(f"{title} · grey: no result", x, y, values, scale, grey=missing)
    return heatmap(title, x, y, values, scale)


def _title(result: Any, policy: str) -> str:
    near_optimal = "caveat" in result.coords and any(result["caveat"].values)
    return looks.policy_title(policy, near_optimal)


def _words(result: Any, measure: SweepMeasure) -> tuple[str, str]:
    title, label = _MEASURES[measure]
    best = _title(result, "optimal")
    if "bound" in result:
        best += ", or the bound beyond its reach"
    return title.format(best), label

"""The charts of what `evaluate` returns.

Each also takes a mapping from policies to their parts of such a result. `among` lists all the
policies that are compared, so that each has the same colour on plots that show only some of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trendbandits.evaluation.bound import Bound
from trendbandits.model.rounding import only_rounding
from trendbandits.plots import bars, elements, looks, spans
from trendbandits.plots.bars import BarSeries
from trendbandits.plots.drafts import Draft
from trendbandits.plots.elements import ByKey, CentredText, Chart, ChartPart, Dots, Line, axis
from trendbandits.plots.looks import Stroke
from trendbandits.plots.spans import Wanted

ROUND = axis("round", "Round", counts=True)
_BOUND_LENGTH = 0.15  # of the plot's width
_ORACLE_COLOR = f"{looks.GREY}55"


def regret(
    result: Any,
    pinned: Any = None,
    fading: Any = None,
    quantiles_of: str | None = None,
    *,
    among: Sequence[str] = (),
    bound: Bound | None = None,
) -> Chart:
    """A curve of each policy's regret by round, from the `result` of `evaluate` or `run`.

    Simulated curves have a 95% band. `pinned` and `fading` are further results, whose curves are
    dotted and faint. `quantiles_of` names a policy whose single runs are shaded, which needs a
    result with `spread=True`. `bound`, from `tb.bound`, is marked at the last round, which is the
    one that it holds for. `among` lists all the policies that you compare, so that each keeps its
    colour across plots.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> chart = plots.regret(tb.evaluate(problem, ["optimal", "ucb1"]))
    """
    return regret_draft(result, pinned, fading, quantiles_of, among=among, bound=bound).chart()


def regret_draft(
    result: Any,
    pinned: Any,
    fading: Any,
    quantiles_of: str | None,
    *,
    among: Sequence[str],
    bound: Bound | None,
) -> Draft:
    current = by_policy(result)
    pins = by_policy(pinned)
    faint = by_policy(fading)
    strokes = looks.policy_strokes([*among, *current, *faint, *pins])
    lines = _lines("regret", current, strokes)
    title = "Regret: reward lost against the oracle"
    if pins:
        title += " · dotted: pinned"
    quantiles = None
    if quantiles_of:
        shaded = with_spread(current[quantiles_of])
        lines = {name: replace(line, band=None) for name, line in lines.items()}
        quantiles = _quantiles(shaded, strokes[quantiles_of].color)
        if runs_differ(shaded):
            title += f" · shaded: the middle 50% and 90% of {title_in(shaded)}'s runs"
        else:
            title += f" · {title_in(shaded)}'s runs hardly differ, so none is shaded"
    elif any(line.band is not None for line in lines.values()):
        title += " · shaded: 95% confidence"

    every = [*current.values(), *pins.values()]
    span: Wanted = (-0.05, 1) if all(_has_no_regret(part) for part in every) else (None, None)
    if span[0] is None and _in_batches(every):  # its first point is a whole batch in
        span = 0, None
    parts = [
        ByKey("policy", lines),
        quantiles,
        *_beside("regret", pins, faint, strokes),
        *_bound_marks(bound, current),
        CentredText("" if every else "No curves to show"),
    ]
    return Draft(title, _time_axis(every), axis("regret", "Expected regret", at_least=span), parts)


def _bound_marks(bound: Bound | None, current: Mapping[str, Any]) -> list[ChartPart]:
    if bound is None or not current:
        return []
    rounds = next(iter(current.values())).variables["round"].values
    last = rounds[-1]
    start = last - _BOUND_LENGTH * (last - rounds[0])
    return [
        Line([start, last], [bound.regret] * 2, looks.BOUND, "Bound"),
        Dots([last], [bound.regret], looks.BOUND.color),
    ]


def greedy_gain(
    result: Any,
    means: Sequence[float] | None = None,
    pinned: Any = None,
    fading: Any = None,
    *,
    among: Sequence[str] = (),
) -> Chart:
    """A curve of each policy's μ_g by round, from the `result` of `evaluate` or `run`.

    If the true `means` are given, a dashed line marks the best of them. `pinned` and `fading` are
    further results, whose curves are dotted and faint. `among` lists all the policies that you
    compare, so that each keeps its colour across plots.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.evaluate(problem, ["optimal", "ucb1"], means=(0.4, 0.6))
    >>> chart = plots.greedy_gain(result, means=(0.4, 0.6))
    """
    return greedy_gain_draft(result, means, pinned, fading, among=among).chart()


def greedy_gain_draft(
    result: Any, means: Sequence[float] | None, pinned: Any, fading: Any, *, among: Sequence[str]
) -> Draft:
    current = by_policy(result)
    pins = by_policy(pinned)
    faint = by_policy(fading)
    strokes = looks.policy_strokes([*among, *current, *faint, *pins])
    parts: list[ChartPart] = [
        ByKey("policy", _lines("greedy_gain", current, strokes)),
        *_beside("greedy_gain", pins, faint, strokes),
    ]
    every = [*current.values(), *pins.values(), *faint.values()]
    span: Wanted = None, None
    if means and every:
        best = max(means)
        rounds = max(part.variables["round"].values[-1] for part in every)
        parts.append(
            Line([1, rounds], [best, best], Stroke(looks.GREY, "dashed", 1.5), "Best mean")
        )
        gains = spans.finite([[best], *(part.variables["greedy_gain"].values for part in every)])
        span = _gain_span(gains, means)
    if means and len(set(means)) == 1:
        parts.append(CentredText("The means are equal, so the gain cannot change"))
    title = "μ_g: true mean of the arm that looks best"
    gain = axis("greedy_gain", "Greedy gain, μ_g", at_least=span)
    return Draft(title, _time_axis(every), gain, parts)


def pulls(
    result: Any,
    names: Sequence[str] = (),
    remark: str = "pale: the oracle",
    *,
    among: Sequence[str] = (),
) -> Chart:
    """Bars of how often each policy, and the oracle, pulls each arm in all.

    `result` is what `evaluate` or `run` returns. `names` are what to call the arms. `remark` ends
    the title. `among` lists all the policies that you compare, so that each keeps its colour across
    plots.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.evaluate(problem, ["optimal", "ucb1"], means=(0.4, 0.6))
    >>> chart = plots.pulls(result, names=problem.names)
    """
    parts = by_policy(result)
    strokes = looks.policy_strokes([*among, *parts])
    oracle = next((part.variables["oracle_pulls"].values[-1] for part in parts.values()), [0.0])
    series = {"oracle": BarSeries("Oracle", _ORACLE_COLOR, np.asarray(oracle))}
    for name, part in parts.items():
        final = part.variables["pulls"].values[-1]
        series[name] = BarSeries(title_in(part), strokes[name].color, final)
    if not (names and parts):
        names = [looks.arm_name(arm) for arm in range(len(oracle))]
    y = axis("pulls", "Expected pulls", (0, None))
    return bars.by_arm_and_policy(f"Pulls of each arm · {remark}", y, names, series)


def by_policy(result: Any) -> Mapping[str, Any]:
    """Each policy's part of a result, which may also be None or such a mapping already."""
    if not hasattr(result, "coords"):
        return result or {}
    if "policy" not in result.dims:
        return {result["policy"].item(): result}
    return {name: result.sel(policy=name) for name in result["policy"].values.tolist()}


def with_spread(part: Any) -> Any:
    if "regret_quantile" not in part.variables:
        raise ValueError("result: it has no spread; evaluate with spread=True")
    return part


def runs_differ(part: Any) -> bool:
    """Whether the band of a policy's regret has any width. Round-robin's, for one, has none."""
    quantiles = part.variables["regret_quantile"].values
    widest = np.nanmax(quantiles[:, -1] - quantiles[:, 0])
    return not only_rounding(widest, part.variables["reward"].values[-1])


def title_in(part: Any) -> str:
    """What to call the policy whose part of a result this is."""
    return looks.policy_title(part.variables["policy"].item(), part.variables["caveat"].item())


def _time_axis(parts: Sequence[Any]) -> Any:
    """In batches, a curve's rounds are the pulls made when each batch ends."""
    return ROUND.clone(label="Pulls made") if _in_batches(parts) else ROUND


def _in_batches(parts: Sequence[Any]) -> bool:
    return any("batch" in part.variables for part in parts)


def _has_no_regret(part: Any) -> bool:
    variables = part.variables
    return bool(only_rounding(variables["regret"].values.max(), variables["reward"].values[-1]))


def _gain_span(gains: np.ndarray, means: Sequence[float]) -> Wanted:
    if len(set(means)) == 1:
        room = max(means) or 1.0
        return gains.min() - 0.05 * room, gains.max() + 0.2 * room
    room = np.ptp(gains) + 0.015 * max(means)
    return gains.min() - 0.05 * room, gains.max() + 0.08 * room


def _lines(
    variable: str, parts: Mapping[str, Any], strokes: Mapping[str, Stroke]
) -> dict[str, Line]:
    lines = {}
    for name, part in parts.items():
        y = part.variables[variable].values
        band = elements.margins(y, part.variables.get(f"{variable}_se"))
        lines[name] = Line(part.variables["round"].values, y, strokes[name], title_in(part), band)
    return lines


def _beside(
    variable: str, pins: Mapping[str, Any], faint: Mapping[str, Any], strokes: Mapping[str, Stroke]
) -> list[ChartPart]:
    """The pinned curves with their one entry in the legend, and the fading ones."""
    dotted = {
        name: Line(
            line.x,
            line.y,
            Stroke(line.stroke.color, "dotted"),
            label=f"{line.label}, pinned",
            in_legend=False,
        )
        for name, line in _lines(variable, pins, strokes).items()
    }
    parts: list[ChartPart] = [ByKey("policy", dotted)]
    if pins:
        parts.append(Line([], [], Stroke(looks.GREY, "dotted"), "Pinned"))
    for line in _lines(variable, faint, strokes).values():
        parts.append(Line(line.x, line.y, replace(line.stroke, alpha=0.15)))
    return parts


def _quantiles(part: Any, color: str) -> ByKey:
    kept = part["regret_quantile"].dropna("round")  # a long simulation passes over some rounds
    lines = {}
    for lower, upper in (0.05, 0.95), (0.25, 0.75):
        low = kept.sel(quantile=lower).values
        high = kept.sel(quantile=upper).values
        for level, y, band in (lower, low, None), (upper, high, (low, high)):
            label = f"{100 * level:.0f}th percentile"
            thin = Stroke(color, width=0.6)
            lines[level] = Line(kept["round"].values, y, thin, label, band, in_legend=False)
    return ByKey("quantile", lines)

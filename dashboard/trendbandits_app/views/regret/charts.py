"""The regret tab's charts, from one evaluated dataset for each policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trendbandits.policies import POLICIES
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.plots.specs import BarChart, Bars, Line, LineChart, Marks, Range, Rule

Curves = Mapping[str, Any]  # policy: its xarray.Dataset, with the policy dimension selected away

STANDARD_ERRORS = 1.96  # a 95% band
_ROUNDING = 1e-9  # of the reward


@dataclass(frozen=True)
class Shown:
    scenario: Scenario
    current: Curves
    pinned: Curves = field(default_factory=dict)
    fading: Curves = field(default_factory=dict)  # older curves whose successors are on their way


def regret_chart(shown: Shown) -> LineChart:
    keys = [" · dotted: pinned"] if shown.pinned else []
    if any("regret_se" in curves for curves in shown.current.values()):
        keys.append(" · shaded: 95% confidence")
    every = [*shown.current.values(), *shown.pinned.values()]
    none = all(
        each["regret"].values.max() <= _ROUNDING * each["reward"].values[-1] for each in every
    )
    return LineChart(
        title="Regret: reward lost against the oracle" + "".join(keys),
        x_label="Round",
        y_label="Expected regret",
        lines=_lines(shown, "regret"),
        y_range=(-0.05, 1) if none else (None, None),
        message="" if shown.current or shown.pinned else "No curves to show",
        **_single_round(shown, "regret"),
    )


def gain_chart(shown: Shown) -> LineChart:
    means, lines = shown.scenario.means, _lines(shown, "greedy_gain")
    span: Range = None, None
    equal = len(set(means or ())) == 1
    if means and lines:  # leave room for the best mean's line and its label
        values = np.concatenate([[max(means)], *(line.y for line in lines)])
        room = 1.0 if equal else np.ptp(values) + 0.01
        span = float(values.min() - 0.05 * room), float(values.max() + 0.2 * room)
    return LineChart(
        title="μ_g: true mean of the arm that looks best",
        x_label="Round",
        y_label="μ_g",
        lines=lines,
        y_range=span,
        rules=(Rule("y", max(means), "best mean"),) if means and shown.current else (),
        message="The means are equal, so μ_g cannot change" if equal else "",
        **_single_round(shown, "greedy_gain"),
    )


def pulls_chart(shown: Shown) -> BarChart:
    scenario = shown.scenario
    arms = scenario.problem.arms
    even = scenario.means is None and len(set(arms)) == 1 == len(set(scenario.true_trends or [0]))
    remark = "alike arms average the same" if even else "hatched: the oracle"
    bars = [
        Bars(POLICIES[name].title, curves["pulls"].values[-1], theme.policy_color(name), alpha)
        for name, curves in shown.current.items()
        for alpha in [1.0 if theme.policy_dash(name) == "solid" else 0.55]
    ]
    if shown.current:
        oracle = next(iter(shown.current.values()))["oracle_pulls"].values[-1]
        bars.insert(0, Bars("Oracle", oracle, theme.GREY, hatched=True))
    return BarChart(
        title=f"Pulls of each arm · {remark}",
        x_label="",
        y_label="Expected pulls",
        categories=tuple(map(theme.arm_name, range(len(arms)))),
        bars=tuple(bars),
    )


def _lines(shown: Shown, variable: str) -> tuple[Line, ...]:
    fading = [replace(line, label="", alpha=0.15) for line in _curves(shown.fading, variable)]
    pinned = [
        replace(
            line,
            label=f"{line.label}, pinned",
            dash="dotted",
            width=2.5,
            alpha=1.0,
            band=None,
            in_legend=False,
        )
        for line in _curves(shown.pinned, variable)
    ]
    return (*_curves(shown.current, variable), *pinned, *fading)


def _curves(by_policy: Curves, variable: str) -> list[Line]:
    lines = []
    for name, curves in by_policy.items():
        y, band = curves[variable].values, None
        if f"{variable}_se" in curves:
            margin = STANDARD_ERRORS * curves[f"{variable}_se"].values
            band = y - margin, y + margin
        rounds, look = np.arange(1, y.size + 1), theme.policy_stroke(name)
        lines.append(Line(POLICIES[name].title, rounds, y, band=band, **look))
    return lines


def _single_round(shown: Shown, variable: str) -> dict[str, Any]:
    """A curve of one point has no length, so it is drawn as a mark."""
    if shown.scenario.problem.horizon > 1:
        return {}
    lines = _curves(shown.current, variable)
    return {"marks": tuple(Marks("", line.x, line.y, line.color) for line in lines)}

"""What the advice rests on: the posteriors, and the trends from here on."""

import numpy as np

from trendbandits.model.problem import Problem
from trendbandits_app import theme
from trendbandits_app.plots.beta import density
from trendbandits_app.plots.specs import Line, LineChart, Marks

_VISIBLE = 1e-3  # of a density's peak


def posterior_chart(ahead: Problem, names: list[str]) -> LineChart:
    curves = [density(*arm.prior) for arm in ahead.arms]
    # Long histories make narrow peaks, so the axis closes in on them.
    seen = np.concatenate([x[y >= _VISIBLE * y.max()] for x, y in curves])
    room = 0.1 * np.ptp(seen) + 1e-9
    return LineChart(
        title="What the outcomes say about each mean",
        x_label="Mean: the chance of success",
        y_label="Posterior density",
        lines=tuple(
            Line(names[arm], x, y, theme.arm_color(arm), band=(0 * y, y))
            for arm, (x, y) in enumerate(curves)
        ),
        x_range=(max(0.0, seen.min() - room), min(1.0, seen.max() + room)),
        y_range=(0, None),
    )


def trend_chart(ahead: Problem, names: list[str]) -> LineChart:
    payouts = [arm.trend.payouts(ahead.horizon) for arm in ahead.arms]
    pulls, top = np.arange(1, ahead.horizon + 1), np.max(payouts) or 1.0
    # An arm is thicker for each later one that coincides with it somewhere, so that all show.
    covering = [
        sum((y == later).any() for later in payouts[k + 1 :]) for k, y in enumerate(payouts)
    ]
    widths = 2.5 + np.multiply(covering, min(2, 4 / max(*covering, 1)))
    return LineChart(
        title="Each arm's trend from here on",
        x_label="The arm's next pulls",
        y_label="A success pays",
        lines=tuple(
            Line(names[arm], pulls, y, theme.arm_color(arm), width=widths[arm])
            for arm, y in enumerate(payouts)
        ),
        marks=tuple(Marks("", [1], y[:1], theme.arm_color(arm)) for arm, y in enumerate(payouts)),
        y_range=(-0.05 * top, 1.1 * top),
    )

"""The chart of a trend fitted to a log."""

import numpy as np

from trendbandits.data.trend_fit import TrendFit
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, dots, line


def fit(found: TrendFit) -> Chart:
    """Each arm's fitted chance of success, over its rates in bins with their 95% intervals."""
    whiskers, curves, marks = [], [], []
    for k, name in enumerate(found.names):
        rates, color = found.rates[found.rates["arm"] == name], looks.arm_color(k)
        ends = np.column_stack([rates["low"], rates["high"], np.full(len(rates), np.nan)])
        at = np.repeat(rates["exposure"].to_numpy(), 3)
        whiskers.append(line("", at, ends.ravel(), color, width=1.5, alpha=0.45))
        curves.append(line(name, found.curves.index, found.curves[name], color, width=3))
        marks.append(dots(rates["exposure"], rates["rate"], color, size=6))
    return elements.curves(
        "The fitted chance · dots: the log's rates, with 95% intervals",
        found.exposure or "The arm's own pull, n",
        "Chance of success",
        [*whiskers, *curves],
        marks,
        y_range=(0, None),
    )

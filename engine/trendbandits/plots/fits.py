"""The chart of a trend fitted to a log."""

import numpy as np

from trendbandits.data.log import fitted_outcome
from trendbandits.data.trend_fit import TrendFit
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import ByKey, Chart, Dots, Line, axis
from trendbandits.plots.looks import Stroke


def fit(found: TrendFit) -> Chart:
    """A curve of each arm's fitted chance of success or mean amount, over what the log shows.

    `found` is what `fit_trend` returns. Dots mark the log's rates in bins, with 95% intervals.

    >>> import pandas as pd
    >>> import trendbandits as tb
    >>> days = pd.DataFrame({"arm": "Sale", "pulls": 1000, "clicks": [400, 260, 170, 110, 70]})
    >>> from trendbandits import plots
    >>> chart = plots.fit(tb.fit_trend(tb.read_log(days)))
    """
    curves = {}
    whiskers = {}
    marks = {}
    for arm, name in enumerate(found.names):
        color = looks.arm_color(arm)
        fitted = found.curves[name]
        curves[arm] = Line(fitted.index, fitted, Stroke(color, width=3), name)
        rates = found.rates[found.rates["arm"] == name]
        breaks = np.full(len(rates), np.nan)
        ends = np.column_stack([rates["low"], rates["high"], breaks]).ravel()
        places = np.repeat(rates["exposure"].to_numpy(), 3)
        whiskers[arm] = Line(places, ends, Stroke(color, width=1.5, alpha=0.45))
        marks[arm] = Dots(rates["exposure"], rates["rate"], color, size=6)
    terms = fitted_outcome(found.log).terms
    return elements.compose(
        terms.fit_title,
        axis("exposure", found.exposure or "The arm's own pull, n"),
        axis(*terms.fit_axis),
        [ByKey("arm", curves), ByKey("arm", whiskers), ByKey("arm", marks)],
    )

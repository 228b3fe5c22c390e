"""Results as ordinary HoloViews objects. The dashboard and its exports draw these same ones.

Their dimensions have the names that the results use, so `select`, `opts`, `*` and `+` work as they
do on any element. Each has options for both the Bokeh and the Matplotlib back end, and `save`
follows those for Matplotlib unless it writes HTML.

A plot of several parts is an `Overlay`, and `get(0)` is its main layer. A curve of more than 4,000
points is thinned, so take numbers from the result and not from the plot.

>>> import trendbandits as tb
>>> from trendbandits import plots
>>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
>>> curves = plots.regret(tb.evaluate(problem, ["optimal", "ucb1"]))
>>> list(curves.dframe())
['policy', 'round', 'regret']
>>> chart = curves.select(policy="ucb1").opts(color="red") + plots.trend(problem)
"""

from trendbandits.plots.arms import count_states, posteriors, states, trend, trends_ahead
from trendbandits.plots.evaluation import greedy_gain, pulls, regret
from trendbandits.plots.fits import fit
from trendbandits.plots.game import costs, race
from trendbandits.plots.indices import index_map
from trendbandits.plots.lab import lab_chances, lab_estimates, lab_gain, lab_lead, lab_means
from trendbandits.plots.mistakes import error_block, error_map, errors
from trendbandits.plots.paper import save
from trendbandits.plots.room import arm_shares, class_scores, luck_and_skill
from trendbandits.plots.shares import shares
from trendbandits.plots.spread import pulls_distribution, regret_distribution
from trendbandits.plots.sweeps import sweep

__all__ = [
    "arm_shares",
    "class_scores",
    "costs",
    "count_states",
    "error_block",
    "error_map",
    "errors",
    "fit",
    "greedy_gain",
    "index_map",
    "lab_chances",
    "lab_estimates",
    "lab_gain",
    "lab_lead",
    "lab_means",
    "luck_and_skill",
    "posteriors",
    "pulls",
    "pulls_distribution",
    "race",
    "regret",
    "regret_distribution",
    "save",
    "shares",
    "states",
    "sweep",
    "trend",
    "trends_ahead",
]

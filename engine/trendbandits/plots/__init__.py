"""Results as ordinary HoloViews objects. The dashboard and its exports draw these same ones.

Their dimensions have the names that the results use, so `select`, `opts`, `*` and `+` work as they
do on any element. Each has options for both the Bokeh and the Matplotlib back end.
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

"""Bandits whose arms follow known trends.

Describe the arms with `Arm` and `trends`, and put them in a `Problem`. Then `solve` finds the best
policy, `evaluate` compares policies, and `advise` says what to pull next in a real experiment.
`read_log` and `fit_trend` start from your own data, and `trendbandits.plots` draws the results.
`presets` maps the name of each ready-made scenario to its `Scenario`.

Arms count from 0 and rounds from 1. Bad input, or a job too large for the memory at hand, raises a
ValueError that names the argument and the remedy. Every function here is safe to call from several
threads. The first call on a machine is slow, because it compiles the kernels.

>>> import trendbandits as tb
>>> scenario = tb.presets["Crossing the gap"]
>>> len(scenario.problem.arms)
2
"""

from types import MappingProxyType

from trendbandits.advice import advise
from trendbandits.data.log_reader import read_log
from trendbandits.data.payouts import read_payouts
from trendbandits.data.trend_fit import fit_trend
from trendbandits.evaluation.bound import bound
from trendbandits.evaluation.endings import final_states
from trendbandits.evaluation.evaluate import evaluate
from trendbandits.gaussian.gain import greedy_gain, selection_probabilities
from trendbandits.mistakes.survey import gittins_errors
from trendbandits.model import trends
from trendbandits.model.problem import Arm, GaussianArm, Problem
from trendbandits.runtime.control import Cancelled
from trendbandits.scenario.files import load_scenario, save_scenario
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import PRESETS, UNLISTED
from trendbandits.scenario.run import run
from trendbandits.solver.estimate import estimate
from trendbandits.solver.index import GittinsTable, gittins_index
from trendbandits.solver.solution import solve
from trendbandits.sweeps.run import sweep

presets = MappingProxyType(
    {preset.name: preset for group in (*PRESETS.values(), UNLISTED) for preset in group}
)

__all__ = [
    "Arm",
    "Cancelled",
    "GaussianArm",
    "GittinsTable",
    "Problem",
    "Scenario",
    "advise",
    "bound",
    "estimate",
    "evaluate",
    "final_states",
    "fit_trend",
    "gittins_errors",
    "gittins_index",
    "greedy_gain",
    "load_scenario",
    "presets",
    "read_log",
    "read_payouts",
    "run",
    "save_scenario",
    "selection_probabilities",
    "solve",
    "sweep",
    "trends",
]

"""Compiling the CPU kernels, or loading them from Numba's cache, ahead of the first job."""

from dataclasses import replace

from trendbandits.advice import advise
from trendbandits.evaluation.evaluate import evaluate
from trendbandits.game import hints
from trendbandits.game.game import Game
from trendbandits.gaussian.gain import greedy_gain
from trendbandits.kernels import backward, forward, gittins, simulation
from trendbandits.kernels.jit import is_cached
from trendbandits.mistakes.survey import survey
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Table
from trendbandits.policies import POLICIES
from trendbandits.runtime.control import Control
from trendbandits.solver.index import GittinsTable


def is_compiled() -> bool:
    """Whether the slowest kernels to compile have been cached since their source changed."""
    return all(map(is_cached, (backward.induct, forward.push, gittins.choose, simulation.play)))


def warm_up() -> None:
    problem = Problem((Arm(Table((1, 0, 1))),) * 2, horizon=4)
    survey(problem, "fh-gittins", Control())
    advise(replace(problem, trend_scales="chance"), (0, 0), (0, 0))
    greedy_gain([0, 1], [1, 1], [1, 1])
    for method in ("auto", "simulate"):
        evaluate(problem, list(POLICIES), method=method, runs=10, backend="cpu")
    for policy in POLICIES.values():
        hints.hint(Game.deal(problem, 0).with_moves([0]), policy, Control())
    GittinsTable(problem.arms[0], 2, "cpu").exact(1)
    evaluate(Problem(problem.arms[:1] * 3, horizon=2), ["planning-gittins"], backend="cpu")

"""Compiling the CPU kernels, or loading them from Numba's cache, ahead of the first job."""

from trendbandits.evaluation.evaluate import evaluate
from trendbandits.game.game import Game
from trendbandits.gaussian.gain import greedy_gain
from trendbandits.kernels import backward, forward, gittins
from trendbandits.kernels.jit import is_cached
from trendbandits.mistakes.survey import gittins_errors
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Table
from trendbandits.policies import POLICIES, planning
from trendbandits.solver.index import gittins_index
from trendbandits.solver.solution import solve


def is_compiled() -> bool:
    """Whether the slowest kernels to compile have been cached since their source changed."""
    return all(map(is_cached, (backward.induct, forward.push, gittins.choose)))


def warm_up() -> None:
    problem = Problem((Arm(Table((1, 0, 1))),) * 2, horizon=4)
    for method in ("exact", "simulate"):
        evaluate(problem, list(POLICIES), method=method, runs=10, backend="cpu")
    gittins_errors(problem)
    solve(problem, "cpu", keep_policy=False)
    gittins_index(problem.arms[0], 0, 0, 2)
    planning.explain(Bandit.of(problem))
    greedy_gain([0, 1], [1, 1], [1, 1])
    Game.deal(problem, 0).with_moves([0]).score  # noqa: B018
    evaluate(Problem(problem.arms[:1] * 3, horizon=2), ["planning-gittins"], backend="cpu")

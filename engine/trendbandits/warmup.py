"""Compiling the CPU kernels, or loading them from Numba's cache, ahead of the first job."""

from dataclasses import replace
from pathlib import Path

from trendbandits.advice import advise
from trendbandits.evaluation.bound import bound
from trendbandits.evaluation.evaluate import evaluate
from trendbandits.game import hints
from trendbandits.game.game import Game
from trendbandits.gaussian.gain import greedy_gain
from trendbandits.kernels import backward, forward, gittins, simulation
from trendbandits.kernels.numba_internals import folder_of, is_on_disk
from trendbandits.mistakes.survey import survey
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Table
from trendbandits.policies import POLICIES
from trendbandits.runtime.control import Control
from trendbandits.solver import retirement
from trendbandits.solver.index import GittinsTable
from trendbandits.solver.lookahead import Lookahead


def is_compiled() -> bool:
    """Whether the slowest kernels to compile have been cached since their source changed."""
    slowest = (backward.induct, forward.push, gittins.choose, simulation.play)
    return all(is_on_disk(kernel) for kernel in slowest)


def cache_folder() -> Path | None:
    """Where the compiled kernels are kept. None if there is nowhere to write them."""
    return folder_of(backward.induct)


def warm_up() -> None:
    """Run a tiny job of each sort."""
    arm = Arm(Table((1, 0, 1)))
    problem = Problem((arm, arm), horizon=4)
    survey(problem, "fh-gittins", Control())
    advise(replace(problem, trend_scales="chance"), successes=(0, 0), failures=(0, 0))
    greedy_gain(means=[0, 1], sds=[1, 1], counts=[1, 1])
    for method in ("auto", "simulate"):
        evaluate(problem, list(POLICIES), method=method, runs=10, backend="cpu")
    game = Game.deal(problem, seed=0).with_moves([0])
    for policy in POLICIES.values():
        hints.hint(game, policy, Control())
    retirement.decisions(Lookahead(arm, 1, remaining=1), 0.5, range(2), Control())
    GittinsTable(arm, horizon=2, backend="cpu").exact(remaining=1)
    evaluate(Problem((arm, arm, arm), horizon=2), ["planning-gittins"], backend="cpu")
    evaluate(Problem((Arm(), Arm()), horizon=201), ["planner"], runs=2, backend="cpu")
    bound(problem)
    in_batches = replace(problem, batch=2)
    splitting = ["optimal", "planner", "ucb1", "thompson", "planning-thompson"]
    evaluate(in_batches, splitting, runs=2, backend="cpu")

"""Compiling the CPU kernels, or loading them from Numba's cache, ahead of the first job."""

from pathlib import Path

from trendbandits.errors.survey import gittins_errors
from trendbandits.evaluation.evaluate import evaluate
from trendbandits.kernels import backward, forward, gittins
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Table
from trendbandits.policies import POLICIES


def is_compiled() -> bool:
    """Whether the slowest kernels to compile have been cached since their source changed."""
    for kernel in (backward.induct, forward.push, gittins.choose):
        source = Path(kernel.py_func.__code__.co_filename)
        cached = Path(kernel.stats.cache_path).glob(f"{source.stem}.{kernel.__name__}-*.nbi")
        if not any(index.stat().st_mtime >= source.stat().st_mtime for index in cached):
            return False
    return True


def warm_up() -> None:
    problem = Problem((Arm(Table((1, 0, 1))),) * 2, horizon=4)
    for method in ("exact", "simulate"):
        evaluate(problem, list(POLICIES), method=method, runs=10, backend="cpu")
    gittins_errors(problem)
    evaluate(Problem(problem.arms[:1] * 3, horizon=2), ["planning-gittins"], backend="cpu")

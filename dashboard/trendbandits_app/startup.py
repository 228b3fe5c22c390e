"""What happens once in a server's life."""

import gc
from functools import cache
from threading import Event, Thread

# Bokeh and Param use pandas once its import has begun, so that must not be left to a worker.
import pandas  # noqa: F401

from trendbandits import warmup
from trendbandits.backends import choice
from trendbandits.model.problem import Problem
from trendbandits.runtime import variables
from trendbandits.scenario.presets import DEFAULT
from trendbandits.scenario.run import run
from trendbandits_app.jobs.pool import POOL

_compiling = Event()


def compiling() -> bool:
    return _compiling.is_set()


@cache
def start() -> None:
    """Load the kernels in the background. The very first start has to compile them."""
    variables.check()
    if not warmup.is_compiled():
        _compiling.set()
    POOL.ready.clear()
    Thread(target=_warm_up, name="warm-up", daemon=True).start()


def _warm_up() -> None:
    try:
        run(DEFAULT.replace(problem=Problem(DEFAULT.problem.arms, horizon=4), backend="cpu"))
        POOL.ready.set()  # the opening page has what it needs
        gc.freeze()  # or the collector would stall a drag to walk the libraries' objects
        choice.open_ahead()
        if compiling():
            warmup.warm_up()
    finally:
        POOL.ready.set()
        _compiling.clear()

"""The FH-Gittins index of one arm, over its successes and failures."""

from functools import partial
from threading import Event

import numpy as np

from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Arm, Problem
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.errors import ErrorView
from trendbandits.solver.index import GittinsTable, table_seconds
from trendbandits_app.jobs.pool import Job
from trendbandits_app.views.errors import words

ABOUT = (
    "is the best reward per pull that an arm can promise if it may be dropped after any pull. "
    "FH-Gittins pulls the arm whose index is highest. Along a diagonal the arm has had equally "
    "many pulls, so the trend shows as diagonal bands."
)
_SECONDS_AN_ENTRY_AND_STEP = 8e-10


def job(problem: Problem, view: ErrorView) -> Job:
    """Raises ValueError, with the reason, if the table is out of reach."""
    arm, horizon, remaining = problem.arms[view.index_arm], problem.horizon, view.remaining or 1
    bracketing = table_seconds(Bandit.of(Problem((arm,), horizon)))
    steps = ((horizon - remaining + 1) * remaining) ** 2
    seconds = bracketing + _SECONDS_AN_ENTRY_AND_STEP * steps / threads.count()
    work = partial(_indices, arm, horizon, remaining, bracketing / seconds)
    return Job(("index", arm, horizon, remaining), work, seconds)


def title(view: ErrorView) -> str:
    left = "in the last round" if view.remaining == 1 else f"with {view.remaining} rounds left"
    return f"FH-Gittins index of {words.arm(view.index_arm)} {left}"


def _indices(
    arm: Arm, horizon: int, remaining: int, bracketing: float, progress: Progress, cancel: Event
) -> np.ndarray:
    report = Control(progress, cancel).part(0, bracketing).progress
    return GittinsTable(arm, horizon, progress=report, cancel=cancel).exact(
        remaining, cancel=cancel
    )

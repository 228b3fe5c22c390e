"""The FH-Gittins index of one arm, over its successes and failures."""

from dataclasses import replace
from functools import partial
from threading import Event

import numpy as np

from trendbandits import backends
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.errors import ErrorView
from trendbandits.solver import index
from trendbandits.words import arm_called
from trendbandits_app.jobs.pool import Job

ABOUT = (
    "is the best reward per pull that an arm can promise if it may be dropped after any pull. "
    "FH-Gittins pulls the arm whose index is highest. Along a diagonal the arm has had equally "
    "many pulls, so the trend shows as diagonal bands."
)


def job(problem: Problem, view: ErrorView, backend: str) -> Job:
    """Raises ValueError, with the reason, if the table is out of reach."""
    alone, remaining = replace(problem, arms=(problem.arms[view.index_arm],)), view.remaining or 1
    bandit, offer = Bandit.of(alone), backends.offer(backend)
    bracketing = offer.least(index.table_seconds(bandit), index.table_on_card(bandit))
    seconds = bracketing + offer.least(*index.settling(problem.horizon, remaining))
    work = partial(_indices, alone, remaining, backend, bracketing / seconds)
    return Job(("index", alone, remaining, backend), work, seconds)


def title(problem: Problem, view: ErrorView) -> str:
    left = "in the last round" if view.remaining == 1 else f"with {view.remaining} rounds left"
    return f"FH-Gittins index of {arm_called(problem.names, view.index_arm)} {left}"


def _indices(
    alone: Problem,
    remaining: int,
    backend: str,
    bracketing: float,
    progress: Progress,
    cancel: Event,
) -> np.ndarray:
    report = Control(progress, cancel).part(0, bracketing).progress
    given = alone.arms[0], alone.horizon, backend
    table = index.GittinsTable(
        *given, trend_scales=alone.trend_scales, progress=report, cancel=cancel
    )
    return table.exact(remaining, cancel=cancel)

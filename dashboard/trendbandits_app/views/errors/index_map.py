"""The FH-Gittins index of one arm, over its successes and failures."""

from dataclasses import replace
from functools import partial

import numpy as np

from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.runtime.control import Control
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
    alone = replace(problem, arms=(problem.arms[view.index_arm],))
    remaining = view.remaining or 1
    building, settling = index.seconds_for_table(Bandit.of(alone), remaining, backend)
    seconds = building + settling
    return Job.of(partial(_indices, alone, remaining, backend, building / seconds), seconds)


def title(problem: Problem, view: ErrorView) -> str:
    left = "in the last round" if view.remaining == 1 else f"with {view.remaining} rounds left"
    return f"FH-Gittins index of {arm_called(problem.names, view.index_arm)} {left}"


def _indices(
    alone: Problem, remaining: int, backend: str, bracketing: float, control: Control
) -> np.ndarray:
    """The indices by [successes, failures], with NaN in the states that cannot occur.

    `bracketing` is the share of the time that building the table takes.
    """
    table = index.GittinsTable(
        alone.arms[0],
        alone.horizon,
        backend,
        trend_scales=alone.trend_scales,
        progress=control.part(0, bracketing).progress,
        cancel=control.cancel,
    )
    indices = table.exact(remaining, cancel=control.cancel)
    successes, failures = np.indices(indices.shape)
    pulls = np.minimum(successes + failures, alone.horizon)
    return np.where(successes > Bandit.of(alone).most_successes[0, pulls], np.nan, indices)

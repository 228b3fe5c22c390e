"""The jobs of the error tab, and the state that their results single out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from trendbandits.mistakes.block import Block, open_block, opening_seconds
from trendbandits.mistakes.plan import plan
from trendbandits.mistakes.survey import survey
from trendbandits.model.problem import Problem
from trendbandits.plots.mistakes import plane
from trendbandits.runtime.control import Control
from trendbandits.scenario.errors import ErrorView
from trendbandits_app.jobs.pool import Job

Counts = tuple[int, ...]


@dataclass(frozen=True)
class Focus:
    """One state in its block."""

    problem: Problem
    view: ErrorView
    block: Block
    pulls: Counts
    successes: Counts

    @property
    def round(self) -> int:
        return sum(self.pulls) + 1

    def plane(self, by_state: np.ndarray) -> np.ndarray:
        """[the pair's second arm's successes, its first's], with the other arms' as they are."""
        return plane(by_state, self.view.pair, self.successes)


def jobs(problem: Problem, view: ErrorView, backend: str) -> dict[str, Job]:
    """Raises ValueError, with the reason, if the errors are out of reach."""
    examined, pulls = (problem, view.policy), view.pulls
    surveying = plan(*examined, backend).seconds
    work = partial(_controlled, survey, *examined, backend=backend)
    wanted = {"survey": Job(("errors", *examined, backend), work, surveying)}
    if pulls is not None:
        work = partial(_controlled, open_block, *examined, pulls, backend=backend)
        seconds = opening_seconds(*examined, backend)
        wanted["block"] = Job(("block", *examined, pulls, backend), work, seconds)
    return wanted


def focus_of(problem: Problem, view: ErrorView, results: dict[str, Any]) -> Focus | None:
    if view.pulls is None and (mistake := results["survey"].costliest):
        return Focus(problem, view, mistake.block, mistake.pulls, mistake.successes)
    if view.pulls is None or "block" not in results:
        return None
    block, bandit = results["block"], results["survey"].bandit
    most = bandit.most_successes[np.arange(bandit.arms), view.pulls].tolist()
    return Focus(problem, view, block, view.pulls, _worst(block, view, most))


def _worst(block: Block, view: ErrorView, most: list[int]) -> Counts:
    """Of the possible states that fit the choice: the costliest error, else the most visited."""
    chosen = [won and min(won, top) for won, top in zip(view.successes, most, strict=True)]
    open_ = tuple(
        slice(top + 1) if won is None else slice(won, won + 1)
        for won, top in zip(chosen, most, strict=True)
    )
    visits, shortfall = block.visits[open_], block.shortfall[open_]
    worst = np.lexsort([rank.ravel() for rank in (visits, shortfall, visits * shortfall)])[-1]
    found = zip(chosen, np.unravel_index(worst, visits.shape), strict=True)
    return tuple(int(at) if won is None else won for won, at in found)


def _controlled(work: Callable[..., Any], *given: Any, backend: str, **control: Any) -> Any:
    return work(*given, Control(**control), backend)

"""The jobs of the error tab, and the state that their results single out."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from trendbandits.mistakes.block import Block, open_block, opening_seconds
from trendbandits.mistakes.plan import plan
from trendbandits.mistakes.survey import survey
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.plots.mistakes import plane
from trendbandits.scenario.errors import ErrorView
from trendbandits_app.jobs.pool import Job

ArmCounts = tuple[int, ...]  # of pulls or of successes, one for each arm


@dataclass(frozen=True)
class Focus:
    """One state in its block."""

    problem: Problem
    view: ErrorView
    block: Block
    pulls: ArmCounts
    successes: ArmCounts

    @property
    def round(self) -> int:
        return sum(self.pulls) + 1

    def plane(self, by_state: np.ndarray) -> np.ndarray:
        """The values by [the pair's second arm's successes, its first's], in this state's plane."""
        return plane(by_state, self.view.pair, self.successes)


def jobs(problem: Problem, view: ErrorView, backend: str) -> dict[str, Job]:
    """Raises ValueError, with the reason, if the errors are out of reach."""
    if view.pulls is not None and view.pulled is not None:
        # No policy is examined, and the plainest gives the same Q values as any.
        opening = partial(open_block, problem, "random", view.pulls, backend=backend)
        return {"block": Job.of(opening, plan(problem, "random", backend).seconds)}
    surveying = partial(survey, problem, view.policy, backend=backend)
    wanted = {"survey": Job.of(surveying, plan(problem, view.policy, backend).seconds)}
    if view.pulls is not None:
        opening = partial(open_block, problem, view.policy, view.pulls, backend=backend)
        wanted["block"] = Job.of(opening, opening_seconds(problem, view.policy, backend))
    return wanted


def focus_of(problem: Problem, view: ErrorView, results: dict[str, Any]) -> Focus | None:
    """The state to explain: the chosen one, or else the costliest error. None until it is known."""
    if view.pulls is None:
        mistake = results["survey"].costliest
        return mistake and Focus(problem, view, mistake.block, mistake.pulls, mistake.successes)
    if "block" not in results:
        return None
    block = results["block"]
    bandit = Bandit.of(problem)
    most = bandit.most_successes[np.arange(bandit.arms), view.pulls].tolist()
    return Focus(problem, view, block, view.pulls, _worst(block, view, most))


def _worst(block: Block, view: ErrorView, most: list[int]) -> ArmCounts:
    """Of the possible states that fit the choice: the costliest error, else the most visited."""
    allowed = []
    for chosen, top in zip(view.successes, most, strict=True):
        if chosen is None:
            allowed.append(slice(0, top + 1))
        else:
            won = min(chosen, top)
            allowed.append(slice(won, won + 1))
    visits = block.visits[tuple(allowed)]
    shortfall = block.shortfall[tuple(allowed)]
    worst = np.lexsort([rank.ravel() for rank in (visits, shortfall, visits * shortfall)])[-1]
    offsets = np.unravel_index(worst, visits.shape)
    return tuple(each.start + int(offset) for each, offset in zip(allowed, offsets, strict=True))

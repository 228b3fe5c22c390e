"""The jobs of the error tab, and the state that their results single out."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trendbandits.mistakes import survey
from trendbandits.mistakes.block import Block, open_block, opening_seconds
from trendbandits.model.problem import Problem
from trendbandits.plots.mistakes import plane
from trendbandits.runtime.control import Control
from trendbandits.scenario.errors import ErrorView
from trendbandits_app.jobs.pool import Job

Counts = tuple[int, ...]


class Findings(NamedTuple):
    survey: survey.Survey
    costliest: Block | None  # the block of the costliest error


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


def jobs(problem: Problem, view: ErrorView) -> dict[str, Job]:
    """Raises ValueError, with the reason, if the errors are out of reach."""
    policy, pulls = view.policy, view.pulls
    surveying = survey.plan(problem, policy).seconds
    # The costliest error's round is not known yet. Most states lie in late rounds.
    whole = surveying + opening_seconds(problem, policy, int(0.8 * problem.horizon))
    work = partial(_find, problem, policy, surveying / whole)
    wanted = {"findings": Job(("errors", problem, policy), work, whole)}
    if pulls is not None:
        opening = partial(_open, problem, policy, pulls)
        seconds = opening_seconds(problem, policy, sum(pulls))
        wanted["block"] = Job(("block", problem, policy, pulls), opening, seconds)
    return wanted


def focus_of(problem: Problem, view: ErrorView, results: dict[str, Any]) -> Focus | None:
    found: Findings = results["findings"]
    if view.pulls is None and found.costliest and (mistake := found.survey.costliest):
        return Focus(problem, view, found.costliest, mistake.pulls, mistake.successes)
    if view.pulls is None or "block" not in results:
        return None
    block = results["block"]
    return Focus(problem, view, block, view.pulls, _worst(block, view))


def _worst(block: Block, view: ErrorView) -> Counts:
    """Of the states that fit the choice: the costliest error, else the one visited most."""
    open_ = tuple(slice(None) if won is None else slice(won, won + 1) for won in view.successes)
    visits, shortfall = block.visits[open_], block.shortfall[open_]
    worst = np.lexsort([rank.ravel() for rank in (visits, shortfall, visits * shortfall)])[-1]
    found = zip(view.successes, np.unravel_index(worst, visits.shape), strict=True)
    return tuple(int(at) if won is None else won for won, at in found)


def _find(problem: Problem, policy: str, surveyed: float, **control: Any) -> Findings:
    whole = Control(**control)
    found = survey.survey(problem, policy, whole.part(0, surveyed))
    mistake = found.costliest
    block = open_block(problem, policy, mistake.pulls, whole.part(surveyed, 1)) if mistake else None
    return Findings(found, block)


def _open(problem: Problem, policy: str, pulls: Counts, **control: Any) -> Block:
    return open_block(problem, policy, pulls, Control(**control))

"""The advice for a scenario's counts, as the page and the command give it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trendbandits.advice import Advice, advise
from trendbandits.model.problem import Problem
from trendbandits.model.rounding import only_rounding
from trendbandits.model.validation import fault
from trendbandits.scenario.advice import AdviceView


class Outlook(NamedTuple):
    advice: Advice
    trends: np.ndarray  # [arm, pull from here on]


def arguments(problem: Problem, settings: AdviceView) -> dict[str, Any]:
    """What `advise` takes besides the problem."""
    past = settings.histories(problem)
    found: dict[str, Any] = {
        "successes": [history.successes for history in past],
        "failures": [history.failures for history in past],
        "remaining": settings.rounds_left(problem),
    }
    dated = all(history.failed_at or not history.failures for history in past)
    if problem.on_chance and dated and any(found["failures"]):
        found["failed_at"] = [history.failed_at for history in past]
    return found


def outlook(problem: Problem, settings: AdviceView, **control: Any) -> Outlook:
    """Arms whose cost is only the rounding of the total reward count as tied with the best."""
    left, pasts = settings.rounds_left(problem), settings.histories(problem)
    pairs = zip(problem.arms, pasts, strict=True)
    try:
        trends = np.array([problem.values_of(a.trend, pulls=left, after=h.pulls) for a, h in pairs])
    except ValueError as error:  # a formula may turn negative past the problem's own horizon
        raise ValueError(f"the trend does not hold for so many pulls: {fault(error)}") from None
    advice = advise(problem, **arguments(problem, settings), **control)
    means = [alpha / (alpha + beta) for alpha, beta in advice.posteriors]
    tied = only_rounding(np.array(advice.cost), (trends.sum(axis=1) * means).max())
    if advice.method in ("exact", "near-optimal"):  # other costs are too rough to tell
        best, cost = np.flatnonzero(tied).tolist(), np.where(tied, 0.0, advice.cost).tolist()
        advice = replace(advice, arm=best[0], best_arms=tuple(best), cost=tuple(cost))
    return Outlook(advice, trends)

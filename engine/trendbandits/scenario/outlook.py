"""The advice for a scenario's counts, as the page and the command give it."""

from dataclasses import replace
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from trendbandits import advice as advising
from trendbandits.advice import Advice
from trendbandits.advice.amounts import too_few
from trendbandits.advice.rivals import advise_beside_rivals
from trendbandits.model import cells
from trendbandits.model.problem import Problem, check_reach
from trendbandits.model.rounding import only_rounding
from trendbandits.model.validation import fault
from trendbandits.runtime.control import Progress
from trendbandits.runtime.work import NO_WORK, Work
from trendbandits.scenario.advice import AdviceView


class Outlook(NamedTuple):
    advice: Advice
    trends: np.ndarray  # [arm, pull from here on]
    spacing: int  # the pulls that each of those stands for


def arguments(problem: Problem, settings: AdviceView) -> dict[str, Any]:
    """What `advise` takes besides the problem."""
    past = settings.histories(problem)
    found: dict[str, Any] = {}
    if problem.is_gaussian:
        found["counts"] = [history.amounts for history in past]
        found["totals"] = [history.total for history in past]
    else:
        found["successes"] = [history.successes for history in past]
        found["failures"] = [history.failures for history in past]
    found["remaining"] = settings.rounds_left(problem)
    if any(settings.pending(problem)):
        found["pending"] = settings.pending(problem)
    dated = all(history.failed_at or not history.failures for history in past)
    if problem.on_chance and dated and any(found["failures"]):
        found["failed_at"] = [history.failed_at for history in past]
    if any(history.logged_pulls for history in past):
        by_arm = [history.tallies or history.amount_tallies for history in past]
        found["tallies"] = [[tuple(tally) for tally in tallies] for tallies in by_arm]
        if settings.exposure:
            found["by_exposure"] = True
    return found


def work(problem: Problem, settings: AdviceView, *, gains: bool = False) -> Work:
    fit = settings.fit_in_use(problem)
    rivals = len(fit.rivals) if fit else 0
    left = settings.rounds_left(problem)
    simulating = advising.gains_work(problem, left) if gains else NO_WORK
    return advising.work(problem, left) * (1 + rivals) + simulating


def outlook(
    problem: Problem,
    settings: AdviceView,
    progress: Progress | None = None,
    cancel: Event | None = None,
    *,
    gains: bool = False,
) -> Outlook:
    check_reach("remaining", settings.rounds_left(problem), problem.batch)
    trends = _trends_ahead(problem, settings)
    fit = settings.fit_in_use(problem)
    past = settings.histories(problem)
    counts = [history.amounts for history in past]
    few = too_few(settings.names(problem), counts, [history.needed for history in past])
    advice = advise_beside_rivals(
        problem,
        rivals=fit.rivals if fit else (),
        warnings=fit.warnings if fit else (),
        arguments=arguments(problem, settings) | {"gains": gains},
        too_few=few,
        progress=progress,
        cancel=cancel,
    )
    if advice.cost and advice.method in ("exact", "near-optimal"):  # other costs are too rough
        advice = _with_ties(advice, trends)
    return Outlook(advice, trends, spacing=cells.spacing_for(advice.remaining))


def _trends_ahead(problem: Problem, settings: AdviceView) -> np.ndarray:
    left = settings.rounds_left(problem)
    places = np.add(settings.places(problem), settings.pending(problem)).tolist()
    pairs = zip(problem.arms, places, strict=True)
    try:
        return np.array([problem.values_of(arm.trend, pulls=left, after=at) for arm, at in pairs])
    except ValueError as error:  # a formula may turn negative past the problem's own horizon
        raise ValueError(f"the trend does not hold for so many pulls: {fault(error)}") from None


def _with_ties(advice: Advice, trends: np.ndarray) -> Advice:
    """Arms whose cost is only the rounding of the total reward count as tied with the best."""
    tied = only_rounding(np.array(advice.cost), (trends.sum(axis=1) * advice.means).max())
    best = np.flatnonzero(tied).tolist()
    cost = np.where(tied, 0.0, advice.cost).tolist()
    return replace(advice, arm=best[0], best_arms=tuple(best), cost=tuple(cost))

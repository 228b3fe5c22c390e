"""The designer's edits of a scenario. `arm=None` means all arms. Bad values raise ValueError."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import Mean, checked
from trendbandits.runtime import limits
from trendbandits.scenario.model import Scenario

T = TypeVar("T")
Changes = dict[str, Any]  # for Store.update


def trends(scenario: Scenario, true: bool = False) -> tuple[Trend, ...]:
    """The trends that the policies assume, or those that really pay."""
    assumed = tuple(arm.trend for arm in scenario.problem.arms)
    return (scenario.true_trends or assumed) if true else assumed


def paying(scenario: Scenario) -> Problem:
    """The problem with the trends that really pay."""
    return _set_arms(scenario, "trend", trends(scenario, true=True))["problem"]


def set_trends(scenario: Scenario, new: Sequence[Trend], true: bool = False) -> Changes:
    if true:
        return {"true_trends": tuple(new)}
    return _set_arms(scenario, "trend", new)


def set_trend(scenario: Scenario, trend: Trend, arm: int | None, true: bool = False) -> Changes:
    return set_trends(scenario, _put(trends(scenario, true), arm, trend), true)


def set_prior(scenario: Scenario, side: int, count: float, arm: int | None) -> Changes:
    priors = [each.prior for each in scenario.problem.arms]
    bounds = Field(ge=limits.MIN_PRIOR, le=limits.MAX_PRIOR)
    prior = _put(priors[arm or 0], side, checked("prior", Annotated[float, bounds], count))
    return _set_arms(scenario, "prior", _put(priors, arm, prior))


def set_mean(scenario: Scenario, arm: int, mean: float) -> Changes:
    return {"means": _put(scenario.means or (), arm, checked("mean", Mean, mean))}


def set_horizon(scenario: Scenario, horizon: int) -> Changes:
    return {"problem": Problem(scenario.problem.arms, horizon)}


def set_arm_count(scenario: Scenario, count: int) -> Changes:
    """New arms copy the last one, with a lower mean."""
    count = checked("arms", Annotated[int, Field(ge=1, le=limits.MAX_ARMS)], count)
    problem, means, true = scenario.problem, scenario.means, scenario.true_trends
    return {
        "problem": Problem(_resized(problem.arms, count), problem.horizon),
        "means": means and spread_means(count, means),
        "true_trends": true and _resized(true, count),
    }


def spread_means(count: int, first: Sequence[float] = (0.6, 0.45)) -> tuple[float, ...]:
    """`first`, continued downwards in even steps."""
    more = max(count - len(first), 0)
    lower = (round(min(first) * (1 - (i + 1) / (more + 2)), 2) for i in range(more))
    return (*first[:count], *lower)


def _put(values: Sequence[T], index: int | None, value: T) -> tuple[T, ...]:
    return tuple(value if index in (None, i) else old for i, old in enumerate(values))


def _resized(values: Sequence[T], count: int) -> tuple[T, ...]:
    return (*values[:count], *[values[-1]] * (count - len(values)))


def _set_arms(scenario: Scenario, field: str, values: Sequence[Any]) -> Changes:
    pairs = zip(scenario.problem.arms, values, strict=True)
    arms = tuple(dataclasses.replace(arm, **{field: value}) for arm, value in pairs)
    return {"problem": Problem(arms, scenario.problem.horizon)}

"""The designer's edits of a scenario. `arm=None` means all arms. Bad values raise ValueError."""

import dataclasses
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from trendbandits.model.problem import Arm, Problem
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


def set_name(scenario: Scenario, arm: int, name: str) -> Changes:
    names = [each.name for each in scenario.problem.arms]
    return _set_arms(scenario, "name", _put(names, arm, name.strip()))


def set_mean(scenario: Scenario, arm: int, mean: float) -> Changes:
    return {"means": _put(scenario.means or (), arm, checked("mean", Mean, mean))}


def set_horizon(scenario: Scenario, horizon: int) -> Changes:
    return {"problem": dataclasses.replace(scenario.problem, horizon=horizon)}


def set_arm_count(scenario: Scenario, count: int, past: Sequence[Scenario] = ()) -> Changes:
    """An arm of the `past` comes back. A new one copies the last, at a lower mean."""
    count = checked("arms", Annotated[int, Field(ge=1, le=limits.MAX_ARMS)], count)
    arms, true = list(scenario.problem.arms[:count]), list((scenario.true_trends or ())[:count])
    for arm in range(len(arms), count):
        had = [each for each in past if len(each.problem.arms) > arm]
        old = had[0].problem.arms if had else ()
        trend = _returning([a.trend for a in old], arm, arms[-1].trend)
        prior = _returning([a.prior for a in old], arm, arms[-1].prior)
        arms.append(Arm(trend, prior, old[arm].name if old else ""))
        if true:
            true.append(_returning(trends(had[0], true=True) if had else (), arm, true[-1]))
    return {
        "problem": dataclasses.replace(scenario.problem, arms=tuple(arms)),
        "means": scenario.means and last_means(count, [scenario, *past]),
        "true_trends": true or None,
    }


def last_means(count: int, past: Sequence[Scenario]) -> tuple[float, ...]:
    """Each arm's mean as it was last fixed. `past` has the newest scenario first."""
    means: tuple[float, ...] = ()
    for each in past:
        means += (each.means or ())[len(means) :]
    alpha, beta = past[0].problem.arms[0].prior
    rate = alpha / (alpha + beta)
    usual = (0.6, 0.45) if rate > 0.1 else (_rounded(1.3 * rate), _rounded(0.9 * rate))
    return spread_means(count, means or usual)


def last_true_trends(scenario: Scenario, past: Sequence[Scenario]) -> tuple[Trend, ...]:
    """The true trends as they were last drawn, and the assumed ones where they were not."""
    old = next((each for each in past if each.true_trends), scenario)
    pairs = enumerate(zip(trends(old), trends(old, true=True), strict=True))
    drawn = {arm: true for arm, (assumed, true) in pairs if true != assumed}
    return tuple(drawn.get(arm, assumed) for arm, assumed in enumerate(trends(scenario)))


def spread_means(count: int, first: Sequence[float]) -> tuple[float, ...]:
    """`first`, continued downwards in even steps."""
    more = max(count - len(first), 0)
    lower = (_rounded(min(first) * (1 - (i + 1) / (more + 2))) for i in range(more))
    return (*first[:count], *lower)


def _rounded(mean: float) -> float:
    return float(f"{mean:.2g}")


def _put(values: Sequence[T], index: int | None, value: T) -> tuple[T, ...]:
    return tuple(value if index in (None, i) else old for i, old in enumerate(values))


def _returning(old: Sequence[T], arm: int, last: T) -> T:
    """An arm that was like the one before it follows that one's edits."""
    return old[arm] if old and old[arm] != old[arm - 1] else last


def _set_arms(scenario: Scenario, field: str, values: Sequence[Any]) -> Changes:
    pairs = zip(scenario.problem.arms, values, strict=True)
    arms = tuple(dataclasses.replace(arm, **{field: value}) for arm, value in pairs)
    return {"problem": dataclasses.replace(scenario.problem, arms=arms)}

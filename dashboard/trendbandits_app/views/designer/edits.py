"""The designer's edits of a scenario. `arm=None` means all arms. Bad values raise ValueError."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from trendbandits.model.outcomes import NOISE
from trendbandits.model.problem import GaussianArm, Problem, law_of, outcome_of, with_arms
from trendbandits.model.trend import Trend
from trendbandits.model.validation import Deviation, checked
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
    kind = outcome_of(scenario.problem).prior_types[side]
    prior = _put(priors[arm or 0], side, checked("prior", kind, count))
    return _set_arms(scenario, "prior", _put(priors, arm, prior))


def set_noise(scenario: Scenario, noise: float, arm: int | None) -> Changes:
    noises = [law_of(each)[NOISE] for each in scenario.problem.arms]
    return _set_arms(scenario, "noise", _put(noises, arm, checked("noise", Deviation, noise)))


def share_prior(scenario: Scenario) -> Changes:
    """Give every arm the first one's prior, and its noise if it has one."""
    arms = scenario.problem.arms
    alike = [dataclasses.replace(arms[0], trend=arm.trend, name=arm.name) for arm in arms]
    return {"problem": dataclasses.replace(scenario.problem, arms=tuple(alike))}


def set_name(scenario: Scenario, arm: int, name: str) -> Changes:
    names = [each.name for each in scenario.problem.arms]
    return _set_arms(scenario, "name", _put(names, arm, name.strip()))


def set_mean(scenario: Scenario, arm: int, mean: float) -> Changes:
    mean = checked("mean", outcome_of(scenario.problem).mean_type, mean)
    return {"means": _put(scenario.means or (), arm, mean)}


def set_horizon(scenario: Scenario, horizon: int) -> Changes:
    return {"problem": dataclasses.replace(scenario.problem, horizon=horizon)}


def set_arm_count(scenario: Scenario, count: int, past: Sequence[Scenario] = ()) -> Changes:
    """An arm of the `past` comes back. A new one copies the last, at a lower mean."""
    count = checked("arms", Annotated[int, Field(ge=1, le=limits.MAX_ARMS)], count)
    past = _with_the_outcome_of(scenario, past)
    arms = list(scenario.problem.arms[:count])
    true_trends = list((scenario.true_trends or ())[:count])
    for arm in range(len(arms), count):
        had_it = next((each for each in past if len(each.problem.arms) > arm), None)
        old_arms = had_it.problem.arms if had_it else ()
        trend = _returning([each.trend for each in old_arms], arm, arms[-1].trend)
        laws = [dataclasses.replace(each, trend=trend, name="") for each in old_arms]
        like = _returning(laws, arm, arms[-1])
        name = old_arms[arm].name if old_arms else ""
        arms.append(dataclasses.replace(like, trend=trend, name=name))
        if true_trends:
            old_trends = trends(had_it, true=True) if had_it else ()
            true_trends.append(_returning(old_trends, arm, true_trends[-1]))
    return {
        "problem": with_arms(scenario.problem, arms),
        "means": last_means(count, [scenario, *past]) if scenario.means else None,
        "true_trends": true_trends or None,
    }


def last_means(count: int, past: Sequence[Scenario]) -> tuple[float, ...]:
    """Each arm's mean as it was last fixed. `past` has the newest scenario first."""
    means: tuple[float, ...] = ()
    for each in _with_the_outcome_of(past[0], past):
        means += (each.means or ())[len(means) :]
    if isinstance(first := past[0].problem.arms[0], GaussianArm):
        return _spread_amounts(count, means, first.prior)
    alpha, beta = past[0].problem.arms[0].prior
    rate = alpha / (alpha + beta)
    usual = (0.6, 0.45) if rate > 0.1 else (_rounded(1.3 * rate), _rounded(0.9 * rate))
    return spread_means(count, means or usual)


def last_true_trends(scenario: Scenario, past: Sequence[Scenario]) -> tuple[Trend, ...]:
    """The true trends as they were last drawn, and the assumed ones where they were not."""
    old = next((each for each in past if each.true_trends), scenario)
    pairs = zip(trends(old), trends(old, true=True), strict=True)
    drawn = {arm: true for arm, (assumed, true) in enumerate(pairs) if true != assumed}
    return tuple(drawn.get(arm, assumed) for arm, assumed in enumerate(trends(scenario)))


def spread_means(count: int, first: Sequence[float]) -> tuple[float, ...]:
    """The means that `first` gives, continued downwards in even steps."""
    more = max(count - len(first), 0)
    lower = [_rounded(min(first) * (1 - step / (more + 2))) for step in range(1, more + 1)]
    return (*first[:count], *lower)


def _spread_amounts(
    count: int, first: Sequence[float], prior: tuple[float, float]
) -> tuple[float, ...]:
    """The same for Gaussian arms, in steps that suit their prior."""
    centre, deviation = prior
    places = 1 - math.floor(math.log10(deviation))
    means = list(first[:count] or [round(centre + deviation / 2, places)])
    while len(means) < count:
        means.append(round(min(means) - deviation / 2, places))
    return tuple(means)


def _with_the_outcome_of(scenario: Scenario, past: Sequence[Scenario]) -> list[Scenario]:
    """Only their means and priors can come back."""
    return [each for each in past if each.problem.is_gaussian == scenario.problem.is_gaussian]


def _rounded(mean: float) -> float:
    return float(f"{mean:.2g}")


def _put(values: Sequence[T], index: int | None, value: T) -> tuple[T, ...]:
    """The values with one of them replaced or, if `index` is None, with all."""
    return tuple(value if index in (None, place) else old for place, old in enumerate(values))


def _returning(old: Sequence[T], arm: int, last: T) -> T:
    """What a returning arm gets: its old value, or the `last` arm's if it was like that one."""
    return old[arm] if old and old[arm] != old[arm - 1] else last


def _set_arms(scenario: Scenario, field: str, values: Sequence[Any]) -> Changes:
    pairs = zip(scenario.problem.arms, values, strict=True)
    arms = tuple(dataclasses.replace(arm, **{field: value}) for arm, value in pairs)
    return {"problem": dataclasses.replace(scenario.problem, arms=arms)}

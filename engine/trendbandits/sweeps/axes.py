"""What an axis can vary, and what it does to a scenario."""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from trendbandits import policies
from trendbandits.model.problem import AnyArm, GaussianArm, Problem, schedule_of
from trendbandits.model.trend import FAMILIES, Knob
from trendbandits.model.validation import fault, plain_errors
from trendbandits.runtime import limits
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.sweep import Axis
from trendbandits.words import arm_called, counted, listing

_PRIOR = {"alpha": 0, "beta": 1, "prior_mean": 0, "prior_sd": 1}  # their places in an arm's prior
_OF_THE_PROBLEM = ("horizon", "batch", "delay", "floor")
_TYPED = re.compile(r"(?P<parameter>\w+)(@(?P<arm>[1-9]\d{0,5}))?=(?P<numbers>[^:]+(:[^:]+){1,2})")


class AxisRange(NamedTuple):
    """How an axis is labelled, and a range worth looking at."""

    label: str
    first: float
    last: float
    whole: bool = False


def parameters(scenario: Scenario, arm: int | None = None) -> dict[str, AxisRange]:
    """What can be varied for one arm, or for all the arms that have it."""
    horizon = scenario.problem.horizon
    arms = scenario.problem.arms if arm is None else scenario.problem.arms[arm : arm + 1]
    found: dict[str, AxisRange] = {}
    for trend in dict.fromkeys(each.trend for each in arms):
        for name, knob in trend.knobs().items():
            whole = isinstance(getattr(trend, name), int)
            found.setdefault(name, _knob_range(knob, horizon, whole))
    if arm is None:
        found["horizon"] = AxisRange("Horizon", max(horizon // 10, 1), max(horizon, 2), whole=True)
        found["arms"] = AxisRange("Number of arms", 2, max(len(arms), 10), whole=True)
        found |= _schedule_ranges(scenario.problem)
        for name, axis_range in _policy_ranges(scenario):
            found.setdefault(name, axis_range)
    if scenario.problem.is_gaussian:
        return found | _gaussian_ranges(scenario, (arms or scenario.problem.arms)[0])
    if scenario.means is not None:
        found["mean"] = _mean_range(highest=max(scenario.means))
    found["alpha"] = AxisRange("Prior α", 1, 9)
    found["beta"] = AxisRange("Prior β", 1, 9)
    return found


def _gaussian_ranges(scenario: Scenario, arm: AnyArm) -> dict[str, AxisRange]:
    """In the units of this arm."""
    assert isinstance(arm, GaussianArm)
    mean, deviation = arm.prior

    def between(label: str, first: float, last: float) -> AxisRange:
        places = 2 - math.floor(math.log10(max(last - first, limits.MIN_DEVIATION)))
        return AxisRange(label, round(first, places), round(last, places))

    found = {}
    if scenario.means is not None:
        room = max(scenario.means) - min(scenario.means) or deviation
        found["mean"] = between("Mean", min(scenario.means) - room, max(scenario.means) + room)
    return found | {
        "noise": between("Noise", arm.noise / 5, arm.noise * 3),
        "prior_mean": between("Prior mean", mean - 2 * deviation, mean + 2 * deviation),
        "prior_sd": between("Prior deviation", deviation / 5, deviation * 3),
    }


def _schedule_ranges(problem: Problem) -> dict[str, AxisRange]:
    arms = len(problem.arms)
    batches = len(schedule_of(problem).rounds)
    smallest = arms if problem.floor else 1
    if problem.horizon > limits.MAX_HORIZON:
        smallest = max(problem.batch // 4, math.ceil(problem.horizon / limits.MAX_BATCHES))
    largest = max(problem.horizon // 2, smallest + 1)
    found = {
        "batch": AxisRange("Batch size", smallest, largest, whole=True),
        "delay": AxisRange("Delay in batches", 0, max(1, min(8, batches - 1)), whole=True),
    }
    if problem.batch >= max(arms, 2):
        found["floor"] = AxisRange("Least share of a batch", 0, math.floor(100 / arms) / 100)
    return found


def _knob_range(knob: Knob, horizon: int, whole: bool) -> AxisRange:
    low = float(f"{knob.low * knob.stretch(horizon):.3g}")
    high = float(f"{knob.high * knob.stretch(horizon):.3g}")
    if whole:
        return AxisRange(knob.label, max(round(low), 1), max(round(high), 2), whole=True)
    return AxisRange(knob.label, low, high)


def _policy_ranges(scenario: Scenario) -> Iterator[tuple[str, AxisRange]]:
    for name in scenario.policies:
        policy = policies.find(name)
        title = policies.POLICIES[policy.family].title.partition(",")[0]
        for own in policy.parameters:
            if own.name != "parallel":  # it changes the draws, and not the policy
                first, last = own.usual
                yield own.name, AxisRange(f"{title}: {own.symbol}", first, last, own.whole)


def _mean_range(highest: float) -> AxisRange:
    scale = 1.0
    if 0 < highest < 0.1:  # as click rates are
        scale = float(f"{2 * highest:.1g}")
    return AxisRange("Mean", first=float(f"{0.1 * scale:.2g}"), last=float(f"{0.9 * scale:.2g}"))


def describe(scenario: Scenario, axis: Axis) -> AxisRange:
    """The axis's label and range, or a ValueError if this scenario does not have its parameter."""
    arms = len(scenario.problem.arms)
    known = parameters(scenario, axis.arm)
    if axis.arm is not None and axis.arm >= arms:
        raise ValueError(f"there is no arm {axis.arm + 1} to vary, only {counted(arms, 'arm')}")
    if axis.parameter == "mean" and scenario.means is None:
        raise ValueError("the means are drawn from the priors; fix them to vary one")
    if axis.parameter not in known:
        where = "this scenario" if axis.arm is None else f"arm {axis.arm + 1}"
        choices = [f"“{each.label}” ({name})" for name, each in known.items()]
        raise ValueError(
            f"{where} has no {_spelled_out(axis.parameter)} to vary; "
            f"choose {listing(choices, last='or')}"
        )
    found = known[axis.parameter]
    if axis.arm is None:
        return found
    whose = arm_called(scenario.problem.names, axis.arm)
    return found._replace(label=f"{found.label}, {whose}")


def _spelled_out(parameter: str) -> str:
    """A parameter as a slider is labelled, and as a command spells it."""
    for family in FAMILIES.values():
        if knob := family.knobs().get(parameter):
            return f"“{knob.label}” ({parameter})"
    return f"“{parameter}”"


def values(scenario: Scenario, axis: Axis) -> tuple[float, ...]:
    """Rising and distinct. Where only whole numbers will do, there may be fewer than `steps`."""
    spaced = np.linspace(axis.first, axis.last, axis.steps)
    if describe(scenario, axis).whole:
        return tuple(dict.fromkeys(round(value) for value in spaced))
    places = 12 - int(np.log10(max(-axis.first, axis.last)))  # 0.3, not 0.30000000000000004
    return tuple(dict.fromkeys(round(float(value), places) + 0.0 for value in spaced))


def vary(scenario: Scenario, axis: Axis, value: float) -> Scenario:
    problem = scenario.problem
    arms = scenario.problem.arms
    chosen = range(len(arms)) if axis.arm is None else [axis.arm]
    try:
        if axis.parameter in _OF_THE_PROBLEM:
            change: dict[str, Any] = {axis.parameter: value}
            return scenario.replace(problem=dataclasses.replace(problem, **change))
        if axis.parameter == "arms":
            return _with_arms(scenario, int(value))
        if axis.parameter == "mean":
            means = [value if k in chosen else old for k, old in enumerate(scenario.means or ())]
            return scenario.replace(means=means)
        varied = [_arm(a, axis.parameter, value) if k in chosen else a for k, a in enumerate(arms)]
        return scenario.replace(problem=dataclasses.replace(problem, arms=tuple(varied)))
    except ValueError as error:
        raise ValueError(f"{axis.name} cannot be {value:g}: {fault(error)}") from None


def _with_arms(scenario: Scenario, count: int) -> Scenario:
    """So many of the scenario's arms, which repeat in their order if there are too few."""
    if not 1 <= count <= limits.MAX_ARMS:
        raise ValueError(f"should be from 1 to {limits.MAX_ARMS}")

    def repeated(by_arm: Sequence[Any] | None) -> list[Any] | None:
        return None if by_arm is None else list(islice(cycle(by_arm), count))

    unnamed = [dataclasses.replace(arm, name="") for arm in scenario.problem.arms]
    return scenario.replace(
        problem=dataclasses.replace(scenario.problem, arms=tuple(islice(cycle(unnamed), count))),
        means=repeated(scenario.means),
        true_trends=repeated(scenario.true_trends),
    )


def vary_policy(name: str, axis: Axis, value: float) -> str:
    """Every policy that has the axis's parameter takes the value."""
    if all(own.name != axis.parameter for own in policies.find(name).parameters):
        return name
    return policies.with_settings(name, {axis.parameter: value})


def _arm(arm: AnyArm, parameter: str, value: float) -> AnyArm:
    if parameter == "noise" and isinstance(arm, GaussianArm):
        return dataclasses.replace(arm, noise=value)
    if parameter in _PRIOR:
        first, second = arm.prior
        prior = (first, value) if _PRIOR[parameter] else (value, second)
        return dataclasses.replace(arm, prior=prior)
    if all(field.name != parameter for field in dataclasses.fields(arm.trend)):
        return arm
    return dataclasses.replace(arm, trend=dataclasses.replace(arm.trend, **{parameter: value}))


def with_axes(scenario: Scenario, typed: Sequence[str]) -> Scenario:
    """The scenario with axes typed as NAME[@ARM]=FIRST:LAST[:STEPS], if any are."""
    if not typed:
        return scenario
    return scenario.replace(sweep=scenario.sweep.replace(axes=[_parse(text) for text in typed]))


def spell(axis: Axis) -> str:
    """The axis as it is typed."""
    first = repr(axis.first).removesuffix(".0")
    last = repr(axis.last).removesuffix(".0")
    return f"{axis.name}={first}:{last}:{axis.steps}"


def _parse(text: str) -> Axis:
    match = _TYPED.fullmatch("".join(str(text).lower().split()))
    if match is None or int(match["arm"] or 1) > limits.MAX_ARMS:
        raise ValueError(
            f"axes: {text!r} should be NAME=FIRST:LAST:STEPS, such as horizon=10:100:10, "
            "or mean@2=0.1:0.9:9 for arm 2 alone (arms count from 1)"
        )
    numbers = dict(zip(("first", "last", "steps"), match["numbers"].split(":"), strict=False))
    arm = int(match["arm"]) - 1 if match["arm"] else None
    with plain_errors(match["parameter"]):
        return Axis.model_validate({"parameter": match["parameter"], "arm": arm, **numbers})

"""What an axis can vary, and what it does to a scenario."""

import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits import policies
from trendbandits.model.problem import Arm
from trendbandits.model.trend import FAMILIES
from trendbandits.model.validation import fault, plain_errors
from trendbandits.runtime import limits
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.sweep import Axis
from trendbandits.words import arm_called, counted, listing

_PRIOR = ("alpha", "beta")
_TYPED = re.compile(r"(?P<parameter>\w+)(@(?P<arm>[1-9]\d{0,5}))?=(?P<numbers>[^:]+(:[^:]+){1,2})")


class Parameter(NamedTuple):
    label: str
    first: float  # a range worth looking at
    last: float
    whole: bool = False


def parameters(scenario: Scenario, arm: int | None = None) -> dict[str, Parameter]:
    """What can be varied for one arm, or for all the arms that have it."""
    horizon, arms = scenario.problem.horizon, scenario.problem.arms
    found: dict[str, Parameter] = {}
    for trend in dict.fromkeys(a.trend for a in (arms if arm is None else arms[arm : arm + 1])):
        for name, knob in trend.knobs().items():
            whole = isinstance(getattr(trend, name), int)
            low, high = (float(f"{e * knob.stretch(horizon):.3g}") for e in (knob.low, knob.high))
            if whole:
                low, high = max(round(low), 1), max(round(high), 2)
            found.setdefault(name, Parameter(knob.label, low, high, whole))
    if arm is None:
        found["horizon"] = Parameter("Horizon", max(horizon // 10, 1), max(horizon, 2), whole=True)
        for policy in map(policies.find, scenario.policies):
            for own in (own for own in policy.parameters if own.name != "parallel"):
                label = f"{policy.title.partition(',')[0]}: {own.symbol}"
                found.setdefault(own.name, Parameter(label, *own.usual, own.whole))
    if scenario.means is not None:
        found["mean"] = Parameter("Mean", *_means_worth_seeing(max(scenario.means)))
    return found | {"alpha": Parameter("Prior α", 1, 9), "beta": Parameter("Prior β", 1, 9)}


def _means_worth_seeing(highest: float) -> tuple[float, float]:
    scale = 1.0 if highest >= 0.1 or not highest else float(f"{2 * highest:.1g}")  # click rates
    return float(f"{0.1 * scale:.2g}"), float(f"{0.9 * scale:.2g}")


def describe(scenario: Scenario, axis: Axis) -> Parameter:
    """The axis's parameter, or a ValueError if this scenario does not have it."""
    arms, known = len(scenario.problem.arms), parameters(scenario, axis.arm)
    if axis.arm is not None and axis.arm >= arms:
        raise ValueError(f"there is no arm {axis.arm + 1} to vary, only {counted(arms, 'arm')}")
    if axis.parameter == "mean" and scenario.means is None:
        raise ValueError("the means are drawn from the priors; fix them to vary one")
    if axis.parameter not in known:
        where = "this scenario" if axis.arm is None else f"arm {axis.arm + 1}"
        raise ValueError(
            f"{where} has no {_spelled_out(axis.parameter)} to vary; "
            f"choose {listing([f'“{p.label}” ({name})' for name, p in known.items()], 'or')}"
        )
    parameter = known[axis.parameter]
    if axis.arm is None:
        return parameter
    whose = arm_called(scenario.problem.names, axis.arm)
    return parameter._replace(label=f"{parameter.label}, {whose}")


def _spelled_out(parameter: str) -> str:
    """As a slider is labelled, and as a command spells it."""
    knobs = (family.knobs().get(parameter) for family in FAMILIES.values())
    knob = next(filter(None, knobs), None)
    return f"“{knob.label}” ({parameter})" if knob else f"“{parameter}”"


def values(scenario: Scenario, axis: Axis) -> tuple[float, ...]:
    """Rising and distinct. Where only whole numbers will do, there may be fewer than `steps`."""
    spaced = np.linspace(axis.first, axis.last, axis.steps)
    if describe(scenario, axis).whole:
        return tuple(dict.fromkeys(round(value) for value in spaced))
    places = 12 - int(np.log10(max(-axis.first, axis.last)))  # 0.3, not 0.30000000000000004
    return tuple(dict.fromkeys(round(float(value), places) + 0.0 for value in spaced))


def vary(scenario: Scenario, axis: Axis, value: float) -> Scenario:
    problem, arms = scenario.problem, scenario.problem.arms
    chosen = range(len(arms)) if axis.arm is None else [axis.arm]
    try:
        if axis.parameter == "horizon":
            return scenario.replace(problem=dataclasses.replace(problem, horizon=int(value)))
        if axis.parameter == "mean":
            means = [value if k in chosen else old for k, old in enumerate(scenario.means or ())]
            return scenario.replace(means=means)
        varied = [_arm(a, axis.parameter, value) if k in chosen else a for k, a in enumerate(arms)]
        return scenario.replace(problem=dataclasses.replace(problem, arms=tuple(varied)))
    except ValueError as error:
        raise ValueError(f"{axis.name} cannot be {value:g}: {fault(error)}") from None


def vary_policy(name: str, axis: Axis, value: float) -> str:
    """Every policy that has the axis's parameter takes the value."""
    if all(own.name != axis.parameter for own in policies.find(name).parameters):
        return name
    return policies.with_settings(name, {axis.parameter: value})


def _arm(arm: Arm, parameter: str, value: float) -> Arm:
    if parameter in _PRIOR:
        alpha, beta = arm.prior
        prior = (value, beta) if parameter == "alpha" else (alpha, value)
        return dataclasses.replace(arm, prior=prior)
    if parameter not in arm.trend.__dataclass_fields__:
        return arm
    return dataclasses.replace(arm, trend=dataclasses.replace(arm.trend, **{parameter: value}))


def with_axes(scenario: Scenario, typed: Sequence[str]) -> Scenario:
    """The scenario with axes typed as NAME[@ARM]=FIRST:LAST[:STEPS], if any are."""
    if not typed:
        return scenario
    return scenario.replace(sweep=scenario.sweep.replace(axes=[_parse(text) for text in typed]))


def spell(axis: Axis) -> str:
    first, last = (repr(end).removesuffix(".0") for end in (axis.first, axis.last))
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

"""Every built-in policy. One listed here appears in the dashboard, the commands and the files."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, overload

from trendbandits.model.bandit import Bandit
from trendbandits.model.outcomes import ON_PAYOUT
from trendbandits.model.problem import Problem, outcome_of
from trendbandits.policies.base import BuiltIn, Parameter, Policy
from trendbandits.policies.bayesian import BLIND_GITTINS, FH_GITTINS, OPTIMAL
from trendbandits.policies.classic import CLASSIC
from trendbandits.policies.custom import FunctionPolicy, Learner, LearnerPolicy, ScoreFunction
from trendbandits.policies.discounted import DISCOUNTED_GITTINS
from trendbandits.policies.planner import PLANNER
from trendbandits.policies.planning import GUARDED_GITTINS, PLANNING_GITTINS
from trendbandits.policies.thompson import PLANNING_THOMPSON, THOMPSON
from trendbandits.policies.trend_blind import TREND_BLIND

AnyPolicy = str | ScoreFunction | Learner

POLICIES: dict[str, BuiltIn] = {
    policy.name: policy
    for policy in (
        OPTIMAL,
        PLANNER,
        FH_GITTINS,
        THOMPSON,
        *CLASSIC,
        PLANNING_THOMPSON,
        PLANNING_GITTINS,
        GUARDED_GITTINS,
        BLIND_GITTINS,
        DISCOUNTED_GITTINS,
        *TREND_BLIND,
    )
}
_LONGEST_NAME = 120
_BETWEEN_POLICIES = re.compile(r"[,\s]+(?![,\s]*\w+=)")


@overload
def find(policy: str, problem: Problem | None = None) -> BuiltIn: ...
@overload
def find(policy: AnyPolicy, problem: Problem | None = None) -> Policy: ...
def find(policy: AnyPolicy, problem: Problem | None = None) -> Policy:
    """A built-in policy by its name and settings, as in "ucb1:c=1", or a user's own.

    Given the `problem`, its title and help are those that are true of it there.
    """
    if isinstance(policy, str):
        found = _built_in(policy)
        if problem is None or outcome_of(problem) is ON_PAYOUT:  # then every title holds as it is
            return found
        return found.suited_to(Bandit.of(problem))
    if isinstance(policy, Learner):
        learner = policy() if isinstance(policy, type) else policy
        name = str(getattr(learner, "name", type(learner).__name__))
        return LearnerPolicy(name, title=name, help="", learner=learner)
    if callable(policy):
        name = getattr(policy, "__name__", "custom")
        return FunctionPolicy(name, title=name, help="", score=policy)
    raise ValueError(
        "policies: give a name, a function that scores arms, or an object with the methods "
        "start, score and observe"
    )


def listed_once(policies: Iterable[AnyPolicy] | AnyPolicy) -> list[AnyPolicy]:
    """One policy or several as a list. Raises ValueError unless their names tell them apart."""
    given: list[Any] = [policies]
    if isinstance(policies, Iterable) and not isinstance(policies, str):
        given = list(policies)
    if not given:
        raise ValueError("policies: choose at least one")
    if len({find(policy).name for policy in given}) < len(given):
        raise ValueError(
            "policies: two have the same name; list each once, and name functions apart"
        )
    return given


def split(text: str) -> list[str]:
    """The policies in a list such as "ucb1, raw-ucb:sigma=1,confidence=2"."""
    return [name for name in _BETWEEN_POLICIES.split(text) if name]


def with_settings(name: str, changes: Mapping[str, float]) -> str:
    """The name of the policy with these settings changed. Usual ones are left out of it."""
    policy = _built_in(name)
    settings = {parameter.name: parameter.value for parameter in policy.parameters} | dict(changes)
    usual = {parameter.name: parameter.value for parameter in POLICIES[policy.family].parameters}
    unusual = [f"{key}={value:.12g}" for key, value in settings.items() if value != usual.get(key)]
    if not unusual:
        return policy.family
    return _built_in(f"{policy.family}:{','.join(unusual)}").name


@lru_cache(maxsize=256)
def _built_in(name: str) -> BuiltIn:
    family, colon, typed = name.partition(":")
    if family not in POLICIES or len(name) > _LONGEST_NAME:
        raise ValueError(f"policies: {name[:40]!r} is unknown; choose from {', '.join(POLICIES)}")
    policy = POLICIES[family]
    if not colon:
        return policy
    changed = _changed_parameters(policy, typed)
    shown = [f"{parameter.symbol} = {parameter.value:g}" for parameter in changed.values()]
    return replace(
        policy,
        name=name,
        title=", ".join([policy.title, *shown]),
        parameters=tuple(changed.get(each.name, each) for each in policy.parameters),
    )


def _changed_parameters(policy: Policy, typed: str) -> dict[str, Parameter]:
    """The parameters that a text such as "sigma=1,confidence=2" sets."""
    parameters = {each.name: each for each in policy.parameters}
    changed = {}
    for setting in typed.split(","):
        key, _, text = setting.partition("=")
        key = key.strip()
        if not parameters:
            raise ValueError(f"policies: {policy.name} has no settings")
        if key not in parameters:
            raise ValueError(f"policies: {policy.name} has {', '.join(parameters)}, but no {key!r}")
        if key in changed:
            raise ValueError(f"policies: {policy.name} is given {key} twice; keep one")
        changed[key] = parameters[key]._replace(value=_value(policy.name, parameters[key], text))
    return changed


def _value(family: str, parameter: Parameter, text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not parameter.low <= value <= parameter.high or (parameter.whole and value % 1):
        number = "whole number" if parameter.whole else "number"
        raise ValueError(
            f"policies: {parameter.name} of {family} should be a {number} "
            f"from {parameter.low:g} to {parameter.high:,.10g}"
        )
    return value

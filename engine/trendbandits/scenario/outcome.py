"""A scenario with its arms' outcomes changed from successes to amounts, or back."""

import dataclasses
from collections.abc import Iterable

from trendbandits.model.problem import AnyArm, Arm, GaussianArm
from trendbandits.policies import find
from trendbandits.policies.planner import PLANNER
from trendbandits.policies.thompson import THOMPSON
from trendbandits.scenario.model import Scenario

# Amounts start as like a fair coin's outcomes as they can, so that fixed means still make sense.
_LIKE_A_COIN = GaussianArm(prior=(0.5, 0.3), noise=0.5)


def with_outcome(scenario: Scenario, *, gaussian: bool, past: Iterable[Scenario] = ()) -> Scenario:
    """The trends stay. All else comes back from the first of the `past` that had this outcome."""
    problem = scenario.problem
    if problem.is_gaussian == gaussian:
        return scenario
    old = next((each for each in past if each.problem.is_gaussian == gaussian), None)
    usual: AnyArm = _LIKE_A_COIN if gaussian else Arm()
    models = old.problem.arms if old else (usual,)
    arms = tuple(
        dataclasses.replace(models[min(k, len(models) - 1)], trend=arm.trend, name=arm.name)
        for k, arm in enumerate(problem.arms)
    )
    changed = dataclasses.replace(problem, arms=arms, trend_scales="payout")
    if old and old.problem.on_chance and _same_trends(old, scenario):
        changed = dataclasses.replace(changed, trend_scales="chance")

    means = scenario.means
    if means and old and old.means and len(old.means) == len(means):
        means = old.means
    elif means and not gaussian and not all(0 <= mean <= 1 for mean in means):
        means = None
    policies = _for_amounts(scenario.policies) if gaussian else scenario.policies
    if old and not gaussian and _for_amounts(old.policies) == policies:
        policies = old.policies
    method = "auto" if scenario.method == "exact" else scenario.method
    return scenario.replace(problem=changed, means=means, policies=policies, method=method)


def _for_amounts(policies: tuple[str, ...]) -> tuple[str, ...]:
    """The planner takes the place of those that need successes and failures."""
    kept = tuple(name for name in policies if not find(name).needs_states)
    if kept == policies:
        return kept
    return tuple(dict.fromkeys([PLANNER.name, *(kept or [THOMPSON.name])]))


def _same_trends(one: Scenario, other: Scenario) -> bool:
    def trends(scenario: Scenario) -> tuple[object, ...]:
        assumed = {arm.trend for arm in scenario.problem.arms}
        return assumed, scenario.true_trends, scenario.problem.horizon

    return trends(one) == trends(other)

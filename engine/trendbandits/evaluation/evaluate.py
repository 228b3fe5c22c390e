"""`evaluate`: runs each policy by its plan and gathers the curves in one dataset."""

from collections.abc import Sequence
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trendbandits import backends
from trendbandits.backends.gpu import Gpu
from trendbandits.evaluation import card_simulation, datasets, exact, simulation
from trendbandits.evaluation import spread as spreads
from trendbandits.evaluation.environment import Curves, Environment
from trendbandits.evaluation.oracle import oracle
from trendbandits.evaluation.plan import Plan, for_spread, plan_all, plan_in
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import RunCount, Seed, checked
from trendbandits.policies import AnyPolicy, find, listed_once
from trendbandits.policies.base import Policy
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import xarray as xr


class _Result(NamedTuple):
    method: str
    curves: Curves


def evaluate(
    problem: Problem,
    policies: Sequence[AnyPolicy],
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    seed: int = 0,
    backend: str = "auto",
    true_trends: Trend | Sequence[Trend] | None = None,
    spread: bool = False,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """Regret, reward, μ_g and pulls of each policy, by round.

    A policy is a built-in's name, with any settings as in "ucb1:c=1"; a function that scores
    `ArmStates`; or a `Learner`. `means=None` draws the means from the priors. `true_trends`, one
    for all arms or one each, hold in place of the trends that the policies assume. `method` is
    "exact", "simulate", or "auto" for exact where affordable. `spread` adds how single runs vary.
    """
    environment, chosen = (
        Environment.of(problem, means, true_trends),
        [*map(find, listed_once(policies))],
    )
    runs, seed = checked("runs", RunCount, runs), checked("seed", Seed, seed)
    offer, plans = plan_all(environment, chosen, method, runs, backend)
    groups = _groups(environment, chosen, plans, offer.card)
    seconds = [sum(plans[number].seconds for number in group) for group in groups]
    later = [for_spread(environment, policy, method, runs) for policy in chosen if spread]
    weights = [*seconds, *(each.seconds for each in later), plans[0].oracle_seconds]
    *controls, shared = Control(progress, cancel).side_by_side(weights)
    best = oracle(environment, shared)
    shared.report(1)

    def on_cpu(group: list[int], control: Control) -> list[_Result]:
        results = []
        for number, own in zip(group, control.side_by_side([1] * len(group)), strict=True):
            policy, plan = chosen[number], plans[number]
            plan = plan_in(environment, policy, method, runs) if plan.on_card else plan
            parts = own.part(0, plan.preparing), own.part(plan.preparing, 1)
            if plan.method == "exact":
                curves = exact.on_cpu(environment, policy, best, *parts)
            else:
                played = simulation.played(environment, policy, runs, seed, best, *parts)
                sized = ((states.keys.size, moments) for states, moments in played)
                curves = simulation.curves(environment, best, sized)
            results.append(_Result(plan.method, curves))
        return results

    def on_card(group: list[int], control: Control, card: Gpu) -> list[_Result]:
        together, plan = [chosen[number] for number in group], plans[group[0]]
        share = float(np.mean([plans[number].preparing for number in group]))
        given = best, card, control.part(0, share), control.part(share, 1)
        if plan.method == "exact":
            return [_Result("exact", each) for each in exact.on_card(environment, together, *given)]
        played = card_simulation.played(environment, together[0], runs, seed, *given)
        return [_Result("simulate", simulation.curves(environment, best, played))]

    def run(place: int) -> list[tuple[int, backends.Ran[_Result]]]:
        group, control = groups[place], controls[place]
        policy, plan = chosen[group[0]], plans[group[0]]
        card_job = partial(on_card, group, control) if plan.on_card else None
        results, device, note = backends.attempt(offer, card_job, partial(on_cpu, group, control))
        if backend != "cpu" and not policy.runs_on_card(plan.method):
            note = f"{policy.title} has no GPU version"
        elif offer.insisted and not plan.on_card:
            note = f"{policy.title} does not fit the GPU's memory"
        return [
            (n, backends.Ran(each, device, note)) for n, each in zip(group, results, strict=True)
        ]

    longest_first = sorted(range(len(groups)), key=lambda place: -seconds[place])
    done = dict(pair for pairs in threads.parallel(run, longest_first) for pair in pairs)
    ran = [done[number] for number in range(len(chosen))]
    labels = {
        "method": [each.result.method for each in ran],
        "oracle": [each.result.curves.oracle for each in ran],
        "device": [each.device for each in ran],
        "device_note": [each.note for each in ran],
        "caveat": [policy.caveat(environment.assumed) for policy in chosen],
    }
    curves = [each.result.curves for each in ran]
    result = datasets.of_curves([policy.name for policy in chosen], curves, labels, best)

    def spread_of(number: int) -> spreads.Spread:
        control = controls[len(groups) + number]
        return spreads.of(environment, chosen[number], later[number], runs, seed, best, control)

    return (
        datasets.with_spread(result, threads.parallel(spread_of, range(len(later))))
        if later
        else result
    )


def _groups(
    environment: Environment, chosen: Sequence[Policy], plans: Sequence[Plan], card: Gpu | None
) -> list[list[int]]:
    """The policies that run as one job. On a card, exact curves share a walk as far as they fit."""
    groups: list[list[int]] = []
    walks: dict[Any, list[int]] = {}
    for number, (policy, plan) in enumerate(zip(chosen, plans, strict=True)):
        key = environment.kinds_under(policy) if plan.on_card and plan.method == "exact" else number
        size = plan.bytes + sum(plans[other].bytes for other in walks.get(key, ()))
        if key not in walks or (card and size > card.capacity):
            groups.append([])
            walks[key] = groups[-1]
        walks[key].append(number)
    return groups

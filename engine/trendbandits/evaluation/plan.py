"""Which method and which device evaluate a policy, and what that will take."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from trendbandits import backends, policies
from trendbandits.backends import Offer, choosers, rates
from trendbandits.evaluation import card_simulation, exact, oracle, simulation
from trendbandits.evaluation.environment import Environment
from trendbandits.kernels import counting, formulas, posteriors
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import RunCount, checked
from trendbandits.policies.base import Cost, Policy
from trendbandits.runtime import limits, memory, threads

Method = Literal["auto", "exact", "simulate"]

# What "auto" finds affordable. Nothing here is measured at run time or depends on the threads, so
# that a scenario gets the same method on every CPU. benchmarks/estimates.py checks the rates.
_AFFORDABLE_STATES, _AFFORDABLE_STATES_ON_A_CARD = 4e8, 5e10
_AFFORDABLE_BYTES = 1e9
_AFFORDABLE_CHOOSING = 25.0  # nominal seconds on one thread
_PLAIN_SCORE = 4e-8  # seconds at most, for one that needs no iteration


@dataclass(frozen=True)
class Plan:
    method: str
    seconds: float
    bytes: float
    preparing: float  # the share of the time that passes before the first round
    oracle_seconds: float = 0.0  # besides `seconds`; all of a scenario's policies share the oracle
    on_card: bool = False


def plan(
    problem: Problem,
    policy: policies.AnyPolicy,
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    true_trends: Trend | Sequence[Trend] | None = None,
    backend: str = "cpu",
    spread: bool = False,
) -> Plan:
    """Raises ValueError, with the reason, if the policy is out of reach. "auto" opens no card."""
    environment = Environment.of(problem, means, true_trends)
    chosen = policies.find(policy)
    found = plan_in(environment, chosen, method, runs, backends.offer(backend))
    if not spread:
        return found
    more = for_spread(environment, chosen, method, runs)
    shared = max(found.oracle_seconds, more.oracle_seconds)
    return replace(found, seconds=found.seconds + more.seconds, oracle_seconds=shared)


def for_spread(environment: Environment, policy: Policy, method: str, runs: int) -> Plan:
    """A second pass, on the CPU. It is exact only with fixed means."""
    found = plan_in(environment, policy, method if environment.means else "simulate", runs)
    return replace(found, seconds=found.seconds * (2.5 if found.method == "exact" else 1))


def plan_all(
    environment: Environment, chosen: Sequence[Policy], method: str, runs: int, backend: str
) -> tuple[Offer, list[Plan]]:
    """Opens the card if it would repay that, or could do what the CPU cannot."""
    on_cpu, seconds = [], math.inf
    with suppress(ValueError):
        on_cpu = [plan_in(environment, policy, method, runs) for policy in chosen]
        seconds = sum(
            math.inf
            if each.method == "simulate" and _exact_on_a_card(environment, policy, method)
            else each.seconds * policy.runs_on_card(each.method)
            for policy, each in zip(chosen, on_cpu, strict=True)
        )
    offer = backends.offer(backend, seconds)
    if on_cpu and not offer.card:
        return offer, on_cpu
    return offer, [plan_in(environment, policy, method, runs, offer) for policy in chosen]


def plan_in(
    environment: Environment, policy: Policy, method: str, runs: int, offer: Offer | None = None
) -> Plan:
    method, runs = checked("method", Method, method), checked("runs", RunCount, runs)
    cost, obstacle = policy.cost(environment.assumed), _why_not_exact(environment, policy, method)
    if method == "exact" and obstacle:
        raise ValueError(f"method: {obstacle}; choose 'simulate'")
    method = "simulate" if obstacle else method
    on_card = _on_card(environment, policy, cost, method, runs, offer) if offer else None
    try:
        on_cpu = _on_cpu(environment, policy, cost, method, runs)
    except ValueError:
        if on_card is None:
            raise
        return on_card
    if on_card is None or offer is None:
        return on_cpu
    better = on_card.method != on_cpu.method or on_card.seconds < on_cpu.seconds
    return on_card if better or offer.insisted else on_cpu


def _why_not_exact(environment: Environment, policy: Policy, method: str) -> str:
    if method == "simulate":
        return ""
    paying = environment.paying
    if environment.means is None and paying.on_chance:
        if not paying.counts_suffice:
            return "with this trend on the chance of success, exact curves need fixed means"
        if paying.horizon > limits.MAX_CHANCE_PLANNING_HORIZON:
            return "exact curves under the priors do not reach so many rounds"
    return policy.why_not_exact(environment.assumed)


def _states(environment: Environment, policy: Policy) -> float:
    kinds = environment.kinds_under(policy)
    return float(counting.states_per_stage(kinds, environment.assumed.horizon).sum())


def _exact_on_a_card(environment: Environment, policy: Policy, method: str) -> bool:
    return (
        method == "auto"
        and policy.runs_on_card("exact")
        and _states(environment, policy) <= _AFFORDABLE_STATES_ON_A_CARD
        and not _why_not_exact(environment, policy, method)
    )


def _on_cpu(environment: Environment, policy: Policy, cost: Cost, method: str, runs: int) -> Plan:
    cost.on_cpu()
    (arms, horizon), states = environment.assumed.payouts.shape, _states(environment, policy)
    size = counting.two_stages_bytes(environment.kinds_under(policy), horizon)
    if method == "auto":
        affordable = (
            states <= _AFFORDABLE_STATES
            and size <= min(_AFFORDABLE_BYTES, memory.budget())
            and cost.choosing(states * policy.reach ** (arms / 2)) <= _AFFORDABLE_CHOOSING
        )
        method = "exact" if affordable else "simulate"
    if method == "simulate":
        size = simulation.working_bytes(environment, policy, runs)
        seconds = _simulating(environment, policy, cost, runs)
    else:
        seconds = walking_seconds(environment, policy, cost)
    memory.require(size, exact.JOB if method == "exact" else simulation.JOB)
    seconds += cost.seconds
    shared = oracle.seconds(environment, runs if method == "simulate" else 0)
    return Plan(method, seconds, max(size, cost.bytes), cost.seconds / seconds, shared)


def _on_card(
    environment: Environment, policy: Policy, cost: Cost, method: str, runs: int, offer: Offer
) -> Plan | None:
    """None if the card cannot do it."""
    if offer.card is None:
        return None
    bandit, states, room = environment.assumed, _states(environment, policy), offer.card.capacity
    size = cost.card_bytes + exact.card_bytes(environment, environment.kinds_under(policy))
    if method == "auto":
        exact_somewhere = states <= _AFFORDABLE_STATES or _exact_on_a_card(
            environment, policy, method
        )
        method = "exact" if exact_somewhere and size <= room else "simulate"
    work = rates.walking(bandit.horizon, states * bandit.arms)
    if method == "simulate":
        stepped = policy.formula(bandit) is None
        size = cost.card_bytes + stepped * choosers.table_bytes(bandit)
        effort = card_simulation.effort(environment, policy)
        work = rates.simulating(bandit.horizon, runs, bandit.arms, effort)
        work = work.plus(rates.walking(stepped * bandit.horizon, 0))
    elif not (policy.formula(bandit) or cost.card_bytes):  # the host fills its tables of scores
        work = work.plus(rates.Work(host=min(2 * cost.all_scores, 1e9)))
    if size > room or not policy.runs_on_card(method):
        return None
    preparing, seconds = offer.seconds(cost.on_card), offer.seconds(work.plus(cost.on_card))
    shared = oracle.seconds(environment, runs if method == "simulate" else 0)
    return Plan(method, seconds, size, preparing / seconds, shared, on_card=True)


def walking_seconds(environment: Environment, policy: Policy, cost: Cost) -> float:
    (arms, horizon), states = environment.assumed.payouts.shape, _states(environment, policy)
    visited = states * policy.reach ** (arms / 2)
    # Rows that are nearly full move as vectors, so their states cost little more.
    moving = 5e-9 * min(visited, 0.4 * states) if policy.by_rows else 2e-8 * visited
    believing = 0.0 if environment.means else posteriors.seconds(environment.paying)
    return (
        2e-4 * horizon + 0.6e-9 * states + moving * arms + 0.7 * cost.choosing(visited) + believing
    )


def _simulating(environment: Environment, policy: Policy, cost: Cost, runs: int) -> float:
    bandit, pieces = environment.assumed, len(simulation.pieces(environment, policy, runs))
    (arms, horizon), at_once = bandit.payouts.shape, min(pieces, threads.count())
    choosing = min(runs * horizon * cost.per_choice, pieces * cost.all_scores)
    if (formula := policy.formula(bandit)) is None:
        return 6e-5 * horizon * pieces + (runs * horizon * 1e-8 * (1 + arms) + choosing) / at_once
    if cost.per_choice <= _PLAIN_SCORE * arms and not (
        policy.remembers or cost.all_scores == math.inf
    ):
        choosing = 0.0  # such scores are computed as vectors
    elif formula.code == formulas.KL:
        choosing /= 4  # runs share their bounds
    work = runs * horizon * (6e-9 + 2e-9 * arms) + pieces * horizon * 6e-8 * (3 + arms)
    return 1e-3 + (work + choosing) / at_once

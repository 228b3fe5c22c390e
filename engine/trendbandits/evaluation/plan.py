"""Which method evaluates a policy, and what that will take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trendbandits import memory, policies, threads
from trendbandits.evaluation import exact, oracle, simulation
from trendbandits.evaluation.world import World
from trendbandits.kernels import counting
from trendbandits.kernels.allocation import Knapsack
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import Runs, checked
from trendbandits.policies.base import Cost, Policy

Method = Literal["auto", "exact", "simulate"]

# What "auto" finds affordable. Not in seconds, so that the choice is the same on any thread count.
_AFFORDABLE_STATES = 4e8
_AFFORDABLE_BYTES = 1e9


@dataclass(frozen=True)
class Plan:
    method: str
    seconds: float
    bytes: float
    preparing: float  # the share of the time that passes before the first round


def plan(
    problem: Problem,
    policy: str,
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    true_trends: Trend | Sequence[Trend] | None = None,
) -> Plan:
    """Raises ValueError, with the reason, if the policy is out of reach."""
    return plan_in(World.of(problem, means, true_trends), policies.find(policy), method, runs)


def plan_in(world: World, policy: Policy, method: str, runs: int) -> Plan:
    method, runs = checked("method", Method, method), checked("runs", Runs, runs)
    cost, horizon, kinds = (
        policy.cost(world.assumed),
        world.assumed.horizon,
        world.kinds_under(policy),
    )
    states = float(counting.states_per_stage(kinds, horizon).sum())
    size, obstacle = counting.two_stages_bytes(kinds, horizon), policy.why_not_exact(world.assumed)
    if method == "auto":
        affordable = states <= _AFFORDABLE_STATES and size <= min(
            _AFFORDABLE_BYTES, memory.budget()
        )
        method = "exact" if affordable and not obstacle else "simulate"
    if method == "simulate":
        size, seconds = simulation.working_bytes(world, runs), _simulating(world, cost, runs)
    elif obstacle:
        raise ValueError(f"method: {obstacle}; choose 'simulate'")
    else:
        seconds = _walking(world, policy, cost, states)
    memory.require(size, exact.JOB if method == "exact" else simulation.JOB)
    seconds += cost.seconds
    return Plan(method, seconds, max(size, cost.bytes), cost.seconds / seconds)


def _walking(world: World, policy: Policy, cost: Cost, states: float) -> float:
    arms, horizon = world.assumed.payouts.shape
    visited = states * policy.reach ** (arms / 2)
    choosing = cost.per_choice * (min(visited, horizon**3 / 12) if policy.tabulated else visited)
    return 2e-4 * horizon + 1e-9 * states + 1.5e-8 * arms * visited + choosing


def _simulating(world: World, cost: Cost, runs: int) -> float:
    arms, horizon = world.assumed.payouts.shape
    batches = len(simulation.batches(world, runs))
    work = runs * horizon * (2e-8 + 6e-9 * arms + cost.per_choice)
    if world.means is None:
        work += runs * Knapsack.of(world.paying).operations * oracle.SECONDS_AN_OPERATION
    return 1e-4 * horizon * batches + work / min(batches, threads.count())

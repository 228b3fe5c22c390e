"""Which method evaluates a policy, and what that will take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trendbandits import policies
from trendbandits.evaluation import exact, oracle, simulation
from trendbandits.evaluation.environment import Environment
from trendbandits.kernels import counting
from trendbandits.kernels.allocation import Knapsack
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import RunCount, checked
from trendbandits.policies.base import Cost, Policy
from trendbandits.runtime import memory, threads

Method = Literal["auto", "exact", "simulate"]

# What "auto" finds affordable. Nothing here is measured at run time or depends on the threads, so
# that a scenario gets the same method everywhere. The rates are fitted by benchmarks/estimates.py.
_AFFORDABLE_STATES = 4e8
_AFFORDABLE_BYTES = 1e9
_AFFORDABLE_CHOOSING = 25.0  # nominal seconds on one thread


@dataclass(frozen=True)
class Plan:
    method: str
    seconds: float
    bytes: float
    preparing: float  # the share of the time that passes before the first round
    oracle_seconds: float = 0.0  # besides `seconds`; all of a scenario's policies share the oracle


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
    return plan_in(Environment.of(problem, means, true_trends), policies.find(policy), method, runs)


def plan_in(environment: Environment, policy: Policy, method: str, runs: int) -> Plan:
    method, runs = checked("method", Method, method), checked("runs", RunCount, runs)
    (arms, horizon), kinds = environment.assumed.payouts.shape, environment.kinds_under(policy)
    cost, obstacle = policy.cost(environment.assumed), policy.why_not_exact(environment.assumed)
    states = float(counting.states_per_stage(kinds, horizon).sum())
    size, visited = counting.two_stages_bytes(kinds, horizon), states * policy.reach ** (arms / 2)
    if method == "auto":
        affordable = (
            states <= _AFFORDABLE_STATES
            and size <= min(_AFFORDABLE_BYTES, memory.budget())
            and cost.choosing(visited) <= _AFFORDABLE_CHOOSING
        )
        method = "exact" if affordable and not obstacle else "simulate"
    if method == "simulate":
        size, seconds = (
            simulation.working_bytes(environment, runs),
            _simulating(environment, cost, runs),
        )
    elif obstacle:
        raise ValueError(f"method: {obstacle}; choose 'simulate'")
    else:
        seconds = _walking(environment, policy, cost, states, visited)
    memory.require(size, exact.JOB if method == "exact" else simulation.JOB)
    seconds += cost.seconds
    return Plan(
        method, seconds, max(size, cost.bytes), cost.seconds / seconds, oracle.seconds(environment)
    )


def _walking(
    environment: Environment, policy: Policy, cost: Cost, states: float, visited: float
) -> float:
    arms, horizon = environment.assumed.payouts.shape
    # Rows that are nearly full move as vectors, so their states cost little more.
    moving = 5e-9 * min(visited, 0.4 * states) if policy.by_rows else 1.5e-8 * visited
    return 2e-4 * horizon + 0.6e-9 * states + moving * arms + 0.7 * cost.choosing(visited)


def _simulating(environment: Environment, cost: Cost, runs: int) -> float:
    arms, horizon = environment.assumed.payouts.shape
    batches = len(simulation.batches(environment, runs))
    choosing = min(runs * horizon * cost.per_choice, batches * cost.all_scores)
    work = runs * horizon * (1e-8 + 1e-8 * arms) + choosing
    if environment.means is None:
        work += runs * Knapsack.of(environment.paying).operations * oracle.SECONDS_AN_OPERATION
    return 1.3e-4 * horizon * batches + work / min(batches, threads.count())

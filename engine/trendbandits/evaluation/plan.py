"""Which method evaluates a policy, where that job is placed, and what it will take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from trendbandits import policies
from trendbandits.backends import choice
from trendbandits.backends.choice import Offer, Placement
from trendbandits.backends.jobs import Simulating, Walking, WalkingInBatches
from trendbandits.evaluation import oracle
from trendbandits.evaluation.request import Request
from trendbandits.policies import compatibility
from trendbandits.policies.base import Policy
from trendbandits.runtime import memory, rates

# What "auto" finds affordable. Nothing here is measured at run time or depends on the threads, so
# that a scenario gets the same method on every CPU.
_AFFORDABLE_STATES = 4e8
_AFFORDABLE_STATES_ON_A_CARD = 5e10
_AFFORDABLE_BYTES = 1e9
_AFFORDABLE_CHOOSING = 25.0  # nominal seconds on one thread


@dataclass(frozen=True)
class Plan:
    job: Walking | Simulating
    placement: Placement
    seconds: float  # nominal
    oracle_seconds: float  # besides `seconds`; all of a request's policies share the oracle

    @property
    def method(self) -> str:
        return "exact" if isinstance(self.job, Walking) else "simulate"

    @property
    def shared_seconds(self) -> float:
        """Besides `seconds`, and once for all of a request's policies."""
        return self.oracle_seconds + self.placement.setup_seconds

    @property
    def bytes(self) -> float:
        return self.placement.needs.bytes

    @property
    def on_card(self) -> bool:
        return self.placement.on_card

    @property
    def shares_a_walk(self) -> bool:
        """Whether it is best evaluated in one call with all other such policies."""
        return self.on_card and isinstance(self.job, Walking)


class _Options(NamedTuple):
    usual: Walking | Simulating
    with_a_card: Walking | None = None  # in its place, if a card that can hold it is at hand


class RequestPlanner:
    """Plans the policies of one request. Each method raises ValueError if one is out of reach."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.environment = request.environment()

    def one(self, policy: Policy, offer: Offer = choice.CPU_ONLY) -> Plan:
        return self._choose(self._options(policy, self.request.method), offer)

    def together(self, chosen: Sequence[Policy]) -> list[Plan]:
        """This opens the card if it would repay that, or could do what the CPU cannot."""
        options = [self._options(policy, self.request.method) for policy in chosen]
        offer = choice.offer(
            self.request.backend,
            for_jobs=[each.usual for each in options],
            needed=any(each.with_a_card for each in options),
        )
        return [self._choose(each, offer) for each in options]

    def for_spread(self, policy: Policy) -> Plan:
        """The second pass that the spread takes, on the CPU.

        It is exact only with fixed means, and one pull at a time.
        """
        method = self.request.method
        if self.environment.means_are_drawn or self.request.problem.in_batches:
            method = "simulate"
        found = self._choose(self._options(policy, method), choice.CPU_ONLY)
        if found.method == "exact":
            return replace(found, seconds=found.seconds * rates.SPREAD_WALKS)
        return found

    def _options(self, policy: Policy, method: str) -> _Options:
        if method == "exact":
            compatibility.require(policy, self.environment, "exact")
            return _Options(self._walking(policy))
        if method == "simulate" or compatibility.why_not(policy, self.environment, "exact"):
            return _Options(self._simulating(policy))
        walking = self._walking(policy)
        if isinstance(walking, WalkingInBatches) or _is_affordable(walking):
            return _Options(walking)
        if choice.has_gpu_version(walking) and walking.states <= _AFFORDABLE_STATES_ON_A_CARD:
            return _Options(self._simulating(policy), with_a_card=walking)
        return _Options(self._simulating(policy))

    def _walking(self, policy: Policy) -> Walking:
        if self.request.problem.in_batches:  # a simulation would need the same solution
            chooser = compatibility.in_runs(policy, self.environment.assumed)
            return WalkingInBatches(policy.title, self.environment, chooser)
        chooser = compatibility.by_state(policy, self.environment.assumed)
        return Walking(policy.title, self.environment, chooser)

    def _simulating(self, policy: Policy) -> Simulating:
        compatibility.require(policy, self.environment, "simulate")
        chooser = compatibility.in_runs(policy, self.environment.assumed)
        return Simulating(
            policy.title, self.environment, chooser, runs=self.request.runs, seed=self.request.seed
        )

    def _choose(self, options: _Options, offer: Offer) -> Plan:
        job = options.usual
        if options.with_a_card and offer.holds(options.with_a_card):
            job = options.with_a_card
        placement = offer.place(job)
        runs = job.runs if isinstance(job, Simulating) else 0
        oracle_seconds = oracle.work(self.environment, runs).seconds()
        return Plan(job, placement, seconds=placement.own_seconds, oracle_seconds=oracle_seconds)


def _is_affordable(job: Walking) -> bool:
    return (
        job.states <= _AFFORDABLE_STATES
        and job.stages_bytes <= min(_AFFORDABLE_BYTES, memory.budget())
        and job.chooser.effort.for_states(job.states_reached).seconds() <= _AFFORDABLE_CHOOSING
    )


def plan_of(request: Request, policy: policies.AnyPolicy) -> Plan:
    """The plan for one policy, with its spread if that is asked for. "auto" opens no card.

    Raises ValueError, with the reason, if the policy is out of reach.
    """
    planner = RequestPlanner(request)
    chosen = policies.find(policy)
    found = planner.one(chosen, choice.offer(request.backend))
    if not request.spread:
        return found
    second_pass = planner.for_spread(chosen)
    return replace(
        found,
        seconds=found.seconds + second_pass.seconds,
        oracle_seconds=max(found.oracle_seconds, second_pass.oracle_seconds),
    )

"""What finding a policy's errors will take, and on which device."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from trendbandits import backends, policies
from trendbandits.backends import choosers, rates
from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.plan import Plan, walking_seconds
from trendbandits.kernels import counting
from trendbandits.mistakes import segments
from trendbandits.mistakes.examiners import Examiner, examiner
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.policies.base import Policy
from trendbandits.runtime import memory, threads
from trendbandits.runtime.control import Control
from trendbandits.solver import cost

JOB = "the map of errors"
Found = TypeVar("Found")

_SECONDS_A_STATE_AND_ARM, _SECONDS_A_ROW_AND_ARM = 2e-9, 1.2e-7


class _Needs(NamedTuple):
    on_cpu: Plan
    on_card: rates.Work | None  # None: the policy has no GPU version
    card_bytes: float

    @property
    def cpu_seconds(self) -> float:
        return self.on_cpu.seconds if self.on_cpu.bytes <= memory.budget() else math.inf


def why_not(policy: Policy, bandit: Bandit) -> str:
    if not policy.symmetric:
        return f"{policy.title} does not choose by the state"
    return policy.why_not_exact(bandit)


def plan(problem: Problem, policy: policies.AnyPolicy = "fh-gittins", backend: str = "cpu") -> Plan:
    """Raises ValueError, with the reason, if the survey is out of reach. "auto" opens no card."""
    return _choose(_needs(problem, policies.find(policy)), backends.offer(backend))


def examine(
    problem: Problem,
    policy: policies.AnyPolicy,
    backend: str,
    control: Control,
    job: Callable[[Examiner, Control], Found],
) -> backends.Ran[Found]:
    """The job on the device that suits a survey, with the memory for one."""
    bandit, examined = Bandit.of(problem), policies.find(policy)
    needs = _needs(problem, examined)
    offer = backends.offer(backend, needs.cpu_seconds if needs.on_card else 0)
    chosen = _choose(needs, offer)

    def run(device: Backend) -> Found:
        own = examiner(bandit, examined, device, control.part(0, chosen.preparing), control)
        with device.reserve(segments.working_bytes(bandit), JOB, control):
            return job(own, control.part(chosen.preparing, 1))

    ran = backends.attempt(offer, run if chosen.on_card else None, lambda: run(CPU))
    if backend != "cpu" and not needs.on_card:
        return ran._replace(note=f"{examined.title} has no GPU version")
    if offer.insisted and not chosen.on_card:
        return ran._replace(note=f"{JOB} does not fit the GPU's memory")
    return ran


def _choose(needs: _Needs, offer: backends.Offer) -> Plan:
    fits = offer.card is not None and needs.card_bytes <= offer.card.capacity
    if fits and needs.on_card and offer.takes(needs.cpu_seconds, needs.on_card):
        return Plan("exact", offer.seconds(needs.on_card), needs.card_bytes, 0.1, on_card=True)
    memory.require(needs.on_cpu.bytes, JOB)
    return needs.on_cpu


def _needs(problem: Problem, policy: Policy) -> _Needs:
    environment = Environment.of(problem)
    bandit, rounds = environment.assumed, problem.horizon
    if obstacle := why_not(policy, bandit):
        raise ValueError(f"policy: {obstacle}; examine another policy")
    own, size = policy.cost(bandit), segments.working_bytes(bandit)
    states = float(counting.states_per_stage(bandit.kinds, rounds - 1).sum())
    rows = states / (1 + 1.1 * rounds / bandit.arms) if policy.by_rows else 0.4 * states
    tallying = bandit.arms * (states * _SECONDS_A_STATE_AND_ARM + rows * _SECONDS_A_ROW_AND_ARM)
    seconds = own.seconds + walking_seconds(environment, policy, own)
    seconds += 1.5 * cost.by_stages(bandit, keep_policy=False).seconds
    seconds += (tallying + (0.1 if policy.by_rows else 1) * own.choosing(states)) / threads.count()
    cells = states * bandit.arms
    on_card = own.on_card.plus(
        rates.solving(2 * rounds, 2 * cells),
        rates.walking(rounds, cells),
        rates.tallying(rounds, cells),
    )
    return _Needs(
        Plan("exact", seconds, max(size, own.bytes), own.seconds / seconds),
        on_card if policy.runs_on_card("exact") else None,
        size + own.card_bytes + choosers.table_bytes(bandit),
    )

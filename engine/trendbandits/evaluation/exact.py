"""Exact evaluation: probability is pushed through the states, round by round."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from trendbandits.backends import choosers
from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.backends.gpu import Gpu
from trendbandits.evaluation.environment import Curves, Environment, even_out
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.walkers import CardWalker, CpuWalker, Sums, Walker
from trendbandits.kernels import blocks, counting
from trendbandits.model.bandit import Kinds
from trendbandits.policies.base import Policy
from trendbandits.runtime.control import Control

JOB = "exact evaluation"


def walk(walker: Walker, backend: Backend, kinds: Kinds, horizon: int, control: Control) -> Any:
    """Every round, with two stages at a time. Returns the masses after the last."""
    lengths = counting.stage_lengths(kinds, horizon)
    length, share_done = int(lengths[-1]), (np.cumsum(lengths) / lengths.sum()).tolist()
    mass, next_mass = (backend.xp.zeros(walker.policies * length) for _ in range(2))
    mass[::length] = 1
    steps = chain(blocks.steps(kinds, range(horizon)), [blocks.last_step(kinds, horizon)])
    for pulls, step in enumerate(backend.ahead(steps)):
        if pulls < horizon:
            walker.push(step, mass, next_mass, clear=True)
            mass, next_mass = next_mass, mass
        else:
            walker.push(step, mass, None)
        control.report(min(1.0, share_done[pulls]))
    return mass


def card_bytes(environment: Environment, kinds: Kinds) -> float:
    """For each policy in a walk."""
    bandit = environment.assumed
    return counting.two_stages_bytes(kinds, bandit.horizon) + choosers.table_bytes(bandit)


def on_cpu(
    environment: Environment, policy: Policy, best: Oracle, preparing: Control, control: Control
) -> Curves:
    bandit, kinds = environment.assumed, environment.kinds_under(policy)
    walker = CpuWalker(environment.exact_truth, policy.rules(bandit, preparing), control)
    with CPU.reserve(counting.two_stages_bytes(kinds, bandit.horizon), JOB, control):
        walk(walker, CPU, kinds, bandit.horizon, control)
    return _curves(walker.sums(), kinds, best)[0]


def on_card(
    environment: Environment,
    policies: Sequence[Policy],
    best: Oracle,
    card: Gpu,
    preparing: Control,
    control: Control,
) -> list[Curves]:
    """In one walk, so the policies must fold the states alike."""
    bandit, kinds = environment.assumed, environment.kinds_under(policies[0])
    parts = preparing.side_by_side([1] * len(policies))
    rules = [each.on_card(bandit, card, part) for each, part in zip(policies, parts, strict=True)]
    with card.reserve(len(rules) * card_bytes(environment, kinds), JOB, control):
        walker = CardWalker(card, bandit, environment.exact_truth, rules)
        walk(walker, card, kinds, bandit.horizon, control)
        return _curves(walker.sums(), kinds, best)


def _curves(sums: Sums, kinds: Kinds, best: Oracle) -> list[Curves]:
    rewards, pulls = (by_round[:, :-1].cumsum(axis=1) for by_round in (sums.reward, sums.pulled))
    return [
        Curves(
            best.method,
            {
                "regret": np.maximum(0, best.reward - rewards[policy]),
                "reward": rewards[policy],
                "greedy_gain": sums.greedy_gain[policy, 1:],
                "pulls": even_out(pulls[policy], kinds),
            },
        )
        for policy in range(len(rewards))
    ]

"""Exact evaluation: probability is pushed through the states, round by round."""

from collections.abc import Callable

import numpy as np

from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.evaluation.environment import Curves, Environment, even_out
from trendbandits.evaluation.oracle import Oracle
from trendbandits.kernels import blocks, counting, cuts, rows
from trendbandits.kernels.blocks import PADDING, Stage
from trendbandits.kernels.forward import Visits
from trendbandits.model.bandit import Kinds, States
from trendbandits.policies.base import Player, RowRule
from trendbandits.runtime.control import Control

JOB = "exact evaluation"


def walk(
    environment: Environment,
    kinds: Kinds,
    player: Player,
    backend: Backend,
    control: Control,
    observe: Callable[[int, Stage, Visits], None] | None = None,
) -> np.ndarray:
    """[round, column]: the chance of pulling each arm, the round's reward, and μ_g after it.

    `observe` sees every batch of states in which a choice is made, with its round. μ_g is then
    left out.
    """
    arms, horizon, xp = environment.assumed.arms, environment.assumed.horizon, backend.xp
    sizes = counting.states_per_stage(kinds, horizon)
    lengths = sizes + PADDING * counting.blocks_per_stage(kinds, horizon)
    share_done = np.cumsum(sizes) / sizes.sum()
    masses = {pulls % 2: xp.zeros(int(lengths[pulls])) for pulls in (horizon - 1, horizon)}
    masses[0][0] = 1
    truth, sums = backend.put(environment.truth), xp.zeros((horizon + 1, arms + 2))
    here = blocks.stage(kinds, 0)
    # With one arm, a table of scores would outnumber the states.
    by_rows = backend is CPU and observe is None and arms > 1
    for pulls in range(horizon):
        mass, next_mass = masses[pulls % 2], masses[1 - pulls % 2]
        following, rule = blocks.stage(kinds, pulls + 1), player(pulls + 1)
        step = backend.put(blocks.step(kinds, here, following))
        if by_rows and isinstance(rule, RowRule):
            for batch in CPU.rows(here, mass):
                control.check()
                sums[pulls, -1] += rows.greedy_gain(batch, truth, mass) if pulls else 0
                stretches = cuts.split(batch, rule.cut(batch))
                chances = rule(States(pulls + 1, stretches.pulls, stretches.successes))
                sums[pulls, :-1] += rows.push(step, stretches, chances, truth, mass, next_mass)
        else:
            for visits in backend.collect(here, mass):
                control.check()
                chances = rule(States(pulls + 1, visits.pulls, visits.successes))
                sums[pulls, :-1] += backend.push(step, visits, chances, truth, next_mass)
                if observe is not None:
                    observe(pulls + 1, here, visits)
                elif pulls:
                    sums[pulls, -1] += backend.greedy_gain(visits, truth)
        here = following
        control.report(min(1.0, float(share_done[pulls])))
    for visits in backend.collect(here, masses[horizon % 2]):
        control.check()
        sums[-1, -1] += backend.greedy_gain(visits, truth)
    control.report(1.0)
    sums = backend.get(sums)
    return np.column_stack([sums[:-1, :-1], sums[1:, -1]])  # μ_g is that of the next stage


def curves(
    environment: Environment,
    kinds: Kinds,
    player: Player,
    best: Oracle,
    backend: Backend,
    control: Control,
) -> Curves:
    with backend.reserve(
        counting.two_stages_bytes(kinds, environment.assumed.horizon), JOB, control
    ):
        sums = walk(environment, kinds, player, backend, control)
    reward = np.cumsum(sums[:, -2])
    return Curves(
        best.method,
        {
            "regret": np.maximum(0, best.reward - reward),
            "reward": reward,
            "greedy_gain": sums[:, -1],
            "pulls": even_out(np.cumsum(sums[:, :-2], axis=0), kinds),
        },
    )

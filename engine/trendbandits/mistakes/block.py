"""Every state with given pull counts: what is optimal there, and what a policy does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trendbandits import policies
from trendbandits.backends.cpu import CPU
from trendbandits.kernels import counting, forward
from trendbandits.kernels.scores import split_ties
from trendbandits.mistakes import stage as stages
from trendbandits.mistakes import survey
from trendbandits.model.bandit import Bandit, States, one_state
from trendbandits.model.problem import Problem
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control
from trendbandits.solver import cost, induction
from trendbandits.solver.q_values import stored_axes

_SECONDS_A_VISIT = 2.4e-8
_SECONDS_A_ROUND = 2e-4


@dataclass(frozen=True)
class Block:
    """Arrays by each arm's successes. The first three have a last axis for the arm pulled."""

    q: np.ndarray
    optimal: np.ndarray  # the chance of each pull
    policy: np.ndarray
    wrong: np.ndarray  # the policy's chance of erring
    shortfall: np.ndarray  # V − Q of its pick
    visits: np.ndarray  # its chance of being in the state, under the priors

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


def opening_seconds(problem: Problem, policy: str, played: int) -> float:
    """Of `open_block`, which walks forwards to the round and solves backwards to it."""
    bandit, examined = Bandit.of(problem), policies.find(policy)
    sizes = counting.states_per_stage(bandit.kinds, bandit.horizon - 1)
    before = sizes[: played + 1].sum() / sizes.sum()
    visited = sizes.sum() * examined.reach ** (bandit.arms / 2)
    walking = visited * _SECONDS_A_VISIT + examined.cost(bandit).choosing(visited)
    solving = cost.by_stages(bandit, keep_policy=False).seconds
    return float(before * walking + (1 - before) * solving + _SECONDS_A_ROUND * bandit.horizon)


def open_block(problem: Problem, policy: str, pulls: Sequence[int], control: Control) -> Block:
    bandit = Bandit.of(problem)
    round_ = one_state(bandit, pulls, [0] * len(pulls)).round
    size = survey.plan(problem, policy).bytes
    player = policies.find(policy).player(bandit, CPU, control.silent())
    with memory.reserve(size, survey.JOB, control):
        trails = stages.follow(bandit, player, range(round_, round_ + 1), control.part(0, 0.7))
        for solved in induction.stages(bandit, CPU, keep_policy=False):
            control.check()
            if solved.pulls < round_:
                break
        stage, axis_of = solved.step.stage, stored_axes(bandit, pulls)
        block = int((stage.counts[:, axis_of] == pulls).all(axis=1).argmax())
        rule, batches = player(round_), []
        for states, q in stages.action_values(bandit, solved, (block, block + 1)):
            batches.append((q, rule(States(round_, states.pulls, states.successes))))
        q, chances = map(np.concatenate, zip(*batches, strict=True))
        places = slice(*stages.block_starts(stage)[block : block + 2])
        visits = stages.visit_chances(stage, bandit.kinds, trails[round_])[places]
    visits = visits / stages.mirror_images(stage, bandit.kinds)[block]
    by_arm = [array[:, axis_of] for array in (q, split_ties(q.copy()), chances)]
    return Block(
        *(
            np.moveaxis(stages.as_block(array, stage, block), axis_of, range(bandit.arms))
            for array in (*by_arm, *forward.shortfalls(q, chances), visits)
        )
    )

"""Every state with given pull counts: what is optimal there, and what a policy does."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import factorial, prod

import numpy as np

from trendbandits.backends.cpu import CPU
from trendbandits.kernels import blocks
from trendbandits.kernels.scores import split_ties
from trendbandits.mistakes import plan, segments
from trendbandits.mistakes.examiners import Examiner
from trendbandits.mistakes.segments import Checkpoints
from trendbandits.model.bandit import Bandit, Kinds, States, one_state
from trendbandits.model.problem import Problem
from trendbandits.runtime.control import Control
from trendbandits.solver import q_values


@dataclass(frozen=True)
class Block:
    """Arrays by each arm's successes. The first three have a last axis for the arm pulled."""

    q: np.ndarray
    optimal: np.ndarray  # the chance of each pull
    policy: np.ndarray
    wrong: np.ndarray  # the policy's chance of erring; 0 in a state that cannot occur
    shortfall: np.ndarray  # V − Q of its pick
    visits: np.ndarray  # its chance of being in the state, under the priors

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


def checkpoints_key(bandit: Bandit, policy: str) -> Hashable:
    return "checkpoints", bandit.key, policy


def opening_seconds(problem: Problem, policy: str, backend: str = "cpu") -> float:
    """Of `open_block`: one segment if a survey's checkpoints stay in the cache, else a pass."""
    bandit, surveying = Bandit.of(problem), plan.plan(problem, policy, backend)
    kept = surveying.on_card or surveying.bytes / 2 <= CPU.cache.size
    return 0.4 * surveying.seconds / (len(segments.segments(bandit)) if kept else 1)


def open_block(
    problem: Problem, policy: str, pulls: Sequence[int], control: Control, backend: str = "cpu"
) -> Block:
    one_state(Bandit.of(problem), [0] * len(pulls), pulls)

    def job(examiner: Examiner, control: Control) -> Block:
        kept = examiner.backend.cache.get(checkpoints_key(examiner.bandit, policy))
        return block_of(examiner, kept or Checkpoints(), pulls, control)

    return plan.examine(problem, policy, backend, control, job).result


def block_of(
    examiner: Examiner, checkpoints: Checkpoints, pulls: Sequence[int], control: Control
) -> Block:
    bandit, get, played = examiner.bandit, examiner.backend.get, sum(pulls)
    masses = segments.masses_at(examiner, checkpoints, played, control.part(0, 0.7))
    visits = blocks.read_block(bandit.kinds, pulls, lambda places: get(masses[places]).copy())
    values = segments.values_at(examiner, checkpoints, played + 1, control.part(0.7, 1))
    q = q_values.in_block(
        bandit, examiner.tables.on_host, pulls, lambda places: get(values[places])
    )
    counts, shape = np.array(pulls, np.int32), q.shape
    places = np.unravel_index(np.arange(visits.size), visits.shape)
    successes = np.ascontiguousarray(np.transpose(places), np.int32)
    chances = examiner.choose(States(played + 1, np.tile(counts, (len(successes), 1)), successes))
    optimal = split_ties(q.reshape(chances.shape).copy())
    possible = (successes <= bandit.most_successes[np.arange(bandit.arms), counts]).all(axis=1)
    erring = (chances * (optimal == 0) * possible[:, None]).reshape(shape)
    return Block(
        q,
        optimal.reshape(shape),
        chances.reshape(shape),
        wrong=erring.sum(axis=-1),
        shortfall=(erring * (q.max(axis=-1, keepdims=True) - q)).sum(axis=-1),
        visits=_shared_among_images(visits, bandit.kinds, pulls),
    )


def _shared_among_images(visits: np.ndarray, kinds: Kinds, pulls: Sequence[int]) -> np.ndarray:
    """The walk gathers in one state the mass of all that differ only by which arm is which."""
    arms = list(zip(kinds, pulls, strict=True))
    for arm, own in enumerate(arms):
        twins = [
            other for other in range(arm + 1) if arms[other] == own and (own[1] or other == arm)
        ]
        visits = np.mean([visits.swapaxes(arm, other) for other in twins], axis=0)
    orders = (prod(map(factorial, Counter(traits).values())) for traits in (arms, kinds))
    return visits * (next(orders) / next(orders))

"""Every state with given pull counts: what is optimal there, and what a policy does."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import factorial, prod

import numpy as np

from trendbandits.backends import segments
from trendbandits.backends.base import Examiner
from trendbandits.kernels import blocks
from trendbandits.kernels.ties import split_ties
from trendbandits.mistakes import plan
from trendbandits.mistakes.checkpoints import Checkpoints, masses_at, values_at
from trendbandits.model.bandit import Bandit, Kinds, States, one_state
from trendbandits.model.problem import Problem
from trendbandits.runtime import cache, rates
from trendbandits.runtime.control import Control
from trendbandits.solver import q_values

_SHARE_WALKING = 0.7  # of the progress in opening a block


@dataclass(frozen=True)
class Block:
    """Arrays by each arm's successes. The first three have a last axis for the arm pulled."""

    q: np.ndarray
    optimal: np.ndarray  # the chance of each pull
    policy: np.ndarray
    wrong: np.ndarray  # the policy's chance of erring; 0 in a state that cannot occur
    shortfall: np.ndarray  # V − Q of its pick
    visits: np.ndarray  # its chance of being in the state, under the priors

    def given_up(self, arm: int) -> np.ndarray:
        """V − Q of a pull of this arm. A tie gives up nothing."""
        return np.where(self.optimal[..., arm] > 0, 0.0, self.q.max(axis=-1) - self.q[..., arm])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


def checkpoints_key(bandit: Bandit, policy: str) -> Hashable:
    return "checkpoints", bandit.key, bandit.endless_trends, policy


def opening_seconds(problem: Problem, policy: str, backend: str = "cpu") -> float:
    """Nominal seconds of `open_block` after a survey.

    It goes through one segment if the survey's checkpoints stay in the cache, and else through all.
    """
    bandit = Bandit.of(problem)
    surveying = plan.plan(problem, policy, backend)
    seconds = rates.SHARE_OF_A_SURVEY_FOR_A_BLOCK * surveying.own_seconds
    if surveying.on_card or segments.checkpoint_bytes(bandit) <= cache.ON_HOST.size:
        return seconds / len(segments.segments(bandit))
    return seconds


def open_block(
    problem: Problem, policy: str, pulls: Sequence[int], control: Control, backend: str = "cpu"
) -> Block:
    one_state(Bandit.of(problem), successes=[0] * len(pulls), failures=pulls)  # checks the pulls

    def task(examiner: Examiner, control: Control) -> Block:
        kept = examiner.device.cache.get(checkpoints_key(examiner.bandit, policy))
        return block_of(examiner, kept or Checkpoints(), pulls, control)

    return plan.examine(problem, policy, backend, control, task).result


def block_of(
    examiner: Examiner, checkpoints: Checkpoints, pulls: Sequence[int], control: Control
) -> Block:
    bandit = examiner.bandit
    get = examiner.device.get
    stage = sum(pulls)
    walking, solving = control.split(_SHARE_WALKING)
    masses = masses_at(examiner, checkpoints, stage, walking)
    visits = blocks.read_block(bandit.kinds, pulls, lambda places: get(masses[places]).copy())
    values = values_at(examiner, checkpoints, stage + 1, solving)
    q = q_values.in_block(
        examiner.tables.on_host, bandit, pulls, next_values=lambda places: get(values[places])
    )

    states = _all_states(bandit, pulls)
    chances = examiner.choose(states)
    optimal = split_ties(q.reshape(chances.shape).copy())
    most_successes = bandit.most_successes[np.arange(bandit.arms), list(pulls)]
    possible = (states.successes <= most_successes).all(axis=1, keepdims=True)
    erring = np.where(possible & (optimal == 0), chances, 0).reshape(q.shape)
    return Block(
        q=q,
        optimal=optimal.reshape(q.shape),
        policy=chances.reshape(q.shape),
        wrong=erring.sum(axis=-1),
        shortfall=(erring * (q.max(axis=-1, keepdims=True) - q)).sum(axis=-1),
        visits=_shared_among_images(visits, bandit.kinds, pulls),
    )


def _all_states(bandit: Bandit, pulls: Sequence[int]) -> States:
    """Those with these pulls, with the last arm's successes running fastest."""
    counts = np.array(pulls, np.int32)
    by_arm = np.unravel_index(np.arange(prod(n + 1 for n in pulls)), counts + 1)
    successes = np.ascontiguousarray(np.transpose(by_arm), np.int32)
    round_ = bandit.schedule.round_after(counts)
    return States(round_, pulls=np.tile(counts, (len(successes), 1)), successes=successes)


def _shared_among_images(visits: np.ndarray, kinds: Kinds, pulls: Sequence[int]) -> np.ndarray:
    """The walk gathers in one state the mass of all that differ only by which arm is which."""
    traits = list(zip(kinds, pulls, strict=True))
    for arm in range(len(kinds)):
        if pulls[arm] == 0:  # then its axis has one place, and swapping changes nothing
            continue
        twins = [other for other in range(arm + 1) if traits[other] == traits[arm]]
        visits = np.mean([visits.swapaxes(arm, other) for other in twins], axis=0)
    return visits * (_orders(traits) / _orders(kinds))


def _orders(traits: Sequence[Hashable]) -> int:
    """In how many ways arms with equal traits can change places."""
    return prod(factorial(count) for count in Counter(traits).values())

"""The exact optimum in batches with no delay, and its walk.

V = max over splits x of E[reward of x + V after its outcomes]. One pull's expectation is the
solver's own step, and different arms' steps commute. So the splits are halved again and again, and
the pulls that a half has in common are stepped through once for all of it.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from trendbandits.backends import jobs
from trendbandits.backends.base import Sums
from trendbandits.backends.cpu import batch_needs
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.cpu.walks import FinalStates
from trendbandits.kernels import batch_stages, outcomes, splits
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.greedy import NO_EVIDENCE
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.ties import split_ties
from trendbandits.kernels.tolerances import NEGLIGIBLE
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control

Counts = tuple[int, ...]  # pulls by arm
Blocks = dict[Counts, np.ndarray]  # each over the arms' successes
_NOT_KEPT = np.empty((0, 0), np.uint8)


class _Branch(NamedTuple):
    """Some of a round's splits."""

    common: Counts  # the pulls that all of them have
    halves: tuple["_Branch", ...]
    split: int = -1  # its number, if there is only one


class BestSplits(NamedTuple):
    bandit: Bandit
    value: float
    # By round and pulls: [state, byte], with a bit for each best split. Only the first round's are
    # there unless the policy is kept.
    bits: list[Blocks]

    @property
    def nbytes(self) -> int:
        return sum(block.nbytes for stage in self.bits for block in stage.values())

    def in_state(self, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
        """[tie, arm]: the best splits."""
        round_ = self.bandit.schedule.round_after(pulls)
        state = np.ravel_multi_index(tuple(successes), tuple(pulls + 1))
        bits = self.bits[round_ - 1][tuple(pulls.tolist())][state]
        return _splits_in(self.bandit, round_)[np.flatnonzero(_unpacked(bits))]

    def split(self, turn: Turn) -> np.ndarray:
        """[run, arm]: the free pulls of a best split, with ties drawn."""
        every = _splits_in(self.bandit, turn.round)
        chosen = np.empty(len(turn.seen), int)
        blocks, block_of = np.unique(turn.seen, axis=0, return_inverse=True)
        for number, pulls in enumerate(blocks):
            runs = np.flatnonzero(block_of.ravel() == number)
            successes = turn.totals[runs].astype(int)
            states = np.ravel_multi_index(tuple(successes.T), tuple(pulls + 1))
            tied = _unpacked(self.bits[turn.round - 1][tuple(pulls.tolist())][states])
            one_draw = turn._replace(free=1, keys=turn.keys[runs])
            chosen[runs] = splits.by_shares(one_draw, tied.astype(float)).argmax(axis=1)
        return every[chosen] - (turn.made - turn.seen)


def kept(bandit: Bandit, control: Control) -> BestSplits:
    """The solution with its policy, which all jobs on this bandit share."""
    job = jobs.SolvingInBatches(bandit, keep_policy=True)
    return HOST.cache.shared(("optimal", bandit.key), lambda: solve(job, control), control)


def solve(job: jobs.SolvingInBatches, control: Control) -> BestSplits:
    bandit = job.bandit
    rounds = bandit.schedule.rounds[::-1]
    with HOST.reserve(batch_needs.solving(job).bytes, job.name, control):
        steps = _Steps(outcomes.believed(bandit), bandit)
        parts = control.side_by_side([batch_needs.stage(bandit, r).seconds() for r in rounds])
        values: Blocks | None = None
        bits = []
        for round_, part in zip(rounds, parts, strict=True):
            keep = job.keep_policy or round_ == 1
            values, best = _solve_round(steps, round_, values, part, keep=keep)
            if keep:
                bits.append(best)
    assert values is not None
    return BestSplits(bandit, value=values[(0,) * bandit.arms].item(), bits=bits[::-1])


class _Steps:
    """Goes over many pulls of a block at once, backwards or forwards."""

    def __init__(self, tables: ArmTables, bandit: Bandit) -> None:
        self.bandit = bandit
        self._arms = [
            batch_stages.chance_table(tables, arm, bandit.horizon) for arm in range(bandit.arms)
        ]

    def back(self, values: np.ndarray, to: Counts) -> np.ndarray:
        for arm, n in enumerate(to):
            if pulls := values.shape[arm] - 1 - n:
                chances, payouts = self._arms[arm]
                stepped = batch_stages.expect(_along(values, arm), chances, payouts, pulls)
                values = stepped.reshape(*values.shape[:arm], n + 1, *values.shape[arm + 1 :])
        return values

    def on(self, mass: np.ndarray, to: Counts) -> np.ndarray:
        for arm, n in enumerate(to):
            if pulls := n + 1 - mass.shape[arm]:
                stepped = batch_stages.push(_along(mass, arm), self._arms[arm][0], pulls)
                mass = stepped.reshape(*mass.shape[:arm], n + 1, *mass.shape[arm + 1 :])
        return mass


def _along(block: np.ndarray, arm: int) -> np.ndarray:
    return block.reshape(math.prod(block.shape[:arm]), block.shape[arm], -1)


def _solve_round(
    steps: _Steps, round_: int, following: Blocks | None, control: Control, *, keep: bool
) -> tuple[Blocks, Blocks]:
    """The values and the bits of the best splits. Nothing is `following` the last round."""
    bandit = steps.bandit
    schedule = bandit.schedule
    before = schedule.pulls_before(round_)
    every = _splits_in(bandit, round_)
    values = {n: np.full(np.add(n, 1), -np.inf) for n in _counts(before, bandit.arms)}
    bits: Blocks = {}
    if keep:
        width = math.ceil(len(every) / 8)
        bits = {n: np.zeros((block.size, width), np.uint8) for n, block in values.items()}

    def descend(branch: _Branch, end: Counts, ahead: np.ndarray) -> None:
        start = tuple(n - x for n, x in zip(end, branch.common, strict=True))
        if min(start) < 0:
            return
        ahead = steps.back(ahead, to=start)
        for half in branch.halves:
            descend(half, end, ahead)
        if not branch.halves:
            best = bits.get(start, _NOT_KEPT)
            batch_stages.keep_best(ahead.ravel(), branch.split, values[start].ravel(), best)

    root = _halved(every, np.arange(len(every)))
    ends = _counts(before + schedule.size(round_), bandit.arms)
    for number, end in enumerate(ends):
        control.report(number / len(ends))
        descend(root, end, following.pop(end) if following else np.zeros(np.add(end, 1)))
    return values, bits


def _counts(pulls: int, arms: int) -> list[Counts]:
    """Every way to share so many pulls among the arms."""
    found = []
    for bars in combinations(range(pulls + arms - 1), arms - 1):
        edges = zip((-1, *bars), (*bars, pulls + arms - 1), strict=True)
        found.append(tuple(after - before - 1 for before, after in edges))
    return found


@lru_cache(maxsize=4)
def _count_table(pulls: int, arms: int) -> np.ndarray:
    return np.array(_counts(pulls, arms))


def _splits_in(bandit: Bandit, round_: int) -> np.ndarray:
    """[split, arm]: all that the floor allows."""
    free = bandit.schedule.free(round_, bandit.arms)
    return _count_table(free, bandit.arms) + bandit.schedule.least(round_, bandit.arms)


def _halved(every: np.ndarray, numbers: np.ndarray) -> _Branch:
    own = every[numbers]
    common = tuple(own.min(axis=0).tolist())
    if numbers.size == 1:
        return _Branch(common, halves=(), split=int(numbers[0]))
    widest = own[:, np.ptp(own, axis=0).argmax()]
    lower = widest <= (widest.min() + widest.max()) / 2
    return _Branch(common, (_halved(every, numbers[lower]), _halved(every, numbers[~lower])))


def _unpacked(bits: np.ndarray) -> np.ndarray:
    return np.unpackbits(bits, axis=-1, bitorder="little")


def walk(job: jobs.WalkingInBatches, control: Control) -> Iterator[list[FinalStates]]:
    """By round: the states that the optimal policy can be in at its end."""
    preparing, running = control.split(batch_needs.walking(job).preparing_share)
    optimum = kept(job.bandit, preparing)
    truth = outcomes.walked(job.environment)
    steps = _Steps(truth, job.bandit)
    masses = {(0,) * job.bandit.arms: np.ones((1,) * job.bandit.arms)}
    rounds = job.bandit.schedule.rounds
    for round_ in rounds:
        with HOST.reserve(job.stages_bytes, job.name, running):
            every = _splits_in(job.bandit, round_)
            following: Blocks = {}
            for start, mass in masses.items():
                running.report(((round_ - 1) / len(rounds)) ** 3)
                for split, share in _shared_out(mass, optimum.bits[round_ - 1][start]):
                    end = tuple((start + every[split]).tolist())
                    following[end] = steps.on(share, to=end) + following.get(end, 0.0)
        masses = following
        yield [_with_mass(truth, pulls, mass) for pulls, mass in masses.items()]


def _shared_out(mass: np.ndarray, bits: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each split that a block's states use, and the mass that takes it."""
    states = np.flatnonzero(mass > NEGLIGIBLE)
    tied = _unpacked(bits[states])
    each = mass.ravel()[states] / tied.sum(axis=1)
    for split in np.flatnonzero(tied.any(axis=0)).tolist():
        share = np.zeros(mass.size)
        share[states] = each * tied[:, split]
        yield split, share.reshape(mass.shape)


def _with_mass(truth: ArmTables, counts: Counts, mass: np.ndarray) -> FinalStates:
    reached = mass > NEGLIGIBLE
    successes = np.argwhere(reached).astype(np.int32, order="C")
    pulls = np.tile(np.array(counts, np.int32), (len(successes), 1))
    return FinalStates(mass[reached], pulls, successes, outcomes.means_in(truth, pulls, successes))


def sums(job: jobs.WalkingInBatches, control: Control) -> Sums:
    """With a stage for each round, and one more after the last."""
    paying = job.environment.paying
    stages = len(paying.schedule.rounds) + 1
    pulled = np.zeros((stages, paying.arms))
    reward = np.zeros(stages)
    greedy_gain = np.zeros(stages)
    for stage, bundles in enumerate(walk(job, control), start=1):
        for probability, pulls, successes, means in bundles:
            pulled[stage] += probability @ pulls
            reward[stage] += probability @ (means * paying.trend_sums(pulls)).sum(axis=1)
            seen = paying.evidence(pulls)
            rates = np.divide(successes, seen, out=np.full(seen.shape, NO_EVIDENCE), where=seen > 0)
            greedy_gain[stage] += probability @ (split_ties(rates) * means).sum(axis=1)
    return Sums(
        pulled=np.diff(pulled, axis=0, append=pulled[-1:]),
        reward=np.diff(reward, append=reward[-1]),
        greedy_gain=greedy_gain,
    )

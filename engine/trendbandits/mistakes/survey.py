"""A policy's errors in every round and block.

An error is a pull whose Q is below V by more than the tie tolerance. The value lost is the sum over
states of the chance of a visit times V − Q.
"""

from collections import deque
from dataclasses import dataclass
from itertools import chain
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits import policies
from trendbandits.backends.cpu import CPU, parts
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.plan import Plan, plan_in
from trendbandits.kernels import counting, forward
from trendbandits.kernels.blocks import Stage
from trendbandits.mistakes import stage as stages
from trendbandits.model.bandit import Bandit, States
from trendbandits.model.problem import Problem
from trendbandits.policies.base import Policy, Rule
from trendbandits.policies.scoring import ScoreFunction
from trendbandits.runtime import memory, threads
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver import induction

if TYPE_CHECKING:
    import xarray as xr

JOB = "the map of errors"
_SECONDS_A_STATE_AND_ARM = 3e-8


class Mistake(NamedTuple):
    """Ordered so that the costliest is the greatest."""

    value_lost: float  # the chance of a visit times `shortfall`
    shortfall: float  # V − Q of the policy's pick
    pulls: tuple[int, ...]
    successes: tuple[int, ...]


class RoundErrors(NamedTuple):
    """By stored block. Each figure is for one order of the arms; `images` orders share it."""

    counts: np.ndarray  # [block, arm], descending among exchangeable arms
    images: np.ndarray
    states: np.ndarray
    wrong_states: np.ndarray  # weighted by the chance of erring in each
    visits: np.ndarray  # the chance of being in the block
    wrong_visits: np.ndarray  # the chance of being there and erring
    value_lost: np.ndarray


@dataclass(frozen=True)
class Survey:
    bandit: Bandit
    bayes_value: float
    rounds: list[RoundErrors]
    costliest: Mistake | None

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for errors in self.rounds for array in errors)

    def by_round(self, figure: str) -> np.ndarray:
        return np.array([(errors.images * getattr(errors, figure)).sum() for errors in self.rounds])


def gittins_errors(
    problem: Problem,
    policy: str | ScoreFunction = "fh-gittins",
    *,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """How often, and at what cost, a policy pulls an arm that is not optimal.

    By round: `error_rate` over all states, `visited_error_rate` over those the policy visits under
    the priors, and `value_lost_by_round`. In all: `value_lost`, `bayes_value` and `share_lost`.
    """
    import xarray as xr

    found = survey(problem, policy, Control(progress, cancel))
    lost, value = found.by_round("value_lost"), found.bayes_value
    return xr.Dataset(
        {
            "error_rate": ("round", found.by_round("wrong_states") / found.by_round("states")),
            "visited_error_rate": ("round", found.by_round("wrong_visits")),
            "value_lost_by_round": ("round", lost),
            "value_lost": lost.sum(),
            "bayes_value": value,
            "share_lost": lost.sum() / value if value else 0.0,
        },
        {"round": np.arange(1, problem.horizon + 1)},
    )


def plan(problem: Problem, policy: str | ScoreFunction = "fh-gittins") -> Plan:
    """Raises ValueError, with the reason, if the survey is out of reach."""
    environment, examined = Environment.of(problem), policies.find(policy)
    bandit = environment.assumed
    if obstacle := why_not(examined, bandit):
        raise ValueError(f"policy: {obstacle}; examine another policy")
    states = counting.states_per_stage(bandit.kinds, bandit.horizon - 1).sum()
    visited_or_wrong = states * (16 * examined.reach ** (bandit.arms / 2) + 4)
    size = 3 * counting.two_stages_bytes(bandit.kinds, bandit.horizon) + visited_or_wrong
    memory.require(size, JOB)
    walking = plan_in(environment, examined, "exact", runs=2)
    choosing = examined.cost(bandit).choosing(states)
    comparing = (states * _SECONDS_A_STATE_AND_ARM * bandit.arms + choosing) / threads.count()
    seconds = walking.seconds + comparing
    return Plan("exact", seconds, size, walking.preparing * walking.seconds / seconds)


def why_not(policy: Policy, bandit: Bandit) -> str:
    if not policy.symmetric:
        return f"{policy.title} does not choose by the state"
    return policy.why_not_exact(bandit)


def survey(problem: Problem, policy: str | ScoreFunction, control: Control) -> Survey:
    needs, bandit = plan(problem, policy), Bandit.of(problem)
    player = policies.find(policy).player(bandit, CPU, control.part(0, needs.preparing))
    forwards, backwards = control.part(needs.preparing, 1).side_by_side([1, 2])
    trails: dict[int, list[stages.Trail]] = {}
    waiting: deque[tuple[int, Stage, _Slips]] = deque()
    tallies = []

    def follow() -> float:
        trails.update(stages.follow(bandit, player, range(1, bandit.horizon + 1), forwards))
        return 0.0

    def tally_waiting() -> None:
        while trails and waiting:
            round_, stage, slips = waiting.popleft()
            visits = stages.visit_chances(stage, bandit.kinds, trails.pop(round_))
            tallies.append(_tally(bandit, stage, slips, visits))

    def compare() -> float:
        for solved in induction.stages(bandit, CPU, keep_policy=False):
            slips = _slips(bandit, solved, player(solved.pulls + 1), control)
            waiting.append((solved.pulls + 1, solved.step.stage, slips))
            tally_waiting()
            backwards.report(1 - (solved.pulls / bandit.horizon) ** (2 * bandit.arms))
        return float(solved.values[0])

    with memory.reserve(needs.bytes, JOB, control):
        # The walk forwards has only one thread, so the pass backwards does not wait for it.
        _, value = threads.parallel(lambda task: task(), [follow, compare])
        tally_waiting()
    rounds, mistakes = zip(*reversed(tallies), strict=True)
    costliest = max(mistakes)
    return Survey(bandit, value, list(rounds), costliest if costliest.shortfall else None)


class _Slips(NamedTuple):
    """The states of one stage in which the policy may err, in order."""

    places: np.ndarray
    wrong: np.ndarray
    shortfall: np.ndarray


def _slips(bandit: Bandit, solved: induction.Solved, rule: Rule, control: Control) -> _Slips:
    stage = solved.step.stage
    starts = stages.block_starts(stage)

    def find(part: tuple[int, int]) -> list[_Slips]:
        place, found = starts[part[0]], []
        for states, q in stages.action_values(bandit, solved, part):
            control.check()
            chances = rule(States(solved.pulls + 1, states.pulls, states.successes))
            wrong, shortfall = forward.shortfalls(q, chances)
            erring = np.flatnonzero(wrong > 0)
            found.append(_Slips(place + erring, wrong[erring], shortfall[erring]))
            place += len(q)
        return found

    batches = chain.from_iterable(threads.parallel(find, parts(stage)))
    return _Slips(*map(np.concatenate, zip(*batches, strict=True)))


def _tally(
    bandit: Bandit, stage: Stage, slips: _Slips, visits: np.ndarray
) -> tuple[RoundErrors, Mistake]:
    starts, images = stages.block_starts(stage), stages.mirror_images(stage, bandit.kinds)
    blocks = np.repeat(np.arange(len(images)), np.diff(np.searchsorted(slips.places, starts)))
    mass = visits[slips.places] / images[blocks]
    lost = mass * slips.shortfall
    wrong_states, wrong_visits, value_lost = (
        np.bincount(blocks, each, len(images)).astype(float)
        for each in (slips.wrong, mass * slips.wrong, lost)
    )
    in_block = np.add.reduceat(visits, starts[:-1]) / images
    worst = Mistake(0.0, 0.0, (), ())
    if blocks.size:
        top = np.argmax(lost if lost.any() else slips.shortfall)
        block = blocks[top]
        pulls = stage.counts[block]
        successes = (slips.places[top] - starts[block]) // stage.strides[block] % (pulls + 1)
        counts = tuple(pulls.tolist()), tuple(successes.tolist())
        worst = Mistake(float(lost[top]), float(slips.shortfall[top]), *counts)
    figures = np.diff(starts), wrong_states, in_block, wrong_visits, value_lost
    return RoundErrors(stage.counts, images, *figures), worst

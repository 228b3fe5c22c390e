"""A policy's errors in every round and block.

An error is a pull whose Q is below V by more than the tie tolerance. The value lost is the sum over
states of the chance of a visit times V − Q.
"""

from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits import memory, policies, threads
from trendbandits.backends.cpu import CPU, parts
from trendbandits.control import Control, Progress
from trendbandits.errors import stage as stages
from trendbandits.evaluation.plan import Plan, plan_in
from trendbandits.evaluation.world import World
from trendbandits.kernels import counting, forward
from trendbandits.model.bandit import Bandit, States
from trendbandits.model.problem import Problem
from trendbandits.policies.base import Policy, Rule
from trendbandits.policies.scoring import Score
from trendbandits.solver import induction

if TYPE_CHECKING:
    import xarray as xr

JOB = "the map of errors"
_SECONDS_A_STATE_AND_ARM = 2.5e-8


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
    policy: str | Score = "fh-gittins",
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


def plan(problem: Problem, policy: str | Score = "fh-gittins") -> Plan:
    """Raises ValueError, with the reason, if the survey is out of reach."""
    world, examined = World.of(problem), policies.find(policy)
    bandit = world.assumed
    if obstacle := why_not(examined, bandit):
        raise ValueError(f"policy: {obstacle}; examine another policy")
    states = counting.states_per_stage(bandit.kinds, bandit.horizon - 1).sum()
    trails = 16 * states * examined.reach ** (bandit.arms / 2)
    size = 3 * counting.two_stages_bytes(bandit.kinds, bandit.horizon) + trails
    memory.require(size, JOB)
    walking = plan_in(world, examined, "exact", runs=2)
    choosing = 0 if examined.tabulated else examined.cost(bandit).per_choice
    comparing = states * (_SECONDS_A_STATE_AND_ARM * bandit.arms + choosing) / threads.count()
    seconds = walking.seconds + comparing
    return Plan("exact", seconds, size, walking.preparing * walking.seconds / seconds)


def why_not(policy: Policy, bandit: Bandit) -> str:
    if not policy.symmetric:
        return f"{policy.title} does not choose by the state"
    return policy.why_not_exact(bandit)


def survey(problem: Problem, policy: str | Score, control: Control) -> Survey:
    needs, bandit = plan(problem, policy), Bandit.of(problem)
    walked = needs.preparing + 0.3 * (1 - needs.preparing)
    player = policies.find(policy).player(bandit, CPU, control.part(0, needs.preparing))
    rounds, mistakes = [], []
    with memory.reserve(needs.bytes, JOB, control):
        every_round = range(1, bandit.horizon + 1)
        trails = stages.follow(bandit, player, every_round, control.part(needs.preparing, walked))
        for solved in induction.stages(bandit, CPU, keep_policy=False):
            round_ = solved.pulls + 1
            errors, worst = _examine(bandit, solved, player(round_), trails.pop(round_), control)
            rounds.append(errors)
            mistakes.append(worst)
            control.report(1 - (1 - walked) * (solved.pulls / bandit.horizon) ** (2 * bandit.arms))
    costliest = max(mistakes)
    value = float(solved.values[0])
    return Survey(bandit, value, rounds[::-1], costliest if costliest.shortfall else None)


def _examine(
    bandit: Bandit,
    solved: induction.Solved,
    rule: Rule,
    trails: list[stages.Trail],
    control: Control,
) -> tuple[RoundErrors, Mistake]:
    stage = solved.step.stage
    starts, images = stages.block_starts(stage), stages.mirror_images(stage, bandit.kinds)
    visits = stages.visit_chances(stage, bandit.kinds, trails)
    sums = np.zeros((3, len(images)))

    def examine(part: tuple[int, int]) -> Mistake:
        place, worst = starts[part[0]], Mistake(0.0, 0.0, (), ())
        for states, q in stages.action_values(bandit, solved, part):
            control.check()
            chances = rule(States(solved.pulls + 1, states.pulls, states.successes))
            wrong, shortfall = forward.shortfalls(q, chances)
            erring = np.flatnonzero(wrong)
            if erring.size:
                blocks, wrong, shortfall = states.blocks[erring], wrong[erring], shortfall[erring]
                mass = visits[place + erring] / images[blocks]
                lost, span = mass * shortfall, slice(blocks[0], blocks[-1] + 1)
                for total, each in zip(sums, (wrong, mass * wrong, lost), strict=True):
                    total[span] += np.bincount(blocks - blocks[0], each)
                top = np.argmax(lost if lost.any() else shortfall)
                counts = (tuple(n[erring[top]].tolist()) for n in (states.pulls, states.successes))
                worst = max(worst, Mistake(float(lost[top]), float(shortfall[top]), *counts))
            place += len(q)
        return worst

    worst = max(threads.parallel(examine, parts(stage)))
    in_block = np.add.reduceat(visits, starts[:-1]) / images
    return RoundErrors(stage.counts, images, np.diff(starts), sums[0], in_block, *sums[1:]), worst

"""Exact walks on a card, where several policies move in each launch."""

from collections.abc import Sequence
from typing import Any

from trendbandits.backends import walking
from trendbandits.backends.base import PlacedTables, PlacedTransition, Sums
from trendbandits.backends.gpu import choices, needs
from trendbandits.backends.gpu.choices import CardPolicy, RoundTables, TableMaker
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.jobs import Walking
from trendbandits.kernels import cuda, outcomes
from trendbandits.model.bandit import Kinds
from trendbandits.model.environment import Environment
from trendbandits.runtime.control import Control


class CardWalker:
    """Nothing comes back from the card before `sums`."""

    def __init__(
        self, card: CardDevice, environment: Environment, policies: Sequence[CardPolicy]
    ) -> None:
        bandit = environment.assumed
        truth = outcomes.walked(environment)
        self._card = card
        self._arms = bandit.arms
        self._last_round = bandit.schedule.rounds[-1]
        self.policy_count = len(policies)
        self.maker = TableMaker(
            card, bandit, policies, tabulate_scores=True, also=[cuda.packed(truth)]
        )
        self.truth = PlacedTables(truth, on_device=self.maker.also[0])
        # [stage, policy, column]: the chance of each arm's pull, the reward and the greedy gain
        self._sums = card.xp.zeros((bandit.horizon + 1, len(policies), bandit.arms + 2))

    def push(
        self, transition: PlacedTransition, mass: Any, next_mass: Any, *, clear: bool = False
    ) -> None:
        tables = self.maker.for_stage(transition, mass, length=mass.size // self.policy_count)
        self._launch(transition, tables, mass, next_mass, clear=clear, last=False)

    def finish(self, transition: PlacedTransition, mass: Any) -> None:
        tables = self.maker.as_they_are(self._last_round)
        unused = self._sums  # the kernel needs an array in place of the next masses
        self._launch(transition, tables, mass, unused, clear=False, last=True)

    def _launch(
        self,
        transition: PlacedTransition,
        tables: RoundTables,
        mass: Any,
        next_mass: Any,
        *,
        clear: bool,
        last: bool,
    ) -> None:
        self._card.launch_tiles(
            "push",
            transition.on_host,
            copies=self.policy_count,
            transition=transition.on_device,
            packed_truth=self.truth.on_device,
            round_tables=tables,
            policy_count=self.policy_count,
            mass=mass,
            next_mass=next_mass,
            length=mass.size // self.policy_count,
            clear=int(clear),
            last=int(last),
            sums=self._sums[transition.on_host.pulls],
        )

    def sums(self) -> list[Sums]:
        by_policy = self._card.get(self._sums).swapaxes(0, 1)
        arms = self._arms
        return [
            Sums(pulled=own[:, :arms], reward=own[:, arms], greedy_gain=own[:, arms + 1])
            for own in by_policy
        ]


def sums(jobs: Sequence[Walking], card: CardDevice, control: Control) -> list[Sums]:
    groups = _groups(jobs, card)
    controls = control.side_by_side([len(group) for group in groups])
    found: dict[int, Sums] = {}
    for group, own_control in zip(groups, controls, strict=True):
        together = _walk_together([jobs[number] for number in group], card, own_control)
        found.update(zip(group, together, strict=True))
    return [found[number] for number in range(len(jobs))]


def _groups(jobs: Sequence[Walking], card: CardDevice) -> list[list[int]]:
    """The numbers of the jobs that share a walk, which they do if they fold alike and fit."""
    sizes = [needs.of(job).bytes for job in jobs]
    groups: list[list[int]] = []
    latest: dict[Kinds, list[int]] = {}
    for number, job in enumerate(jobs):
        group = latest.get(job.kinds)
        if group is None or sum(sizes[other] for other in group) + sizes[number] > card.capacity:
            group = latest[job.kinds] = []
            groups.append(group)
        group.append(number)
    return groups


def _walk_together(jobs: Sequence[Walking], card: CardDevice, control: Control) -> list[Sums]:
    share = sum(needs.of(job).preparing_share for job in jobs) / len(jobs)
    preparing, running = control.split(share)
    parts = preparing.side_by_side([1] * len(jobs))
    policies = [
        choices.prepare(job.chooser, card, part) for job, part in zip(jobs, parts, strict=True)
    ]
    first = jobs[0]
    with card.reserve(len(jobs) * needs.walk_bytes(first), first.name, running):
        walker = CardWalker(card, first.environment, policies)
        walking.walk(first, walker, card, running)
        return walker.sums()

"""Moving policies' probability on by one stage, on the CPU and on a card."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from trendbandits.backends.base import PlacedStep
from trendbandits.backends.choosers import CardRule, Choosers
from trendbandits.backends.cpu import rows_of
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import cuda, cuts, forward
from trendbandits.kernels.arms import ArmTables
from trendbandits.kernels.rows import Stretches
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Rule, Rules
from trendbandits.runtime.control import Control


class Sums(NamedTuple):
    """By policy and stage, which is the number of pulls made."""

    pulled: np.ndarray  # [policy, stage, arm]: the chance that the next pull is of this arm
    reward: np.ndarray  # of that pull
    greedy_gain: np.ndarray  # before it


class Walker(Protocol):
    policies: int

    def push(self, step: PlacedStep, mass: Any, next_mass: Any, *, clear: bool = False) -> None:
        """The masses are [policy, place], flattened. Without `next_mass`, only μ_g is summed."""

    def sums(self) -> Sums: ...


def decided(
    rule: Rule, rows: Stretches, mass: np.ndarray, round_: int
) -> tuple[Stretches, np.ndarray]:
    """The rows in stretches of one choice, and the chances [stretch, arm] of those choices."""
    stretches = cuts.split(rows, rule.cut(rows) if rule.cut else cuts.cut_by_states(rows, mass))
    return stretches, rule.choose(States(round_, stretches.pulls, stretches.successes))


class CpuWalker:
    policies = 1

    def __init__(
        self, truth: ArmTables, rules: Rules, control: Control, *, gain: bool = True
    ) -> None:
        self.truth, self.rules, self.control, self._gain = truth, rules, control, gain
        arms, horizon = truth.trends.shape
        self._sums = Sums(np.zeros((1, horizon + 1, arms)), *np.zeros((2, 1, horizon + 1)))

    def push(self, step: PlacedStep, mass: Any, next_mass: Any, *, clear: bool = False) -> None:
        here, (pulled, reward, gain) = step.on_host, self._sums
        pulls = here.pulls
        rule = None if next_mass is None else self.rules(pulls + 1)
        for rows in rows_of(here.stage, mass, by_rows=rule is None or bool(rule.cut)):
            self.control.check()
            gain[0, pulls] += forward.greedy_gain(rows, self.truth, mass) if self._gain else 0
            if rule is not None:
                moving = *decided(rule, rows, mass, pulls + 1), self.truth, mass, next_mass
                reward[0, pulls] += forward.push(here, *moving, clear, pulled[0, pulls])

    def sums(self) -> Sums:
        return self._sums


class CardWalker:
    """All its policies move in one launch, and nothing comes back before `sums`."""

    def __init__(
        self, card: Gpu, bandit: Bandit, truth: ArmTables, rules: Sequence[CardRule]
    ) -> None:
        self.card, self.policies = card, len(rules)
        self.choosers = Choosers(card, bandit, rules, cuda.packed(truth), scored=True)
        (self.truth,) = self.choosers.sent
        self._sums = card.xp.zeros((bandit.horizon + 1, len(rules), bandit.arms + 2))

    def push(self, step: PlacedStep, mass: Any, next_mass: Any, *, clear: bool = False) -> None:
        pulls, length, last = step.on_host.pulls, mass.size // self.policies, next_mass is None
        choosers = (
            self.choosers.unready(pulls) if last else self.choosers.for_stage(step, mass, length)
        )
        masses = mass, self._sums if last else next_mass, length, int(clear), int(last)
        arguments = (
            *step.on_device,
            self.truth,
            *choosers,
            self.policies,
            *masses,
            self._sums[pulls],
        )
        self.card.launch_tiles("push", step.on_host, *arguments, copies=self.policies)

    def sums(self) -> Sums:
        *pulled, reward, gain = self.card.get(self._sums).T
        return Sums(np.stack(pulled, axis=-1), reward, gain)

"""The jobs that a back end can be asked for, and what one needs on a device."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from trendbandits.choosers import Chooser
from trendbandits.kernels import batch_counting, counting
from trendbandits.model.bandit import Bandit, Kinds
from trendbandits.model.environment import Environment
from trendbandits.runtime import memory
from trendbandits.runtime.work import NO_WORK, Work


class DeviceJob:
    name: ClassVar[str]  # as a message about memory calls it


@dataclass(frozen=True)
class Solving(DeviceJob):
    """The Bayes value, and if asked the optimal policy."""

    name = "the optimal policy"
    bandit: Bandit
    keep_policy: bool

    @property
    def states(self) -> float:
        return counting.states_up_to(self.bandit.kinds, self.bandit.horizon - 1)


@dataclass(frozen=True)
class SolvingInBatches(Solving):
    @property
    def states(self) -> float:
        return batch_counting.all_states(self.bandit)

    @property
    def stages_bytes(self) -> float:
        return batch_counting.stages_bytes(self.bandit)


@dataclass(frozen=True)
class Bracketing(DeviceJob):
    """Bounds on every FH-Gittins index of each kind of arm."""

    name = "the FH-Gittins table"
    bandit: Bandit


@dataclass(frozen=True)
class Settling(DeviceJob):
    """One arm's exact indices, with so many rounds left."""

    name = Bracketing.name
    bandit: Bandit
    remaining: int

    @property
    def steps(self) -> int:
        """The states to settle and those of one stopping rule are each half of a square."""
        return ((self.bandit.horizon - self.remaining + 1) * self.remaining) ** 2


@dataclass(frozen=True)
class PolicyJob(DeviceJob):
    title: str  # the policy's
    environment: Environment
    chooser: Chooser

    @property
    def bandit(self) -> Bandit:
        return self.environment.assumed

    @property
    def kinds(self) -> Kinds:
        """Equal for the arms whose states can be folded together."""
        if self.chooser.symmetric:
            return self.environment.kinds
        return tuple(range(self.bandit.arms))


@dataclass(frozen=True)
class Walking(PolicyJob):
    """A policy's exact curves."""

    name = "exact evaluation"

    @property
    def states(self) -> float:
        return counting.states_up_to(self.kinds, self.bandit.horizon)

    @property
    def states_reached(self) -> float:
        return self.states * self.chooser.reach ** (self.bandit.arms / 2)

    @property
    def stages_bytes(self) -> float:
        return counting.two_stages_bytes(self.kinds, self.bandit.horizon)


@dataclass(frozen=True)
class WalkingInBatches(Walking):
    """The exact curves of the optimum in batches."""

    @property
    def states(self) -> float:
        return batch_counting.all_states(self.bandit)

    @property
    def stages_bytes(self) -> float:
        return batch_counting.stages_bytes(self.bandit)


@dataclass(frozen=True)
class Surveying(PolicyJob):
    """A policy's errors in every block."""

    name = "the map of errors"

    @property
    def solving(self) -> Solving:
        return Solving(self.bandit, keep_policy=False)

    @property
    def walking(self) -> Walking:
        return Walking(self.title, self.environment, self.chooser)


@dataclass(frozen=True)
class Simulating(PolicyJob):
    """A policy's curves from many runs."""

    name = "the simulation"
    runs: int
    seed: int


@dataclass(frozen=True)
class Needs:
    """What a job takes on one device."""

    running: Work = NO_WORK
    preparing: Work = NO_WORK  # before the first round, such as a policy's own tables
    # Bytes, by the name of the part of the job that holds them. The parts come one after another.
    held: Mapping[str, float] = field(default_factory=dict)

    @property
    def work(self) -> Work:
        return self.preparing + self.running

    @property
    def bytes(self) -> float:
        return max(self.held.values(), default=0.0)

    @property
    def preparing_share(self) -> float:
        return self.preparing.seconds() / self.work.seconds()

    def require_on_host(self) -> None:
        """Raise ValueError if this machine lacks the memory."""
        for name, size in self.held.items():
            memory.require(size, name)

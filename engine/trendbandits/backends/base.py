"""What the engine asks of a back end.

A `Backend` does whole jobs. Its `Device` does one stage at a time, for the loops over stages that
all back ends share. Arrays lie on the device unless they are typed as NumPy's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from trendbandits.backends import jobs
from trendbandits.kernels.blocks import Transition
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.run_lengths import RunLengths
from trendbandits.kernels.runs import Moments
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime.cache import Cache
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

# For a cohort of runs and their means [run, arm]: the oracle's reward [round, run], or one column
# that serves all.
OracleRewards = Callable[[range, np.ndarray], np.ndarray]


class PlacedTransition(NamedTuple):
    on_host: Transition
    on_device: Transition


class PlacedTables(NamedTuple):
    on_host: ArmTables
    on_device: Any


class ValueStage(NamedTuple):
    """One stage of backward induction."""

    transition: PlacedTransition
    tables: PlacedTables
    next_values: Any
    values: Any

    @property
    def pulls(self) -> int:
        return self.transition.on_host.pulls


class Optimum(NamedTuple):
    value: float
    policy: list[RunLengths]  # the best arms, by stage; empty unless the policy is kept

    @property
    def nbytes(self) -> int:
        return sum(stage.nbytes for stage in self.policy)


class Sums(NamedTuple):
    """A policy's walk by stage, which is the number of pulls made."""

    pulled: np.ndarray  # [stage, arm]: the chance that the next pull is of this arm
    reward: np.ndarray  # [stage]: of that pull
    greedy_gain: np.ndarray  # [stage]: before it


class Device(Protocol):
    xp: Any  # NumPy or CuPy
    cache: Cache  # of what lies on the device

    def reserve(self, size: float, job: str, control: Control) -> AbstractContextManager[None]:
        """Hold so many bytes of the device's memory. Never nest this."""

    def get(self, array: Any) -> np.ndarray:
        """The array on the host."""

    def lasting(self, shape: Any, dtype: Any = float) -> Any:
        """An empty array that may outlive its job."""

    def place(self, tables: ArmTables) -> PlacedTables:
        """The tables, with their copy on the device."""

    def ahead(self, transitions: Iterable[Transition]) -> Iterator[PlacedTransition]:
        """The transitions, with their copies on the device. It may send many at once."""

    def induct(self, stage: ValueStage) -> None:
        """Fill in the stage's values."""

    def induct_and_keep(self, stage: ValueStage) -> Callable[[], RunLengths]:
        """Start on the stage's values. The result waits for them, and gives the best arms."""

    def run_together(self, tasks: Sequence[Callable[[], None]]) -> None:
        """Run tasks of which each waits only for earlier ones."""


class Walker(Protocol):
    """Moves the probability of one or more policies on by a stage."""

    policy_count: int

    def push(
        self, transition: PlacedTransition, mass: Any, next_mass: Any, *, clear: bool = False
    ) -> None:
        """The masses are [policy, place], flattened. `clear` leaves zeros behind in `mass`."""

    def finish(self, transition: PlacedTransition, mass: Any) -> None:
        """Take in the stage after the last round, from which nothing moves."""

    def sums(self) -> list[Sums]:
        """By policy."""


class Examiner(Protocol):
    """One policy beside the optimal one, under the priors."""

    bandit: Bandit
    tables: PlacedTables

    @property
    def device(self) -> Device: ...

    @property
    def walker(self) -> Walker: ...

    def tally(self, stage: ValueStage, mass: Any) -> None:
        """Count the errors in a solved stage. `mass` is the policy's chance of each state."""

    def tallies(self) -> list[np.ndarray]:
        """By stage: [block, column of `kernels.shortfalls`]."""

    def choose(self, states: States) -> np.ndarray:
        """[state, arm]: the policy's chances."""


class Backend(Protocol):
    name: str

    def can_do(self, job: jobs.DeviceJob) -> bool:
        """Whether it has kernels for the job, whatever the size."""

    def needs(self, job: jobs.DeviceJob) -> jobs.Needs:
        """Raises ValueError if the job is out of reach on any machine."""

    def seconds(self, work: Work) -> float:
        """Nominal seconds for work that its own `needs` have counted."""

    def solve(self, job: jobs.Solving, control: Control) -> Optimum: ...

    def bracket(self, job: jobs.Bracketing, control: Control) -> np.ndarray:
        """[kind, entry, 2]: the lower and upper bounds."""

    def settle(self, job: jobs.Settling, bounds: np.ndarray, control: Control) -> np.ndarray:
        """[triangle]: the exact indices, from their bounds [triangle, 2]."""

    def walk(self, walkings: Sequence[jobs.Walking], control: Control) -> list[Sums]:
        """The walks of several policies in one environment."""

    def examiner(self, job: jobs.Surveying, preparing: Control, control: Control) -> Examiner: ...

    def simulate(
        self, job: jobs.Simulating, oracle: OracleRewards, control: Control
    ) -> Iterator[Moments]:
        """The results of groups of runs, in the runs' order."""

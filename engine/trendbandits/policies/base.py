"""What a policy is, and the separate abilities that it may have.

A policy says how it chooses by returning a `Chooser`, and knows nothing of the device that runs it.
`compatibility.why_not` says which abilities each use needs.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from trendbandits.choosers import Chooser
from trendbandits.kernels import histories
from trendbandits.kernels.runs import RunStates, new_runs
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.model.schedule import Schedule
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import NO_WORK, Work


class Parameter(NamedTuple):
    """A policy's setting, such as the c of "ucb1:c=1"."""

    name: str
    symbol: str
    label: str
    value: float
    low: float
    high: float
    usual: tuple[float, float]  # a range worth looking at
    whole: bool = False


class Position(NamedTuple):
    """Where one game stands."""

    pulls: np.ndarray  # [arm]
    totals: np.ndarray  # [arm]: the sum of the outcomes seen
    # By round so far. Only a policy with a memory needs them.
    moves: np.ndarray = np.empty(0, int)
    rewards: np.ndarray = np.empty(0)

    def as_state(self, schedule: Schedule) -> States:
        return States(
            round=schedule.round_after(self.pulls),
            pulls=np.array([self.pulls], np.int32),
            successes=np.array([self.totals], np.int32),
        )

    def as_runs(self, seed: int, means: np.ndarray, history_rounds: int = 0) -> RunStates:
        """A run that stands here for each row of `means`. Only the first gets the history."""
        runs = new_runs(seed, first=0, means=means, history_rounds=history_rounds)
        runs.pulls[:] = self.pulls[:, None]
        runs.totals[:] = self.totals[:, None]
        if history_rounds:
            histories.replay(runs.histories, self.moves, self.rewards)
        return runs


class Explanation(NamedTuple):
    chances: np.ndarray  # [arm]: of being pulled
    scores: np.ndarray | None = None  # [arm]: what it maximises; infinite for an arm still to try

    @classmethod
    def highest(cls, scores: np.ndarray) -> "Explanation":
        return cls(split_ties(scores[None].copy())[0], scores)

    @property
    def likeliest(self) -> np.ndarray:
        """[arm]: whether no other is likelier to be pulled."""
        return np.isclose(self.chances, self.chances.max())

    @property
    def all_but_sure(self) -> bool:
        """Whether the likeliest arms' chances round to 100%."""
        return bool(self.chances[self.likeliest].sum() >= 0.995)


class Basis(NamedTuple):
    """What the numbers in an `Explanation` are."""

    words: str
    short: str


_CHANCE = Basis("chance of being pulled", "chance")


@runtime_checkable
class ChoosesByState(Protocol):
    """Its chances depend on the counts alone, so it can have exact curves and a map of errors."""

    def by_state(self, bandit: Bandit) -> Chooser: ...


@runtime_checkable
class PlaysRuns(Protocol):
    """It can be simulated, and can play a game."""

    def in_runs(self, bandit: Bandit) -> Chooser: ...


@runtime_checkable
class SplitsBatches(Protocol):
    """It can be simulated in batches, and with outcomes that come late."""

    def in_batches(self, bandit: Bandit) -> Chooser: ...


class Explains(Protocol):
    """It can show the numbers behind one choice, without playing up to it."""

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation: ...

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        """Raises ValueError, with the reason, if that is out of reach."""
        return NO_WORK


@dataclass(frozen=True)
class Policy:
    """A policy's name and settings, and the limits of its abilities."""

    name: str  # with any settings, as in "ucb1:c=1"
    title: str
    help: str
    _: KW_ONLY
    parameters: tuple[Parameter, ...] = ()

    needs_states: ClassVar[bool] = False  # whether it plans over counts of successes and failures

    @property
    def family(self) -> str:
        return self.name.partition(":")[0]

    def setting(self, name: str) -> float:
        return next(float(each.value) for each in self.parameters if each.name == name)

    def suited_to(self, bandit: Bandit) -> Self:
        """The policy with the title and help that are true of it on this bandit."""
        return self

    def caveat(self, bandit: Bandit) -> str:
        """What its name promises and it cannot keep on this bandit."""
        return ""

    def out_of_reach(self, bandit: Bandit) -> str:
        """Why the horizon is too long for it on any machine. Empty if it is not."""
        return ""

    def why_not_in_batches(self, bandit: Bandit) -> str:
        """Why it cannot split this bandit's batches, whatever their number. Empty if it can."""
        if isinstance(self, SplitsBatches):
            return ""
        return f"{self.title} chooses one pull at a time, and needs each outcome before the next"

    def why_not_by_state(self, bandit: Bandit) -> str:
        """Why its chances in a state cannot be given on this bandit. Empty if they can."""
        return "" if isinstance(self, ChoosesByState) else f"{self.title} needs whole runs"


@dataclass(frozen=True, kw_only=True)
class BuiltIn(Policy, PlaysRuns, Explains):
    """A policy that users ask for by name. Games offer them all, so each has these abilities."""

    basis: Basis = _CHANCE

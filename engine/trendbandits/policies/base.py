"""What a policy is. Each declares what it can do, and `evaluation.plan` picks the method."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from trendbandits.backends import rates
from trendbandits.backends.choosers import CardRule
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels.cuts import Cuts
from trendbandits.kernels.formulas import Formula
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.scores import split_ties
from trendbandits.kernels.simulation import RunStates
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control


class Rule(NamedTuple):
    """One round's decision rule on the CPU. It is safe to share among threads."""

    choose: Callable[[States], np.ndarray]  # [state, arm], each row adding up to 1
    cut: Callable[[Stretches], Cuts] | None = None  # where along rows the choice may change


Rules = Callable[[int], Rule]  # by round
# Follows one batch of runs, and gives their chances [run, arm] in each round in turn.
Agent = Callable[[int], np.ndarray]
Agents = Callable[[RunStates, int], Agent]  # for a batch, and the number of its first run


class Parameter(NamedTuple):
    name: str
    symbol: str
    label: str
    value: float
    low: float
    high: float
    usual: tuple[float, float]  # a range worth looking at
    whole: bool = False


class Cost(NamedTuple):
    seconds: float = 0.0  # before the first round
    bytes: float = 0.0
    job: str = ""  # what needs them
    per_choice: float = 0.0  # seconds for one choice in a run, beyond a table look-up
    per_state: float = 0.0  # the same in an exact walk, where most states are late ones
    all_scores: float = math.inf  # for every state of single arms, if the choices can share those
    on_card: rates.Work = rates.Work()
    card_bytes: float = 0.0

    def choosing(self, states: float) -> float:
        """Seconds for the choices in this many states of an exact walk."""
        return min(self.per_state * states, self.all_scores)

    def on_cpu(self) -> "Cost":
        """Raises ValueError if the host lacks the memory."""
        memory.require(self.bytes, self.job)
        return self


class Position(NamedTuple):
    """Where one game stands."""

    pulls: np.ndarray  # [arm]
    successes: np.ndarray  # [arm]
    # By round so far. Only a policy with a memory needs them.
    moves: np.ndarray = np.empty(0, int)
    rewards: np.ndarray = np.empty(0)

    @property
    def states(self) -> States:
        counts = np.array([self.pulls, self.successes], np.int32)
        return States(int(counts[0].sum()) + 1, *counts[:, None])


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


@dataclass(frozen=True)
class Policy:
    name: str  # with any settings, as in "ucb1:c=1"
    title: str
    help: str
    _: KW_ONLY
    basis: Basis = _CHANCE
    parameters: tuple[Parameter, ...] = ()
    reach: float = 0.2  # the rough share of the states that it reaches, for estimates

    symmetric = True  # whether it treats exchangeable arms alike, so that their states can fold
    by_rows = False  # whether its rules can `cut`
    remembers = False  # whether its runs need their `histories`

    @property
    def family(self) -> str:
        return self.name.partition(":")[0]

    def setting(self, name: str) -> float:
        return next(parameter.value for parameter in self.parameters if parameter.name == name)

    def suited_to(self, bandit: Bandit) -> "Policy":
        """With the title and help that are true of it there."""
        return self

    def caveat(self, bandit: Bandit) -> str:
        """What its name promises and it cannot keep there."""
        return ""

    def cost(self, bandit: Bandit) -> Cost:
        """Raises ValueError, with the reason, if the policy is out of reach on any machine."""
        return Cost()

    def why_not_exact(self, bandit: Bandit) -> str:
        """Empty if it has `rules`: chances that depend on the counts alone."""
        return ""

    def rules(self, bandit: Bandit, control: Control) -> Rules:
        raise NotImplementedError

    def formula(self, bandit: Bandit) -> Formula | None:
        """If the kernels can play whole runs of it."""
        return None

    def agents(self, bandit: Bandit, control: Control, seed: int) -> Agents:
        """For runs that are played round by round."""
        rules = self.rules(bandit, control)

        def chances(runs: RunStates, round_: int) -> np.ndarray:
            return rules(round_).choose(
                States(round_, runs.pulls.T.copy(), runs.successes.T.copy())
            )

        return lambda runs, _: lambda round_: chances(runs, round_)

    def runs_on_card(self, method: str) -> bool:
        return False

    def on_card(self, bandit: Bandit, card: Gpu, control: Control) -> CardRule:
        raise NotImplementedError

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        states = position.states
        return Explanation(self.rules(bandit, control)(states.round).choose(states)[0])

    def explaining_seconds(self, bandit: Bandit, position: Position) -> float:
        """Raises ValueError, with the reason, if that is out of reach."""
        return 0.0

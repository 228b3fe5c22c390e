"""What a policy is: a recipe for a player, who gives the chance of each pull in any state."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from trendbandits.backends.base import Backend
from trendbandits.kernels.cuts import Cuts
from trendbandits.kernels.rows import Stretches
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime.control import Control

# For the states of one round: [state, arm], each row adding up to 1.
Rule = Callable[[States], Any]
# The rule of a round. Players and rules are safe to share among threads.
Player = Callable[[int], Rule]


@dataclass(frozen=True)
class RowRule:
    """A rule that can tell where along a row its choice may change. The CPU walks it faster."""

    choose: Rule
    cut: Callable[[Stretches], Cuts]

    def __call__(self, states: States) -> Any:
        return self.choose(states)


class Cost(NamedTuple):
    seconds: float = 0.0  # before the first round
    bytes: float = 0.0
    per_choice: float = 0.0  # seconds for one choice in a run, beyond a table look-up
    per_state: float = 0.0  # the same in an exact walk, where most states are late ones
    all_scores: float = math.inf  # for every state of single arms, if the choices can share those

    def choosing(self, states: float) -> float:
        """Seconds for the choices in this many states of an exact walk."""
        return min(self.per_state * states, self.all_scores)


@dataclass(frozen=True)
class Policy:
    name: str
    title: str
    help: str

    # The rough share of the states that it reaches, for estimates.
    reach = 0.2
    # Whether it treats exchangeable arms alike, so that their states can be folded.
    symmetric = True
    on_gpu = True
    # Whether its rules are `RowRule`s.
    by_rows = False

    def cost(self, bandit: Bandit) -> Cost:
        """Raises ValueError, with the reason, if the policy is out of reach."""
        return Cost()

    def why_not_exact(self, bandit: Bandit) -> str:
        return ""

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        raise NotImplementedError

    def simulated(
        self, bandit: Bandit, backend: Backend, control: Control, seed: int
    ) -> Callable[[int], Player]:
        """The player of the batch of simulated runs that starts at a given run."""
        player = self.player(bandit, backend, control)
        return lambda _: player

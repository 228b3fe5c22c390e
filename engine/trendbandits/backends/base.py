"""What the solver and the evaluators ask of a device. They hold all the control flow."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

import numpy as np

from trendbandits.kernels.blocks import Stage, Step
from trendbandits.kernels.forward import Truth, Visits
from trendbandits.kernels.gittins import Slice
from trendbandits.kernels.run_lengths import RunLengths
from trendbandits.kernels.simulation import Players
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime.control import Control

Arrays = TypeVar("Arrays")


class Backend(Protocol):
    """Arrays lie on the device unless they are typed as NumPy's.

    The CPU kernel of the same name defines what each method computes.
    """

    name: str
    xp: Any  # NumPy or CuPy

    def reserve(self, size: float, job: str, control: Control) -> AbstractContextManager[None]: ...

    def put(self, arrays: Arrays) -> Arrays:
        """An array, or a named tuple of arrays, on the device."""

    def get(self, array: Any) -> np.ndarray: ...

    def induct(
        self, step: Step, truth: Truth, next_values: Any, values: Any, keep_policy: bool
    ) -> Callable[[], RunLengths | None]:
        """Start on a stage whose tables are on the host. The result waits for it to finish."""

    def collect(self, stage: Stage, mass: Any) -> Iterator[Visits]:
        """The states with mass, in batches that are valid until the next is taken."""

    def push(
        self, step: Step, visits: Visits, chances: Any, truth: Truth, next_mass: Any
    ) -> Any: ...

    def greedy_gain(self, visits: Visits, truth: Truth) -> Any: ...

    def split_ties(self, scores: Any) -> Any: ...

    def look_up(self, table: Any, kinds: Any, states: States) -> Any: ...

    def bracket(self, bandit: Bandit, prices: list[np.ndarray], control: Control) -> Any:
        """[arm, entry, 2]: bounds on every FH-Gittins index, from each arm's grid of prices."""

    def choose_by_index(self, table: Slice, kinds: Any, states: States) -> Any: ...

    def advance(self, players: Players, chances: Any, payouts: Any, round_: int) -> Any: ...

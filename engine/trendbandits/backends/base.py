"""What the solver asks of a device. The solver holds all the control flow."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from trendbandits.kernels.arms import ArmTables
from trendbandits.kernels.blocks import Step
from trendbandits.kernels.run_lengths import RunLengths
from trendbandits.runtime.cache import Cache
from trendbandits.runtime.control import Control


class PlacedStep(NamedTuple):
    on_host: Step
    on_device: Step


class PlacedTables(NamedTuple):
    on_host: ArmTables
    on_device: Any


class Backend(Protocol):
    """Arrays lie on the device unless they are typed as NumPy's."""

    name: str
    xp: Any  # NumPy or CuPy
    cache: Cache  # of what lies on the device

    def reserve(self, size: float, job: str, control: Control) -> AbstractContextManager[None]: ...

    def get(self, array: Any) -> np.ndarray: ...

    def lasting(self, shape: Any, dtype: Any = float) -> Any:
        """An empty array that may outlive its job."""

    def place(self, tables: ArmTables) -> PlacedTables: ...

    def ahead(self, steps: Iterable[Step]) -> Iterator[PlacedStep]: ...

    def induct(self, step: PlacedStep, tables: PlacedTables, next_values: Any, values: Any) -> None:
        """One stage of backward induction."""

    def induct_and_keep(
        self, step: PlacedStep, tables: PlacedTables, next_values: Any, values: Any
    ) -> Callable[[], RunLengths]:
        """Start on a stage. The result waits for it, and gives its best arms."""

    def bracket(self, tables: ArmTables, prices: list[np.ndarray], control: Control) -> Any:
        """[arm, entry, 2]: bounds on every FH-Gittins index, from each arm's grid of prices."""

    def settle(
        self, tables: ArmTables, bounds: np.ndarray, remaining: int, control: Control
    ) -> np.ndarray:
        """[triangle]: one arm's exact indices, from their bounds [triangle, 2]."""

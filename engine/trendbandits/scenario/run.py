"""A scenario's curves."""

from collections.abc import Sequence
from threading import Event
from typing import TYPE_CHECKING

from trendbandits.evaluation.evaluate import evaluate
from trendbandits.policies import AnyPolicy
from trendbandits.runtime.control import Progress
from trendbandits.scenario.model import Scenario

if TYPE_CHECKING:
    import xarray as xr


def run(
    scenario: Scenario,
    policies: Sequence[AnyPolicy] | None = None,
    *,
    spread: bool | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """`evaluate` with the scenario's settings, for its policies unless others are given."""
    return evaluate(
        scenario.problem,
        scenario.policies if policies is None else policies,
        scenario.means,
        scenario.method,
        runs=scenario.runs,
        seed=scenario.seed,
        backend=scenario.backend,
        true_trends=scenario.true_trends,
        spread=scenario.spread.shown if spread is None else spread,
        progress=progress,
        cancel=cancel,
    )

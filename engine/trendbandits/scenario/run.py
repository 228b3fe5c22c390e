"""A scenario's curves."""

from collections.abc import Sequence
from dataclasses import fields
from threading import Event
from typing import TYPE_CHECKING

from trendbandits.evaluation.evaluate import answer
from trendbandits.evaluation.request import Request
from trendbandits.policies import AnyPolicy
from trendbandits.runtime.control import Control, Progress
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
    """Call `evaluate` with the settings of a `scenario`, and return the same dataset.

    `policies` and `spread` stand in place of the scenario's own. `progress` is called with the
    share done, from any thread. `cancel` is a `threading.Event`, and setting it raises `Cancelled`.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.run(tb.Scenario(problem=problem), policies=["optimal"])
    >>> round(result["regret"].sel(round=6).item(), 2)
    0.49
    """
    request = request_of(scenario, spread=spread)
    chosen = scenario.policies if policies is None else policies
    return answer(request, chosen, Control(progress, cancel))


def request_of(scenario: Scenario, *, spread: bool | None = None) -> Request:
    """All of a scenario that its curves depend on, which makes it the key for a cache of them.

    Each field of the request is read from the scenario's field of that name, so none is left out.
    """
    scenario = checked_scenario(scenario)
    settings = {field.name: getattr(scenario, field.name) for field in fields(Request)}
    settings["spread"] = scenario.spread.shown if spread is None else spread
    return Request(**settings)


def checked_scenario(scenario: Scenario) -> Scenario:
    if not isinstance(scenario, Scenario):
        raise ValueError("scenario: should be a Scenario, such as load_scenario(path) returns")
    return scenario

"""Running a sweep, here or on a cluster."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from trendbandits.policies import AnyPolicy
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import checked_scenario
from trendbandits.sweeps import cluster
from trendbandits.sweeps.axes import describe, with_axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point, filled_up, run_point

if TYPE_CHECKING:
    import xarray as xr


def sweep(
    scenario: Scenario,
    *axes: str,
    policies: Sequence[AnyPolicy] | None = None,
    spread: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """Evaluate a `scenario` at every point of a grid of one or two parameters.

    Each of the `axes` reads "NAME=FIRST:LAST:STEPS", with 9 steps unless given. NAME is horizon,
    batch, delay, floor, mean, the prior's alpha or beta, a trend's parameter or a policy's setting.
    "mean@2=0.1:0.9" varies the second arm alone, for here arms count from 1. Without axes, those of
    the scenario are used. A grid has at most 2,500 points, which all use the scenario's seed.

    `policies`, as for `evaluate`, stand in place of the scenario's. `scheduler` is the address of a
    Dask scheduler that runs the points. `progress` is called with the share done, from any thread.
    `cancel` is a `threading.Event`, and setting it raises `Cancelled`.

    The result is an `xarray.Dataset` of figures after the last round, by policy and axis:

    - `regret`, `regret_se`, `reward`, `method` and `caveat` are as for `evaluate`.
    - `note` says why a policy is out of reach at a point. Its numbers there are NaN.
    - `loss` is the policy's regret less that of "optimal", if that is among the policies, and
      `loss_se` is its standard error, which errs high if both are simulated. With fixed means a
      loss can be negative.
    - `bound` and `bound_se`, by axis alone, appear if the means are drawn and "optimal" is out of
      reach somewhere. There the loss is measured from the bound.
    - `winner`, by axis alone, names the policies with the least regret.
    - `reward_sd`, `regret_p95`, `wrong_pick` and `pick_bias` come with `spread=True`.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.sweep(tb.Scenario(problem=problem), "horizon=2:6:3")
    >>> result["regret"].sel(policy="optimal").values.round(2).tolist()
    [0.25, 0.39, 0.49]
    """
    grid = Grid(with_axes(checked_scenario(scenario), axes), policies, spread=spread)
    points = stream(grid, scheduler=scheduler, control=Control(progress, cancel))
    return dataset(grid, {point.number: point for point in points})


def stream(
    grid: Grid, *, control: Control, done: Container[int] = (), scheduler: str | None = None
) -> Iterator[Point]:
    """The points that are not done yet, as they finish."""
    numbers = [number for number in range(grid.size) if number not in done]
    points: Iterator[Point] = (run_point(grid, number, control.cancel) for number in numbers)
    if scheduler and numbers:
        points = cluster.stream(grid, numbers, scheduler, control)
    control.report(1 - len(numbers) / grid.size)
    for count, point in enumerate(points, start=grid.size - len(numbers) + 1):
        yield point
        control.report(count / grid.size)


def dataset(grid: Grid, found: Mapping[int, Point]) -> "xr.Dataset":
    """What `sweep` returns. Points that are not in `found` are NaN, with the note "not run"."""
    import xarray as xr

    points = filled_up(grid, found)
    names = [axis.name for axis in grid.axes]

    def by_policy(figure: Callable[[Point, str], Any]) -> tuple[list[str], np.ndarray]:
        table = [[figure(point, policy) for point in points] for policy in grid.policies]
        return ["policy", *names], np.reshape(table, (-1, *grid.shape))

    def of_summaries(field: str) -> tuple[list[str], np.ndarray]:
        return by_policy(lambda point, policy: getattr(point.scores[policy], field))

    fields = ("regret", "regret_se", "reward", "method", "note", *grid.spread)
    variables = {field: of_summaries(field) for field in fields}
    if "optimal" in grid.policies:
        variables["loss"] = by_policy(Point.loss)
        variables["loss_se"] = by_policy(Point.loss_se)
    if any(np.isfinite(point.bound) for point in points):
        for field in "bound", "bound_se":
            figures = [getattr(point, field) for point in points]
            variables[field] = (names, np.reshape(figures, grid.shape))
    winners = [" = ".join(point.winners) for point in points]
    variables["winner"] = (names, np.reshape(winners, grid.shape))
    coordinates = {
        axis.name: (axis.name, list(values), {"long_name": describe(grid.scenario, axis).label})
        for axis, values in zip(grid.axes, grid.values, strict=True)
    }
    by_name = {"policy": list(grid.policies), "caveat": ("policy", list(grid.caveats.values()))}
    return xr.Dataset(variables, {**by_name, **coordinates})

"""The curves at each point of a sweep. The sweep itself keeps only how they end."""

from typing import Any, NamedTuple

from trendbandits.evaluation.evaluate import answer
from trendbandits.model.validation import fault
from trendbandits.runtime.control import Control
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import request_of
from trendbandits.sweeps.grid import Grid

MOST_POINTS = 200
_MOST_DRAWN = 600_000  # points of all curves together; with bands they take some 50 MB
_MOST_ON_A_CURVE = 4_000  # a chart thins a longer one


class PointCurves(NamedTuple):
    scenario: Scenario
    curves: dict[str, Any]  # by policy, its part of what `evaluate` returns
    missing: dict[str, str]  # by policy, why it has none


def check_size(grid: Grid) -> None:
    """Refuse, before any work, a sweep whose file would be too large to hand round."""
    if grid.size > MOST_POINTS:
        raise ValueError(
            f"A lesson holds up to {MOST_POINTS} points, and this has {grid.size:,}. "
            "Take fewer steps."
        )
    horizon = grid.at(grid.size - 1).problem.horizon
    curves = len(grid.policies) + len({arm.trend for arm in grid.scenario.problem.arms})
    most = _MOST_DRAWN // (curves * min(horizon, _MOST_ON_A_CURVE))
    if grid.size > most:
        raise ValueError(
            f"With so many long curves a lesson holds up to {most} points, and this has "
            f"{grid.size}. Take fewer steps, policies or rounds."
        )


def curves_at(grid: Grid, number: int, control: Control) -> PointCurves:
    scenario = grid.at(number)
    request = request_of(scenario, spread=False)
    curves = {}
    missing = {}
    for name, policy in grid.policies_at(number).items():
        # A plain name stays while its setting varies, and so does its colour. A name that spells
        # out settings has to follow them.
        shown = str(policy) if ":" in name else name
        try:
            result = answer(request, [policy], control.silent())
        except ValueError as error:
            missing[shown] = fault(error)
        else:
            curves[shown] = result.isel(policy=0).assign_coords(policy=shown)
    return PointCurves(scenario.replace(policies=[*curves, *missing]), curves, missing)

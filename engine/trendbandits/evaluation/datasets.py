"""Policies' results as the dataset that `evaluate` returns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from trendbandits.backends.choice import Ran
from trendbandits.evaluation import gaps, spread
from trendbandits.evaluation.curves import Curves
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.spread import Spread
from trendbandits.model.bandit import Bandit
from trendbandits.model.schedule import Schedule
from trendbandits.policies.base import Policy

if TYPE_CHECKING:
    import xarray as xr


def of_curves(
    policies: Sequence[Policy], ran: Sequence[Ran[Curves]], bandit: Bandit, best: Oracle
) -> "xr.Dataset":
    import xarray as xr

    curves = [each.result for each in ran]
    variables: dict[str, Any] = {}
    for name, first in curves[0].values.items():
        dimensions = ("policy", "round", "arm")[: first.ndim + 1]
        variables[name] = (dimensions, np.array([curve.values[name] for curve in curves]))
    no_error = np.zeros(len(bandit.schedule.rounds))
    for name in dict.fromkeys(name for curve in curves for name in curve.standard_errors):
        errors = [curve.standard_errors.get(name, no_error) for curve in curves]
        variables[f"{name}_se"] = (("policy", "round"), np.array(errors))
    by_run = [curve.final_regrets for curve in curves if curve.final_regrets is not None]
    if by_run:
        no_luck = np.zeros_like(by_run[0])
        rows = [no_luck if each.final_regrets is None else each.final_regrets for each in curves]
        variables[gaps.BY_RUN] = (("policy", "run"), np.array(rows))
    variables["oracle_pulls"] = (("round", "arm"), best.pulls.copy())
    labels: dict[str, Any] = {
        "method": ("policy", [curve.method for curve in curves]),
        "oracle": ("policy", [curve.oracle for curve in curves]),
        "device": ("policy", [each.device for each in ran]),
        "device_note": ("policy", [each.note for each in ran]),
        "caveat": ("policy", [policy.caveat(bandit) for policy in policies]),
    }
    if bandit.schedule.in_batches:
        labels["batch"] = ("round", np.array(bandit.schedule.rounds))
    axes = _axes(tuple(policy.name for policy in policies), bandit.schedule, bandit.arms)
    return xr.Dataset(variables | labels, axes).set_coords(labels)


@lru_cache(maxsize=32)
def _axes(names: tuple[str, ...], schedule: Schedule, arms: int) -> "xr.Coordinates":
    """Their indexes cannot be changed, and take as long to build as a small walk does."""
    import xarray as xr

    return xr.Coordinates({"policy": list(names), "round": schedule.ends, "arm": np.arange(arms)})


def with_gaps(result: "xr.Dataset") -> "xr.Dataset":
    """Each policy's distance from the leader, in place of its single runs."""
    if gaps.BY_RUN not in result:
        return result
    names = result["policy"].values.tolist()
    found = gaps.of({name: result.isel(policy=k) for k, name in enumerate(names)}).values()
    return result.drop_vars(gaps.BY_RUN).assign(
        behind=("policy", [gap.behind for gap in found]),
        behind_se=("policy", [gap.se for gap in found]),
    )


def with_spread(result: "xr.Dataset", found: Sequence[Spread]) -> "xr.Dataset":
    dimensions = {
        "regret_quantile": ("round", "quantile"),
        "regret_bins": ("regret_bin",),
        "regret_mass": ("regret_bin",),
        "pulls_mass": ("arm", "pulls_bin"),
        **dict.fromkeys(spread.MEASURES, ()),
    }
    variables = {
        name: (("policy", *axes), np.array([getattr(each, name) for each in found]))
        for name, axes in dimensions.items()
    }
    return result.assign(variables).assign_coords(
        quantile=list(spread.QUANTILES),
        pulls_bin=spread.pulls_bins(int(result["round"][-1])),
        spread_method=("policy", [each.method for each in found]),
    )

"""Policies' results as the dataset that `evaluate` returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from trendbandits.evaluation import spread
from trendbandits.evaluation.environment import Curves
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.spread import Spread

if TYPE_CHECKING:
    import xarray as xr


def of_curves(
    names: list[str], curves: Sequence[Curves], labels: dict[str, list[str]], best: Oracle
) -> "xr.Dataset":
    import xarray as xr

    horizon, arms = best.pulls.shape
    variables: dict[str, Any] = {}
    for name, first in curves[0].values.items():
        dimensions = ("policy", "round", "arm")[: first.ndim + 1]
        variables[name] = dimensions, np.array([curve.values[name] for curve in curves])
    for name in dict.fromkeys(name for curve in curves for name in curve.standard_errors):
        errors = [curve.standard_errors.get(name, np.zeros(horizon)) for curve in curves]
        variables[f"{name}_se"] = ("policy", "round"), np.array(errors)
    variables["oracle_pulls"] = ("round", "arm"), best.pulls.copy()
    coordinates = {"policy": names, "round": np.arange(1, horizon + 1), "arm": np.arange(arms)}
    by_policy = {name: ("policy", values) for name, values in labels.items()}
    return xr.Dataset(variables, {**coordinates, **by_policy})


def with_spread(result: "xr.Dataset", found: Sequence[Spread]) -> "xr.Dataset":
    dimensions = {
        "regret_quantile": ("round", "quantile"),
        "regret_bins": ("regret_bin",),
        "regret_mass": ("regret_bin",),
        "pulls_mass": ("arm", "pulls_bin"),
        **dict.fromkeys(spread.MEASURES, ()),
    }
    return result.assign(
        {
            name: (("policy", *axes), np.array([getattr(each, name) for each in found]))
            for name, axes in dimensions.items()
        }
    ).assign_coords(
        quantile=list(spread.QUANTILES),
        pulls_bin=spread.pulls_bins(result.sizes["round"]),
        spread_method=("policy", [each.method for each in found]),
    )

"""A quick way for HoloViews to read a list of paths.

Its own wraps a path in a new dataset for every question, which is two thirds of a plot's update.
"""

from typing import Any

import numpy as np
from holoviews.core.data import MultiInterface


class PathList(MultiInterface):
    """Dictionaries with an array for each key dimension and one value for each other."""

    @classmethod
    def length(cls, dataset: Any) -> int:
        return len(dataset.data)

    @classmethod
    def dtype(cls, dataset: Any, dimension: Any) -> Any:
        return np.asarray(next(iter(_column(dataset, dimension)), 0.0)).dtype

    @classmethod
    def isunique(cls, dataset: Any, dim: Any, per_geom: bool = False) -> bool:
        return (per_geom and dim in dataset.vdims) or super().isunique(dataset, dim, per_geom)

    @classmethod
    def range(cls, dataset: Any, dim: Any) -> Any:
        if dataset.data and dim in dataset.vdims:
            return min(_column(dataset, dim)), max(_column(dataset, dim))
        return super().range(dataset, dim)

    @classmethod
    def values(cls, dataset: Any, dimension: Any, expanded: bool = True, *a: Any, **k: Any) -> Any:
        if expanded:
            return super().values(dataset, dimension, expanded, *a, **k)
        column = _column(dataset, dimension)
        return np.fromiter(column, object) if dimension in dataset.kdims else np.array(column)


def looks_of(layer: Any) -> dict[str, list[Any]]:
    """All that an element holds besides its coordinates, for each path or row."""
    if not layer.interface.multi:
        return {dim.name: layer.dimension_values(dim).tolist() for dim in layer.vdims}
    return {name: [path[name] for path in layer.data] for name in next(iter(layer.data), ())}


def _column(dataset: Any, dimension: Any) -> list[Any]:
    name = dataset.get_dimension(dimension, strict=True).name
    return [path[name] for path in dataset.data]

"""How far an axis reaches."""

from collections.abc import Iterable

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

Span = tuple[float, float]
Wanted = tuple[float | None, float | None]  # an end that is None follows the data

_FLAT = 1e-6  # values this close, relative to their size, are drawn as equal


def finite(columns: Iterable[ArrayLike]) -> np.ndarray:
    """The finite numbers of all the columns, in one array."""
    flattened = [np.ravel(column) for column in columns]
    values = np.concatenate([np.empty(0), *flattened])
    return values[np.isfinite(values)]


def is_flat(values: np.ndarray) -> bool:
    """Whether the values differ by no more than rounding, so that they give an axis no length."""
    return not values.size or bool(np.ptp(values) <= _FLAT * np.abs(values).max())


def cover(values: np.ndarray, margin: float = 0) -> Span:
    """The span of the values, with a share `margin` of it added at each end."""
    if not values.any():
        low = 0.0
        high = 1.0
    elif is_flat(values):
        tenth = np.abs(values).max() / 10
        low = values.min() - tenth
        high = values.max() + tenth
    else:
        low = values.min()
        high = values.max()
    room = margin * (high - low)
    return float(low - room), float(high + room)


def of_axis(dimension: hv.Dimension, values: np.ndarray, margin: float, log: bool = False) -> Span:
    """The ends of an axis that shows these values, given the dimension's hard and soft range."""
    if log:
        lowest, highest = cover(np.log10(values[values > 0]), margin)
        low = 10**lowest
        high = 10**highest
    else:
        low, high = cover(values, margin)
    if None not in dimension.soft_range:
        soft_low, soft_high = dimension.soft_range
        if is_flat(values):
            low = soft_low
            high = soft_high
        else:
            low = min(low, soft_low)
            high = max(high, soft_high)
    fixed_low, fixed_high = dimension.range
    return (
        float(low if fixed_low is None else fixed_low),
        float(high if fixed_high is None else fixed_high),
    )

"""The trend families as shapes for the chance of success, with their highest value fixed at 1.

Only the product of a mean and a trend shows in a log, so the mean is the chance at the peak.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from trendbandits.model.trend import FAMILIES, Trend


class Free(NamedTuple):
    """A parameter that is fitted, as the coordinate in which the search moves."""

    name: str
    low: float
    high: float
    starts: tuple[float, ...]
    value: Callable[[float], float] = float  # of the coordinate; it rises


@dataclass(frozen=True)
class Shape:
    family: str
    fixed: dict[str, float]
    free: tuple[Free, ...] = ()

    def settings(self, x: np.ndarray) -> dict[str, Any]:
        return self.fixed | {p.name: p.value(at) for p, at in zip(self.free, x, strict=True)}

    def at(self, x: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """The family's formula without its validation, which would cost more than it does."""
        kind: Any = FAMILIES[self.family]
        return kind._at(SimpleNamespace(**self.settings(x)), exposure)

    def trend(self, x: np.ndarray) -> Trend:
        settings = {name: float(f"{value:.6g}") for name, value in self.settings(x).items()}
        return FAMILIES[self.family](**settings)


def shapes(last: int) -> list[Shape]:
    """For exposures up to `last`. A family that can rise or fall has a shape for each."""

    def positive(name: str, low: float, high: float, starts: np.ndarray) -> Free:
        return Free(name, np.log(low), np.log(high), tuple(np.log(starts)), np.exp)

    def length(name: str) -> Free:
        starts = np.geomspace(max(0.5, last / 1000), 2 * last, 7)
        return positive(name, 0.2, 1000 * last, starts)

    start, end = (Free(name, 0, 1, (0.05, 0.4, 0.8)) for name in ("start", "end"))
    exponent = positive("exponent", 0.01, 10, np.array([0.05, 0.2, 0.7]))
    midpoint = Free("midpoint", 0, 2, (0.1, 0.3, 0.5, 0.7, 0.9), lambda x: x * last)
    step = midpoint, positive("width", 0.2, 10 * last, np.array([0.02, 0.15]) * last + 0.2)
    slope = Free("slope", -10, 0, (-0.9, -0.5, -0.1), lambda x: x / last)
    return [
        Shape("constant", {"level": 1}),
        Shape("boredom", {"start": 1}, (end, length("scale"))),
        Shape("learning", {"end": 1}, (start, length("scale"))),
        Shape("linear", {"start": 1}, (slope,)),
        Shape("power-law", {"start": 1}, (end, exponent)),
        Shape("power-law", {"end": 1}, (start, exponent)),
        Shape("s-curve", {"start": 1}, (end, *step)),
        Shape("s-curve", {"end": 1}, (start, *step)),
        Shape("hump", {"level": 1}, (length("peak"),)),
    ]


FITTED_FAMILIES = tuple(dict.fromkeys(shape.family for shape in shapes(1)))

"""A trend family as a fit sees it: a coordinate for each parameter, made from the family's knobs.

The fit to payouts searches all of them. A log shows only the product of a mean and the trend, so
there one level is set to make the trend's peak 1, and the mean is the chance at that peak.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime import limits

Kind = Literal["level", "slope", "length", "position", "exponent", "whole"]
Span = tuple[int, int]  # the first and the last place on the trend that the data show

_LARGE = 100.0  # a level at which no line is cut off at 0
_HIGHEST_LEVEL = 1e9


@dataclass(frozen=True)
class Coordinate:
    """A parameter, on a scale where the search takes steps of about 1."""

    name: str
    kind: Kind
    unit: float
    low: float
    high: float
    starts: tuple[float, ...]

    def value(self, at: float) -> float:
        """Rises with `at`."""
        return self.unit * (math.exp(at) if self.kind in ("length", "exponent") else at)


def kinds(family: type[Trend]) -> dict[str, Kind]:
    """What sort of number each of the family's sliders sets."""
    found: dict[str, Kind] = {}
    for name, knob in family.knobs().items():
        field = family.__pydantic_fields__[name]  # type: ignore[attr-defined]
        positive = any(hasattr(note, "gt") for note in field.metadata)
        if field.annotation is int:
            found[name] = "whole"
        elif any(getattr(note, "le", None) == limits.MAX_PAYOUT for note in field.metadata):
            found[name] = "level"
        elif knob.pulls_power < 0:
            found[name] = "slope"
        elif knob.pulls_power > 0:
            found[name] = "length" if positive else "position"
        else:
            found[name] = "exponent"
    return found


def coordinates(family: type[Trend], last: int, top: float = 1.0) -> list[Coordinate]:
    """Of all but the whole numbers, for data up to pull `last` whose highest value is `top`."""
    lengths = tuple(np.log(np.geomspace(1e-3, 2, 7)))
    usual: dict[Kind, tuple[float, float, float, tuple[float, ...]]] = {
        # The unit, the bounds and the starts.
        "level": (top, 0, np.inf, (0.05, 0.4, 0.9)),
        "slope": (top / last, -np.inf, np.inf, (-0.9, -0.5, -0.1, 0.1, 0.5)),
        "length": (last, math.log(1e-3 / last), math.log(1e6), lengths),
        "position": (last, -np.inf, np.inf, (0.1, 0.3, 0.5, 0.7, 0.9)),
        "exponent": (1, math.log(1e-6), math.log(50), tuple(np.log([0.05, 0.2, 0.7]))),
    }
    return [
        Coordinate(name, kind, *usual[kind])
        for name, kind in kinds(family).items()
        if kind != "whole"
    ]


@dataclass(frozen=True)
class Shape:
    """A family whose highest value within `span` is 1."""

    family: type[Trend]
    span: Span
    peak: str  # the level that is set to make it so
    free: tuple[Coordinate, ...]

    def at(self, x: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The trend at places that cover the span."""
        base, rise, level = self._peaked(self._free_settings(x), places)
        return np.maximum(base + level * rise, 0)

    def trend(self, x: np.ndarray) -> Trend:
        """With parameters of six digits, and level outside the span."""
        settings: dict[str, Any] = {
            name: float(f"{value:.6g}") for name, value in self._free_settings(x).items()
        }
        *_, level = self._peaked(settings, self._places_near_any_peak(settings))
        settings[self.peak] = math.floor(level * 1e6 + 1e-7) / 1e6  # never above a chance of 1
        if self.free:
            settings["span"] = self.span
        return self.family(**settings)

    def _free_settings(self, x: np.ndarray) -> dict[str, float]:
        return {free.name: free.value(at) for free, at in zip(self.free, x, strict=True)}

    def _peaked(
        self, settings: Mapping[str, float], places: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """A trend is base + level × rise. The level is the highest that keeps it at most 1."""
        with np.errstate(over="ignore"):
            once = self.family.trial_at(places, {**settings, self.peak: _LARGE})
            twice = self.family.trial_at(places, {**settings, self.peak: 2 * _LARGE})
        rise = (twice - once) / _LARGE
        base = 2 * once - twice
        telling = rise > max(1e-6 * rise.max(), 1 / _HIGHEST_LEVEL)
        level = ((1 - base[telling]) / rise[telling]).min(initial=_HIGHEST_LEVEL)
        return base, rise, max(float(level), 0.0)

    def _places_near_any_peak(self, settings: Mapping[str, float]) -> np.ndarray:
        """A family peaks at an end of the span, or next to one of its own parameters."""
        near = np.array([*self.span, *settings.values()], dtype=float)
        return np.clip(np.concatenate([np.floor(near), np.ceil(near)]), *self.span)


def shapes(family: type[Trend], span: Span, finest: float) -> list[Shape]:
    """For a log. A family that can rise or fall has a shape for each.

    Nothing may happen much faster than in `finest` pulls, which is all that the log resolves.
    """
    first, last = span
    shortest = max(0.2, finest / 4, first / 15)
    narrowed = {
        "level": (0, 1),
        "slope": (-10, 1),
        "length": (math.log(shortest / last), math.log(1_000)),
        "position": (first / last, 1),
        "exponent": (math.log(0.01), math.log(10 if first == finest == 1 else 1.5)),
    }
    every = [
        replace(each, low=narrowed[each.kind][0], high=narrowed[each.kind][1])
        for each in coordinates(family, last)
    ]
    levels = [each.name for each in every if each.kind == "level"]
    if sum(other._at is family._at for other in FAMILIES.values()) > 1:
        # Boredom and learning are one formula, and each keeps to its own direction.
        levels = [max(levels, key=family().settings().__getitem__)]
    return [
        Shape(family, span, peak, tuple(each for each in every if each.name != peak))
        for peak in levels
    ]


# Steps have no gradient, so they are fitted only to payouts.
FITTED_FAMILIES = tuple(
    name
    for name, family in FAMILIES.items()
    if family.knobs() and "whole" not in kinds(family).values()
)

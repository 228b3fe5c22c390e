"""What every trend family shares: checked payouts, sliders and a name in scenario files."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar, Self, cast, get_type_hints

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from trendbandits.runtime import limits, memory

FAMILIES: dict[str, type["Trend"]] = {}

# The families' defaults and slider ranges that count pulls suit this horizon.
DESIGN_HORIZON = 80
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Knob:
    """A parameter's slider. The range is a suggestion; the field's type holds the limits."""

    label: str
    low: float
    high: float
    pulls_power: int = 0  # 1 if the parameter is in pulls, -1 if it is per pull

    def stretch(self, horizon: int) -> float:
        return (horizon / DESIGN_HORIZON) ** self.pulls_power


class Trend:
    """f(n): what a success pays on an arm's own n-th pull.

    This is the base of the families in `trendbandits.trends`. A trend is frozen and hashable, and
    its values lie from 0 to 1e12. `payouts` lists them, `settings` gives the arguments that make
    the trend again, and `family` is its name in scenario files and commands.

    A family is a frozen pydantic dataclass that derives from this class and defines `_at`.

    >>> import trendbandits as tb
    >>> trend = tb.trends.Budget(pulls=2)
    >>> trend.family, trend.settings()
    ('budget', {'pulls': 2, 'level': 1.0})
    """

    family: ClassVar[str]
    title: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, family: str, title: str) -> None:
        cls.family = family
        cls.title = title
        FAMILIES[family] = cls

    def _at(self, n: np.ndarray) -> np.ndarray:
        """f at whole n from 1, given as floats."""
        raise NotImplementedError

    def pulls_on(self, n: int) -> int | None:
        """How many of the first n pulls pay, if the family is only ever off or at its `level`."""
        return None

    @classmethod
    def trial_at(cls, n: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        """f for settings that a fit is trying. They are not validated, and may be arrays."""
        return cls._at(cast(Self, SimpleNamespace(**settings)), n)

    def settings(self) -> dict[str, Any]:
        """The arguments that make this trend again."""
        every = dataclasses.asdict(self)
        return {name: value for name, value in every.items() if value is not None}

    def payouts(self, pulls: int) -> np.ndarray:
        """An array of f(1), …, f(`pulls`)."""
        if pulls > limits.MAX_HORIZON:
            memory.require(32 * pulls, "a list of so many payouts")
        return self.values_at(np.arange(1.0, pulls + 1))

    def values_at(self, n: np.ndarray) -> np.ndarray:
        """f at these pulls, given as floats."""
        span = span_of(self)
        with np.errstate(all="ignore"):
            values = np.asarray(self._at(np.clip(n, *span) if span else n), dtype=float)
        bad = np.flatnonzero(~((values >= 0) & (values <= limits.MAX_PAYOUT)))
        if bad.size:
            raise ValueError(
                f"trend: pull {n[bad[0]]:.0f} pays {values[bad[0]]:.4g}; every payout must be "
                f"a finite number from 0 to {limits.MAX_PAYOUT:g}"
            )
        return values + 0.0  # no negative zero

    def chances_at(self, n: np.ndarray) -> np.ndarray:
        """The same, for a trend that scales the chance of success."""
        values = self.values_at(n)
        if (top := values.max(initial=0)) > 1 + _ROUNDING:
            raise ValueError(
                f"trend: it reaches {top:.4g} at pull {n[values.argmax()]:,.0f}, and can scale a "
                f"chance only up to 1; rescale it by dividing by {top:.4g}, and take the means for "
                "the chances at its peak"
            )
        return np.minimum(values, 1)

    @classmethod
    def knobs(cls) -> dict[str, Knob]:
        hints = get_type_hints(cls, include_extras=True)
        return {
            name: note
            for name, hint in hints.items()
            for note in getattr(hint, "__metadata__", ())
            if isinstance(note, Knob)
        }

    @classmethod
    def for_horizon(cls, horizon: int) -> Self:
        """The family's default shape, stretched so that all of it shows within the horizon."""
        default = cls()
        settings = {}
        for name, knob in cls.knobs().items():
            value = getattr(default, name)
            stretched = value * knob.stretch(horizon)
            if isinstance(value, int):
                settings[name] = max(1, round(stretched))
            else:
                settings[name] = float(f"{stretched:.3g}")
        return cls(**settings)


def span_of(trend: Trend) -> tuple[int, int] | None:
    """The first and last pull of the log that it was fitted to. Outside them it stays level."""
    return getattr(trend, "span", None)


def _read(value: Any) -> Trend:
    if isinstance(value, Trend):
        return value
    if not isinstance(value, dict):
        raise ValueError("should be a trend, such as trends.Constant() or trends.Table([1, 0.5])")
    settings = dict(value)
    family = settings.pop("family", None)
    if not isinstance(family, str) or family not in FAMILIES:
        raise ValueError(f"family should be one of {', '.join(FAMILIES)}")
    return FAMILIES[family](**settings)


def _write(trend: Trend) -> dict[str, Any]:
    return {"family": trend.family, **trend.settings()}


AnyTrend = Annotated[Trend, PlainValidator(_read), PlainSerializer(_write)]

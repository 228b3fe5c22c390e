"""Arms and problems."""

from dataclasses import field
from typing import Annotated

from pydantic import Field

from trendbandits.model.trend import AnyTrend
from trendbandits.model.trends import Constant
from trendbandits.model.validation import Horizon, record
from trendbandits.runtime import limits

_PseudoCount = Annotated[float, Field(ge=limits.MIN_PRIOR, le=limits.MAX_PRIOR)]


@record
class Arm:
    """A known trend, and a Beta(α, β) prior on the unknown chance of success.

    The name is only a label: arms that differ in nothing else are solved as alike.
    """

    trend: AnyTrend = field(default_factory=Constant)
    prior: tuple[_PseudoCount, _PseudoCount] = (1.0, 1.0)
    name: Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)] = ""


@record
class Problem:
    """Arms played for `horizon` rounds, one pull a round."""

    arms: Annotated[tuple[Arm, ...], Field(min_length=1, max_length=limits.MAX_ARMS)]
    horizon: Horizon

    def __post_init__(self) -> None:
        for trend in dict.fromkeys(arm.trend for arm in self.arms):
            trend.payouts(self.horizon)

    @property
    def names(self) -> tuple[str, ...]:
        """What to call each arm: its name, or "Arm 1", "Arm 2", … where it has none."""
        return tuple(arm.name or f"Arm {k}" for k, arm in enumerate(self.arms, start=1))

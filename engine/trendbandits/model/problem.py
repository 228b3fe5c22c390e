"""Arms and problems."""

from collections.abc import Iterable
from dataclasses import field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from trendbandits.model.outcomes import OUTCOME_MODELS, OutcomeModel
from trendbandits.model.trend import AnyTrend, Trend
from trendbandits.model.trends import Constant, Formula
from trendbandits.model.validation import Horizon, record
from trendbandits.runtime import limits

TrendScales = Literal["payout", "chance"]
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
    """Arms played for `horizon` rounds, one pull a round.

    The trend scales what a success pays, or else the chance of success, and a success pays 1.
    """

    arms: Annotated[tuple[Arm, ...], Field(min_length=1, max_length=limits.MAX_ARMS)]
    horizon: Horizon
    trend_scales: TrendScales = "payout"

    def __post_init__(self) -> None:
        self.check(arm.trend for arm in self.arms)

    def check(self, trends: Iterable[Trend]) -> None:
        """Raise ValueError unless these trends suit the problem, and are quick to tabulate."""
        distinct = dict.fromkeys(trends)
        typed = sum(len(trend.expression) for trend in distinct if isinstance(trend, Formula))
        if typed * self.horizon > limits.MAX_FORMULA_WORK:
            raise ValueError(
                f"horizon: formulas of {typed:,} characters in all reach "
                f"{limits.MAX_FORMULA_WORK // typed:,} rounds; shorten them or the horizon"
            )
        for trend in distinct:
            self.values_of(trend)

    @property
    def on_chance(self) -> bool:
        return self.trend_scales == "chance"

    def values_of(self, trend: Trend, *, pulls: int | None = None, after: int = 0) -> np.ndarray:
        """f over the horizon, or over so many `pulls`. Raises ValueError if it does not suit."""
        numbers = np.arange(after + 1.0, after + (pulls or self.horizon) + 1)
        return outcome_of(self).trend_values(trend, numbers)

    @property
    def names(self) -> tuple[str, ...]:
        """What to call each arm: its name, or "Arm 1", "Arm 2", … where it has none."""
        return tuple(arm.name or f"Arm {k}" for k, arm in enumerate(self.arms, start=1))


def outcome_of(problem: Problem) -> OutcomeModel:
    return OUTCOME_MODELS[problem.trend_scales]

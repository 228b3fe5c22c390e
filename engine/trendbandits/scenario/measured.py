"""The part of a scenario that holds payouts read from a file, to draw behind the trend."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trendbandits.model.validation import Count, Payout
from trendbandits.runtime import limits
from trendbandits.scenario.settings import Settings

_ONE_A_PULL = Field(min_length=1, max_length=limits.MAX_HORIZON, fail_fast=True)


class MeasuredPayouts(Settings):
    """One column of the file. No result depends on it."""

    name: Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)] = ""
    pulls: Annotated[tuple[Count, ...], _ONE_A_PULL]
    values: Annotated[tuple[Payout, ...], _ONE_A_PULL]

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.pulls) != len(self.values):
            raise ValueError("give one value for each pull")
        return self

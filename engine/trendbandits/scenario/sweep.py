"""The part of a scenario that describes a sweep."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from trendbandits.runtime import limits
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.settings import Settings

SweepMeasure = Literal[
    "regret", "loss", "winner", "reward_sd", "regret_p95", "wrong_pick", "pick_bias"
]
_End = Annotated[float, Field(ge=-limits.MAX_PAYOUT, le=limits.MAX_PAYOUT)]


class Axis(Settings):
    """`steps` evenly spaced values of `horizon`, `arms`, `mean`, `alpha`, `beta` or a parameter.

    Gaussian arms have `noise`, `prior_mean` and `prior_sd` in place of `alpha` and `beta`.
    """

    parameter: Annotated[str, Field(max_length=40)]
    arm: Annotated[int, Field(ge=0, lt=limits.MAX_ARMS)] | None = None  # None: every arm
    first: _End
    last: _End
    steps: Annotated[int, Field(ge=2, le=limits.MAX_SWEEP_POINTS)] = 9

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.first >= self.last:
            raise ValueError("the last value should be above the first")
        return self

    @property
    def name(self) -> str:
        """As results and the command line spell it. There, arms count from 1."""
        return self.parameter if self.arm is None else f"{self.parameter}@{self.arm + 1}"


class Sweep(Settings):
    """The axes need not suit the problem until the sweep runs, so the trend can change freely."""

    axes: Annotated[tuple[Axis, ...], Field(max_length=2, fail_fast=True)] = ()
    measure: SweepMeasure = "regret"
    policy: PolicyName | None = None  # whose heatmap shows; None: the first that is not optimal

    @field_validator("axes")
    @classmethod
    def _apart_and_few(cls, axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
        if (points := math.prod(axis.steps for axis in axes)) > limits.MAX_SWEEP_POINTS:
            raise ValueError(
                f"{points:,} points are more than {limits.MAX_SWEEP_POINTS:,}; take fewer steps"
            )
        if len(axes) == 2 and axes[0].parameter == axes[1].parameter:
            arms = {axis.arm for axis in axes}
            if len(arms) == 1 or None in arms:
                raise ValueError(f"both vary {axes[0].parameter}; choose another parameter or arm")
        return axes

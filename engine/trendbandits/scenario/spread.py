"""The part of a scenario that asks for the spread of outcomes."""

from typing import Annotated

from pydantic import Field

from trendbandits.runtime import limits
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.settings import Settings


class SpreadView(Settings):
    shown: bool = False
    policy: PolicyName | None = None  # whose quantiles are shaded; None: the first
    arm: Annotated[int, Field(ge=0, lt=limits.MAX_ARMS)] | None = (
        None  # whose pulls; None: the best
    )

"""The part of a scenario that describes the classroom game."""

from typing import Annotated, Literal

from pydantic import Field

from trendbandits.model.validation import Seed
from trendbandits.runtime import limits
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.settings import Settings

_Arm = Annotated[int, Field(ge=0, lt=limits.MAX_ARMS)]


class Play(Settings):
    """The moves need not suit the problem, so the design can change and change back."""

    seed: Seed = 1
    means: Literal["drawn", "shuffled"] = "drawn"  # from the priors, or the scenario's own
    moves: Annotated[tuple[_Arm, ...], Field(max_length=limits.MAX_HORIZON, fail_fast=True)] = ()
    hint: bool = False
    autoplay: PolicyName = "fh-gittins"
    cost: Literal["known", "hindsight"] = "known"  # how the ending judges each choice

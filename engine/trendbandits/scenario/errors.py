"""The part of a scenario that describes the error tab."""

from itertools import accumulate, pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from trendbandits.model.problem import Problem
from trendbandits.model.validation import Horizon
from trendbandits.runtime import limits
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.settings import Settings

ErrorMeasure = Literal["value-lost", "visited-states", "all-states"]
_Arm = Annotated[int, Field(ge=0, lt=limits.MAX_ARMS)]
_Count = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]
_ONE_AN_ARM = Field(max_length=limits.MAX_ARMS, fail_fast=True)


class ErrorView(Settings):
    """What the user chose. The problem may have changed since, so read it through `within`."""

    policy: PolicyName = "fh-gittins"
    measure: ErrorMeasure = "value-lost"
    pair: tuple[_Arm, _Arm] = (0, 1)  # the arms on the axes
    # The open block. None: the costliest error, whatever `successes` says.
    pulls: Annotated[tuple[_Count, ...], _ONE_AN_ARM] | None = None
    # The state explained. An arm's None, or no entry, stands for wherever the error is worst.
    successes: Annotated[tuple[_Count | None, ...], _ONE_AN_ARM] = ()
    # The arm that a class pulled in that state. Then its choice is examined, and not the policy.
    pulled: _Arm | None = None
    # Programs may still name these. A scenario moves them to its `index`, and stores them there.
    page: Literal["errors", "index"] = Field(default="errors", exclude=True)
    index_arm: _Arm = Field(default=0, exclude=True)
    remaining: Horizon | None = Field(default=None, exclude=True)

    @field_validator("pair")
    @classmethod
    def _two_arms(cls, pair: tuple[int, int]) -> tuple[int, int]:
        if pair[0] == pair[1]:
            raise ValueError("choose two different arms")
        return pair

    @property
    def names_the_index(self) -> bool:
        return (self.page, self.index_arm, self.remaining) != ("errors", 0, None)

    def within(self, problem: Problem) -> Self:
        """The nearest choices that exist in the problem, if it has two arms or more."""
        arms, horizon = len(problem.arms), problem.horizon
        pulls, successes = None, []
        if self.pulls is not None:
            totals = accumulate((self.pulls + (0,) * arms)[:arms], initial=0)
            pulls = [b - a for a, b in pairwise(min(total, horizon - 1) for total in totals)]
            chosen = zip(pulls, self.successes + (None,) * arms, strict=False)
            successes = [None if won is None else min(won, count) for count, won in chosen]
        is_as_chosen = pulls is not None and tuple(pulls) == self.pulls
        return self.replace(
            pair=self.pair if max(self.pair) < arms else (0, 1),
            pulls=pulls,
            successes=successes,
            pulled=self.pulled if is_as_chosen and (self.pulled or 0) < arms else None,
        )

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

    page: Literal["errors", "index"] = "errors"
    policy: PolicyName = "fh-gittins"
    measure: ErrorMeasure = "value-lost"
    pair: tuple[_Arm, _Arm] = (0, 1)  # the arms on the axes
    # The open block. None: the costliest error, whatever `successes` says.
    pulls: Annotated[tuple[_Count, ...], _ONE_AN_ARM] | None = None
    # The state explained. An arm's None, or no entry, stands for wherever the error is worst.
    successes: Annotated[tuple[_Count | None, ...], _ONE_AN_ARM] = ()
    index_arm: _Arm = 0
    remaining: Horizon | None = None  # of the index map; None: half of the horizon

    @field_validator("pair")
    @classmethod
    def _two_arms(cls, pair: tuple[int, int]) -> tuple[int, int]:
        if pair[0] == pair[1]:
            raise ValueError("choose two different arms")
        return pair

    def within(self, problem: Problem) -> Self:
        """The nearest choices that exist in the problem, if it has two arms or more."""
        arms, horizon = len(problem.arms), problem.horizon
        pulls, successes = None, []
        if self.pulls is not None:
            totals = accumulate((self.pulls + (0,) * arms)[:arms], initial=0)
            pulls = [b - a for a, b in pairwise(min(total, horizon - 1) for total in totals)]
            chosen = zip(pulls, self.successes + (None,) * arms, strict=False)
            successes = [None if won is None else min(won, count) for count, won in chosen]
        return self.replace(
            pair=self.pair if max(self.pair) < arms else (0, 1),
            pulls=pulls,
            successes=successes,
            index_arm=min(self.index_arm, arms - 1),
            remaining=min(self.remaining or (horizon + 1) // 2, horizon),
        )

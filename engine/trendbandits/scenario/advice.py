"""The part of a scenario that describes the advice tab."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trendbandits.model.problem import Problem
from trendbandits.model.validation import Count, Payout
from trendbandits.runtime import limits
from trendbandits.scenario.settings import Settings

_MOST_DATES = 1_000
Rounds = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]


class History(Settings):
    """What one arm has done so far."""

    name: Annotated[str, Field(max_length=40)] = ""  # where version 1 kept the arm's name
    successes: Count = 0
    failures: Count = 0
    from_log: bool = False  # a log named or added the arm, so a later log may drop it
    # When the failures came, if a log told: a pull's number, and the failures at or around it.
    failed_at: Annotated[
        tuple[tuple[Payout, Count], ...], Field(max_length=_MOST_DATES, fail_fast=True)
    ] = ()

    @model_validator(mode="after")
    def _dates_add_up(self) -> Self:
        if self.failed_at and sum(count for _, count in self.failed_at) != self.failures:
            raise ValueError("failed_at: its counts should add up to the failures")
        return self

    @property
    def pulls(self) -> int:
        return self.successes + self.failures

    def after(self, succeeded: bool) -> Self:
        """With one more pull."""
        if succeeded:
            return self.replace(successes=self.successes + 1)
        dated = 0 < len(self.failed_at) < _MOST_DATES or not self.failures
        dates = (*self.failed_at, (self.pulls + 1, 1)) if dated else ()
        return self.replace(failures=self.failures + 1, failed_at=dates)


class AdviceView(Settings):
    """There need not be one history for each arm, so the design can change and change back."""

    arms: Annotated[tuple[History, ...], Field(max_length=limits.MAX_ARMS, fail_fast=True)] = ()
    remaining: Rounds | None = None  # None: what the histories leave of the horizon

    def names(self, problem: Problem) -> tuple[str, ...]:
        every = zip(problem.arms, self.histories(problem), problem.names, strict=True)
        return tuple(arm.name or history.name or usual for arm, history, usual in every)

    def histories(self, problem: Problem) -> tuple[History, ...]:
        """One for each of the problem's arms."""
        count = len(problem.arms)
        return (*self.arms, *[History()] * count)[:count]

    def played(self, problem: Problem) -> int:
        return sum(history.pulls for history in self.histories(problem))

    def rounds_left(self, problem: Problem) -> int:
        """Unless it is given, a horizon that is used up starts again."""
        if self.remaining is not None:
            return self.remaining
        return max(problem.horizon - self.played(problem), 0) or problem.horizon

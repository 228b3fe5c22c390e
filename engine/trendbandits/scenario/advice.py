"""The part of a scenario that describes the advice tab."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trendbandits.advice.rivals import MOST_RIVALS
from trendbandits.model.problem import Problem
from trendbandits.model.tallies import ArmTallies, Tally, fit_within
from trendbandits.model.trend import AnyTrend
from trendbandits.model.validation import Count, Payout
from trendbandits.runtime import limits
from trendbandits.scenario.settings import Settings

_MOST_DATES = 1_000
Rounds = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON_IN_BATCHES)]


class History(Settings):
    """What one arm has done so far."""

    name: Annotated[str, Field(max_length=40)] = ""  # where version 1 kept the arm's name
    successes: Count = 0
    failures: Count = 0
    pending: Count = 0  # pulls that are made, but whose outcomes have not come
    from_log: bool = False  # a log named or added the arm, so a later log may drop it
    # When the failures came, if there are no tallies: a pull, and the failures at or around it.
    failed_at: Annotated[
        tuple[tuple[Payout, Count], ...], Field(max_length=_MOST_DATES, fail_fast=True)
    ] = ()
    tallies: ArmTallies = ()  # a log's pulls in brief; any others came later

    @model_validator(mode="after")
    def _dates_add_up(self) -> Self:
        if self.failed_at and sum(count for _, count in self.failed_at) != self.failures:
            raise ValueError("failed_at: its counts should add up to the failures")
        if not fit_within(self.logged, self.successes, self.failures):
            raise ValueError("tallies: they hold more outcomes than the successes and failures")
        return self

    @property
    def logged(self) -> list[Tally]:
        return [Tally(*numbers) for numbers in self.tallies]

    @property
    def pulls(self) -> int:
        return self.successes + self.failures

    def after(self, succeeded: bool) -> Self:
        """With one more pull."""
        if succeeded:
            return self.replace(successes=self.successes + 1)
        dated = 0 < len(self.failed_at) < _MOST_DATES or not self.failures
        dates = (*self.failed_at, (self.pulls + 1, 1)) if dated and not self.tallies else ()
        return self.replace(failures=self.failures + 1, failed_at=dates)

    def with_counts(self, successes: int, failures: int) -> Self:
        """With typed counts. A log's tallies stay as long as they can be the first part of them."""
        tallies = self.tallies if fit_within(self.logged, successes, failures) else ()
        return self.replace(successes=successes, failures=failures, failed_at=(), tallies=tallies)


_ByArm = Annotated[tuple[AnyTrend, ...], Field(max_length=limits.MAX_ARMS, fail_fast=True)]


class StoredFit(Settings):
    """What the advice must say of a fit, for as long as the arms keep its trends."""

    trends: _ByArm
    rivals: Annotated[tuple[_ByArm, ...], Field(max_length=MOST_RIVALS, fail_fast=True)] = ()
    warnings: Annotated[
        tuple[Annotated[str, Field(max_length=1000)], ...], Field(max_length=20, fail_fast=True)
    ] = ()

    @model_validator(mode="after")
    def _equally_many(self) -> Self:
        if any(len(rival) != len(self.trends) for rival in self.rivals):
            raise ValueError("rivals: each should have a trend for every arm")
        return self


class AdviceView(Settings):
    """There need not be one history for each arm, so the design can change and change back."""

    arms: Annotated[tuple[History, ...], Field(max_length=limits.MAX_ARMS, fail_fast=True)] = ()
    remaining: Rounds | None = None  # None: what the histories leave of the horizon
    # What the tallies follow, if it is users' views. The advice is then for one new user.
    exposure: Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)] = ""
    fit: StoredFit | None = None

    def fit_in_use(self, problem: Problem) -> StoredFit | None:
        trends = tuple(arm.trend for arm in problem.arms)
        if self.fit and problem.on_chance and self.fit.trends == trends:
            return self.fit
        return None

    def names(self, problem: Problem) -> tuple[str, ...]:
        every = zip(problem.arms, self.histories(problem), problem.names, strict=True)
        return tuple(arm.name or history.name or usual for arm, history, usual in every)

    def histories(self, problem: Problem) -> tuple[History, ...]:
        """One for each of the problem's arms."""
        count = len(problem.arms)
        return (*self.arms, *[History()] * count)[:count]

    def places(self, problem: Problem) -> list[int]:
        """How far each arm has come on its trend. Other users' views do not count."""
        histories = self.histories(problem)
        if self.exposure:
            return [own.pulls - sum(tally.pulls for tally in own.logged) for own in histories]
        return [history.pulls for history in histories]

    def pending(self, problem: Problem) -> list[int]:
        """By arm. They count only while the problem is in batches, where they can be seen."""
        return [own.pending if problem.in_batches else 0 for own in self.histories(problem)]

    def played(self, problem: Problem) -> int:
        return sum(self.places(problem)) + sum(self.pending(problem))

    def rounds_left(self, problem: Problem) -> int:
        """Unless it is given, a horizon that is used up starts again."""
        if self.remaining is not None:
            return self.remaining
        return max(problem.horizon - self.played(problem), 0) or problem.horizon

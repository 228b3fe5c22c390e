"""The part of a scenario that describes the advice tab."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trendbandits.advice.rivals import MOST_RIVALS
from trendbandits.model.problem import Problem
from trendbandits.model.tallies import AmountTallies, AmountTally, ArmTallies, Tally, fit_within
from trendbandits.model.trend import AnyTrend
from trendbandits.model.validation import Amount, Count, Payout
from trendbandits.runtime import limits
from trendbandits.scenario.settings import Settings

_MOST_DATES = 1_000
Rounds = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON_IN_BATCHES)]


class History(Settings):
    """What one arm has done so far. It has either successes and failures, or amounts."""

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
    amounts: Count = 0  # how many
    mean: Amount = 0.0  # of those
    amount_tallies: AmountTallies = ()
    needed: Count = 0  # amounts, for a mean of ones like the log's to be about normal

    @model_validator(mode="after")
    def _dates_add_up(self) -> Self:
        if self.failed_at and sum(count for _, count in self.failed_at) != self.failures:
            raise ValueError("failed_at: its counts should add up to the failures")
        if not fit_within(self.logged, self.successes, self.failures):
            raise ValueError("tallies: they hold more outcomes than the successes and failures")
        if self.amounts and (self.successes or self.failures):
            raise ValueError("amounts: an arm has either these, or successes and failures")
        if self.amount_tallies and self.logged_pulls > self.amounts:
            raise ValueError("amount_tallies: they hold more pulls than there are amounts")
        return self

    @property
    def logged_amounts(self) -> list[AmountTally]:
        return [AmountTally(*numbers) for numbers in self.amount_tallies]

    @property
    def logged_pulls(self) -> int:
        amounts = sum(tally.pulls for tally in self.logged_amounts)
        return amounts + sum(tally.pulls for tally in self.logged)

    @property
    def total(self) -> float:
        """Of the outcomes."""
        return self.successes + self.amounts * self.mean

    def suited_to(self, problem: Problem) -> Self:
        """Without outcomes of another kind than the problem's."""
        other = self.successes + self.failures if problem.is_gaussian else self.amounts
        return type(self)(name=self.name, from_log=self.from_log) if other else self

    def in_columns(self, problem: Problem) -> dict[str, float]:
        """The two numbers that a table shows of the outcomes."""
        if problem.is_gaussian:
            return {"count": self.amounts, "mean": self.mean}
        return {"successes": self.successes, "failures": self.failures}

    def after_amount(self, amount: float) -> Self:
        """With one more pull."""
        count = self.amounts + 1
        return self.replace(amounts=count, mean=(self.total + amount) / count)

    def with_amounts(self, amounts: int, mean: float) -> Self:
        """With a typed count and mean. A log's tallies stay if later pulls have joined them."""
        is_same = (amounts, mean) == (self.amounts, self.mean)
        tallies = self.amount_tallies if is_same or amounts > self.logged_pulls else ()
        return self.replace(amounts=amounts, mean=mean, amount_tallies=tallies)

    @property
    def logged(self) -> list[Tally]:
        return [Tally(*numbers) for numbers in self.tallies]

    @property
    def pulls(self) -> int:
        return self.successes + self.failures + self.amounts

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
        of_amounts = any(history.amounts for history in self.arms)
        suits = problem.is_gaussian if of_amounts else problem.on_chance
        if self.fit and suits and self.fit.trends == trends:
            return self.fit
        return None

    def names(self, problem: Problem) -> tuple[str, ...]:
        every = zip(problem.arms, self.histories(problem), problem.names, strict=True)
        return tuple(arm.name or history.name or usual for arm, history, usual in every)

    def histories(self, problem: Problem) -> tuple[History, ...]:
        """One for each of the problem's arms."""
        count = len(problem.arms)
        every = (*self.arms, *[History()] * count)[:count]
        return tuple(history.suited_to(problem) for history in every)

    def places(self, problem: Problem) -> list[int]:
        """How far each arm has come on its trend. Other users' views do not count."""
        histories = self.histories(problem)
        if self.exposure:
            return [own.pulls - own.logged_pulls for own in histories]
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

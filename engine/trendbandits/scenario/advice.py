"""The part of a scenario that describes the advice tab."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from trendbandits.data.outcomes import Log
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Table
from trendbandits.model.validation import Horizon
from trendbandits.runtime import limits
from trendbandits.scenario.settings import Settings

_NAME_LENGTH = 40
Tally = Annotated[int, Field(ge=0, le=1_000_000)]


class History(Settings):
    """What one arm has done so far."""

    name: Annotated[str, Field(max_length=_NAME_LENGTH)] = ""
    successes: Tally = 0
    failures: Tally = 0

    @property
    def pulls(self) -> int:
        return self.successes + self.failures


class AdviceView(Settings):
    """There need not be one history for each arm, so the design can change and change back."""

    arms: Annotated[tuple[History, ...], Field(max_length=limits.MAX_ARMS, fail_fast=True)] = ()
    remaining: Horizon | None = None  # None: what the histories leave of the horizon

    def with_log(self, log: Log) -> Self:
        arms = [
            History(name=name[:_NAME_LENGTH], successes=won, failures=lost)
            for name, won, lost in zip(log.names, log.successes, log.failures, strict=True)
        ]
        return self.replace(arms=arms)

    def histories(self, problem: Problem) -> tuple[History, ...]:
        """One for each of the problem's arms."""
        count = len(problem.arms)
        return (*self.arms, *[History()] * count)[:count]

    def played(self, problem: Problem) -> int:
        return sum(history.pulls for history in self.histories(problem))

    def rounds_left(self, problem: Problem) -> int:
        """Unless it is given, a horizon that is used up starts again."""
        return self.remaining or max(problem.horizon - self.played(problem), 0) or problem.horizon

    def ahead(self, problem: Problem) -> Problem:
        """What is left to play, as a problem that starts afresh. No horizon bounds the past."""
        left, arms = self.rounds_left(problem), []
        pairs = list(zip(problem.arms, self.histories(problem), strict=True))
        trend, whole = None, np.empty(0)
        for arm, past in pairs:
            if arm.trend != trend:  # arms that share a trend share the work
                trend = arm.trend
                whole = trend.payouts(left + max(h.pulls for a, h in pairs if a.trend == trend))
            payouts = whole[past.pulls : past.pulls + left]
            posterior = arm.prior[0] + past.successes, arm.prior[1] + past.failures
            arms.append(Arm(Table(payouts.tolist()), posterior))
        return Problem(tuple(arms), left)

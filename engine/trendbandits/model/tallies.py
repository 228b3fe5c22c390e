"""An experiment's past in brief: when each arm was pulled, where on its trend, and how it did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field

from trendbandits.runtime import limits

MAX_TALLIES = 1_000  # of one arm


class Tally(NamedTuple):
    """Some pulls of one arm, made in one period and spread over a stretch of its trend."""

    period: int  # such as a day; arms are compared within a period
    first: int  # the place on the trend, from 1
    last: int
    pulls: int
    successes: int


def _as_tally(numbers: tuple[int, ...]) -> Tally:
    tally = Tally(*numbers)
    if not 1 <= tally.first <= tally.last:
        raise ValueError("its first place should be from 1 to its last")
    if tally.pulls < max(tally.successes, 1):
        raise ValueError("it should have a pull, and no more successes than pulls")
    return tally


_Number = Annotated[int, Field(ge=0, le=2 * limits.MAX_COUNT)]
_Numbers = Annotated[
    tuple[_Number, ...], Field(min_length=5, max_length=5), AfterValidator(_as_tally)
]
ArmTallies = Annotated[tuple[_Numbers, ...], Field(max_length=MAX_TALLIES, fail_fast=True)]


def outcomes_in(tallies: Sequence[Tally]) -> tuple[int, int]:
    """Successes and failures."""
    successes = sum(tally.successes for tally in tallies)
    return successes, sum(tally.pulls for tally in tallies) - successes


def fit_within(tallies: Sequence[Tally], successes: int, failures: int) -> bool:
    """Whether the tallies can be the first part of a past with these outcomes."""
    won, lost = outcomes_in(tallies)
    return won <= successes and lost <= failures


@dataclass(frozen=True)
class TallyTable:
    """The tallies of all arms, as columns. The counts are floats, since weights may scale them."""

    arm: np.ndarray
    period: np.ndarray
    first: np.ndarray
    last: np.ndarray
    pulls: np.ndarray
    successes: np.ndarray

    @classmethod
    def of(cls, by_arm: Sequence[Sequence[Tally]]) -> Self:
        rows = [(arm, *tally) for arm, tallies in enumerate(by_arm) for tally in tallies]
        arm, period, first, last, pulls, successes = np.array(rows, np.int64).reshape(-1, 6).T
        return cls(arm, period, first, last, pulls.astype(float), successes.astype(float))

    def select(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))


class PooledCounts(tuple[int, ...]):
    """Each arm's count from a log whose trend follows a user's exposure.

    Such counts add up many users, so they do not say where an arm stands on its trend. They carry
    their tallies, which lets `advise(problem, log.successes, log.failures)` read them rightly.
    """

    tallies: Callable[[], Sequence[Sequence[Tally]]]

"""An experiment's past in brief: when each arm was pulled, where on its trend, and how it did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, NamedTuple, Self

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


class AmountTally(NamedTuple):
    """The same for a Gaussian arm."""

    period: int
    first: int
    last: int
    pulls: int
    total: float  # of their amounts


def _as_amount_tally(numbers: tuple[int, int, int, int, float]) -> AmountTally:
    _as_tally((*numbers[:4], 0))
    return AmountTally(*numbers)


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
_MOST_TOTAL = limits.MAX_PAYOUT * limits.MAX_COUNT
Total = Annotated[float, Field(ge=-_MOST_TOTAL, le=_MOST_TOTAL, allow_inf_nan=False)]
_Amounts = Annotated[
    tuple[_Number, _Number, _Number, _Number, Total], AfterValidator(_as_amount_tally)
]
AmountTallies = Annotated[tuple[_Amounts, ...], Field(max_length=MAX_TALLIES, fail_fast=True)]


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
    def of(cls, by_arm: Sequence[Sequence[Tally | AmountTally]]) -> Self:
        rows = [(arm, *tally) for arm, tallies in enumerate(by_arm) for tally in tallies]
        columns = np.array(rows, float).reshape(-1, 6).T
        arm, period, first, last = columns[:4].astype(np.int64)
        return cls(arm, period, first, last, pulls=columns[4].copy(), successes=columns[5].copy())

    def select(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))


@dataclass(frozen=True)
class AmountTable(TallyTable):
    """The same for amounts, whose `totals` stand in the place of the successes."""

    noise: np.ndarray  # of the tally's arm

    @staticmethod
    def with_noises(
        by_arm: Sequence[Sequence[AmountTally]], noises: Sequence[float]
    ) -> "AmountTable":
        plain = TallyTable.of(by_arm)
        columns = [getattr(plain, column.name) for column in fields(plain)]
        return AmountTable(*columns, noise=np.array(noises)[plain.arm])  # type: ignore[misc]

    @property
    def totals(self) -> np.ndarray:
        return self.successes

    @property
    def means(self) -> np.ndarray:
        return self.totals / self.pulls

    @property
    def precisions(self) -> np.ndarray:
        """One over the variance that the noise gives each tally's mean."""
        return self.pulls / self.noise**2

    def in_units_of(self, unit: float) -> Self:
        return replace(self, successes=self.totals / unit, noise=self.noise / unit)


class PooledCounts(tuple[int, ...]):
    """Each arm's count from a log whose trend follows a user's exposure.

    Such counts add up many users, so they do not say where an arm stands on its trend. They carry
    their tallies, which lets `advise(problem, log.successes, log.failures)` read them rightly.
    """

    tallies: Callable[[], Sequence[Sequence[Any]]]

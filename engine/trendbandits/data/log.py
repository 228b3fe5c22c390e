"""The log of an experiment or a game: which arm was pulled, and what it gave."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

import numpy as np

from trendbandits.advice.amounts import too_few
from trendbandits.data import amounts, cells, tallying
from trendbandits.data.amounts import AmountRows, Noises
from trendbandits.data.tallying import Pulls
from trendbandits.data.writing import as_typed, write_rows
from trendbandits.model.outcomes import GAUSSIAN, ON_CHANCE, OutcomeModel
from trendbandits.model.problem import GaussianArm
from trendbandits.model.tallies import PooledCounts
from trendbandits.model.trend import Trend
from trendbandits.runtime import limits
from trendbandits.words import counted

_NUMBERED = re.compile(r"(?:arm[ _]?)?(\d{1,9})")
_PIECE_ROWS = 1 << 16  # bincount widens its input, which should stay in the cache
_SORTED_FROM = 20  # of either outcome; chance would not put so many in order


@dataclass(frozen=True, eq=False)
class Log:
    """The record of an experiment, as `read_log` returns it.

    - `names` are the arms' names, and `successes` and `failures` have a count for each arm. `pulls`
      is the number of all pulls, and `summary` says in a line what was read.
    - A log that `has_amounts` has no successes. It has each arm's `counts` of pulls, the `totals`
      of their amounts and their standard deviations `noises`. Its `warnings` say if the pulls are
      too few for their mean to be taken as normal.
    - `notes` are sentences on what was left out or assumed. `left_out` counts the rows without an
      outcome, and `summaries` those that were the sum or the mean of others.
    - `tallies` gives the outcomes by period, for `advise`.
    - `why_no_order` says why no trend can be fitted, if that is so. Two causes are a `time_fault`
      in the column of times, and rows that are not `in_order`.
    - The arrays go by row, oldest first. `arm` is a place in `names`, and `won` and `lost` count
      the row's outcomes. With amounts, `lost` counts all the row's pulls, `amounts` is their sum,
      and `squares` is the sum of their squares.
    - `time` and `exposure` are such arrays too, or None, and `time_name` and `exposure_name` are
      their headings. `by_user` says that the exposure was counted from a column of users.

    >>> import pandas as pd
    >>> import trendbandits as tb
    >>> log = tb.read_log(pd.DataFrame({"arm": ["A", "B", "A"], "outcome": [1, 0, 0]}))
    >>> log.summary()
    '2 arms, 3 pulls'
    """

    names: tuple[str, ...]
    arm: np.ndarray = field(repr=False)  # a place in `names`
    won: np.ndarray = field(repr=False)  # how many of the row's pulls succeeded
    lost: np.ndarray = field(repr=False)  # the others, which with amounts are all
    exposure: np.ndarray | None = field(default=None, repr=False)  # from 1, if a column gave it
    exposure_name: str = ""
    in_order: bool = True  # not if an arm's successes and failures were counted on separate rows
    left_out: int = 0  # rows without an outcome
    time: np.ndarray | None = field(default=None, repr=False)  # in days, if they are dates
    time_name: str = ""
    time_fault: str = ""  # why a column of times could not put the rows in order
    by_user: bool = False  # the exposure was counted for each user, and rises within a row
    notes: tuple[str, ...] = ()
    summaries: int = 0  # rows that were left out as the sum or the mean of others
    amounts: np.ndarray | None = field(default=None, repr=False)  # the total of the row's pulls
    squares: np.ndarray | None = field(default=None, repr=False)  # their Σ y², if it is given

    @classmethod
    def of(cls, pulls: Iterable[tuple[int, bool]], arms: int) -> Self:
        """From (arm from 0, succeeded) pairs."""
        arm, won = np.array(list(pulls), dtype=int).reshape(-1, 2).T
        return cls(tuple(f"Arm {k + 1}" for k in range(arms)), arm, won, 1 - won)

    @property
    def has_amounts(self) -> bool:
        return self.amounts is not None

    @cached_property
    def successes(self) -> tuple[int, ...]:
        self._require_successes()
        return self._by_arm(self.won)

    @cached_property
    def failures(self) -> tuple[int, ...]:
        self._require_successes()
        return self._by_arm(self.lost)

    def _require_successes(self) -> None:
        if self.has_amounts:
            raise ValueError("log: it holds amounts, and no successes; use its counts and totals")

    @cached_property
    def counts(self) -> tuple[int, ...]:
        if self.has_amounts:
            return self._by_arm(self.lost)
        return tuple(np.add(self.successes, self.failures).tolist())

    @cached_property
    def totals(self) -> tuple[float, ...]:
        if self.amounts is None:
            return self.successes
        return tuple(np.bincount(self.arm, self.amounts, len(self.names)).tolist())

    @property
    def noises(self) -> tuple[float, ...]:
        return self.measured_noise.deviations

    @property
    def warnings(self) -> tuple[str, ...]:
        if not self.has_amounts:
            return ()
        return too_few(self.names, self.counts, self.measured_noise.needed)

    @cached_property
    def measured_noise(self) -> Noises:
        if self.amounts is None:
            raise ValueError("log: it holds successes and failures, which have no noise")
        by_arm = []
        for arm in range(len(self.names)):
            own = np.flatnonzero((self.arm == arm) & (self.lost > 0))
            if self.exposure is not None:
                own = own[np.argsort(self.exposure[own], kind="stable")]
            squares = None if self.squares is None else self.squares[own]
            by_arm.append(AmountRows(self.lost[own].astype(float), self.amounts[own], squares))
        return amounts.noises(by_arm, in_order=not self.why_no_order)

    def gaussian_arms(self, trends: Sequence[Trend]) -> list[GaussianArm]:
        """With the log's noises, and a common prior that is worth one pull at most."""
        mean = sum(self.totals) / self.pulls
        means = np.array(self.totals) / np.maximum(self.counts, 1)
        # Where a trend is at its peak, a mean may be well above the log's average.
        width = max(*self.noises, *np.abs(means))
        prior = float(f"{mean:.3g}"), float(f"{width:.3g}")
        pairs = zip(trends, self.noises, strict=True)
        return [GaussianArm(trend, prior, noise) for trend, noise in pairs]

    @property
    def pulls(self) -> int:
        return sum(self.counts)

    def summary(self) -> str:
        read = f"{counted(len(self.names), 'arm')}, {counted(self.pulls, 'pull')}"
        if self.left_out:
            return f"{read} ({counted(self.left_out, 'row')} without an outcome left out)"
        return read

    def tallies(self) -> list[list[Any]]:
        """Each arm's pulls in brief, for `advise`. Empty lists if the log has no order."""
        if self.why_no_order:
            return [[] for _ in self.names]
        return tallying.in_brief(self.rows())

    def rows(self) -> Pulls:
        return Pulls(
            arms=len(self.names),
            arm=self.arm,
            won=self.won,
            lost=self.lost,
            time=self.time,
            exposure=self.exposure,
            by_user=self.by_user,
            amounts=self.amounts,
        )

    @cached_property
    def why_no_order(self) -> str:
        """Why the log does not tell where on its trend each outcome came, if it does not."""
        if self.exposure is not None:
            return ""
        if self.time_fault:
            return self.time_fault
        if not self.in_order:
            return "its rows count successes and failures apart, in no order"
        pulls = np.array(self.counts)
        rows = np.array([np.count_nonzero(self.arm == k) for k in range(len(self.names))])
        if self.time is None and ((rows < 3) & (pulls > rows)).any():
            return "it has only each arm's totals"
        if self.time is None and any(map(self._is_sorted, np.flatnonzero(pulls == rows).tolist())):
            return "its rows are sorted by outcome"
        return ""

    def _is_sorted(self, arm: int) -> bool:
        if self.amounts is not None:
            steps = np.sign(np.diff(self.amounts[self.arm == arm]))
            return bool(abs(steps.sum()) == np.count_nonzero(steps) >= _SORTED_FROM)
        if min(self.successes[arm], self.failures[arm]) < _SORTED_FROM:
            return False
        return bool(np.count_nonzero(np.diff(self.won[self.arm == arm] > 0)) == 1)

    def _by_arm(self, counts: np.ndarray) -> tuple[int, ...]:
        sums = np.zeros(len(self.names))
        for start in range(0, counts.size, _PIECE_ROWS):
            piece = slice(start, start + _PIECE_ROWS)
            sums += np.bincount(self.arm[piece], counts[piece], minlength=sums.size)
        totals = [int(total) for total in sums]
        if self.exposure is None:
            return tuple(totals)
        pooled = PooledCounts(totals)
        pooled.tallies = self.tallies
        return pooled


def fitted_outcome(log: Log) -> OutcomeModel:
    """The outcome model of a trend that is fitted to this log."""
    return GAUSSIAN if log.has_amounts else ON_CHANCE


def arm_number(name: str) -> int | None:
    """2 for "2", "2.0" or "Arm 2"."""
    match = _NUMBERED.fullmatch(cells.key(name))
    return int(match[1]) if match else None


def arm_key(name: str) -> str:
    """Equal for two spellings of one arm's name."""
    number = arm_number(name)
    return cells.key(name) if number is None else str(number)


def arm_name(cell: str) -> str:
    """As an `Arm` can hold it. Long names that differ only near their ends stay apart."""
    name = as_typed(cell)
    if arm_number(name) is not None and name[0].isdigit():
        return cells.key(name)
    if len(name) <= limits.MAX_NAME_LENGTH:
        return name
    mark = sha256(arm_key(name).encode()).hexdigest()[:6]
    return f"{name[: limits.MAX_NAME_LENGTH - 38]}…{name[-30:]} {mark}"


def in_natural_order(keys: Iterable[str]) -> list[str]:
    """Alphabetical, but with "variant 2" before "variant 10"."""
    return sorted(keys, key=lambda key: re.sub(r"\d+", lambda digits: digits[0].zfill(12), key))


def write_log(pulls: Iterable[tuple[int, bool]], payouts: Sequence[float] | None = None) -> str:
    """CSV of (arm from 0, succeeded) pairs, with what each pull paid if that is given."""
    headings = ["round", "arm", "outcome"]
    rows: list[list[float]] = [[t, arm + 1, int(won)] for t, (arm, won) in enumerate(pulls, 1)]
    if payouts is not None:
        headings.append("payout")
        for row, paid in zip(rows, payouts, strict=True):
            row.append(float(paid))
    return write_rows([headings, *rows])

"""The log of an experiment or a game: which arm was pulled, and whether it succeeded."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np

from trendbandits.data import cells
from trendbandits.data.writing import as_typed, write_rows
from trendbandits.runtime import limits
from trendbandits.words import counted

_NUMBERED = re.compile(r"(?:arm[ _]?)?(\d{1,9})")


@dataclass(frozen=True, eq=False)
class Log:
    """The arms' `names`, and the `successes` and `failures` of each. The arrays go by row."""

    names: tuple[str, ...]
    arm: np.ndarray = field(repr=False)  # a place in `names`
    won: np.ndarray = field(repr=False)  # how many of the row's pulls succeeded
    lost: np.ndarray = field(repr=False)
    exposure: np.ndarray | None = field(default=None, repr=False)  # from 1, if a column gave it
    exposure_name: str = ""
    in_order: bool = True  # not if an arm's successes and failures were counted on separate rows
    left_out: int = 0  # rows without an outcome

    @classmethod
    def of(cls, pulls: Iterable[tuple[int, bool]], arms: int) -> Self:
        """From (arm from 0, succeeded) pairs."""
        arm, won = np.array([*pulls], dtype=int).reshape(-1, 2).T
        return cls(tuple(f"Arm {k + 1}" for k in range(arms)), arm, won, 1 - won)

    @cached_property
    def successes(self) -> tuple[int, ...]:
        return self._by_arm(self.won)

    @cached_property
    def failures(self) -> tuple[int, ...]:
        return self._by_arm(self.lost)

    @property
    def pulls(self) -> int:
        return sum(self.successes) + sum(self.failures)

    def summary(self) -> str:
        skipped = f" ({counted(self.left_out, 'row')} without an outcome left out)"
        read = f"{counted(len(self.names), 'arm')}, {counted(self.pulls, 'pull')}"
        return read + skipped * bool(self.left_out)

    def _by_arm(self, counts: np.ndarray) -> tuple[int, ...]:
        return tuple(int(counts[self.arm == k].sum(dtype=int)) for k in range(len(self.names)))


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
    name, most = as_typed(cell), limits.MAX_NAME_LENGTH
    if arm_number(name) is not None and name[0].isdigit():
        return cells.key(name)
    if len(name) <= most:
        return name
    return f"{name[: most - 38]}…{name[-30:]} {sha256(arm_key(name).encode()).hexdigest()[:6]}"


def in_natural_order(keys: Iterable[str]) -> list[str]:
    """Alphabetical, but with "variant 2" before "variant 10"."""
    return sorted(keys, key=lambda key: re.sub(r"\d+", lambda digits: digits[0].zfill(12), key))


def write_log(pulls: Iterable[tuple[int, bool]], payouts: Sequence[float] | None = None) -> str:
    """CSV of (arm from 0, succeeded) pairs, with what each pull paid if that is given."""
    rows: list[list[object]] = [["round", "arm", "outcome"]]
    rows += [[t, arm + 1, int(won)] for t, (arm, won) in enumerate(pulls, start=1)]
    if payouts is not None:
        for row, paid in zip(rows, ["payout", *map(float, payouts)], strict=True):
            row.append(paid)
    return write_rows(rows)

"""Logs of an experiment or a game: one row a pull, with its arm and its outcome."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trendbandits.data.table import Row, heading, quoted, read_table
from trendbandits.data.writing import as_typed, write_rows
from trendbandits.runtime import limits

# Headings in the order of preference.
_ARM = ("arm", "arm name", "arm id", "variant", "option", "action", "choice", "treatment", "group")
_OUTCOME = ("outcome", "result", "success", "converted", "clicked", "click", "won", "y", "reward")
_WORDS = {
    **dict.fromkeys(("1", "success", "s", "yes", "y", "true", "t", "win", "won", "hit"), True),
    **dict.fromkeys(
        ("0", "failure", "fail", "f", "no", "n", "false", "loss", "lost", "miss"), False
    ),
}
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")
_NUMBERED = re.compile(r"(?:arm[ _]?)?(-?\d{1,9})")
_MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Log:
    names: tuple[str, ...]  # one for each arm
    pulls: tuple[tuple[int, bool], ...]  # the arm, from 0, and whether it succeeded

    @property
    def successes(self) -> tuple[int, ...]:
        return self._count(True)

    @property
    def failures(self) -> tuple[int, ...]:
        return self._count(False)

    def _count(self, outcome: bool) -> tuple[int, ...]:
        counts = Counter(self.pulls)
        return tuple(counts[arm, outcome] for arm in range(len(self.names)))


def read_log(data: bytes, arms: int | None = None) -> Log:
    """The log's pulls. Arms are numbers from 1, or names, which take their alphabetical order.

    Given `arms`, the result has exactly so many, and a log with more is refused.
    """
    arm_column, outcome_column, body = _split(read_table(data).rows)
    outcomes = [_outcome(row, outcome_column) for row in body]
    keys, first_rows = [], dict[str, Row]()
    for row in body:
        if not row.cells[arm_column]:
            raise row.fault("the arm is missing; fill it in or remove the row")
        keys.append(_key(row.cells[arm_column]))
        first_rows.setdefault(keys[-1], row)
    most = arms or limits.MAX_ARMS
    if all(map(_NUMBERED.fullmatch, first_rows)):
        index, names = _numbered(first_rows, most), []
    else:
        index = _named(first_rows, arm_column, most)
        names = [as_typed(first_rows[key].cells[arm_column]) for key in index]
    count = arms or max(index.values(), default=0) + 1
    names += [f"Arm {arm + 1}" for arm in range(len(names), count)]
    return Log(tuple(names), tuple(zip(map(index.__getitem__, keys), outcomes, strict=True)))


def write_log(pulls: Iterable[tuple[int, bool]], payouts: Sequence[float] | None = None) -> str:
    """CSV of (arm from 0, succeeded) pairs, with what each pull paid if that is given."""
    rows: list[list[object]] = [["round", "arm", "outcome"]]
    rows += [[t, arm + 1, int(won)] for t, (arm, won) in enumerate(pulls, start=1)]
    if payouts is not None:
        for row, paid in zip(rows, ["payout", *map(float, payouts)], strict=True):
            row.append(paid)
    return write_rows(rows)


def _split(rows: list[Row]) -> tuple[int, int, list[Row]]:
    """The columns of arm and outcome, and the rows below the headings."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        names = [heading(cell) for cell in row.cells]
        arm, outcome = ([name for name in known if name in names] for known in (_ARM, _OUTCOME))
        if arm and outcome:
            for name in (arm[0], outcome[0]):
                if names.count(name) > 1:
                    raise row.fault(f"two columns are named '{name}'; keep one")
            return names.index(arm[0]), names.index(outcome[0]), rows[index + 1 :]
    first = next((index for index, row in enumerate(rows) if row.filled > 1), 0)
    if len(rows[first].cells) != 2 or _key(rows[first].cells[1]) not in _WORDS:
        raise ValueError("file: a log has one row a pull, in columns named 'arm' and 'outcome'")
    if first and (_NUMBERED.fullmatch(_key(rows[first - 1].cells[0])) or rows[first - 1].cells[1]):
        first -= 1  # half a pull, not a title
    return 0, 1, rows[first:]


def _key(cell: str) -> str:
    return _ZERO_DECIMALS.sub("", as_typed(cell).casefold())


def _outcome(row: Row, column: int) -> bool:
    outcome = _WORDS.get(_key(row.cells[column]))
    if outcome is None:
        found = f"is {quoted(row.cells[column])}" if row.cells[column] else "is missing"
        raise row.fault(f"the outcome {found}; write 1 or 0, success or failure, yes or no")
    return outcome


def _numbered(first_rows: dict[str, Row], most: int) -> dict[str, int]:
    index = {key: int(_NUMBERED.sub(r"\1", key)) - 1 for key in first_rows}
    for key, arm in index.items():
        if not 0 <= arm < most:
            raise first_rows[key].fault(f"there is no arm {arm + 1}; arms count from 1 to {most}")
    return index


def _named(first_rows: dict[str, Row], column: int, most: int) -> dict[str, int]:
    if len(first_rows) > most:
        extra = list(first_rows.values())[most]
        raise extra.fault(
            f"{quoted(extra.cells[column])} makes more than {most} arms; check its spelling"
            + (" or add an arm" if most < limits.MAX_ARMS else "")
        )
    # Padding puts "variant 2" before "variant 10".
    ordered = sorted(first_rows, key=lambda key: re.sub(r"\d+", lambda m: m[0].zfill(9), key))
    return {key: arm for arm, key in enumerate(ordered)}

"""The rows of a log's sheets as numbers, read piece by piece into a few bytes each."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.data import cells, times
from trendbandits.data.column import Column
from trendbandits.data.layout import Layout
from trendbandits.data.log import arm_key, arm_name
from trendbandits.data.log_roles import arms_in_columns, has_amounts, leading_role
from trendbandits.data.sheet import Sheet
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control

if TYPE_CHECKING:
    import pandas as pd

_MOST_LABELS = 2 * limits.MAX_ARMS + 5  # with a total for each arm, and some for all
_MOST_ODD_ROWS = 200
_DECIMAL_ROLES = ("amount", "mean", "sd")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,20})?")


class OddRow(NamedTuple):
    """A row that cannot be data. Unless it is a summary of the others, its fault is raised."""

    fault: str
    label: str
    successes: float
    pulls: float


class RowReader:
    """Gathers the rows of one sheet after another.

    `frame()` has `arm` (a place in `names`), `won` and `lost`. If the roles call for them, it also
    has `exposure`, `user`, `time`, `month_first` (the other reading of the dates), and `line` and
    `source` for messages. With amounts all pulls are `lost`, and it has their `total`, and with
    standard deviations their `squares`.
    """

    def __init__(self, control: Control) -> None:
        self._control = control
        self._parts: list[pd.DataFrame] = []
        self.names: dict[str, str] = {}  # by key
        self.first_seen: dict[str, str] = {}  # the file and line of each key
        self.sources: list[str] = []  # how a message begins for each
        self.odd_rows: list[OddRow] = []
        self.left_out = 0  # rows without an outcome
        self.dated: bool | None = None
        self._mark: str | None = None  # the decimal mark of the sheet that is being read

    def add(self, sheet: Sheet, layout: Layout, *, own_name: str, called: str) -> None:
        """`own_name` names the arm if no column does, and `called` begins the messages."""
        self.sources.append(called)
        used = [k for k, role in enumerate(layout.roles) if role]
        by_role = {layout.roles[k]: k for k in used}
        arms = {name: by_role | own for name, own in arms_in_columns(layout).items()}
        if has_amounts(layout):
            decimal = [k for k in used if layout.roles[k] in _DECIMAL_ROLES]
            texts = (row.cells[k] for row in layout.body(sheet) for k in decimal)
            self._mark = cells.decimal_mark(texts, sheet.separator)
        for piece in layout.pieces(sheet, used):
            self._control.check()
            many_texts = [by_role.get("time"), by_role.get("user")]
            columns = {k: Column.of(piece[k]) for k in used if k not in many_texts}
            is_data = ~layout.repeated(columns)
            beside = self._time_and_user(piece, by_role, is_data)
            for name, roles in (arms or {own_name: by_role}).items():
                own = {role: columns[k] for role, k in roles.items() if k in columns}
                self._add_piece(own, name, beside, is_data, may_be_ragged=bool(arms))

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        if any("month_first" in part for part in self._parts):
            for part in self._parts:
                if "month_first" not in part and "time" in part:
                    part["month_first"] = part["time"]
        rows = pd.concat(self._parts, ignore_index=True)
        self._parts = []
        return rows

    def place(self, row: "pd.Series") -> str:
        """Where a row of `frame()` stood."""
        return f"{self.sources[int(row['source'])]}line {int(row['line'])}"

    def _time_and_user(
        self, piece: "pd.DataFrame", by_role: Mapping[str, int], is_data: np.ndarray
    ) -> dict[str, np.ndarray]:
        """A row with "Total" for its time is also struck from `is_data`."""
        found = {}
        if "time" in by_role and len(piece):
            column = piece[by_role["time"]]
            read = times.read(column, self.dated)
            self.dated = read.dated
            found["time"] = read.day_first
            if read.month_first is not read.day_first:
                found["month_first"] = read.month_first
            unread = np.isnan(read.day_first) & np.isnan(read.month_first)
            is_data[unread] &= ~Column.of(column[unread]).where(cells.is_total)
        if "user" in by_role:
            found["user"] = _users(piece[by_role["user"]])
        return found

    def _add_piece(
        self,
        columns: Mapping[str, Column],
        own_name: str,
        beside: Mapping[str, np.ndarray],
        is_data: np.ndarray,
        *,
        may_be_ragged: bool,
    ) -> None:
        import pandas as pd

        leading = leading_role(columns)
        lines = columns[leading].lines
        counted = leading == "successes" or "count" in columns
        values = {}
        faults = {}
        for role in columns.keys() - {"arm"}:
            read: Callable[[str], float] = _outcome if role == "outcome" else _count
            if role in _DECIMAL_ROLES:
                read = partial(_amount, mark=self._mark, may_be_negative=role != "sd")
            values[role], faults[role] = columns[role].tried(read)
        if "sd" in values:  # a single pull has none
            values["sd"][np.isnan(values["sd"]) & (values["count"] <= 1)] = 0
        has_outcome = ~np.isnan(values[leading])
        if "arm" in columns:
            is_data = is_data & ~columns["arm"].where(partial(_is_total, counted=counted))
            has_arm = columns["arm"].where(bool)
        else:
            has_arm = np.ones(len(lines), bool)
        if not may_be_ragged and "arm" in columns:
            self.left_out += int(np.count_nonzero(is_data & has_arm & ~has_outcome))
        is_data = is_data & has_outcome

        with np.errstate(invalid="ignore"):
            won, lost = _outcomes(values)
            is_sound = has_arm & (lost >= 0) & np.isfinite(sum(values.values()))
        if "amount" in values:
            is_sound &= (lost > 0) | (values["amount"] == 0)
        for row in np.flatnonzero(is_data & ~is_sound).tolist():
            fault = _fault(columns, values, faults, row)
            self._keep_odd(columns, row, f"line {lines[row]}: {fault}")
        kept = is_data & is_sound

        part = {"won": won, "lost": lost}
        if "exposure" in values:
            part["exposure"] = values["exposure"]
        if counted or "time" in beside:
            part["line"] = lines.to_numpy()
        rows = slice(None) if kept.all() else kept
        part = {name: _compact(column[rows]) for name, column in part.items()}
        part |= {name: column[rows] for name, column in beside.items()}
        if leading in _DECIMAL_ROLES:
            part |= _sums({role: column[rows] for role, column in values.items()})
        part["arm"] = self._arms(columns.get("arm"), own_name, kept)
        part["source"] = np.full(part["arm"].size, len(self.sources) - 1, np.uint16)
        self._parts.append(pd.DataFrame(part, copy=False))

    def _arms(self, column: Column | None, own_name: str, kept: np.ndarray) -> np.ndarray:
        if column is None:
            return np.full(np.count_nonzero(kept), self._place_of(own_name, "file"), np.uint8)
        codes = column.codes[kept]
        lines = column.lines[kept]
        places = np.zeros(len(column.texts), np.uint8)
        for code in np.flatnonzero(np.bincount(codes)):  # codes go by first appearance
            first_line = lines[(codes == code).argmax()]
            places[code] = self._place_of(column.texts[code], f"line {first_line}")
        return places[codes]

    def _place_of(self, label: str, where: str) -> int:
        key = arm_key(label)
        if key not in self.names:
            try:
                cells.refuse_unsaved(label)
            except ValueError as error:
                raise ValueError(f"{where}: {error}") from None
            self.names[key] = arm_name(label)
            self.first_seen[key] = where
        if len(self.names) > _MOST_LABELS:
            raise self.too_many_arms()
        return list(self.names).index(key)

    def too_many_arms(self) -> ValueError:
        key = list(self.names)[limits.MAX_ARMS]
        return ValueError(
            f"{self.first_seen[key]}: {cells.quoted(self.names[key])} makes more than "
            f"{limits.MAX_ARMS} arms; is this the arms' column?"
        )

    def _keep_odd(self, columns: Mapping[str, Column], row: int, fault: str) -> None:
        numbers = {
            role: min(cells.readings(column.text(row)).values(), default=np.nan)
            for role, column in columns.items()
        }
        successes = numbers.get("outcome", numbers.get("successes", np.nan))
        pulls = numbers.get("count", successes + numbers.get("failures", np.nan))
        if np.isnan(successes):
            raise ValueError(fault)
        label = columns["arm"].text(row) if "arm" in columns else ""
        self.odd_rows.append(OddRow(self.sources[-1] + fault, label, successes, pulls))
        if len(self.odd_rows) > _MOST_ODD_ROWS:
            raise ValueError(self.odd_rows[0].fault.removeprefix(self.sources[-1]))


def _outcomes(values: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Successes and failures by row."""
    if "outcome" in values:
        pulls = values.get("count", 1)
        return values["outcome"] * pulls, (1 - values["outcome"]) * pulls
    if "successes" not in values:
        nothing = np.zeros(len(values[leading_role(values)]))
        return nothing, nothing + values.get("count", 1)
    if "failures" in values:
        return values["successes"], values["failures"]
    return values["successes"], values["count"] - values["successes"]


def _sums(values: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The total of each row's amounts and, if their deviation is given, of their squares."""
    pulls = values.get("count", 1)
    total = values["amount"] if "amount" in values else values["mean"] * pulls
    if "sd" not in values:
        return {"total": total}
    within = np.maximum(pulls - 1, 0) * values["sd"] ** 2
    return {"total": total, "squares": within + total**2 / np.maximum(pulls, 1)}


def _fault(
    columns: Mapping[str, Column],
    values: Mapping[str, np.ndarray],
    faults: Mapping[str, Mapping[str, str]],
    row: int,
) -> str:
    for role, column in columns.items():
        text = column.text(row)
        if text in faults.get(role, ()):
            return faults[role][text]
        if not text or (role in values and np.isnan(values[role][row])):
            return f"nothing is given for the {role}; fill it in or remove the row"
    if "amount" in values:
        return "there is an amount, but no pull"
    return "there are more successes than pulls"


def _is_total(cell: str, *, counted: bool) -> bool:
    """Where a row is one pull, an arm may well be called Mean or Overall."""
    return cells.is_total(cell) and (counted or cells.heading(cell).endswith("total"))


def _compact(values: np.ndarray) -> np.ndarray:
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def _users(column: "pd.Series") -> np.ndarray:
    """A number for each user, and 0 for a row without one."""
    import pandas as pd

    codes, values = column.factorize()
    names = np.array([str(value).strip() for value in values], dtype=object)
    numbers = pd.util.hash_array(names, categorize=False)
    numbers[pd.Index(names).isin(["", "NA", "N/A", "n/a", "null", "NULL", "None", "nan"])] = 0
    return np.append(numbers, np.uint64(0))[codes]


def _outcome(cell: str) -> float:
    if cells.is_missing(cell):
        return np.nan
    if (outcome := cells.outcome(cell)) is None:
        remedy = "write 1 or 0, success or failure, yes or no"
        if cells.readings(cell):
            remedy += ", or read the column as amounts"
        raise ValueError(f"the outcome is {cells.quoted(cell)}; {remedy}")
    return outcome


def _amount(cell: str, mark: str | None, may_be_negative: bool) -> float:
    if mark == "." and _PLAIN_NUMBER.fullmatch(cell):  # as nearly all are
        value = float(cell)
    elif cells.is_missing(cell):
        return np.nan
    else:
        value = cells.number(cell, mark)
    least = -limits.MAX_PAYOUT if may_be_negative else 0
    if not least <= value <= limits.MAX_PAYOUT:
        raise ValueError(f"{cells.quoted(cell)} should be from {least:g} to {limits.MAX_PAYOUT:g}")
    return value


def _count(cell: str) -> float:
    if cell.isascii() and cell.isdigit():  # as nearly all are
        value = float(cell)
    elif cells.is_missing(cell):
        return np.nan
    else:
        # 1.000 is a thousand: nobody writes a count with three decimals.
        value = max((v for v in cells.readings(cell).values() if v.is_integer()), default=-1)
    if not 0 <= value <= limits.MAX_COUNT:
        raise ValueError(
            f"{cells.quoted(cell)} should be a whole number from 0 to {limits.MAX_COUNT:,}"
        )
    return value

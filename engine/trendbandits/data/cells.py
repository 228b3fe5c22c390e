"""What the text of one cell means: a heading, a number, an outcome, or nothing."""

import re
import unicodedata
from collections.abc import Iterable

from trendbandits.data.writing import as_typed

UNSAVED = "(formula)"  # stands for a workbook's formula that was saved without its value

_DECORATION = re.compile(r"(?<!\d) | (?!\d)|[$€£¥'’]")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}([{group} ]\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?%?"
    )
    for mark, group in (".,", ",.")
}
_MISSING = re.compile(r"|n/?a|#n/a|<na>|nan|null|none", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub ?)?totals?|sum|summe|gesamt|overall|average|mean")
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")
_SCIENTIFIC = re.compile(r"[0-9](\.[0-9]+)?e\+?[0-9]{1,2}")
_OUTCOMES = {
    **dict.fromkeys(("1", "success", "s", "yes", "y", "true", "t", "win", "won", "hit"), True),
    **dict.fromkeys(
        ("0", "failure", "fail", "f", "no", "n", "false", "loss", "lost", "miss"), False
    ),
}
_LONGEST_NUMBER = 400


def tidy(value: object) -> str:
    """Any cell as text, with single spaces inside and none around."""
    return "" if value is None else " ".join(str(value).split())


def heading(cell: str) -> str:
    """A column's name without its case, punctuation or a unit in brackets."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", cell[:100].casefold())))


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 30 else cell[:30] + "…")


def key(cell: str) -> str:
    """Equal for two ways of writing one label, such as Red and red, or 2 and 2.0."""
    text = unicodedata.normalize("NFKC", as_typed(cell)).casefold()
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():  # as NumPy writes any number
        return f"{float(text):.0f}"
    return _ZERO_DECIMALS.sub("", text).rstrip(".") or text


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(heading(cell)))


def refuse_unsaved(cell: str) -> None:
    if cell == UNSAVED:
        raise ValueError(
            "a formula has no saved value; open the workbook in a spreadsheet and save it again"
        )


def outcome(cell: str) -> bool | None:
    return _OUTCOMES.get(key(cell))


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    if len(cell) > _LONGEST_NUMBER:
        return {}
    text = _DECORATION.sub("", cell).lower().replace("−", "-")
    found = {}
    for mark, pattern in _NUMBER.items():
        grouping = "," if mark == "." else "."
        # In 5.000E+03 the point cannot be for thousands.
        if pattern.fullmatch(text) and not ("e" in text and grouping in text):
            plain = text.replace(" ", "").replace(grouping, "").replace(mark, ".")
            found[mark] = float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
    return found


def whole_numbers(cells: Iterable[str]) -> list[int] | None:
    """The cells' values if all are whole numbers."""
    found = []
    for cell in cells:
        whole = [value for value in readings(cell).values() if value.is_integer()]
        if not whole:
            return None
        found.append(int(whole[0]))
    return found or None


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that decides numbers such as 1,234, or None if the table does not show it."""
    doubtful = set[str]()
    shown = set[str]()
    for cell in set(cells):
        values = readings(cell)
        if len(values) == 1:
            shown |= values.keys()
        elif values:
            doubtful |= set(cell) & {".", ","}
    if shown:
        return shown.pop() if len(shown) == 1 else None
    usual = "," if separator == ";" else "."
    return usual if doubtful <= {usual} else None


def number(cell: str, mark: str | None) -> float:
    values = readings(cell)
    if not values:
        raise ValueError(f"{quoted(cell)} is not a number; correct it or remove the row")
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    if mark is None:
        low, high = sorted(values.values())
        raise ValueError(
            f"{quoted(cell)} could be {low:g} or {high:g}; "
            "drop the thousands separator, or add a fourth decimal"
        )
    return values[mark]

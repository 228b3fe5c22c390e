"""What separates the columns of a text."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from trendbandits.data import cells

SPACES = r"\s+"
_MARKS = "\t;|,"  # the comma last, since it also stands inside numbers
_SAMPLE_LINES = 200


def separator_of(lines: Sequence[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "_", line).strip(" ") for line in lines]
    filled = [line for line in unquoted if line.strip(_MARKS + " ")][:_SAMPLE_LINES]

    def most(test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, filled)) > len(filled)

    if most(_spaced_numbers):
        if most(_several_words):
            return SPACES
        _refuse_if_counted(filled)
    for mark in _MARKS:
        if 2 * sum(mark in line for line in filled) > len(filled):
            return mark
    # Under a long title, the table may be less than half of the lines.
    for mark in _MARKS:
        if filled and mark in filled[-1]:
            return mark
    if most(_several_words) and _several_words(filled[-1]):
        return SPACES
    return ","


def _spaced_numbers(line: str) -> bool:
    words = [word for word in line.split(" ") if word]
    return len(words) > 1 and all(cells.readings(word) and word[-1] != "," for word in words)


def _several_words(line: str) -> bool:
    """Not so "1 200" or "0.5 €"."""
    return " " in line and not cells.readings(cells.tidy(line))


def _refuse_if_counted(lines: Sequence[str]) -> None:
    firsts = cells.whole_numbers(line.split()[0] for line in lines if _spaced_numbers(line)) or []
    if len(firsts) > 1 and all(after == before + 1 for before, after in pairwise(firsts)):
        raise ValueError(
            f"file: {cells.quoted(lines[-1])} could be one number or two; "
            "separate the columns by commas, or drop the spaces within numbers"
        )

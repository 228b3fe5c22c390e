"""A column as its different texts, so that each is read once however many rows there are."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.data import cells

if TYPE_CHECKING:
    import pandas as pd


class Column(NamedTuple):
    texts: list[str]
    codes: np.ndarray  # by row, a place in `texts`
    lines: "pd.Index"

    @classmethod
    def of(cls, series: "pd.Series") -> "Column":
        codes, values = series.factorize()
        texts = [cells.tidy(value) for value in values]
        return cls([*texts, ""], codes, series.index)  # a missing value has the code -1

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """By row, whether its text passes."""
        passes = np.array([bool(test(text)) for text in self.texts])
        return passes[self.codes] if passes.any() else np.zeros(self.codes.size, bool)

    def tried(self, read: Callable[[str], float]) -> tuple[np.ndarray, dict[str, str]]:
        """`read` of every row, infinite where it raises ValueError, and the faults by text."""
        values = np.empty(len(self.texts))
        faults = {}
        for k, text in enumerate(self.texts):
            try:
                cells.refuse_unsaved(text)
                values[k] = read(text)
            except ValueError as error:
                values[k] = np.inf
                faults[text] = str(error)
        return values[self.codes], faults

    def converted(self, read: Callable[[str], float]) -> np.ndarray:
        """`read` of every row. Its ValueError gets the number of the first line that raises it."""
        values, faults = self.tried(read)
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise ValueError(f"line {self.lines[row]}: {faults[self.text(row)]}")
        return values

"""How far an axis reaches, and where a heatmap's cells stand on it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

Wanted = tuple[float | None, float | None]  # None follows the data

_FLAT = 1e-6  # values this close, relative to their size, are drawn as equal


def finite(columns: Iterable[ArrayLike]) -> np.ndarray:
    values = np.concatenate([np.empty(0), *map(np.ravel, columns)])
    return values[np.isfinite(values)]


def cover(values: np.ndarray, wanted: Wanted, margin: float) -> tuple[float, float]:
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    size = max(abs(low), abs(high))
    if high - low <= _FLAT * size:
        low, high = (low - size / 10, high + size / 10) if size else (0.0, 1.0)
    room = margin * (high - low)
    return (
        float(low - room if wanted[0] is None else wanted[0]),
        float(high + room if wanted[1] is None else wanted[1]),
    )


class CellRow:
    """Cells of equal size: at their own values, or by rank if those are unevenly spaced."""

    def __init__(self, centres: ArrayLike) -> None:
        self.centres = np.array(centres, dtype=float)
        steps = np.diff(self.centres)
        even = np.allclose(steps, steps[:1], rtol=1e-3, atol=0)
        self.places = self.centres if even else np.arange(self.centres.size, dtype=float)
        half = float(steps[0]) / 2 if even and steps.size else 0.5
        self.edges = float(self.places[0] - half), float(self.places[-1] + half)
        self.counts = bool((steps == 1).all() and not self.centres[0] % 1)

    def nearest(self, position: float) -> int:
        return int(np.abs(self.places - position).argmin())

    def ticks(self) -> list[tuple[float, str]] | None:
        """None where the back end's own will do."""
        every = 1 + self.centres.size // 11
        pairs = zip(self.places[::every].tolist(), self.centres[::every], strict=True)
        return None if self.counts else [(at, f"{centre:.4g}") for at, centre in pairs]

"""Gaussian arms, the chance P_k that arm k has the highest sample mean, and μ_g = Σ P_k·μ_k."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from trendbandits.gaussian.quadrature import Floats, chances_of_highest
from trendbandits.runtime import limits

MAX_SIZE = 1e12  # of a mean or a standard deviation
MIN_SD = 1e-100  # other than 0; its square must not underflow
MAX_COUNT = 10**9


def _numbers(field: str, values: ArrayLike, low: float, high: float) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{field}: give a list of numbers, one for each arm") from None
    if numbers.ndim != 1 or not 1 <= len(numbers) <= limits.MAX_ARMS:
        raise ValueError(
            f"{field}: give a list of 1 to {limits.MAX_ARMS} numbers, one for each arm"
        )
    if not np.all((low <= numbers) & (numbers <= high)):
        raise ValueError(f"{field}: each must be a number from {low:g} to {high:g}")
    return numbers


@dataclass(frozen=True, eq=False)
class Arms:
    """True means, standard deviations of one sample, and samples so far."""

    means: Floats
    sds: Floats
    counts: Floats

    @classmethod
    def checked(cls, means: ArrayLike, sds: ArrayLike, counts: ArrayLike) -> Self:
        arms = cls(
            _numbers("means", means, -MAX_SIZE, MAX_SIZE),
            _numbers("sds", sds, 0, MAX_SIZE),
            _numbers("counts", counts, 1, MAX_COUNT),
        )
        for field, values in (("sds", arms.sds), ("counts", arms.counts)):
            if len(values) != len(arms):
                raise ValueError(f"{field}: give one for each of the {len(arms)} means")
        if np.any((arms.sds > 0) & (arms.sds < MIN_SD)):
            raise ValueError(f"sds: give 0 in place of a value below {MIN_SD:g}")
        if np.any(arms.counts % 1):
            raise ValueError("counts: give whole numbers of samples")
        return arms

    def __len__(self) -> int:
        return len(self.means)

    @property
    def best(self) -> int:
        """The first arm with the highest true mean."""
        return int(self.means.argmax())

    @property
    def gaps(self) -> Floats:
        return self.means.max() - self.means

    def spreads(self, counts: Floats) -> Floats:
        """Standard deviations of the sample means, σ/√n."""
        return self.sds / np.sqrt(counts)

    def chances(self, counts: Floats) -> Floats:
        return chances_of_highest(self.means, self.spreads(counts))

    def gain(self, chances: Floats) -> Floats:
        # Summing gaps keeps μ_g at or below the best mean, and constant when the means are equal.
        return self.means.max() - chances @ self.gaps

    def limit(self, arm: int) -> float:
        """Where μ_g tends if only `arm` is ever sampled. For two arms, Theorem 4's upper bound."""
        counts = self.counts.copy()
        counts[arm] = np.inf
        return float(self.gain(self.chances(counts)))


def selection_probabilities(means: ArrayLike, sds: ArrayLike, counts: ArrayLike) -> Floats:
    """The chance that each Gaussian arm has the highest sample mean, as an array by arm.

    The arms have the true `means`, the standard deviations `sds` of one sample, and `counts`
    samples so far. Arms with no deviation and equal means share their chance evenly.

    >>> import trendbandits as tb
    >>> chances = tb.selection_probabilities(means=[0, 0, 1], sds=[5, 5, 10], counts=[1, 1, 1])
    >>> chances.round(3).tolist()
    [0.283, 0.283, 0.434]
    """
    arms = Arms.checked(means, sds, counts)
    return arms.chances(arms.counts)


def greedy_gain(means: ArrayLike, sds: ArrayLike, counts: ArrayLike) -> float:
    """μ_g: the expected true mean of the Gaussian arm that has the highest sample mean.

    The arms have the true `means`, the standard deviations `sds` of one sample, and `counts`
    samples so far. More samples can lower μ_g, as those of the best arm do here:

    >>> import trendbandits as tb
    >>> round(tb.greedy_gain(means=[0, 0, 1], sds=[5, 5, 10], counts=[1, 1, 1]), 3)
    0.434
    >>> round(tb.greedy_gain(means=[0, 0, 1], sds=[5, 5, 10], counts=[1, 1, 200]), 3)
    0.338
    """
    arms = Arms.checked(means, sds, counts)
    return float(arms.gain(arms.chances(arms.counts)))

"""What simulated runs have drawn from Gaussian arms. Arrays are by [arm, run]."""

import numpy as np
from numpy.typing import NDArray

from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.quadrature import Floats

ArmByRun = NDArray[np.intp]


class Samples:
    """Each run starts from its own draw of the arms' samples so far."""

    def __init__(self, arms: Arms, runs: int, random: np.random.Generator) -> None:
        self.arms = arms
        self._random = random
        self._runs = np.arange(runs)
        self.counts = np.tile(arms.counts[:, None], runs)
        # Kept apart from the true means, which may be far larger.
        self.errors = arms.spreads(arms.counts)[:, None] * random.standard_normal(self.counts.shape)

    @property
    def means(self) -> Floats:
        """The sample means, less the best true mean."""
        return self.errors - self.arms.gaps[:, None]

    def draw(self, arm: ArmByRun) -> None:
        """Take one more sample in each run."""
        errors = self.arms.sds[arm] * self._random.standard_normal(arm.size)
        self._add((arm, self._runs), errors)

    def _add(self, at: tuple[ArmByRun, ArmByRun], error: Floats) -> None:
        self.counts[at] += 1
        self.errors[at] += (error - self.errors[at]) / self.counts[at]


class SamplesInDetail(Samples):
    """The same draws, with their variances, and with every second sample held out."""

    def __init__(self, arms: Arms, runs: int, random: np.random.Generator) -> None:
        super().__init__(arms, runs, random)
        n = self.counts
        held = self.counts // 2
        variances = arms.sds[:, None] ** 2
        (more,) = random.spawn(1)
        # Given the mean, the halves' difference and the scatter within them are independent.
        between = np.where(held > 0, variances**0.5 * more.standard_normal(n.shape), 0)
        within = 2 * variances * more.standard_gamma(np.maximum(n - 2, 0) / 2)
        self._squares = between**2 + within
        self._held_errors = self.errors + between * np.sqrt((n - held) / (n * np.maximum(held, 1)))

    @property
    def sds(self) -> Floats:
        """0 for a single sample."""
        return np.sqrt(self._squares / np.maximum(self.counts - 1, 1))

    @property
    def halves(self) -> tuple[Floats, Floats]:
        """The means of the odd samples and of the even ones, less the best true mean."""
        held = self.counts // 2
        gaps = self.arms.gaps[:, None]
        others = (self.counts * self.errors - held * self._held_errors) / (self.counts - held)
        return others - gaps, self._held_errors - gaps

    def _add(self, at: tuple[ArmByRun, ArmByRun], error: Floats) -> None:
        surprise = error - self.errors[at]
        super()._add(at, error)
        self._squares[at] += surprise * (error - self.errors[at])
        held, odd = np.divmod(self.counts[at], 2)
        self._held_errors[at] += np.where(odd, 0, (error - self._held_errors[at]) / held)

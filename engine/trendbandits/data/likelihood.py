"""Maximum likelihood for P(success) = μ_arm · f(exposure), with profile-likelihood intervals.

A point is the arms' means followed by the shape's coordinates. The search is Fisher scoring,
damped as by Levenberg and Marquardt. A log seldom pins down both how far a trend falls and how
fast, so the likelihood is a bent ridge, on which intervals from its curvature would be too short.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from trendbandits.data.log_bins import Bins
from trendbandits.data.shapes import Shape
from trendbandits.runtime.control import Control

Z_95 = 1.959964
_TINY = 1e-13
_NUDGE = 1e-6
_SETTLED = 1e-5  # of the log-likelihood
_REFINED_STARTS = 3


class Peak(NamedTuple):
    x: np.ndarray
    log_likelihood: float


class Likelihood:
    def __init__(self, shape: Shape, bins: Bins, control: Control) -> None:
        self.shape, self.bins, self.control, self.arms = shape, bins, control, len(bins.pulls)
        self.low = np.array([0.0] * self.arms + [p.low for p in shape.free])
        self.high = np.array([1.0] * self.arms + [p.high for p in shape.free])

    def maximum(self) -> Peak:
        starts = [self._start(np.array(x)) for x in product(*(p.starts for p in self.shape.free))]
        starts.sort(key=self._value, reverse=True)
        return max(map(self._climb, starts[:_REFINED_STARTS]), key=lambda p: p.log_likelihood)

    def interval(self, peak: Peak, k: int) -> tuple[float, float]:
        """Of coordinate k: where the best fit over the others is within 1.92 of the peak's."""
        step = Z_95 / np.sqrt(self._slopes(peak.x)[1][k, k] + _TINY)
        step = np.clip(step, 1e-12, (self.high[k] - self.low[k]) / 20)
        return self._end(peak, k, -step), self._end(peak, k, step)

    def _end(self, peak: Peak, k: int, step: float) -> float:
        """Walk along the ridge until it drops below the mark, then close in on the crossing."""
        bound = self.high[k] if step > 0 else self.low[k]
        inside, depth, outside = peak, 0.0, None
        for _ in range(60):
            if outside is None:
                if inside.x[k] == bound:
                    break
                at = np.clip(inside.x[k] + step, self.low[k], self.high[k])
                step *= 1.6
            else:
                share = np.clip((Z_95 - depth) / (outside[1] - depth), 0.1, 0.9)
                at = inside.x[k] + share * (outside[0] - inside.x[k])
            found = self._climb(np.where(np.arange(peak.x.size) == k, at, inside.x), held=k)
            drop = np.sqrt(2 * max(peak.log_likelihood - found.log_likelihood, 0))
            if abs(drop - Z_95) < 0.005:
                return float(at)
            if drop < Z_95:
                inside, depth = found, drop
            else:
                outside = at, drop
        return float(inside.x[k])

    def _start(self, coordinates: np.ndarray) -> np.ndarray:
        evidence = self.bins.pulls @ self._trend(coordinates) + _TINY
        means = np.clip(self.bins.successes.sum(axis=1) / evidence, 0, 1)
        return np.clip(np.concatenate([means, coordinates]), self.low, self.high)

    def _trend(self, coordinates: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return self.shape.at(coordinates, self.bins.exposure)

    def _chances(self, x: np.ndarray, trend: np.ndarray) -> np.ndarray:
        return np.clip(x[: self.arms, None] * trend, _TINY, 1 - _TINY)

    def _value(self, x: np.ndarray) -> float:
        p, won = self._chances(x, self._trend(x[self.arms :])), self.bins.successes
        return float((won * np.log(p) + (self.bins.pulls - won) * np.log1p(-p)).sum())

    def _slopes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and the Fisher information. A mean touches only its own arm's row."""
        means, coordinates = x[: self.arms], x[self.arms :]
        f, won, pulls = self._trend(coordinates), self.bins.successes, self.bins.pulls
        nudged = [self._trend(coordinates + h) for h in _NUDGE * np.eye(coordinates.size)]
        df = (np.reshape(nudged, (-1, f.size)) - f) / _NUDGE
        p = self._chances(x, f)
        surprise = (won - pulls * p) / (p * (1 - p))
        # The floor keeps a bin that expects almost nothing from freezing the search.
        weight = pulls / np.maximum(p * (1 - p), 0.01 / pulls.sum())
        cross = (means[:, None] * weight * f) @ df.T
        own = (df * (means**2 @ weight)) @ df.T
        information = np.block([[np.diag(weight @ f**2), cross], [cross.T, own]])
        return np.concatenate([surprise @ f, df @ (means @ surprise)]), information

    def _climb(self, x: np.ndarray, held: int | None = None) -> Peak:
        self.control.check()
        value, damping = self._value(x), 1e-4
        for _ in range(200):
            score, information = self._slopes(x)
            free = ~(((x <= self.low) & (score <= 0)) | ((x >= self.high) & (score >= 0)))
            free &= np.arange(x.size) != held
            information = information[np.ix_(free, free)]
            while True:
                trial = x.copy()
                damped = information + np.diag(damping * information.diagonal() + 1e-9)
                trial[free] += np.linalg.solve(damped, score[free])
                trial = np.clip(trial, self.low, self.high)
                if (gain := self._value(trial) - value) >= 0:
                    break
                if (damping := 10 * damping) > 1e12:
                    return Peak(x, value)
            x, value, damping = trial, value + gain, max(damping / 5, 1e-9)
            if gain < _SETTLED:
                break
        return Peak(x, value)

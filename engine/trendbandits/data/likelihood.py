"""Maximum likelihood for P(success) = μ_arm · f(place), with profile-likelihood intervals.

A tally's chance takes the trend's average over its places. Where periods scatter, the counts are
divided by their own dispersion. The part of the misfit that a factor on a whole period would
explain is then divided by the shared one, while comparisons within the period keep their weight.

A point is the arms' means followed by the shape's coordinates. A log seldom pins down both how
far a trend falls and how fast, so the likelihood is a bent ridge, on which intervals from its
curvature would be too short. The search is Fisher scoring, damped as by Levenberg and Marquardt.
SciPy's general optimisers cannot use the information matrix, which costs little here, and an
interval takes dozens of searches.

For amounts the same product is a tally's expected mean, and the likelihood is normal.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from trendbandits.data.shapes import Shape, Span
from trendbandits.model.scatter import Scatter
from trendbandits.model.tallies import AmountTable, TallyTable
from trendbandits.runtime.control import Control

Z_95 = 1.959964
_TINY = 1e-13
_NUDGE = 1e-6
_SETTLED = 1e-4  # of the log-likelihood
_REFINED_STARTS = 3
_LUCK_STEPS = 3
_NODES = 300  # evenly spaced, and twice as many in equal ratios


class Averages:
    """A trend's average over each tally, from its values at `nodes` joined by straight lines."""

    def __init__(self, table: TallyTable, span: Span) -> None:
        from scipy import sparse

        spread = [np.linspace(*span, _NODES), np.geomspace(*span, 2 * _NODES)]
        self.nodes = np.unique(np.concatenate(spread).round())
        # Cut each tally at the nodes. A straight piece's average is its value at the middle.
        lowest = np.searchsorted(self.nodes, table.first, side="right") - 1
        pieces = np.searchsorted(self.nodes, table.last, side="right") - lowest
        tally = np.repeat(np.arange(pieces.size), pieces)
        left = lowest[tally] + np.arange(tally.size) - (pieces.cumsum() - pieces)[tally]
        right = np.minimum(left + 1, self.nodes.size - 1)
        width = np.maximum(self.nodes[right] - self.nodes[left], 1)
        first = np.maximum(table.first[tally], self.nodes[left])
        last = np.minimum(table.last[tally], self.nodes[left] + width - 1)
        share = (last - first + 1) / (table.last - table.first + 1)[tally]
        along = ((first + last) / 2 - self.nodes[left]) / width
        weights = np.concatenate([share * (1 - along), share * along])
        places = np.tile(tally, 2), np.concatenate([left, right])
        self.matrix = sparse.csr_array((weights, places), shape=(pieces.size, self.nodes.size))


class Observed:
    """Tallies as a likelihood needs them. Their arms count from 0, and all have pulls."""

    def __init__(self, table: TallyTable, scatter: Scatter | None = None) -> None:
        self.raw = table
        self.span = int(table.first.min()), int(table.last.max())
        self.averages = Averages(table, self.span)
        self.arms = int(table.arm.max()) + 1
        self.periods = int(table.period.max()) + 1
        self.table = table
        self.forgiven = None  # [tally]: the share of its period's common misfit that is luck
        if scatter is not None:
            own = scatter.own[table.arm, table.period]
            self.table = replace(table, pulls=table.pulls / own, successes=table.successes / own)
            if (scatter.shared > 1).any():
                self.forgiven = 1 - 1 / scatter.shared[table.period]

    def by_arm(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.table.arm, values, self.arms)

    def by_period(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.table.period, values, self.periods)


class Peak(NamedTuple):
    x: np.ndarray
    log_likelihood: float


def _binomial(successes: np.ndarray, pulls: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return successes * np.log(chances) + (pulls - successes) * np.log1p(-chances)


def _within_0_and_1(chances: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(chances, _TINY), 1 - _TINY)


class Likelihood:
    mean_range = (0.0, 1.0)

    def __init__(self, shape: Shape, observed: Observed, control: Control) -> None:
        self.shape = shape
        self.observed = observed
        self._control = control
        self._arms = observed.arms
        lowest, highest = self.mean_range
        self._low = np.array([lowest] * self._arms + [free.low for free in shape.free])
        self._high = np.array([highest] * self._arms + [free.high for free in shape.free])

    def maximum(self) -> Peak:
        trials = product(*(free.starts for free in self.shape.free))
        starts = sorted((self._start(np.array(x)) for x in trials), key=lambda p: -p.log_likelihood)
        peaks = [self.climb(start.x) for start in starts[:_REFINED_STARTS]]
        return max(peaks, key=lambda peak: peak.log_likelihood)

    def chances(self, x: np.ndarray) -> np.ndarray:
        """By tally."""
        return self._chances(x, self._trend(x[self._arms :]))

    def by_tally(self, x: np.ndarray) -> np.ndarray:
        """Each tally's term of the log-likelihood, before its period's luck is allowed for."""
        table = self.observed.table
        return _binomial(table.successes, table.pulls, self.chances(x))

    def interval(self, peak: Peak, k: int) -> tuple[float, float]:
        """Of coordinate k: where the best fit over the others is within 1.92 of the peak's."""
        _, information = self._slopes(peak.x)
        step = Z_95 / np.sqrt(max(information[k, k], _TINY))
        step = np.clip(step, 1e-12, (self._high[k] - self._low[k]) / 20)
        return self._end(peak, k, -step), self._end(peak, k, step)

    def _end(self, peak: Peak, k: int, step: float) -> float:
        """Walk along the ridge until it drops below the mark, then close in on the crossing."""
        from scipy.optimize import brentq

        inside = peak.x

        def excess(at: float) -> float:
            """How far the drop, in standard deviations, is past the mark."""
            nonlocal inside
            if at not in known:
                found = self.climb(np.where(np.arange(inside.size) == k, at, inside), held=k)
                known[at] = np.sqrt(2 * max(peak.log_likelihood - found.log_likelihood, 0)) - Z_95
                if known[at] < 0:
                    inside = found.x
            return known[at] if abs(known[at]) > 0.005 else 0.0

        known = {peak.x[k]: -Z_95}
        bound = self._high[k] if step > 0 else self._low[k]
        while inside[k] != bound:
            before = inside[k]
            at = np.clip(before + step, self._low[k], self._high[k])
            if excess(at) >= 0:
                return float(brentq(excess, before, at, xtol=1e-3 * abs(at - before) + 1e-300))
            step *= 1.6
        return float(bound)

    def _start(self, coordinates: np.ndarray) -> Peak:
        coordinates = np.clip(coordinates, self._low[self._arms :], self._high[self._arms :])
        trend = self._trend(coordinates)
        x = np.concatenate([self._means_on(trend), coordinates])
        return Peak(x, self._value(self._chances(x, trend)))

    def _means_on(self, trend: np.ndarray) -> np.ndarray:
        observed = self.observed
        evidence = observed.by_arm(observed.table.pulls * trend) + _TINY
        return np.clip(observed.by_arm(observed.table.successes) / evidence, 0, 1)

    def _trend(self, coordinates: np.ndarray) -> np.ndarray:
        averages = self.observed.averages
        return averages.matrix @ self.shape.at(coordinates, averages.nodes)

    def _chances(self, x: np.ndarray, trend: np.ndarray) -> np.ndarray:
        return _within_0_and_1(x[self.observed.table.arm] * trend)

    def _luck(self, chances: np.ndarray) -> np.ndarray:
        """By tally: the factor on its period's chances that explains the period best."""
        observed = self.observed
        table = observed.table
        luck = np.zeros(chances.size)
        for _ in range(_LUCK_STEPS):
            weight = 1 / np.maximum(1 - chances * luck, 0.01)
            expected = observed.by_period(weight * table.pulls * chances) + _TINY
            luck = (observed.by_period(weight * table.successes) / expected)[table.period]
        return luck

    def _value(self, chances: np.ndarray) -> float:
        table = self.observed.table
        terms = _binomial(table.successes, table.pulls, chances)
        if self.observed.forgiven is not None:
            lucky = _within_0_and_1(chances * self._luck(chances))
            terms += self.observed.forgiven * (
                _binomial(table.successes, table.pulls, lucky) - terms
            )
        return float(terms.sum())

    def _slopes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and the Fisher information. A mean touches only its own arm's tallies."""
        observed = self.observed
        table = observed.table
        trend, moves = self._moves(x)
        chances = self._chances(x, trend)
        surprise, weight = self._surprise(chances)
        taken_by_luck = np.zeros((x.size, x.size))
        if observed.forgiven is not None:
            luck = self._luck(chances)
            lucky_surprise, lucky_weight = self._surprise(_within_0_and_1(chances * luck))
            lucky_weight *= observed.forgiven * luck**2
            surprise += observed.forgiven * (luck * lucky_surprise - surprise)
            weight = (1 - observed.forgiven) * weight + lucky_weight
            # What a change does to a whole period alike, its luck can undo.
            with_luck = np.zeros((x.size, observed.periods))
            np.add.at(with_luck, (table.arm, table.period), lucky_weight * chances * trend)
            for k, move in enumerate(moves, start=self._arms):
                with_luck[k] = observed.by_period(lucky_weight * chances * move)
            of_luck = observed.by_period(lucky_weight * chances**2) + _TINY
            taken_by_luck = (with_luck / of_luck) @ with_luck.T
        score = np.concatenate([observed.by_arm(surprise * trend), moves @ surprise])
        of_means = np.diag(observed.by_arm(weight * trend**2))
        cross = np.reshape([observed.by_arm(weight * trend * m) for m in moves], (-1, self._arms))
        information = np.block([[of_means, cross.T], [cross, (moves * weight) @ moves.T]])
        return score, information - taken_by_luck

    def _moves(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How each tally's chance moves with its mean, and [coordinate, tally] with the shape."""
        coordinates = x[self._arms :]
        trend = self._trend(coordinates)
        nudged = [self._trend(coordinates + nudge) for nudge in _NUDGE * np.eye(coordinates.size)]
        changes = np.reshape(nudged, (-1, trend.size)) - trend
        return trend, x[self.observed.table.arm] * changes / _NUDGE

    def _surprise(self, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and the information for each tally's chance itself."""
        table = self.observed.table
        variance = chances * (1 - chances)
        # The floor keeps a tally that expects almost nothing from freezing the search.
        floor = 0.01 / max(table.pulls.sum(), 1)
        surprise = (table.successes - table.pulls * chances) / variance
        return surprise, table.pulls / np.maximum(variance, floor)

    def climb(self, x: np.ndarray, held: int | None = None) -> Peak:
        """To the nearest peak, leaving coordinate `held` as it is."""
        self._control.check()
        value = self._value(self.chances(x))
        damping = 1e-4
        for _ in range(200):
            score, information = self._slopes(x)
            stuck = ((x <= self._low) & (score <= 0)) | ((x >= self._high) & (score >= 0))
            free = ~stuck & (np.arange(x.size) != held)
            information = information[np.ix_(free, free)]
            while True:
                damped = information + np.diag(damping * abs(information.diagonal()) + 1e-9)
                trial = x.copy()
                trial[free] += np.linalg.solve(damped, score[free])
                trial = np.clip(trial, self._low, self._high)
                gain = self._value(self.chances(trial)) - value
                if gain >= 0:
                    break
                damping *= 10
                if damping > 1e12:
                    return Peak(x, value)
            x = trial
            value += gain
            damping = max(damping / 5, 1e-9)
            if gain < _SETTLED:
                break
        return Peak(x, value)


class NormalLikelihood(Likelihood):
    """For an `AmountTable`, less a constant. The chances are the tallies' expected means."""

    mean_range = (-np.inf, np.inf)

    def __init__(self, shape: Shape, observed: Observed, control: Control) -> None:
        super().__init__(shape, observed, control)
        assert isinstance(observed.table, AmountTable)
        self._means = observed.table.means
        self._weights = observed.table.precisions
        # By period: what its luck takes from the weight of a misfit that all its tallies share.
        self._forgiven = np.zeros(observed.periods)
        if observed.forgiven is not None:
            self._forgiven[observed.table.period] = observed.forgiven
            self._forgiven /= observed.by_period(self._weights) + _TINY

    def by_tally(self, x: np.ndarray) -> np.ndarray:
        return -self._weights * (self._means - self.chances(x)) ** 2 / 2

    def _means_on(self, trend: np.ndarray) -> np.ndarray:
        evidence = self.observed.by_arm(self._weights * trend**2) + _TINY
        return self.observed.by_arm(self._weights * trend * self._means) / evidence

    def _chances(self, x: np.ndarray, trend: np.ndarray) -> np.ndarray:
        return x[self.observed.table.arm] * trend

    def _value(self, chances: np.ndarray) -> float:
        misses = self._means - chances
        shared = self.observed.by_period(self._weights * misses)
        return float(self._forgiven @ shared**2 - self._weights @ misses**2) / 2

    def _slopes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observed = self.observed
        trend, moves = self._moves(x)
        misses = self._means - self._chances(x, trend)
        of_means = (observed.table.arm == np.arange(self._arms)[:, None]) * trend
        every = np.vstack([of_means, moves])
        weighted = every * self._weights
        shared = np.array([observed.by_period(row) for row in weighted])
        lucky = shared * self._forgiven
        score = weighted @ misses - lucky @ observed.by_period(self._weights * misses)
        return score, weighted @ every.T - lucky @ shared.T

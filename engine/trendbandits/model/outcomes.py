"""The outcome models: what a pull gives, and how that moves the belief about the arm's mean.

An arm's past is its number of pulls and the *total* of their outcomes. Both models here have
outcomes of 0 or 1, so the total counts successes, and the beliefs are Beta laws.
`kernels/outcomes.py` is this file's compiled half, and draws the outcomes themselves.
"""

from typing import Protocol

import numpy as np

from trendbandits.model.beliefs import Best, best_of
from trendbandits.model.trend import Trend
from trendbandits.runtime import limits


class OutcomeModel(Protocol):
    """Beliefs and priors are arrays whose last axis holds their two parameters."""

    name: str
    # Whether `beliefs` are the true posteriors. If not, planning needs a table of posterior means.
    conjugate: bool

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        """f at these pulls. Raises ValueError if the model cannot use such values."""

    def evidence(self, pulls: np.ndarray, trend_sums: np.ndarray) -> np.ndarray:
        """How much n pulls tell of the mean, given F(n). An estimate is total / evidence."""

    def beliefs(self, priors: np.ndarray, evidence: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """The posteriors after this much evidence."""

    def means_of(self, beliefs: np.ndarray) -> np.ndarray:
        """The expectation of each belief."""

    def draw_means(self, priors: np.ndarray, runs: int, seed: int) -> np.ndarray:
        """[run, arm], from the priors. A run's means do not depend on how many runs follow it."""

    def quantiles(self, priors: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """[point, arm]: the means at these levels of their priors."""

    def best_of(self, beliefs: np.ndarray) -> Best:
        """Each arm's chance of having the highest mean, and the expectation of that mean."""

    def is_uniform(self, priors: np.ndarray) -> bool:
        """Whether every mean is uniform from 0 to 1, for which the oracle has closed forms."""

    def can_succeed(self, trends: np.ndarray) -> np.ndarray:
        """[arm, pull]: whether its outcome can be other than 0."""

    def counts_suffice(self, trends: np.ndarray) -> bool:
        """Whether pulls and totals hold all that the outcomes say, so that plans are optimal."""

    def why_no_walk_under_priors(self, trends: np.ndarray) -> str:
        """Why exact curves need fixed means on these trends. Empty if they do not."""


class _Bernoulli:
    """What the models of successes and failures share."""

    def beliefs(self, priors: np.ndarray, evidence: np.ndarray, totals: np.ndarray) -> np.ndarray:
        failures = np.maximum(evidence - totals, 0)
        return priors + np.stack([totals, failures], axis=-1)

    def means_of(self, beliefs: np.ndarray) -> np.ndarray:
        return beliefs[..., 0] / beliefs.sum(axis=-1)

    def draw_means(self, priors: np.ndarray, runs: int, seed: int) -> np.ndarray:
        alpha, beta = priors.T
        return np.random.default_rng(seed).beta(alpha, beta, size=(runs, len(priors)))

    def quantiles(self, priors: np.ndarray, levels: np.ndarray) -> np.ndarray:
        from scipy import special

        if self.is_uniform(priors):
            return levels
        alpha, beta = priors.T
        return special.betaincinv(alpha, beta, levels)

    def best_of(self, beliefs: np.ndarray) -> Best:
        return best_of(beliefs)

    def is_uniform(self, priors: np.ndarray) -> bool:
        return bool((priors == 1).all())


class _OnPayout(_Bernoulli):
    """The n-th pull succeeds with the chance μ, and a success pays f(n)."""

    name = "payout"
    conjugate = True

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        return trend.values_at(pulls)

    def evidence(self, pulls: np.ndarray, trend_sums: np.ndarray) -> np.ndarray:
        return pulls

    def can_succeed(self, trends: np.ndarray) -> np.ndarray:
        return np.ones(trends.shape, bool)

    def counts_suffice(self, trends: np.ndarray) -> bool:
        return True

    def why_no_walk_under_priors(self, trends: np.ndarray) -> str:
        return ""


class _OnChance(_Bernoulli):
    """The n-th pull succeeds with the chance μ·f(n), and a success pays 1.

    Beta laws only approximate the posteriors where f is between 0 and 1.
    """

    name = "chance"
    conjugate = False

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        return trend.chances_at(pulls)

    def evidence(self, pulls: np.ndarray, trend_sums: np.ndarray) -> np.ndarray:
        return trend_sums

    def can_succeed(self, trends: np.ndarray) -> np.ndarray:
        return trends > 0

    def counts_suffice(self, trends: np.ndarray) -> bool:
        """It also matters which pulls failed, unless all that could succeed were alike."""
        return all(np.unique(trend[trend > 0]).size < 2 for trend in trends)

    def why_no_walk_under_priors(self, trends: np.ndarray) -> str:
        if not self.counts_suffice(trends):
            return "with this trend on the chance of success, exact curves need fixed means"
        if trends.shape[1] > limits.MAX_CHANCE_PLANNING_HORIZON:
            return "exact curves under the priors do not reach so many rounds"
        return ""


ON_PAYOUT: OutcomeModel = _OnPayout()
ON_CHANCE: OutcomeModel = _OnChance()
OUTCOME_MODELS = {model.name: model for model in (ON_PAYOUT, ON_CHANCE)}

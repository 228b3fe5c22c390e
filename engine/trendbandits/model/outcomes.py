"""The outcome models: what a pull gives, and how that moves the belief about the arm's mean.

An arm's past is its number of pulls and the *total* of their outcomes. The two Bernoulli models
have outcomes of 0 or 1, so the total counts successes, and the beliefs are Beta laws. Gaussian
outcomes are amounts y, and the beliefs are normal. These rest on the *weighted* total Σ f·y. For
Bernoulli outcomes the weighted total is the total itself.
`kernels/outcomes.py` is this file's compiled half, and draws the outcomes themselves.
"""

import math
from typing import Any, Protocol

import numpy as np

from trendbandits.model.beliefs import Best, best_of, best_of_normals
from trendbandits.model.terms import OF_AMOUNTS, OF_CHANCES, OF_PAYOUTS, Terms
from trendbandits.model.trend import Trend
from trendbandits.model.validation import Amount, Deviation, Mean, PseudoCount
from trendbandits.runtime import limits

MEAN, DEVIATION, NOISE = range(3)  # the parameters of a normal belief, with its arm's noise


class OutcomeModel(Protocol):
    """Beliefs and priors are arrays whose last axis holds α and β, or MEAN, DEVIATION and NOISE."""

    name: str
    terms: Terms
    # Whether `beliefs` are the true posteriors. If not, planning needs a table of posterior means.
    conjugate: bool
    has_states: bool  # whether outcomes can be counted, as all exact work needs
    mean_type: Any  # of a true mean, for `checked`
    prior_types: tuple[Any, Any]  # the same for a prior's two numbers
    least_mean: float
    # The evidence of some pulls is their sum of f to this power. It says how much they tell of the
    # mean, whose estimate is the weighted total over the evidence.
    evidence_power: int

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        """f at these pulls. Raises ValueError if the model cannot use such values."""

    def beliefs(self, priors: np.ndarray, evidence: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """The posteriors after this much evidence, with these weighted totals."""

    def means_of(self, beliefs: np.ndarray) -> np.ndarray:
        """The expectation of each belief."""

    def deviations_of(self, beliefs: np.ndarray) -> np.ndarray:
        """The standard deviation of each."""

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

    has_states = True
    mean_type: Any = Mean
    prior_types: tuple[Any, Any] = (PseudoCount, PseudoCount)
    least_mean = 0.0

    def beliefs(self, priors: np.ndarray, evidence: np.ndarray, totals: np.ndarray) -> np.ndarray:
        failures = np.maximum(evidence - totals, 0)
        return priors + np.stack([totals, failures], axis=-1)

    def means_of(self, beliefs: np.ndarray) -> np.ndarray:
        return beliefs[..., 0] / beliefs.sum(axis=-1)

    def deviations_of(self, beliefs: np.ndarray) -> np.ndarray:
        size = beliefs.sum(axis=-1)
        return np.sqrt(beliefs.prod(axis=-1) / (size + 1)) / size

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
    terms = OF_PAYOUTS
    conjugate = True
    evidence_power = 0

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        return trend.values_at(pulls)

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
    terms = OF_CHANCES
    conjugate = False
    evidence_power = 1

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        return trend.chances_at(pulls)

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


class _Gaussian:
    """The n-th pull gives μ·f(n) plus normal noise, and pays that."""

    name = "gaussian"
    terms = OF_AMOUNTS
    conjugate = True
    has_states = False
    mean_type: Any = Amount
    prior_types: tuple[Any, Any] = (Amount, Deviation)
    least_mean = -math.inf
    evidence_power = 2

    def trend_values(self, trend: Trend, pulls: np.ndarray) -> np.ndarray:
        return trend.values_at(pulls)

    def beliefs(self, priors: np.ndarray, evidence: np.ndarray, totals: np.ndarray) -> np.ndarray:
        mean, deviation, noise = np.moveaxis(priors, -1, 0)
        held = (noise / deviation) ** 2  # the evidence that the prior is worth
        new_mean = (held * mean + totals) / (held + evidence)
        new_deviation = noise / np.sqrt(held + evidence)
        return np.stack(np.broadcast_arrays(new_mean, new_deviation, noise), axis=-1)

    def means_of(self, beliefs: np.ndarray) -> np.ndarray:
        return beliefs[..., MEAN]

    def deviations_of(self, beliefs: np.ndarray) -> np.ndarray:
        return beliefs[..., DEVIATION]

    def draw_means(self, priors: np.ndarray, runs: int, seed: int) -> np.ndarray:
        generator = np.random.default_rng(seed)
        return generator.normal(priors[:, MEAN], priors[:, DEVIATION], size=(runs, len(priors)))

    def quantiles(self, priors: np.ndarray, levels: np.ndarray) -> np.ndarray:
        from scipy import special

        inside = np.clip(levels, 1e-12, 1 - 1e-12)
        return priors[:, MEAN] + priors[:, DEVIATION] * special.ndtri(inside)

    def best_of(self, beliefs: np.ndarray) -> Best:
        return best_of_normals(beliefs[:, MEAN], beliefs[:, DEVIATION])

    def is_uniform(self, priors: np.ndarray) -> bool:
        return False

    def can_succeed(self, trends: np.ndarray) -> np.ndarray:
        return np.ones(trends.shape, bool)

    def counts_suffice(self, trends: np.ndarray) -> bool:
        return True

    def why_no_walk_under_priors(self, trends: np.ndarray) -> str:
        return "exact curves need successes and failures"


ON_PAYOUT: OutcomeModel = _OnPayout()
ON_CHANCE: OutcomeModel = _OnChance()
GAUSSIAN: OutcomeModel = _Gaussian()
OUTCOME_MODELS = {model.name: model for model in (ON_PAYOUT, ON_CHANCE, GAUSSIAN)}

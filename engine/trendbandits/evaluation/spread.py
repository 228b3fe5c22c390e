"""Beyond the average: how far single runs stray, and whether what they show can be believed.

A run's regret is the oracle's reward less Σ μ·f over its pulls. With fixed means that depends on
the pull counts alone, so the walk gives its law exactly. With drawn means it is simulated.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trendbandits.backends.cpu import simulation, walks
from trendbandits.backends.jobs import Simulating, Walking
from trendbandits.evaluation import endings
from trendbandits.evaluation.oracle import Oracle
from trendbandits.kernels.greedy import NO_EVIDENCE
from trendbandits.kernels.runs import RunStates
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit, even_out
from trendbandits.runtime.control import Control

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MEASURES = {
    "reward_sd": "Standard deviation of the reward",
    "regret_p95": "95th percentile of regret",
    "wrong_pick": "Chance that the arm which looks best is not",
    "pick_bias": "Bias of that arm's observed rate",
}
_REGRET_BINS = 40
_PULLS_BINS = 101
_SHOWN = (1e-4, 1 - 1e-4)  # rarer regrets count in the outermost bins
_MOST_WATCHED_ROUNDS = 500
_MOST_SAMPLES = 1e7  # runs × watched rounds


class Spread(NamedTuple):
    method: str
    regret_quantile: np.ndarray  # [round, quantile]; NaN in rounds that a simulation passes over
    regret_bins: np.ndarray  # [bin]: its centre
    regret_mass: np.ndarray  # [bin]
    pulls_mass: np.ndarray  # [arm, bin of `pulls_bins`]
    reward_sd: float
    regret_p95: float
    wrong_pick: float
    pick_bias: float


class _Picks(NamedTuple):
    """The fields of `Spread` that follow from the endings."""

    pulls_mass: np.ndarray
    wrong_pick: float
    pick_bias: float


def pulls_bins(horizon: int) -> np.ndarray:
    """The centres of the bins in which an arm's pulls are counted."""
    width = _pulls_a_bin(horizon)
    firsts = np.arange(0, horizon + 1, width)
    return (firsts + np.minimum(firsts + width - 1, horizon)) / 2


def _pulls_a_bin(horizon: int) -> int:
    return math.ceil((horizon + 1) / _PULLS_BINS)


def of(job: Walking | Simulating, best: Oracle, control: Control) -> Spread:
    """The job is that of `RequestPlanner.for_spread`."""
    if isinstance(job, Walking):
        return _exact(job, best, control)
    return _simulated(job, best, control)


def _simulated(job: Simulating, best: Oracle, control: Control) -> Spread:
    rounds = len(job.bandit.schedule.rounds)
    count = int(min(rounds, _MOST_WATCHED_ROUNDS, _MOST_SAMPLES / job.runs))
    watched = np.unique(np.linspace(rounds, 1, count).round().astype(int))
    regrets = np.empty((watched.size, job.runs))
    received = np.empty(job.runs)

    def see(round_: int, regret: np.ndarray, runs: RunStates) -> None:
        own = slice(runs.first, runs.first + runs.keys.size)
        regrets[watched.searchsorted(round_), own] = np.maximum(regret, 0)
        received[own] = runs.received

    watch = simulation.Watch(watched.tolist(), see)
    picks = _picks(job.environment.paying, endings.simulated(job, best, control, watch))
    bands = np.full((rounds, len(QUANTILES)), np.nan)
    bands[watched - 1] = np.quantile(regrets, QUANTILES, axis=1, method="inverted_cdf").T
    histogram = _histogram(regrets[-1], np.full(job.runs, 1 / job.runs))
    return _spread("simulate", bands, histogram, picks, reward_sd=received.std(ddof=1))


def _exact(job: Walking, best: Oracle, control: Control) -> Spread:
    paying = job.environment.paying
    means = np.array(job.environment.means)
    bands = np.empty((paying.horizon, len(QUANTILES)))
    histograms = []

    def see(pulls: int, counts: np.ndarray, chances: np.ndarray) -> None:
        if pulls == 0:
            return
        regrets = np.maximum(0, best.reward[pulls - 1] - paying.trend_sums(counts) @ means)
        bands[pulls - 1] = _quantiles(regrets, chances, QUANTILES)
        if pulls == paying.horizon:
            histograms.append(_histogram(regrets, chances))

    with walks.with_rewards(job, see, control) as (last, reward_sd):
        picks = _picks(paying, endings.walked(last, best))
    picks = picks._replace(pulls_mass=even_out(picks.pulls_mass.T, job.kinds).T)
    return _spread("exact", bands, histograms[0], picks, reward_sd=reward_sd)


def _spread(
    method: str,
    bands: np.ndarray,
    histogram: tuple[np.ndarray, np.ndarray],
    picks: _Picks,
    reward_sd: float,
) -> Spread:
    centres, mass = histogram
    return Spread(
        method=method,
        regret_quantile=bands,
        regret_bins=centres,
        regret_mass=mass,
        pulls_mass=picks.pulls_mass,
        reward_sd=reward_sd,
        regret_p95=bands[-1, QUANTILES.index(0.95)],
        wrong_pick=picks.wrong_pick,
        pick_bias=picks.pick_bias,
    )


def _picks(paying: Bandit, bundles: Iterable[endings.Endings]) -> _Picks:
    width = _pulls_a_bin(paying.horizon)
    bin_count = paying.horizon // width + 1
    pulls_mass = np.zeros((paying.arms, bin_count))
    wrong = 0.0
    bias = 0.0
    for probability, _, pulls, _, weighted, means in bundles:
        for arm in range(paying.arms):
            pulls_mass[arm] += np.bincount(pulls[:, arm] // width, probability, bin_count)
        seen = paying.evidence(pulls)
        rates = np.divide(weighted, seen, out=np.full(seen.shape, NO_EVIDENCE), where=seen > 0)
        picked = probability[:, None] * split_ties(rates.copy())
        wrong += picked[means < means.max(axis=1, keepdims=True)].sum()
        bias += (picked * (rates - means))[seen > 0].sum()
    return _Picks(pulls_mass, wrong_pick=float(wrong), pick_bias=float(bias))


def _quantiles(values: np.ndarray, chances: np.ndarray, levels: Iterable[float]) -> np.ndarray:
    """The least values that are not exceeded with these chances, whatever their rounding."""
    order = np.argsort(values)
    places = np.searchsorted(chances[order].cumsum(), np.array(levels) - 1e-11)
    return values[order[places]]


def _histogram(regrets: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the bins, and the chance of each."""
    low, high = _quantiles(regrets, chances, _SHOWN)
    if high - low <= 1e-9 * max(high, 1):
        high = low + max(1, 1e-12 * low)
    centres = np.linspace(low, high, _REGRET_BINS)
    nearest = ((regrets - low) / (centres[1] - centres[0])).round().clip(0, _REGRET_BINS - 1)
    return centres, np.bincount(nearest.astype(int), chances, _REGRET_BINS)

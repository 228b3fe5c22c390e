"""What a past of any length says of an arm's mean, when the trend scales the chance of success.

The likelihood is μ^s·Π(1 − μ·f(n)) over the failed pulls. The belief is the Beta law with the
posterior's mean and variance, which is the posterior itself where f is only ever 0 or 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.model.tallies import AmountTally, Tally
from trendbandits.model.trend import Trend

_MOST_PLACES = 1 << 18  # of one arm's trend; a longer past is sampled
_LEAST_SAMPLE = 256  # places of one tally
_DISTINCT_LEVELS = 256
_GOLDEN = (5**0.5 - 1) / 2
_SAMPLING_SLACK = 1.05


class Levels(NamedTuple):
    """How many pulls were made at each level of the trend."""

    levels: np.ndarray
    counts: np.ndarray
    sampled: bool = False  # whether the counts are only estimates

    @property
    def total(self) -> float:
        """The sum of the trend over these pulls."""
        return float(self.levels @ self.counts)

    @property
    def paying(self) -> np.ndarray:
        """The different levels above 0 at which there were pulls."""
        return np.unique(self.levels[(self.counts > 0) & (self.levels > 0)])

    @property
    def leave_a_beta(self) -> bool:
        """Whether failures at these levels keep a Beta prior a Beta."""
        return bool((self.paying == 1).all())


def levels_of(trend: Trend, tallies: Sequence[Tally]) -> list[Levels]:
    """For each of an arm's tallies."""
    places = sum(tally.last - tally.first + 1 for tally in tallies)
    found = []
    for tally in tallies:
        length = tally.last - tally.first + 1
        most = max(_MOST_PLACES * length // places, _LEAST_SAMPLE)
        levels, counts, sampled = _between(trend, tally.first, tally.last, most)
        # A tally of many users' views does not say how many pulls fell on each view.
        spread_evenly = length > 1 and tally.pulls != length and len(counts[counts > 0]) > 1
        found.append(Levels(levels, counts * (tally.pulls / length), sampled or spread_evenly))
    return found


def _between(trend: Trend, first: int, last: int, most: int) -> Levels:
    """With one pull at each place from `first` to `last`, of which `most` may be looked at."""
    length = last - first + 1
    on_by_last = trend.pulls_on(last)
    if on_by_last is not None:
        on = on_by_last - (trend.pulls_on(first - 1) or 0)
        level = trend.settings()["level"]
        return Levels(np.array([0.0, level]), np.array([length - on, on], float))
    places, widths = _strata(first, last, most)
    return _grouped(trend.chances_at(places), widths)._replace(sampled=length > most)


def mean_levels(trend: Trend, tallies: Sequence[AmountTally]) -> np.ndarray:
    """The trend's average over each of an arm's tallies."""
    places = sum(tally.last - tally.first + 1 for tally in tallies)
    found = []
    for _, first, last, _, _ in tallies:
        length = last - first + 1
        on_by_last = trend.pulls_on(last)
        if on_by_last is not None:
            on = on_by_last - (trend.pulls_on(first - 1) or 0)
            found.append(trend.settings()["level"] * on / length)
            continue
        at, widths = _strata(first, last, max(_MOST_PLACES * length // places, _LEAST_SAMPLE))
        found.append(np.average(trend.values_at(at), weights=widths))
    return np.array(found)


def _strata(first: int, last: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most so many places from `first` to `last`, and how many each stands for."""
    if last - first < most:
        return np.arange(first, last + 1.0), np.ones(last - first + 1)
    # Trends change fastest at first, so the strata start one pull wide and grow. The place taken
    # within each varies, so that a repeating trend is sampled fairly.
    edges = np.unique(np.geomspace(first, last + 1, most).round())
    widths = np.diff(edges)
    return edges[:-1] + np.floor(widths * (np.arange(widths.size) * _GOLDEN % 1)), widths


def failures_in(tallies: Sequence[Tally], levels: Sequence[Levels]) -> Levels:
    """Within each tally, the successes are spread over the pulls in proportion to the trend."""
    failed = [_without_successes(*pair) for pair in zip(tallies, levels, strict=True)]
    if not failed:
        return Levels(np.zeros(0), np.zeros(0))
    together = _grouped(
        np.concatenate([each.levels for each in failed]),
        np.concatenate([each.counts for each in failed]),
    )
    return together._replace(sampled=any(each.sampled for each in levels))


def failures_at(trend: Trend, failed_at: Sequence[tuple[float, float]]) -> Levels:
    """From pairs of a pull's number and the failures at or around it."""
    pulls, counts = np.reshape(failed_at, (-1, 2)).T
    found = _grouped(trend.chances_at(np.maximum(1.0, pulls.round())), counts)
    return found._replace(sampled=bool((counts > 1).any()))


def _without_successes(tally: Tally, pulled: Levels) -> Levels:
    levels, counts, sampled = pulled
    able = counts[levels > 0].sum()
    if tally.successes > round(able * _SAMPLING_SLACK if sampled else able):
        raise ValueError(
            f"successes: an arm has {tally.successes:,} in its pulls {tally.first:,} to "
            f"{tally.last:,}, but its trend lets only {able:,.0f} of them succeed; "
            "check the counts and the trend"
        )
    share_won = np.zeros(levels.size)
    undecided = (levels > 0) & (counts > 0)
    while undecided.any():
        left = tally.successes - counts[~undecided] @ share_won[~undecided]
        share_won[undecided] = levels[undecided] * left / (counts[undecided] @ levels[undecided])
        if (share_won <= 1).all():
            break
        undecided &= share_won <= 1  # every pull at the other levels has succeeded
        share_won = np.minimum(share_won, 1)
    if np.count_nonzero(undecided) == 1 and not sampled:  # whole pulls, free of rounding
        return Levels(levels, np.round(counts * (1 - share_won), 6))
    return Levels(levels, counts * (1 - share_won))


def _grouped(levels: np.ndarray, counts: np.ndarray) -> Levels:
    """Levels that are nearly equal count as their mean. 0 and 1 stay apart."""
    keys = np.where(levels == 1, -1, np.ceil(levels * _DISTINCT_LEVELS))
    groups = np.unique(keys, return_inverse=True)[1]
    totals = np.bincount(groups, counts)
    used = totals > 0
    return Levels(np.bincount(groups, levels * counts)[used] / totals[used], totals[used])


def belief(prior: tuple[float, float], successes: float, failures: Levels) -> tuple[float, float]:
    """The Beta law with the posterior's mean and variance."""
    from scipy import optimize, special

    alpha = prior[0] + successes
    beta = prior[1]
    if failures.leave_a_beta:
        return alpha, beta + failures.total

    def log_density(x: np.ndarray, more: float = 0.0) -> np.ndarray:
        """Over the log-odds x, where no prior has a pole."""
        log_mean = special.log_expit(x)
        log_rest = special.log_expit(-x)
        with np.errstate(divide="ignore"):
            idle = np.log1p(-failures.levels)
            failing = np.logaddexp(idle, np.log(failures.levels) + log_rest[..., None])
        return (alpha + more) * log_mean + (beta + more) * log_rest + failing @ failures.counts

    peak = optimize.minimize_scalar(lambda x: -log_density(np.array(x), 1), bounds=(-45, 45)).x
    # Nodes as dense at the peak as the narrowest posterior needs, and reaching any tail.
    steps = np.linspace(-40, 40, 8001)
    x = peak + 1e-6 * np.sinh(steps)
    weights = special.softmax(log_density(x) + np.log(np.cosh(steps)))
    means = special.expit(x)
    mean = weights @ means
    rest = weights @ special.expit(-x)
    variance = weights @ (means - mean) ** 2
    pulls = max(mean * rest / variance - 1, 1e-9)
    return float(mean * pulls), float(rest * pulls)

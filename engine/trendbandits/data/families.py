"""Every family fitted to a log's tallies, allowing for its scatter, and how they compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trendbandits.data.likelihood import Likelihood, NormalLikelihood, Observed, Peak
from trendbandits.data.shapes import FITTED_FAMILIES, shapes
from trendbandits.model import amount_scatter, scatter
from trendbandits.model.scatter import Grid, Scatter
from trendbandits.model.tallies import AmountTable, TallyTable
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime.control import Control

FLAT = "constant"
_CLOSE_BIC = 6  # a smaller lead is, by custom, no strong evidence
_FEWEST_EVENTS = 8  # BIC's sample size is at least this, so that a parameter costs 2 or more


class Part(NamedTuple):
    """Arms that share a trend, and its best shape within one family."""

    likelihood: Likelihood
    peak: Peak

    @property
    def arms(self) -> int:
        return self.likelihood.observed.arms

    @property
    def means(self) -> np.ndarray:
        return self.peak.x[: self.arms]

    @property
    def trend(self) -> Trend:
        return self.likelihood.shape.trend(self.peak.x[self.arms :])


@dataclass(frozen=True)
class Fitted:
    """One family: a single part for all arms, or a part for each."""

    parts: Sequence[Part]

    @property
    def log_likelihood(self) -> float:
        return sum(part.peak.log_likelihood for part in self.parts)

    @property
    def parameters(self) -> int:
        return sum(part.peak.x.size for part in self.parts)

    @property
    def shape_parameters(self) -> int:
        """Of one trend."""
        return len(self.parts[0].likelihood.shape.free)

    @property
    def trends(self) -> tuple[Trend, ...]:
        """By arm."""
        return tuple(part.trend for part in self.parts for _ in range(part.arms))

    def chances(self) -> np.ndarray:
        """By tally. The tallies are in the order of the arms."""
        return np.concatenate([part.likelihood.chances(part.peak.x) for part in self.parts])

    def by_tally(self) -> np.ndarray:
        return np.concatenate([part.likelihood.by_tally(part.peak.x) for part in self.parts])


@dataclass(frozen=True)
class Comparison:
    fits: dict[str, Fitted]
    extra_bic: dict[str, float]  # above the best, which comes first
    close: float  # families within this of the best are its rivals
    scatter: Scatter | None
    periods: np.ndarray  # by tally, as `scatter` counts them

    @property
    def best(self) -> str:
        return next(iter(self.extra_bic))

    @property
    def plausible(self) -> list[str]:
        return [name for name, extra in self.extra_bic.items() if extra < self.close]


def compare(table: TallyTable, *, shared: bool, timeless: bool, control: Control) -> Comparison:
    """`timeless` says that the tallies are views with no time, which share no period's luck."""
    fits = _fit_each(FITTED_FAMILIES, table, None, shared=shared, control=control.part(0, 0.5))
    if timeless:  # the arms are then compared view by view
        table = replace(table, period=np.unique(table.first, return_inverse=True)[1])
    richest = _richest(fits, table, timeless=timeless)
    found = _scatter_around(fits[richest], table, timeless=timeless)
    if found is not None:
        # Large periods swayed the first fit too much, so the scatter is estimated once more.
        again = _fit_each([richest], table, found, shared=shared, control=control.silent())
        found = _scatter_around(again[richest], table, timeless=timeless) or found
        fits = _fit_each(FITTED_FAMILIES, table, found, shared=shared, control=control.part(0.5, 1))

    # The rarer outcome carries the information. With scatter, a period is a single draw.
    size = min(table.successes.sum(), (table.pulls - table.successes).sum())
    if isinstance(table, AmountTable):
        size = table.pulls.sum()
    if found is not None:
        size = min(size, np.unique(table.period).size)
    charge = np.log(max(size, _FEWEST_EVENTS))
    bic = {name: charge * fit.parameters - 2 * fit.log_likelihood for name, fit in fits.items()}
    extra = {
        name: float(bic[name] - min(bic.values())) for name in sorted(bic, key=bic.__getitem__)
    }
    # Arms with a trend each would count a shared period's luck once each.
    repeats = len(fits[FLAT].parts) if found and found.shared_variance else 1
    return Comparison(fits, extra, _CLOSE_BIC * repeats, found, table.period)


def _fit_each(
    names: Sequence[str],
    table: TallyTable,
    found: Scatter | None,
    *,
    shared: bool,
    control: Control,
) -> dict[str, Fitted]:
    if shared:
        groups = [Observed(table, found)]
    else:
        groups = [_of_one_arm(table, found, arm) for arm in range(table.arm.max() + 1)]
    fits = {}
    for k, name in enumerate(names):
        control.report(k / len(names))
        fits[name] = Fitted([_best_shape(FAMILIES[name], group, control) for group in groups])
    return fits


def _of_one_arm(table: TallyTable, found: Scatter | None, arm: int) -> Observed:
    own = table.select(table.arm == arm)
    own = replace(own, arm=np.zeros_like(own.arm))
    return Observed(own, found and found.of_one_arm(arm))


def _best_shape(family: type[Trend], observed: Observed, control: Control) -> Part:
    finest = (observed.raw.last - observed.raw.first + 1)[observed.raw.first.argmin()]
    kind = NormalLikelihood if isinstance(observed.raw, AmountTable) else Likelihood
    parts = []
    for shape in shapes(family, observed.span, finest):
        likelihood = kind(shape, observed, control)
        parts.append(Part(likelihood, likelihood.maximum()))
    return max(parts, key=lambda part: part.peak.log_likelihood)


def _richest(fits: dict[str, Fitted], table: TallyTable, *, timeless: bool) -> str:
    """The closest fit that leaves half of the periods to measure the scatter by."""
    most = (np.unique(table.period).size - 1) // 2
    allowed = [name for name, fit in fits.items() if timeless or fit.shape_parameters <= most]
    return max(allowed, key=lambda name: fits[name].log_likelihood)


def _scatter_around(fit: Fitted, table: TallyTable, *, timeless: bool) -> Scatter | None:
    own = fit.shape_parameters * (len(fit.parts) - 1)
    shared = None if timeless else fit.shape_parameters
    if isinstance(table, AmountTable):
        expected = fit.chances()
        return amount_scatter.estimate(
            table, expected, own_parameters=own, shared_parameters=shared
        )
    grid = Grid.of(table, fit.chances())
    return scatter.estimate(grid, own_parameters=own, shared_parameters=shared)

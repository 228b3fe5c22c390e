"""`fit_trend`: the trend on the chance of success that explains a log best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trendbandits.data.likelihood import Z_95, Likelihood, Peak
from trendbandits.data.log import Log, arm_number
from trendbandits.data.log_bins import Bins, by_exposure, why_no_order
from trendbandits.data.shapes import FITTED_FAMILIES, Shape, shapes
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime.control import Control, Progress
from trendbandits.words import listing

if TYPE_CHECKING:
    import pandas as pd

_DRAWN_BINS = 20
_CLOSE_BIC = 6  # a smaller lead is, by custom, no strong evidence


@dataclass(frozen=True, eq=False)
class TrendFit:
    """An arm succeeds at exposure n with the chance `means[arm]` × `trends[arm]`(n)."""

    family: str
    names: tuple[str, ...]
    means: tuple[float, ...]
    trends: tuple[Trend, ...]
    exposure: str  # the log's column, or empty for the arm's pull number
    estimates: "pd.DataFrame" = field(repr=False)  # parameter, arm, estimate, low, high (95%)
    comparison: "pd.DataFrame" = field(repr=False)  # by family, the best first
    rates: "pd.DataFrame" = field(repr=False)  # arm, exposure, pulls, rate, low, high
    curves: "pd.DataFrame" = field(repr=False)  # the fitted chance by exposure, a column an arm

    def problem(self, horizon: int) -> Problem:
        names = ["" if arm_number(name) == k else name for k, name in enumerate(self.names, 1)]
        arms = [Arm(trend, name=name) for trend, name in zip(self.trends, names, strict=True)]
        return Problem(tuple(arms), horizon, trend_scales="chance")

    def verdict(self) -> str:
        """What was fitted, and how it stands among the families."""
        extra, title = self.comparison["extra_bic"], FAMILIES[self.family].title
        best, close = extra.index[0], extra.drop(self.family)[lambda bic: bic < _CLOSE_BIC].index
        if self.family != best:
            return f"Fitted “{title}”, though “{FAMILIES[best].title}” explains the log better."
        found = "No trend shows: flat fits best." if best == "constant" else f"“{title}” fits best."
        rivals = listing([f"“{FAMILIES[name].title}”" for name in close], "or")
        return found + f" The log cannot tell it from {rivals}." * bool(rivals)


class _Part(NamedTuple):
    """Arms that share a trend, and its best shape within one family."""

    likelihood: Likelihood
    peak: Peak


def fit_trend(
    log: Log,
    family: str | None = None,
    *,
    shared: bool = True,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> TrendFit:
    """Each arm's mean, and one trend for all arms or one each, by maximum likelihood.

    All families are compared, and the one with the lowest BIC is taken unless `family` names one.
    """
    import pandas as pd

    bins, control = _bins(log, family), Control(progress, cancel)
    arms = range(len(log.names))
    groups = [bins] if shared else [bins.of_arm(arm) for arm in arms]
    fits = {name: [_best(name, group, control) for group in groups] for name in FITTED_FAMILIES}
    comparison = _compare(fits, min(sum(log.successes), sum(log.failures)))
    family = family or str(comparison.index[0])
    names = [log.names] if shared else [(name,) for name in log.names]
    rows: list[tuple[Any, ...]] = []
    means, trends, curves = [], [], []
    exposures = np.unique(np.round([*np.linspace(1, bins.last, 200), *bins.exposure]))
    for k, (part, own) in enumerate(zip(fits[family], names, strict=True)):
        control.report(k / len(groups))
        rows += _estimates(part, own, shared)
        shape, (found, x) = part.likelihood.shape, np.split(part.peak.x, [len(own)])
        means += found.tolist()
        trends += [shape.trend(x)] * len(own)
        with np.errstate(over="ignore"):
            curves += [*np.outer(found, shape.at(x, exposures))]
    control.report(1)
    return TrendFit(
        family,
        log.names,
        tuple(means),
        tuple(trends),
        log.exposure_name,
        pd.DataFrame(rows, columns=["parameter", "arm", "estimate", "low", "high"]),
        comparison,
        pd.concat([_rates(bins.of_arm(k), log.names[k]) for k in arms], ignore_index=True),
        pd.DataFrame(np.transpose(curves), pd.Index(exposures, name="exposure"), list(log.names)),
    )


def _bins(log: Log, family: str | None) -> Bins:
    if not isinstance(log, Log):
        raise ValueError("log: should be what read_log returns")
    if family is not None and family not in FITTED_FAMILIES:
        raise ValueError(f"family: should be {listing(FITTED_FAMILIES, 'or')}")
    if log.exposure is None and (reason := why_no_order(log)):
        raise ValueError(
            f"log: no trend can be fitted, because {reason}; "
            "give the pulls in their order, or a column for the exposure"
        )
    for name, won, lost in zip(log.names, log.successes, log.failures, strict=True):
        if not won + lost:
            raise ValueError(f"log: {name} has no pulls; remove its rows")
    if not (any(log.successes) and any(log.failures)):
        raise ValueError("log: no trend can be fitted without both successes and failures")
    return by_exposure(log)


def _best(family: str, bins: Bins, control: Control) -> _Part:
    own: list[Shape] = [shape for shape in shapes(bins.last) if shape.family == family]
    likelihoods = [Likelihood(shape, bins, control) for shape in own]
    parts = [_Part(likelihood, likelihood.maximum()) for likelihood in likelihoods]
    return max(parts, key=lambda part: part.peak.log_likelihood)


def _compare(fits: dict[str, list[_Part]], events: int) -> "pd.DataFrame":
    """The sample size in BIC is the count of the rarer outcome, which carries the information."""
    import pandas as pd

    table = pd.DataFrame(
        [
            (sum(p.peak.x.size for p in parts), sum(p.peak.log_likelihood for p in parts))
            for parts in fits.values()
        ],
        pd.Index(list(fits), name="family"),
        ["parameters", "log_likelihood"],
    )
    bic = table["parameters"] * np.log(max(events, 8)) - 2 * table["log_likelihood"]
    return table.assign(extra_bic=bic - bic.min()).sort_values("extra_bic", kind="stable")


def _estimates(part: _Part, names: Sequence[str], shared: bool) -> Iterator[tuple[Any, ...]]:
    likelihood, peak = part
    for k, name in enumerate(names):
        yield "mean", name, peak.x[k], *likelihood.interval(peak, k)
    for k, free in enumerate(likelihood.shape.free, start=len(names)):
        values = map(free.value, (peak.x[k], *likelihood.interval(peak, k)))
        yield free.name, "" if shared else names[0], *values


def _rates(own: Bins, name: str) -> "pd.DataFrame":
    """In a few bins of about equal evidence, with Wilson's 95% intervals."""
    import pandas as pd

    (won,), (pulls,) = own.successes, own.pulls
    count = int(np.clip(min(won.sum(), (pulls - won).sum()) / 25, 4, _DRAWN_BINS))
    shares = (pulls.cumsum() - pulls) / pulls.sum()
    place = np.unique((shares * count).astype(int), return_inverse=True)[1]
    won, at, pulls = (np.bincount(place, values) for values in (won, pulls * own.exposure, pulls))
    centre = (won + Z_95**2 / 2) / (pulls + Z_95**2)
    margin = Z_95 * np.sqrt(won * (1 - won / pulls) + Z_95**2 / 4) / (pulls + Z_95**2)
    rates = {"rate": won / pulls, "low": (centre - margin).clip(0), "high": centre + margin}
    return pd.DataFrame({"arm": name, "exposure": at / pulls, "pulls": pulls.astype(int), **rates})

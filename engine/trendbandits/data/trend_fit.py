"""`fit_trend`: the trend on the chance of success or the mean amount that explains a log best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from trendbandits.advice import Advice
from trendbandits.advice.rivals import MOST_RIVALS, advise_beside_rivals
from trendbandits.data import families, fit_warnings, tallying
from trendbandits.data.families import FLAT, Comparison, Part
from trendbandits.data.likelihood import Z_95
from trendbandits.data.log import Log, arm_number, fitted_outcome
from trendbandits.data.shapes import FITTED_FAMILIES
from trendbandits.model.problem import Arm, Problem
from trendbandits.model.tallies import AmountTable, TallyTable
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.model.validation import LongHorizon, checked
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control, Progress
from trendbandits.words import listing

if TYPE_CHECKING:
    import pandas as pd

_DRAWN_BINS = 20


@dataclass(frozen=True, eq=False)
class TrendFit:
    """A trend that was fitted to a `log`, as `fit_trend` returns it.

    An arm's n-th pull or view succeeds with the chance `means[arm]` × `trends[arm]`(n). If the log
    has amounts, that product is their mean, and the rates and curves below are means too.

    - `names`, `means` and `trends` go by arm, and `family` names the trends' family.
    - `exposure` is the log's column that n follows. It is empty if n is the arm's own pull number.
    - `estimates` is a DataFrame of each parameter, with the low and high end of its 95% interval.
      The intervals hold if the family is right.
    - `comparison` is a DataFrame of the families by BIC, the best first. `rivals` maps the other
      families that the log cannot rule out to their trends. `verdict` puts this into words.
    - `rates` is a DataFrame of the observed rates in bins, and `curves` is one of the fitted
      chances. `trendbandits.plots.fit` draws both.
    - `dispersion` is how many times the variance of coin flips the log shows.
    - `warnings` are sentences on what the fit rests on that may not hold, and `caveats` are those
      of them that advice repeats.

    `problem` makes a `Problem` of the fit, and `advise` says what to pull next.

    >>> import pandas as pd
    >>> import trendbandits as tb
    >>> days = pd.DataFrame({"arm": "Sale", "pulls": 1000, "clicks": [400, 260, 170, 110, 70]})
    >>> fit = tb.fit_trend(tb.read_log(days), family="boredom")
    >>> fit.problem(horizon=100).trend_scales
    'chance'
    """

    family: str
    names: tuple[str, ...]
    means: tuple[float, ...]
    trends: tuple[Trend, ...]
    exposure: str  # the log's column, or empty for the arm's pull number
    estimates: "pd.DataFrame" = field(repr=False)  # parameter, arm, estimate, low, high (95%)
    comparison: "pd.DataFrame" = field(repr=False)  # by family, the best first
    rates: "pd.DataFrame" = field(repr=False)  # arm, exposure, pulls, rate, low, high
    curves: "pd.DataFrame" = field(repr=False)  # the fitted chance by exposure, a column an arm
    dispersion: float  # how many times the variance of coin flips; 1 if they explain the log
    warnings: tuple[str, ...]  # what the fit rests on that may not hold
    caveats: tuple[str, ...] = field(repr=False)  # those of them that advice repeats
    # The other families that the log cannot rule out, the best first, with each arm's trend.
    rivals: dict[str, tuple[Trend, ...]] = field(repr=False)
    log: Log = field(repr=False)
    _verdict: str = field(repr=False)

    def problem(self, horizon: int) -> Problem:
        """A `Problem` of `horizon` pulls, whose arms have the fitted trends and are untried."""
        names = ["" if arm_number(name) == k else name for k, name in enumerate(self.names, 1)]
        if self.log.has_amounts:
            pairs = zip(self.log.gaussian_arms(self.trends), names, strict=True)
            return Problem(tuple(replace(arm, name=name) for arm, name in pairs), horizon)
        arms = [Arm(trend, name=name) for trend, name in zip(self.trends, names, strict=True)]
        return Problem(tuple(arms), horizon, trend_scales="chance")

    def verdict(self) -> str:
        """What was fitted, and how it stands among the families."""
        return self._verdict

    def advise(
        self,
        remaining: int,
        *,
        progress: Progress | None = None,
        cancel: Event | None = None,
        **keywords: Any,
    ) -> Advice:
        """The `Advice` for the `remaining` pulls, going on from the log.

        It takes `progress`, `cancel` and the other `keywords` of `advise`, so `batch=` gives a
        split. It warns if a rival family would advise otherwise. If the trend follows users' views,
        the advice is for one new user.
        """
        past_keywords = fitted_outcome(self.log).terms.past_keywords
        arguments = {
            **{name: getattr(self.log, name) for name in past_keywords},
            "tallies": self.log.tallies(),
            "by_exposure": bool(self.exposure),
            "remaining": checked("remaining", LongHorizon, remaining),
        }
        return advise_beside_rivals(
            self.problem(min(remaining, limits.MAX_HORIZON)),
            rivals=list(self.rivals.values())[:MOST_RIVALS],
            warnings=self.caveats,
            arguments=arguments | keywords,
            too_few=self.log.warnings,
            progress=progress,
            cancel=cancel,
        )


def fit_trend(
    log: Log,
    family: str | None = None,
    *,
    shared: bool = True,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> TrendFit:
    """Fit each arm's mean and a trend to a `log` from `read_log`, by maximum likelihood.

    The chance of success, or the mean amount, is taken to be the arm's mean times f(n), where n is
    the arm's own pull number or the user's view. The trend peaks at 1 within the log, and stays
    level beyond it. All arms have one trend, unless `shared` is false.

    `family` is "constant", "linear", "learning", "power-law", "s-curve", "boredom" or "hump".
    Unless it is given, the trend is flat as long as the log cannot rule that out, and otherwise of
    the family with the lowest BIC. `progress` is called with the share done, from any thread.
    `cancel` is a `threading.Event`, and setting it raises `Cancelled`.

    The result is a `TrendFit`. It has the `family`, the arms' `means` and `trends`, the `estimates`
    with their 95% intervals, and `warnings` on what may not hold. Its `advise` goes on from the
    log. `help(fit)` describes every field.

    >>> import pandas as pd
    >>> import trendbandits as tb
    >>> days = pd.DataFrame({"arm": "Sale", "pulls": 1000, "clicks": [400, 260, 170, 110, 70]})
    >>> fit = tb.fit_trend(tb.read_log(days))
    >>> fit.family, round(fit.means[0], 1)
    ('boredom', 0.5)
    """
    import pandas as pd

    _check(log, family)
    control = Control(progress, cancel)
    tallies = tallying.in_detail(log.rows())
    table = TallyTable.of(tallies)
    unit = 1.0  # of the means in the search, whose steps and tolerances are for numbers near 1
    if log.has_amounts:
        unit = max(log.noises)
        table = AmountTable.with_noises(tallies, log.noises).in_units_of(unit)
    timeless = log.exposure is not None and log.time is None
    compared = families.compare(
        table, shared=shared, timeless=timeless, control=control.part(0, 0.6)
    )
    chosen = family or _choose(log, compared, table)
    fitted = compared.fits[chosen]

    estimates: list[tuple[Any, ...]] = []
    for k, part in enumerate(fitted.parts):
        control.report(0.6 + 0.4 * k / len(fitted.parts))
        names = log.names if shared else [log.names[k]]
        estimates += _estimates(part, names, unit, shared=shared)
    control.report(1)
    means = tuple(float(mean * unit) for part in fitted.parts for mean in part.means)
    rates = [_rates(table, compared, arm, name, unit) for arm, name in enumerate(log.names)]
    caveats = fit_warnings.caveats(log, table, compared, chosen, shared=shared)
    return TrendFit(
        family=chosen,
        names=log.names,
        means=means,
        trends=fitted.trends,
        exposure=log.exposure_name,
        estimates=pd.DataFrame(estimates, columns=["parameter", "arm", "estimate", "low", "high"]),
        comparison=_as_frame(compared),
        rates=pd.concat(rates, ignore_index=True),
        curves=_curves(table, log.names, means, fitted.trends),
        dispersion=float(np.average(_dispersions(table, compared), weights=table.pulls)),
        warnings=(
            *log.warnings,
            *fit_warnings.of_scatter(log, compared),
            *fit_warnings.of_noise(log, chosen),
            *caveats,
        ),
        caveats=caveats,
        rivals={name: compared.fits[name].trends for name in compared.plausible if name != chosen},
        log=log,
        _verdict=_verdict(compared, chosen, named=family is not None),
    )


def _check(log: Log, family: str | None) -> None:
    if not isinstance(log, Log):
        raise ValueError("log: should be what read_log returns")
    if family is not None and family not in FITTED_FAMILIES:
        raise ValueError(f"family: should be {listing(FITTED_FAMILIES, 'or')}")
    if log.why_no_order:
        raise ValueError(
            f"log: no trend can be fitted, because {log.why_no_order}; "
            "give the pulls in their order, or a column for the time or the exposure"
        )
    for name, count in zip(log.names, log.counts, strict=True):
        if not count:
            raise ValueError(f"log: {name} has no pulls; remove its rows")
    if not log.has_amounts and not (any(log.successes) and any(log.failures)):
        raise ValueError("log: no trend can be fitted without both successes and failures")


def _choose(log: Log, compared: Comparison, table: TallyTable) -> str:
    witness = fit_warnings.lone_witness(log, compared, compared.best, table)
    if FLAT in compared.plausible or (witness and witness.is_weak):
        return FLAT
    return compared.best


def _verdict(compared: Comparison, chosen: str, *, named: bool) -> str:
    def title(family: str) -> str:
        return f"“{FAMILIES[family].title}”"

    rivals = listing([title(name) for name in compared.plausible if name != chosen], "or")
    if chosen == compared.best:
        found = (
            "No trend shows: flat fits best." if chosen == FLAT else f"{title(chosen)} fits best."
        )
        return f"{found} The log cannot tell it from {rivals}." if rivals else found
    if named:
        return f"Fitted {title(chosen)}, though {title(compared.best)} explains the log better."
    return f"No clear trend shows, so it is taken as flat. The log hints at {title(compared.best)}."


def _as_frame(compared: Comparison) -> "pd.DataFrame":
    import pandas as pd

    rows = [
        (compared.fits[name].parameters, compared.fits[name].log_likelihood, extra)
        for name, extra in compared.extra_bic.items()
    ]
    index = pd.Index(list(compared.extra_bic), name="family")
    return pd.DataFrame(rows, index, columns=["parameters", "log_likelihood", "extra_bic"])


def _estimates(
    part: Part, names: Sequence[str], unit: float, *, shared: bool
) -> Iterator[tuple[Any, ...]]:
    likelihood, peak = part
    for k, name in enumerate(names):
        yield "mean", name, *(unit * at for at in (peak.x[k], *likelihood.interval(peak, k)))
    for k, free in enumerate(likelihood.shape.free, start=len(names)):
        values = [free.value(at) for at in (peak.x[k], *likelihood.interval(peak, k))]
        yield free.name, "" if shared else names[0], *values


def _curves(
    table: TallyTable, names: Sequence[str], means: Sequence[float], trends: Sequence[Trend]
) -> "pd.DataFrame":
    import pandas as pd

    span = table.first.min(), table.last.max()
    places = np.unique(np.round([*np.linspace(*span, 200), *np.geomspace(*span, 100)]))
    chances = [mean * trend.values_at(places) for mean, trend in zip(means, trends, strict=True)]
    return pd.DataFrame(np.transpose(chances), pd.Index(places, name="exposure"), list(names))


def _dispersions(table: TallyTable, compared: Comparison) -> np.ndarray:
    """By tally: that of its arm's count in its period."""
    scatter = compared.scatter
    if scatter is None:
        return np.ones(table.arm.size)
    each = scatter.own * (1 + (scatter.shared - 1) * scatter.shares)
    return each[table.arm, compared.periods]


def _rates(
    table: TallyTable, compared: Comparison, arm: int, name: str, unit: float
) -> "pd.DataFrame":
    """In a few bins of about equal evidence, with 95% intervals widened for scatter."""
    import pandas as pd

    rows = np.flatnonzero(table.arm == arm)
    rows = rows[np.argsort(table.first[rows], kind="stable")]
    own = table.select(rows)
    events = min(own.successes.sum(), (own.pulls - own.successes).sum())
    if isinstance(own, AmountTable):  # as many as would tell as much of its mean
        events = min(own.pulls.sum(), (own.precisions * own.means**2).sum())
    count = int(np.clip(events / 25, 4, _DRAWN_BINS))
    before = (own.pulls.cumsum() - own.pulls)[np.searchsorted(own.first, own.first)]
    bins = np.unique((before * count // own.pulls.sum()), return_inverse=True)[1]

    pulls = np.bincount(bins, own.pulls)
    rate = np.bincount(bins, own.successes) / pulls
    place = np.bincount(bins, own.pulls * (own.first + own.last) / 2) / pulls
    flips = pulls**2 / np.bincount(bins, own.pulls * _dispersions(table, compared)[rows])
    if isinstance(own, AmountTable):
        margin = Z_95 * own.noise[0] / np.sqrt(flips)
        low, high = rate - margin, rate + margin
    else:
        low, high = _wilson(rate, flips)
    return pd.DataFrame(
        {
            "arm": name,
            "exposure": place,
            "pulls": pulls.astype(int),
            "rate": rate * unit,
            "low": low * unit,
            "high": high * unit,
        }
    )


def _wilson(rate: np.ndarray, flips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (rate * flips + Z_95**2 / 2) / (flips + Z_95**2)
    margin = Z_95 * np.sqrt(flips * rate * (1 - rate) + Z_95**2 / 4) / (flips + Z_95**2)
    return (centre - margin).clip(0), centre + margin

"""What a fit to a log rests on that may not hold."""

from typing import NamedTuple

import numpy as np

from trendbandits.data.families import FLAT, Comparison
from trendbandits.data.log import Log, fitted_outcome
from trendbandits.model.scatter import Grid
from trendbandits.model.tallies import TallyTable
from trendbandits.words import arm_called, counted

_FEW_EVENTS = 30  # a burst of so many, from a bot or one keen user, can pass for a trend
_MOST_OF_IT = 0.9
_IN_STEP = 0.95  # the share of the variance of places on the trend that the period explains
_FEW_PERIODS = 6
_SKEWED_FROM = 128  # pulls that a normal mean needs, which is a skewness of 2


class LoneWitness(NamedTuple):
    """An arm without which the log would show no trend."""

    arm: int
    events: int  # of the rarer outcome
    outcome: str
    needed: int = _FEW_EVENTS

    @property
    def is_weak(self) -> bool:
        return self.events < self.needed


def lone_witness(
    log: Log, comparison: Comparison, family: str, table: TallyTable
) -> LoneWitness | None:
    if family == FLAT or FLAT in comparison.plausible:
        return None
    gains = comparison.fits[family].by_tally() - comparison.fits[FLAT].by_tally()
    by_arm = np.bincount(table.arm, gains)
    arm = int(by_arm.argmax())
    if log.has_amounts:
        witness = LoneWitness(arm, log.counts[arm], "pull", log.measured_noise.needed[arm])
    elif log.failures[arm] < log.successes[arm]:
        witness = LoneWitness(arm, log.failures[arm], "failure")
    else:
        witness = LoneWitness(arm, log.successes[arm], "success")
    lead = comparison.extra_bic[FLAT] - comparison.extra_bic[family]
    if by_arm.size == 1 or lead - 2 * by_arm[arm] >= comparison.close:
        return None
    others_are_silent = 2 * (by_arm.sum() - by_arm[arm]) < comparison.close
    if witness.is_weak or (others_are_silent and by_arm[arm] > _MOST_OF_IT * by_arm.sum()):
        return witness
    return None


def of_scatter(log: Log, comparison: Comparison) -> tuple[str, ...]:
    """Apart from the others, because advice measures the scatter again and speaks for itself."""
    if comparison.scatter is None:
        return ()
    found = fitted_outcome(log).terms.scatter.format(comparison.scatter.relative_size)
    return (f"{found} The choice of family and the intervals allow for that.",)


def of_noise(log: Log, family: str) -> tuple[str, ...]:
    """Where an amount is a rare purchase, the trend scales its variance too."""
    if family == FLAT or not log.has_amounts or max(log.measured_noise.needed) < _SKEWED_FROM:
        return ()
    return (
        "Amounts this skewed are usually noisier where the trend is high, and the fit takes one "
        "noise for each arm. So the means' intervals are likely too narrow.",
    )


def caveats(
    log: Log, table: TallyTable, comparison: Comparison, family: str, *, shared: bool
) -> tuple[str, ...]:
    found = []
    suspect = comparison.best if family == FLAT else family
    witness = lone_witness(log, comparison, suspect, table)
    if witness and witness.is_weak:
        found.append(
            f"Only the {counted(witness.events, witness.outcome)} of "
            f"{arm_called(log.names, witness.arm)} suggest a trend, which is too few to trust."
        )
    elif witness and shared:
        found.append(
            f"Only {arm_called(log.names, witness.arm)} shows this trend. The other arms are "
            "assumed to share it."
        )
    periods = np.unique(table.period).size
    if family != FLAT and 1 < periods < _FEW_PERIODS:
        found.append(
            f"With only {periods} periods, a trend is hard to tell from good and bad days."
        )
    if family != FLAT and _follows_the_calendar(log, table, shared=shared):
        found.append(
            "The log cannot tell this trend from the calendar: a season or a holiday would look "
            "the same. To tell them apart, give the arms unlike traffic, or log each user's views."
        )
    if log.time is None and (log.exposure is None or log.by_user):
        found.append("No column gives the time, so the rows are taken as oldest first.")
    return (*found, *log.notes)


def _follows_the_calendar(log: Log, table: TallyTable, *, shared: bool) -> bool:
    """Whether, in each period, all arms stood at about the same place on the trend."""
    if log.exposure is not None and log.time is None:
        return False
    if log.exposure is None and not shared:
        return True
    places = (table.first + table.last) / 2
    if log.exposure is None:  # an arm's own progress within a period goes with the calendar too
        grid = Grid.of(table, places)
        places = (grid.expected / np.maximum(grid.pulls, 1))[table.arm, table.period]
    pulls = np.maximum(np.bincount(table.period, table.pulls), 1)
    usual = np.bincount(table.period, table.pulls * places) / pulls
    within = np.average((places - usual[table.period]) ** 2, weights=table.pulls)
    whole = np.average((places - np.average(places, weights=table.pulls)) ** 2, weights=table.pulls)
    return bool(within <= (1 - _IN_STEP) * whole)

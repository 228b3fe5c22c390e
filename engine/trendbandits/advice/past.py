"""From an experiment's past to what is left of it: beliefs about the means, and trends ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from trendbandits.advice import amounts
from trendbandits.advice.amounts import AmountPast
from trendbandits.kernels import posteriors
from trendbandits.model import evidence, scatter
from trendbandits.model.bandit import Bandit, one_state
from trendbandits.model.evidence import Levels
from trendbandits.model.problem import AnyArm, Problem, outcome_of
from trendbandits.model.tallies import Tally, TallyTable
from trendbandits.model.trend import span_of
from trendbandits.model.trends import Constant

LONGEST_TABLED = 1_000  # rounds, past and future

ON_COUNTS = (
    "with this trend on the chance of success it matters which pulls fail, and the plan goes by "
    "how many do"
)
NO_STATES = "the exact solution needs successes and failures"
_SAMPLED = "the past is known only in brief, so the trend's sum over it is an estimate"
_SCATTERED = "the log's periods vary more than coin flips do, and the plan only allows for that"


@dataclass(frozen=True)
class Past:
    """What one arm has done."""

    successes: int
    failures: int
    failed_at: Sequence[tuple[float, float]] | None = None
    tallies: Sequence[Tally] = ()  # of some or all of the pulls; any others came later
    by_exposure: bool = False  # the tallied pulls were other users', so the trend starts afresh

    @property
    def total(self) -> int:
        return self.successes

    @property
    def place(self) -> int:
        """How far the arm has come on its trend."""
        pulls = self.successes + self.failures
        if self.by_exposure:
            return pulls - sum(tally.pulls for tally in self.tallies)
        return pulls

    def all_tallies(self, next_period: int) -> list[Tally]:
        """With one more for the pulls that came later."""
        pulls = self.successes + self.failures - sum(tally.pulls for tally in self.tallies)
        if not pulls:
            return list(self.tallies)
        successes = self.successes - sum(tally.successes for tally in self.tallies)
        later = Tally(next_period, self.place - pulls + 1, self.place, pulls, successes)
        return [*self.tallies, later]


Pasts = Sequence[Past] | Sequence[AmountPast]  # by arm


class Rest(NamedTuple):
    bandit: Bandit  # what is left to play, as one that starts afresh
    why_not_exact: str  # empty if its optimal policy is that of the whole experiment
    warnings: tuple[str, ...]


class Believed(NamedTuple):
    beliefs: np.ndarray  # [arm, parameter]
    why_not_exact: str  # empty if they are the true posteriors
    warnings: tuple[str, ...]


def rest_after(problem: Problem, pasts: Pasts, rounds: int) -> Rest:
    pairs = zip(problem.arms, [past.place for past in pasts], strict=True)
    ahead = np.array([problem.values_of(arm.trend, pulls=rounds, after=at) for arm, at in pairs])
    believed = beliefs_after(problem, pasts, rounds)
    bandit = Bandit(ahead, believed.beliefs, outcome=outcome_of(problem))
    if believed.why_not_exact == _SCATTERED:
        return Rest(bandit, _SCATTERED, believed.warnings)
    if tabled := _with_whole_games_posteriors(problem, cast(Sequence[Past], pasts), bandit):
        return tabled._replace(warnings=believed.warnings)
    reason = believed.why_not_exact if bandit.counts_suffice else ON_COUNTS
    return Rest(bandit, reason, believed.warnings)


def beliefs_after(problem: Problem, pasts: Pasts, rounds: int) -> Believed:
    """`rounds` are the most pulls that an arm can still get."""
    warnings = _beyond_the_fit(problem, [past.place for past in pasts], rounds)
    if not problem.is_gaussian:
        return _beta_beliefs(problem, cast(Sequence[Past], pasts), warnings)
    found = amounts.beliefs_after(problem, cast(Sequence[AmountPast], pasts))
    return Believed(found.beliefs, "", (*found.warnings, *warnings))


def _beta_beliefs(problem: Problem, pasts: Sequence[Past], warnings: list[str]) -> Believed:
    pairs = list(zip(problem.arms, pasts, strict=True))
    next_period = 1 + max((tally.period for past in pasts for tally in past.tallies), default=0)
    tallies = [past.all_tallies(next_period) for past in pasts]
    levels = [
        evidence.levels_of(arm.trend if problem.on_chance else Constant(), own)
        for arm, own in zip(problem.arms, tallies, strict=True)
    ]
    failures = [
        _failures(arm, past, tallies[k], levels[k], on_chance=problem.on_chance)
        for k, (arm, past) in enumerate(pairs)
    ]
    successes: list[float] = [past.successes for past in pasts]

    logged = [k for k, past in enumerate(pasts) if past.tallies]
    scattered = _allow_for_scatter(
        tallies=[tallies[k] for k in logged],
        levels=[levels[k] for k in logged],
        by_exposure=any(past.by_exposure for past in pasts),
    )
    if scattered:
        warnings.insert(0, scattered.warning)
        for k, won, failed in zip(logged, scattered.successes, scattered.failures, strict=True):
            successes[k] = won
            failures[k] = failed

    priors = [arm.prior for arm in problem.arms]
    beliefs = np.array(list(map(evidence.belief, priors, successes, failures)))
    if scattered:
        return Believed(beliefs, _SCATTERED, tuple(warnings))
    if not all(failed.leave_a_beta for failed in failures):
        return Believed(beliefs, ON_COUNTS, tuple(warnings))
    sampled = any(failed.sampled for failed in failures)
    return Believed(beliefs, _SAMPLED if sampled else "", tuple(warnings))


def _failures(
    arm: AnyArm, past: Past, tallies: Sequence[Tally], levels: Sequence[Levels], *, on_chance: bool
) -> Levels:
    """If all pulls that could succeed were alike, the counts say it all and dates add nothing."""
    spread = evidence.failures_in(tallies, levels)
    if not on_chance or past.failed_at is None or past.tallies or not levels:
        return spread
    if levels[0].paying.size < 2 and not levels[0].sampled:
        return spread
    return evidence.failures_at(arm.trend, past.failed_at)


def _with_whole_games_posteriors(
    problem: Problem, pasts: Sequence[Past], rest: Bandit
) -> Rest | None:
    """On the chance of success, a short game goes on with the very table that `solve` uses."""
    horizon = rest.horizon + sum(past.place for past in pasts)
    if not problem.on_chance or horizon > LONGEST_TABLED or any(p.by_exposure for p in pasts):
        return None
    whole = Bandit.of(replace(problem, horizon=horizon, batch=1, delay=0, floor=0.0))
    knows_the_order = any(past.tallies or past.failed_at is not None for past in pasts)
    if knows_the_order and not whole.counts_suffice:
        return None
    state = one_state(whole, [past.successes for past in pasts], [past.failures for past in pasts])
    tabled = posteriors.after(whole, state.pulls[0], state.successes[0])
    return Rest(replace(tabled, priors=rest.priors), "" if whole.counts_suffice else ON_COUNTS, ())


class _Scattered(NamedTuple):
    """By arm, the coin flips that tell as much as the log does."""

    successes: list[float]
    failures: list[Levels]
    warning: str


def _allow_for_scatter(
    tallies: Sequence[Sequence[Tally]], levels: Sequence[Sequence[Levels]], *, by_exposure: bool
) -> _Scattered | None:
    table = TallyTable.of(tallies)
    if not 0 < table.successes.sum() < table.pulls.sum():
        return None
    # Users' views are compared like with like: the same view in the same period.
    alike = np.column_stack([table.period, table.first if by_exposure else table.period])
    table = replace(table, period=np.unique(alike, axis=0, return_inverse=True)[1].ravel())
    trend = np.array([each.total for own in levels for each in own]) / table.pulls
    grid = scatter.Grid.of(table, trend)
    found = scatter.estimate(grid)
    if found is None:
        return None
    pulls, successes, trend_sums = scatter.comparable(grid, found)
    failures = []
    for pulled, won, trend_sum in zip(pulls, successes, trend_sums, strict=True):
        pulled = max(pulled, trend_sum)  # on good days the trend's level passes 1
        failures.append(Levels(np.array([trend_sum / pulled]), np.array([max(pulled - won, 0)])))
    periods = "views and periods" if by_exposure else "periods"
    warning = (
        f"The log's {periods} differ by about ±{found.relative_size:.0%} more than chance and the "
        "assumed trend explain. Arms are compared within each, and the chance of being best "
        "allows for the rest."
    )
    return _Scattered(successes.tolist(), failures, warning)


def _beyond_the_fit(problem: Problem, places: Sequence[int], rounds: int) -> list[str]:
    for arm, place in zip(problem.arms, places, strict=True):
        span = span_of(arm.trend)
        if span and place + rounds > span[1]:
            return ["Beyond the pulls that the log shows, the fitted trend is taken to stay level."]
    return []

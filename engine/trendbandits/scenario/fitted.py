"""The scenario that a fitted log describes."""

import dataclasses

from trendbandits.advice.rivals import MOST_RIVALS
from trendbandits.data.trend_fit import TrendFit
from trendbandits.model.problem import with_arms
from trendbandits.model.trend import Trend
from trendbandits.model.trends import Constant
from trendbandits.runtime import limits
from trendbandits.scenario.advice import AdviceView, StoredFit
from trendbandits.scenario.logs import FITTED_NAME, Logged
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.places import places_of

_POLICIES = ("planner", "thompson", "modified-kl-ucb", "round-robin")
_RUNS = 100
_ROUNDS_AHEAD = 100


def from_fit(fit: TrendFit) -> Scenario:
    """Regret starts afresh on the fitted arms, and Advice goes on from the end of the log.

    If the trend follows users' views, both are about one new user.
    """
    horizon = int(fit.curves.index[-1])  # no arm is then pulled beyond what the log has seen
    logged = Logged.of(fit.log)
    stored = StoredFit(
        trends=fit.trends,
        rivals=list(fit.rivals.values())[:MOST_RIVALS],
        warnings=[warning[:1000] for warning in fit.caveats[:20]],
    )
    advice = AdviceView(
        arms=tuple(history.replace(from_log=True) for history in logged.histories.values()),
        remaining=None if fit.exposure else _ROUNDS_AHEAD,
        exposure=logged.exposure,
        fit=stored,
    )
    note = f"{fit.log.summary()}. {fit.verdict()}"
    if fit.exposure:
        note += " This is about one new user, from their first view."
    return Scenario(
        name=FITTED_NAME,
        note=note,
        problem=fit.problem(min(horizon, limits.MAX_HORIZON)),
        means=tuple(float(f"{mean:.6g}") for mean in fit.means),
        policies=_POLICIES,
        runs=_RUNS,
        advice=advice,
    )


def with_counts_of(now: Scenario, fitted: Scenario) -> Scenario:
    """The fitted scenario, going on from the counts and priors that `now` has for the same log.

    An arm with counts that the log lacks joins it, with the trend that the others share.
    """
    names = now.advice.names(now.problem)
    past = now.advice.histories(now.problem)
    places = places_of(fitted.problem.names, names)
    stored = fitted.advice.fit
    assert stored is not None and fitted.means is not None
    extra = [k for k, history in enumerate(past) if history.pulls and k not in places]

    def extended(trends: tuple[Trend, ...]) -> tuple[Trend, ...]:
        shared = trends[0] if len(set(trends)) == 1 else Constant()
        return trends + (shared,) * len(extra)

    trends = extended(stored.trends)
    arms = [
        dataclasses.replace(now.problem.arms[k], trend=trend)
        for k, trend in zip(places + extra, trends, strict=True)
    ]
    rates = tuple(past[k].total / past[k].pulls for k in extra)
    advice = fitted.advice.replace(
        arms=[past[k] for k in places + extra],
        fit=stored.replace(trends=trends, rivals=[extended(rival) for rival in stored.rivals]),
    )
    problem = dataclasses.replace(fitted.problem, arms=tuple(arms))
    return fitted.replace(problem=problem, means=fitted.means + rates, advice=advice)


def with_future_of(now: Scenario, fitted: Scenario) -> Scenario:
    """The fitted scenario with the pulls that `now` has left, and with its batches."""
    if fitted.advice.exposure:  # it is about one new user
        return fitted
    remaining = now.advice.remaining
    if not now.problem.in_batches:
        remaining = remaining or fitted.advice.remaining
        return fitted.replace(advice=fitted.advice.replace(remaining=remaining))
    batched = with_arms(
        dataclasses.replace(now.problem, trend_scales="payout"), fitted.problem.arms
    )
    return fitted.replace(
        problem=dataclasses.replace(batched, trend_scales=fitted.problem.trend_scales),
        advice=fitted.advice.replace(remaining=remaining),
    )

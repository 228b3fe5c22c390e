"""The scenario that a fitted log describes."""

import dataclasses

import numpy as np

from trendbandits.data.likelihood import Z_95
from trendbandits.data.log import Log
from trendbandits.data.trend_fit import TrendFit
from trendbandits.runtime import limits
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.logs import histories
from trendbandits.scenario.model import Scenario

_POLICIES = ("thompson", "ucb1", "modified-kl-ucb", "round-robin")
_RUNS = 100
_ROUNDS_AHEAD = 100


def from_fit(fit: TrendFit, log: Log) -> Scenario:
    """Regret starts afresh on the fitted arms, and Advice goes on from the end of the log.

    If the trend follows a column, such as a user's views, both are about one new user instead:
    no pulls so far, and what the log taught about the means as the priors.
    """
    horizon = int(fit.curves.index[-1])  # no arm is then pulled beyond what the log has seen
    problem = fit.problem(min(horizon, limits.MAX_HORIZON))
    pasts = [history.replace(from_log=True) for history in histories(log).values()]
    advice = AdviceView(arms=tuple(pasts), remaining=_ROUNDS_AHEAD)
    if fit.exposure:
        means = fit.estimates[fit.estimates["parameter"] == "mean"].itertuples()
        arms = [
            dataclasses.replace(arm, prior=_beta(mean.estimate, mean.high - mean.low))
            for arm, mean in zip(problem.arms, means, strict=True)
        ]
        problem = dataclasses.replace(problem, arms=tuple(arms))
        advice = AdviceView(arms=(History(from_log=True),) * len(arms))
    about = f" This is one new case of “{fit.exposure[:100]}”, from its first pull."
    return Scenario(
        name="Fitted to a log",
        note=f"{log.summary()}. {fit.verdict()}" + about * bool(fit.exposure),
        problem=problem,
        means=tuple(float(f"{mean:.6g}") for mean in fit.means),
        policies=_POLICIES,
        runs=_RUNS,
        advice=advice,
    )


def _beta(mean: float, interval: float) -> tuple[float, float]:
    """With this mean, and about this width of its 95% interval."""
    sd = max(interval / (2 * Z_95), 1e-6)
    mean = float(np.clip(mean, min(sd, 0.5), max(1 - sd, 0.5)))
    size = max(mean * (1 - mean) / sd**2 - 1, 2)
    return float(f"{mean * size:.4g}"), float(f"{(1 - mean) * size:.4g}")

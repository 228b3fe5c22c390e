"""The compiled half of the outcome models: how a pull is drawn, and what is believed of the next.

A pull gives an outcome, and pays that outcome times a payout. The trend f scales either the chance
of success or the payout. Every kernel reads arms through this file, and so serves both models.
Throughout, `n` counts the arm's pulls before the one in question, and `s` their successes.

A Gaussian outcome is μ·f plus noise, and pays itself. Such arms have no states, so they reach only
the kernels that play runs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, normals, posteriors
from trendbandits.kernels.jit import inline, kernel, triangle, unsigned
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.model.outcomes import DEVIATION, MEAN, NOISE

_NO_TABLE = np.empty((0, 0))


class ArmTables(NamedTuple):
    trends: np.ndarray  # [arm, n]: f(n + 1)
    cumulative: np.ndarray  # [arm, n + 1]: F(n)
    rounding: np.ndarray  # [arm, n + 1]: what rounding took from it
    evidence: np.ndarray  # [arm, n + 1]: of n pulls; empty where it is n
    priors: np.ndarray  # [arm, parameter]
    means: np.ndarray  # [arm]; empty if they are drawn from the priors
    posteriors: np.ndarray  # [arm, triangle]: their expectations; empty where Beta's formula holds
    on_chance: bool


def known(bandit: Bandit, means: Sequence[float] = ()) -> ArmTables:
    """The tables for kernels that are given the means, or need none."""
    return ArmTables(
        trends=bandit.trends,
        cumulative=bandit.cumulative,
        rounding=bandit.cumulative_error,
        evidence=bandit.cumulative_evidence,
        priors=bandit.priors,
        means=np.array(means, float),
        posteriors=_NO_TABLE,
        on_chance=bandit.on_chance,
    )


def believed(bandit: Bandit) -> ArmTables:
    """The tables with the means as the priors and the counts have them."""
    if bandit.outcome.conjugate:
        return known(bandit)
    return known(bandit)._replace(posteriors=posteriors.table(bandit))


def walked(environment: Environment) -> ArmTables:
    """The truth of an exact walk, in which drawn means are their expectations in each state."""
    if environment.means is None:
        return believed(environment.paying)
    return known(environment.paying, environment.means)


@inline
def payout(tables: ArmTables, arm: int, n: int) -> float:
    return 1.0 if tables.on_chance else tables.trends[unsigned(arm), unsigned(n)]


@inline
def scale(tables: ArmTables, arm: int, n: int) -> float:
    """What multiplies the arm's mean to give the pull's expected outcome."""
    return tables.trends[unsigned(arm), unsigned(n)] if tables.on_chance else 1.0


@inline
def pulls_are_evidence(tables: ArmTables) -> bool:
    """Whether `evidence` is n itself, so that a loop over runs need not look it up."""
    return tables.evidence.size == 0


@inline
def evidence(tables: ArmTables, arm: int, n: int) -> float:
    """How many pulls at f = 1 these n are worth."""
    return float(n) if pulls_are_evidence(tables) else tables.evidence[unsigned(arm), unsigned(n)]


@inline
def are_normal(beliefs: np.ndarray) -> bool:
    """Whether these priors or beliefs are those of Gaussian arms."""
    return beliefs.shape[-1] > NOISE


@inline
def variance_ratio(tables: ArmTables, arm: int) -> float:
    """The noise's variance over that of a fair coin, for which confidence widths are written."""
    return 4 * tables.priors[arm, NOISE] ** 2 if are_normal(tables.priors) else 1.0


@inline
def highest_rate(tables: ArmTables) -> float:
    """No total over its pulls is higher."""
    return 1e100 if are_normal(tables.priors) else 1.0


@inline
def normal_belief(
    priors: np.ndarray, arm: int, evidence: float, weighted: float
) -> tuple[float, float]:
    """The posterior's mean and variance."""
    noise = priors[arm, NOISE]
    held = (noise / priors[arm, DEVIATION]) ** 2
    share = 1 / (held + evidence)
    return (held * priors[arm, MEAN] + weighted) * share, noise * noise * share


@inline
def draw_amount(priors: np.ndarray, key: int, arm: int, n: int, expected: float) -> float:
    """As `draw`, for a Gaussian arm."""
    return expected + priors[arm, NOISE] * normals.quantile(draws.uniform(key, arm, n))


@inline
def draw(key: int, arm: int, n: int, expected: float) -> float:
    """The outcome of a pull in the run with this key, whoever makes it and whenever."""
    return 1.0 if draws.uniform(key, arm, n) < expected else 0.0


@kernel
def of_pulls(
    tables: ArmTables, key: int, arms: np.ndarray, earlier: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The outcomes of some pulls in one run, and what they pay. The tables must hold the means.

    Each pull is given by its arm, and by that arm's `earlier` pulls.
    """
    drawn = np.empty(arms.size)
    paid = np.empty(arms.size)
    for i in range(arms.size):
        arm = arms[i]
        n = earlier[i]
        drawn[i] = draw(key, arm, n, tables.means[arm] * scale(tables, arm, n))
        paid[i] = drawn[i] * payout(tables, arm, n)
    return drawn, paid


@inline
def draw_mean(generator: np.ndarray, tables: ArmTables, arm: int, n: float, total: float) -> float:
    """A mean from the posterior that these pulls would give if there were no trend."""
    if are_normal(tables.priors):
        centre, variance = normal_belief(tables.priors, arm, n, total)
        return centre + math.sqrt(variance) * draws.normal(generator)
    alpha = tables.priors[arm, 0] + total
    beta = tables.priors[arm, 1] + (n - total)
    return draws.beta(generator, alpha, beta)


@kernel
def draw_means(keys: np.ndarray, round_: int, beliefs: np.ndarray) -> np.ndarray:
    """[run, arm]: means from the beliefs [run, arm, parameter], with each run's own draws."""
    runs, arms, _ = beliefs.shape
    drawn = np.empty((runs, arms))
    generator = np.empty(draws.GENERATOR_WORDS, np.uint64)
    for run in range(runs):
        draws.seed_run(generator, keys[run], round_)
        for arm in range(arms):
            first = beliefs[run, arm, 0]
            second = beliefs[run, arm, 1]
            if are_normal(beliefs):
                drawn[run, arm] = first + second * draws.normal(generator)
            else:
                drawn[run, arm] = draws.beta(generator, first, second)
    return drawn


@inline
def mean(tables: ArmTables, arm: int, n: int, s: int) -> float:
    """The arm's true mean if the tables hold it, and otherwise its posterior mean."""
    if tables.means.size:
        return tables.means[unsigned(arm)]
    if tables.posteriors.size:
        return tables.posteriors[unsigned(arm), unsigned(triangle(n, s))]
    alpha = tables.priors[unsigned(arm), 0]
    beta = tables.priors[unsigned(arm), 1]
    return (alpha + s) / (alpha + beta + n)


@inline
def chance(tables: ArmTables, arm: int, n: int, s: int) -> float:
    """The chance that the next pull succeeds."""
    return scale(tables, arm, n) * mean(tables, arm, n, s)


@inline
def fill_chances(tables: ArmTables, arm: int, n: int, out: np.ndarray, start: int) -> None:
    """Write the `chance` for 0 to n successes into `out`, from `start` on."""
    factor = scale(tables, arm, n)
    first = unsigned(start)
    if tables.means.size or tables.posteriors.size:
        for s in range(n + 1):
            out[first + unsigned(s)] = factor * mean(tables, arm, n, s)
        return
    # Beta's formula has a loop of its own, so that it works on vectors.
    alpha = tables.priors[arm, 0]
    beta = tables.priors[arm, 1]
    for s in range(unsigned(n + 1)):
        out[first + s] = factor * ((alpha + s) / (alpha + beta + n))


@kernel
def chances(tables: ArmTables, arm: int, n: int) -> np.ndarray:
    """[successes]: the `chance` after n pulls."""
    out = np.empty(n + 1)
    fill_chances(tables, arm, n, out, 0)
    return out


@kernel
def means_in(tables: ArmTables, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """[state, arm]: the `mean` in each state."""
    out = np.empty(pulls.shape)
    for state, arm in np.ndindex(pulls.shape):
        out[state, arm] = mean(tables, arm, pulls[state, arm], successes[state, arm])
    return out

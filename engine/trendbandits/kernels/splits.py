"""How scores and Thompson's draws split a batch, in each of many runs."""

import math

import numpy as np

from trendbandits.kernels import allocation, batch_outcomes, draws, outcomes, scores
from trendbandits.kernels.allocation import Knapsack
from trendbandits.kernels.batch_outcomes import SpacedTables
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.jit import inline, kernel, signed, subroutine
from trendbandits.kernels.scores import Score
from trendbandits.kernels.ties import share_among_best

PARTS = 20  # in which a batch is given out, unless the arms are many
DRAWS = 64  # of the means, for one of Thompson's splits
PLAN_CELLS = 48  # into which planning Thompson cuts the pulls that are left


@inline
def part_count(pulls: int, arms: int) -> int:
    return min(pulls, max(PARTS, 2 * arms))


@inline
def part_size(pulls: int, parts: int, part: int) -> int:
    return pulls * (part + 1) // parts - pulls * part // parts


@inline
def share_out(shares: np.ndarray, pulls: int, offset: float, given: np.ndarray) -> None:
    """Add whole pulls to `given` by the shares. With a uniform `offset`, rounding favours none."""
    whole = 0.0
    for share in shares:
        whole += share
    so_far = 0.0
    handed = 0
    for arm in range(shares.size):
        so_far += shares[arm]
        reached = min(int(pulls * (so_far / whole) + offset), pulls)
        given[arm] += reached - handed
        handed = reached


@inline
def rounding(key: int, place: int) -> float:
    """A run's `offset` for one sharing out."""
    return draws.uniform(key, draws.CHOICE_STREAM, place)


@kernel
def by_shares(turn: Turn, shares: np.ndarray) -> np.ndarray:
    """[run, arm]: the free pulls in proportion to these shares."""
    given = np.zeros(shares.shape, np.int64)
    for run in range(len(shares)):
        share_out(shares[run], turn.free, rounding(turn.keys[run], turn.round), given[run])
    return given


@kernel
def give_part(turn: Turn, part: int, chances: np.ndarray, given: np.ndarray) -> None:
    """Add one part of the free pulls to `given`, by the chances [run, arm]."""
    parts = part_count(turn.free, chances.shape[1])
    for run in range(len(chances)):
        offset = rounding(turn.keys[run], turn.round * parts + part)
        share_out(chances[run], part_size(turn.free, parts, part), offset, given[run])


@inline
def rate_seen(totals: np.ndarray, arm: int, evidence: np.ndarray) -> float:
    """An arm whose outcomes are all still to come counts at the rate of all arms together."""
    if evidence[arm] > 0:
        return totals[arm] / evidence[arm]
    pooled = 0.0
    together = 0.0
    for other in range(evidence.size):
        pooled += totals[other]
        together += evidence[other]
    return pooled / together if together > 0 else 0.0


@kernel
def by_score(turn: Turn, score: Score, weight: int, assumed: SpacedTables) -> np.ndarray:
    """[run, arm]: each part goes to the highest score, which is given apart from its `weight`.

    Rates come from the outcomes seen, and widths and trends from the pulls made.
    """
    given = np.zeros(turn.made.shape, np.int64)
    _give_by_score(turn, score, weight, assumed, np.empty((3, turn.made.shape[1])), given)
    return given


@subroutine
def _give_by_score(
    turn: Turn,
    score: Score,
    weight: int,
    assumed: SpacedTables,
    scratch: np.ndarray,
    given: np.ndarray,
) -> None:
    """In a `kernel` itself, every score would count references to the tables."""
    runs, arms = turn.made.shape
    parts = part_count(turn.free, arms)
    evidence = scratch[0]
    totals = turn.totals if weight == scores.UNWEIGHTED else turn.weighted
    rates = scratch[1]
    chances = scratch[2:]
    for run in range(runs):
        for arm in range(arms):
            evidence[arm] = _counted(assumed, weight, arm, turn.seen[run, arm])
        for arm in range(arms):
            rates[arm] = rate_seen(totals[run], arm, evidence)
        number = 1  # of the next pull
        for arm in range(arms):
            number += turn.made[run, arm]
        remaining = turn.remaining
        for part in range(parts):
            best = -math.inf
            for arm in range(arms):
                n = turn.made[run, arm] + given[run, arm]
                counted = _counted(assumed, weight, arm, n)
                total = rates[arm] * counted
                bound = scores.by_counts(score, assumed.tables, number, arm, counted, total)
                chances[0, arm] = _weighted(assumed, weight, arm, n, remaining, bound)
                best = max(best, chances[0, arm])
            share_among_best(chances, signed(0), best)
            exploration = scores.exploration(score, number, arms)
            for arm in range(arms):
                chances[0, arm] = (1 - exploration) * chances[0, arm] + exploration / arms
            size = part_size(turn.free, parts, part)
            offset = rounding(turn.keys[run], turn.round * parts + part)
            share_out(chances[0], size, offset, given[run])
            number += size
            remaining -= size


@inline
def _counted(assumed: SpacedTables, weight: int, arm: int, n: int) -> float:
    return float(n) if weight == scores.UNWEIGHTED else batch_outcomes.evidence(assumed, arm, n)


@inline
def _weighted(
    assumed: SpacedTables, weight: int, arm: int, n: int, remaining: int, bound: float
) -> float:
    """As `scores.weighted`."""
    if weight == scores.UNWEIGHTED or n == 0:
        return bound
    if weight == scores.NEXT_PAYOUT:
        factor = assumed.tables.trends[arm, int(n / assumed.spacing)]
    else:
        factor = batch_outcomes.trend_sum(assumed, arm, n + remaining)
        factor -= batch_outcomes.trend_sum(assumed, arm, n)
    return bound * factor if factor > 0 else 0.0


@kernel
def shares_of_highest_draw(turn: Turn, assumed: SpacedTables) -> np.ndarray:
    """[run, arm]: how often each arm's mean is drawn highest, with no regard for the trend."""
    shares = np.zeros(turn.made.shape)
    _count_highest_draws(turn, assumed, np.empty(draws.GENERATOR_WORDS, np.uint64), shares)
    return shares


@subroutine
def _count_highest_draws(
    turn: Turn, assumed: SpacedTables, generator: np.ndarray, shares: np.ndarray
) -> None:
    """In a `kernel` itself, every draw would count references to the tables."""
    runs, arms = turn.made.shape
    for run in range(runs):
        draws.seed_run(generator, turn.keys[run], turn.round)
        for _ in range(min(turn.free, DRAWS)):
            best = -math.inf
            chosen = 0
            for arm in range(arms):
                seen = turn.seen[run, arm]
                total = turn.totals[run, arm]
                mean = outcomes.draw_mean(generator, assumed.tables, arm, seen, total)
                if mean > best:
                    best = mean
                    chosen = arm
            shares[run, chosen] += 1


@kernel
def shares_of_plans(turn: Turn, assumed: SpacedTables, shape: int, means: np.ndarray) -> np.ndarray:
    """[run, arm]: the shares in the oracle's plans for the pulls left, summed over the draws.

    `means` is [draw, run, arm]. `shape` is that of the trends, as a `Knapsack` has it.
    """
    count, runs, arms = means.shape
    cells = min(turn.remaining, PLAN_CELLS)
    ahead = Knapsack(np.empty((arms, cells)), np.zeros((arms, cells + 1)), np.arange(arms), shape)
    from_the_start = np.zeros((count, arms), np.int32)
    drawn = np.empty((count, arms))
    shares = np.zeros((runs, arms))
    for run in range(runs):
        for arm in range(arms):
            n = turn.made[run, arm]
            so_far = batch_outcomes.trend_sum(assumed, arm, n)
            for cell in range(cells):
                end = n + turn.remaining * (cell + 1) / cells
                gain = batch_outcomes.trend_sum(assumed, arm, end) - so_far
                ahead.cumulative[arm, cell + 1] = gain
                ahead.trends[arm, cell] = gain - ahead.cumulative[arm, cell]
        for draw, arm in np.ndindex(drawn.shape):
            drawn[draw, arm] = means[draw, run, arm]
        plans = allocation.shares_ahead(ahead, drawn, from_the_start, cells)
        for draw, arm in np.ndindex(plans.shape):
            shares[run, arm] += plans[draw, arm]
    return shares

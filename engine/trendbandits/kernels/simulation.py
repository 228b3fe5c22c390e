"""Simulated runs on the CPU. Each loop goes over a tile of runs, so that it works on vectors.

In a round each run chooses an arm, pulls it, and sees the outcome.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, greedy, histories, normals, outcomes, scores, simd
from trendbandits.kernels.histories import ArmHistory
from trendbandits.kernels.jit import flag, inline, kernel, signed, summing, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.run_scores import Scorer, Tile, score_tile
from trendbandits.kernels.runs import GREEDY_GAIN, REGRET, REWARD, Moments, RunStates, new_moments
from trendbandits.kernels.simd import WIDE
from trendbandits.kernels.tolerances import TIE
from trendbandits.model.outcomes import NOISE

_TILE = 256  # runs; whole vectors, so that a loop may run past a shorter tile's end
_FEW_ARMS = 4  # up to so many, adding to every arm of a run is faster than finding the one pulled


class Workspace(NamedTuple):
    """What the steps of a round hand to each other, by run of the tile."""

    chances: np.ndarray  # [arm, run]: first the scores, and then the chance of each pull
    earlier: np.ndarray  # [run], int32: the pulled arm's pulls before this one
    outcomes: np.ndarray  # [run]
    samples: np.ndarray  # [run]: of the measure that is being summed
    places: np.ndarray  # [run], uint32: room for a list of some runs
    scratch: np.ndarray  # [row, run]: each step's own


class Arena(NamedTuple):
    """The runs that one thread plays, with what they are played on and measured against."""

    truth: ArmTables
    runs: RunStates
    oracle: np.ndarray  # [round, run]: its reward, or one column that serves all
    moments: Moments
    workspace: Workspace
    assumed: np.ndarray  # [arm, n]: the trends by which the policy weights Gaussian outcomes


def new_arena(
    truth: ArmTables, runs: RunStates, oracle: np.ndarray, assumed: np.ndarray | None = None
) -> Arena:
    arms = len(truth.trends)
    workspace = Workspace(
        # The extra vector keeps the arms' rows from competing for the same lines of the cache.
        chances=simd.aligned_zeros(arms * (_TILE + WIDE)).reshape(arms, -1),
        earlier=np.empty(_TILE, np.int32),
        outcomes=np.empty(_TILE),
        samples=np.empty(_TILE),
        places=np.empty(_TILE, np.uint32),
        scratch=np.zeros((2, _TILE)),
    )
    moments = new_moments(runs.keys.size, arms=arms, horizon=len(oracle))
    trends = truth.trends if assumed is None else assumed
    return Arena(truth, runs, oracle, moments, workspace, assumed=trends)


@kernel
def play(arena: Arena, scorer: Scorer, first_round: int, stop: int) -> None:
    """Play these rounds of every run, by a score."""
    _play(arena, scorer, first_round, stop)


@inline
def _play(arena: Arena, scorer: Scorer, first_round: int, stop: int) -> None:
    """In a `kernel` itself, every use of the arena's arrays would count references to them."""
    arms, runs = arena.runs.pulls.shape
    for round_ in range(first_round, stop):
        exploration = scores.exploration(scorer.score, round_, arms)
        for first in range(0, runs, _TILE):
            tile = Tile(round_, first, min(_TILE, runs - first))
            score_tile(scorer, arena.runs, tile, arena.workspace.chances)
            _choose(arena.runs, tile, arena.workspace, flag(True), exploration)
            _play_round(arena, tile)


@kernel
def advance(arena: Arena, round_: int, chances: np.ndarray) -> None:
    """Play one round of every run, by chances [run, arm] that the policy has given."""
    runs, arms = chances.shape
    for first in range(0, runs, _TILE):
        tile = Tile(round_, first, min(_TILE, runs - first))
        for i in range(tile.size):
            for arm in range(arms):
                arena.workspace.chances[arm, i] = chances[first + i, arm]
        _choose(arena.runs, tile, arena.workspace, flag(False), 0.0)
        _play_round(arena, tile)


@kernel
def scores_now(scorer: Scorer, runs: RunStates, round_: int) -> np.ndarray:
    """[arm, run]: the scores of runs that are about to play this round."""
    arms, size = runs.pulls.shape
    out = np.empty((arms, size + WIDE))
    score_tile(scorer, runs, Tile(round_, signed(0), size), out)
    return out[:, :size]


@inline
def _highest(arm_scores: np.ndarray, first: int) -> tuple[simd.Vector, simd.Vector, simd.Vector]:
    """In each of a vector of runs: the highest score, its arm, and the second highest score."""
    best = second = simd.splat_wide(-np.inf)
    leader = simd.splat_wide(0.0)
    for arm in range(unsigned(len(arm_scores))):
        score = simd.load_wide(arm_scores[arm], first)
        second = simd.maximum(second, simd.if_at_least(score, best, best, score))
        leader = simd.if_at_least(score, best, simd.splat_wide(float(arm)), leader)
        best = simd.maximum(score, best)
    return best, leader, second


@inline
def _share_among_best(
    chances: np.ndarray, first: int, floor: simd.Vector, exploration: float
) -> None:
    """Turn a vector of runs' scores into chances, in place. Those that reach `floor` are best."""
    arms = unsigned(len(chances))
    one = simd.splat_wide(1.0)
    tied = simd.splat_wide(0.0)
    for arm in range(arms):
        tied = simd.add(tied, simd.where_at_least(simd.load_wide(chances[arm], first), floor, one))
    share = simd.multiply(simd.splat_wide(1 - exploration), simd.divide(one, tied))
    anyway = simd.splat_wide(exploration / len(chances))
    for arm in range(arms):
        own = simd.where_at_least(simd.load_wide(chances[arm], first), floor, share)
        simd.store(chances[arm], first, simd.add(own, anyway))


@inline
def _lowest_tied(best: simd.Vector) -> simd.Vector:
    """`tolerances.lowest_tied` in each lane."""
    nothing = simd.splat_wide(0.0)
    factor = simd.if_at_least(nothing, best, simd.splat_wide(1 + TIE), simd.splat_wide(1 - TIE))
    return simd.multiply(best, factor)


@inline
def _play_round(arena: Arena, tile: Tile) -> None:
    """The schedule is here: an outcome is seen as soon as its pull is made."""
    truth, runs, oracle, moments, workspace, assumed = arena
    counted = moments.pulled[tile.round - 1]
    if outcomes.are_normal(truth.priors):
        _draw_amounts(truth, assumed, runs, tile, workspace, counted)
    else:
        _draw_successes(truth, runs, tile, workspace, counted)
    _count(runs, tile, counted)
    _observe(runs, tile, workspace)

    _find_greedy_gains(truth, runs, tile, workspace)
    _add_up(workspace.samples, tile, moments, signed(GREEDY_GAIN))
    rewards = runs.reward[tile.first :]
    _add_up(rewards, tile, moments, signed(REWARD))
    _find_regrets(oracle[tile.round - 1], rewards, tile, workspace.samples)
    _add_up(workspace.samples, tile, moments, signed(REGRET))


@inline
def _choose(
    runs: RunStates, tile: Tile, workspace: Workspace, by_scores: bool, exploration: float
) -> None:
    """Draw each run's arm into `runs.pulled`, by the workspace's scores or else its chances."""
    keys = runs.keys[tile.first :]
    chosen = runs.pulled[tile.first :]
    drawn = workspace.scratch[0]
    taken = workspace.scratch[1]
    size = unsigned(tile.size)
    for i in range(size):
        drawn[i] = draws.uniform(keys[i], draws.CHOICE_STREAM, tile.round)
    for first in range(0, tile.size, WIDE):
        if by_scores:
            best, leader, second = _highest(workspace.chances, first)
            floor = _lowest_tied(best)
            within_tile = (1 << min(WIDE, tile.size - first)) - 1
            if exploration == 0 and not simd.lanes_at_least(second, floor) & within_tile:
                simd.store(taken, first, leader)  # with no tie, the draws do not matter
                continue
            _share_among_best(workspace.chances, first, floor, exploration)
        simd.store(taken, first, _takers(workspace.chances, first, simd.load_wide(drawn, first)))
    for i in range(size):
        chosen[i] = np.int32(taken[i])


@inline
def _takers(chances: np.ndarray, first: int, draw: simd.Vector) -> simd.Vector:
    """The arms that the draws of a vector of runs fall to."""
    nothing = simd.splat_wide(0.0)
    taker = below = nothing  # `below` adds up the chances of the arms before this one
    for arm in range(unsigned(len(chances))):
        chance = simd.load_wide(chances[arm], first)
        # The last arm that could take the draw does, so rounding leaves no run without one.
        own = simd.if_at_least(nothing, chance, nothing, simd.splat_wide(float(arm)))
        taker = simd.maximum(taker, simd.where_at_least(draw, below, own))
        below = simd.add(below, chance)
    return taker


@inline
def _draw_successes(
    truth: ArmTables, runs: RunStates, tile: Tile, workspace: Workspace, counted: np.ndarray
) -> None:
    """Draw the chosen pulls' outcomes and pay. With many arms, this also counts the pulls."""
    keys = runs.keys[tile.first :]
    chosen = runs.pulled[tile.first :]
    reward = runs.reward[tile.first :]
    paid = runs.paid[tile.first :]
    earlier = workspace.earlier
    drawn = workspace.outcomes
    expected = workspace.scratch[0]
    size = unsigned(tile.size)
    has_many_arms = len(counted) > _FEW_ARMS
    # The look-ups have a loop of their own, so that the draws work on vectors.
    for i in range(size):
        arm = signed(chosen[i])
        run = unsigned(tile.first) + i
        n = signed(runs.pulls[unsigned(arm), run])
        earlier[i] = n
        mean = runs.means[unsigned(arm), run]
        expected[i] = mean * outcomes.scale(truth, arm, n)
        paid[i] = outcomes.payout(truth, arm, n)
        reward[i] += mean * truth.trends[unsigned(arm), unsigned(n)]
        if has_many_arms:
            runs.pulls[unsigned(arm), run] = n + 1
            counted[unsigned(arm)] += 1
    for i in range(size):
        drawn[i] = outcomes.draw(keys[i], signed(chosen[i]), signed(earlier[i]), expected[i])
        paid[i] *= drawn[i]


@inline
def _draw_amounts(
    truth: ArmTables,
    assumed: np.ndarray,
    runs: RunStates,
    tile: Tile,
    workspace: Workspace,
    counted: np.ndarray,
) -> None:
    """The same for Gaussian arms. It is `outcomes.draw_amount`, in loops that work on vectors."""
    keys = runs.keys[tile.first :]
    chosen = runs.pulled[tile.first :]
    reward = runs.reward[tile.first :]
    paid = runs.paid[tile.first :]
    earlier = workspace.earlier
    levels = workspace.scratch[0]
    noises = workspace.scratch[1]
    size = unsigned(tile.size)
    has_many_arms = len(counted) > _FEW_ARMS
    for i in range(size):
        arm = unsigned(chosen[i])
        run = unsigned(tile.first) + i
        earlier[i] = runs.pulls[arm, run]
        if has_many_arms:
            runs.pulls[arm, run] = earlier[i] + 1
            counted[arm] += 1
    for i in range(size):
        levels[i] = draws.uniform(keys[i], signed(chosen[i]), signed(earlier[i]))
    normals.fill(levels[: tile.size], noises, workspace.places)
    for i in range(size):
        arm = unsigned(chosen[i])
        run = unsigned(tile.first) + i
        n = unsigned(earlier[i])
        trend = truth.trends[arm, n]
        expected = runs.means[arm, run] * trend
        amount = expected + truth.priors[arm, NOISE] * noises[i]
        reward[i] += expected
        paid[i] = amount
        workspace.outcomes[i] = amount
        runs.weighted[arm, run] += assumed[arm, n] * amount
        weighted = runs.truly_weighted[arm, run] + trend * amount
        runs.truly_weighted[arm, run] = weighted
        evidence = truth.evidence[arm, n + unsigned(1)]
        runs.estimates[arm, run] = greedy.observed_rate(weighted, evidence)


@inline
def _count(runs: RunStates, tile: Tile, counted: np.ndarray) -> None:
    """Add up the pay and, with few arms, the pulls: in the runs, and in `counted` [arm]."""
    chosen = runs.pulled[tile.first :]
    size = unsigned(tile.size)
    if runs.received.size:
        for run in range(tile.first, tile.first + tile.size):
            runs.received[run] += runs.paid[run]
    if len(counted) > _FEW_ARMS:
        return
    for arm in range(len(counted)):
        pulls = runs.pulls[arm, tile.first :]
        own = np.int32(arm)  # in 32 bits, a vector holds twice as many runs
        count = np.int32(0)
        for i in range(size):
            added = np.int32(1 if chosen[i] == own else 0)
            pulls[i] += added
            count = np.int32(count + added)
        counted[arm] += count


@inline
def _observe(runs: RunStates, tile: Tile, workspace: Workspace) -> None:
    """Let the policy see the outcomes of the last pulls."""
    chosen = runs.pulled[tile.first :]
    size = unsigned(tile.size)
    if len(runs.totals) > _FEW_ARMS:
        for i in range(size):
            runs.totals[unsigned(chosen[i]), unsigned(tile.first) + i] += workspace.outcomes[i]
    else:
        for arm in range(len(runs.totals)):
            totals = runs.totals[arm, tile.first :]
            own = np.int32(arm)
            for i in range(size):
                outcome = workspace.outcomes[i]
                totals[i] += outcome if chosen[i] == own else 0.0
    if runs.histories.rows.size:
        for run in range(tile.first, tile.first + tile.size):
            history = ArmHistory(runs.histories, run, signed(runs.pulled[run]))
            histories.remember(history, runs.pulls[:, run], tile.round, runs.paid[run])


@inline
def _find_greedy_gains(truth: ArmTables, runs: RunStates, tile: Tile, workspace: Workspace) -> None:
    """Fill the samples with the true mean of the arm that looks best."""
    rates = workspace.chances  # which have been used
    arms = unsigned(len(rates))
    by_pulls = outcomes.pulls_are_evidence(truth)
    are_kept = runs.estimates.size > 0
    if not (by_pulls or are_kept):
        for arm in range(arms):
            pulls = runs.pulls[arm, tile.first :]
            for i in range(unsigned(tile.size)):
                rates[arm, i] = outcomes.evidence(truth, signed(arm), signed(pulls[i]))
    nothing = simd.splat_wide(0.0)
    no_evidence = simd.splat_wide(greedy.NO_EVIDENCE)
    for i in range(0, tile.size, WIDE):
        run = tile.first + i
        left = tile.size - i
        best = simd.splat_wide(greedy.NO_ARM_YET)
        for arm in range(arms):
            if are_kept:
                rate = simd.load_first(runs.estimates[arm], run, left)
            else:
                if by_pulls:
                    seen = simd.load_first(runs.pulls[arm], run, left)
                else:
                    seen = simd.load_wide(rates[arm], i)
                rate = simd.divide(simd.load_first(runs.totals[arm], run, left), seen)
                rate = simd.if_at_least(nothing, seen, no_evidence, rate)
            simd.store(rates[arm], i, rate)
            best = simd.maximum(rate, best)
        floor = _lowest_tied(best)
        sum_of_means = tied = nothing
        for arm in range(arms):
            rate = simd.load_wide(rates[arm], i)
            mean = simd.load_first(runs.means[arm], run, left)
            sum_of_means = simd.add(sum_of_means, simd.where_at_least(rate, floor, mean))
            tied = simd.add(tied, simd.where_at_least(rate, floor, simd.splat_wide(1.0)))
        simd.store(workspace.samples, i, simd.divide(sum_of_means, tied))


@inline
def _find_regrets(oracle: np.ndarray, rewards: np.ndarray, tile: Tile, regrets: np.ndarray) -> None:
    if oracle.size == 1:
        for i in range(unsigned(tile.size)):
            regrets[i] = oracle[0] - rewards[i]
    else:
        for i in range(unsigned(tile.size)):
            regrets[i] = oracle[unsigned(tile.first) + i] - rewards[i]


@summing
def _add_up(samples: np.ndarray, tile: Tile, moments: Moments, measure: int) -> None:
    row = tile.round - 1
    if tile.first == 0:
        moments.origins[row, measure] = samples[0]
    origin = moments.origins[row, measure]
    total = 0.0
    squares = 0.0
    for i in range(unsigned(tile.size)):
        away = samples[i] - origin
        total += away
        squares += away * away
    moments.sums[row, measure] += total
    moments.squares[row, measure] += squares

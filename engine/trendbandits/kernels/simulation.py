"""Simulated runs on the CPU. Each loop goes over a tile of runs, so that it works on vectors.

In a round each run chooses an arm, pulls it, and sees the outcome.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, greedy, histories, outcomes, scores
from trendbandits.kernels.histories import ArmHistory
from trendbandits.kernels.jit import inline, kernel, signed, summing, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.run_scores import Scorer, Tile, score_tile
from trendbandits.kernels.runs import GREEDY_GAIN, REGRET, REWARD, Moments, RunStates, new_moments
from trendbandits.kernels.tolerances import lowest_tied

_TILE = 256  # runs


class Workspace(NamedTuple):
    """What the steps of a round hand to each other, by run of the tile."""

    chances: np.ndarray  # [arm, run]: first the scores, and then the chance of each pull
    earlier: np.ndarray  # [run], int32: the pulled arm's pulls before this one
    outcomes: np.ndarray  # [run]
    samples: np.ndarray  # [run]: of the measure that is being summed
    scratch: np.ndarray  # [row, run]: each step's own


class Arena(NamedTuple):
    """The runs that one thread plays, with what they are played on and measured against."""

    truth: ArmTables
    runs: RunStates
    oracle: np.ndarray  # [round, run]: its reward, or one column that serves all
    moments: Moments
    workspace: Workspace


def new_arena(truth: ArmTables, runs: RunStates, oracle: np.ndarray) -> Arena:
    arms = len(truth.trends)
    workspace = Workspace(
        chances=np.empty((arms, _TILE)),
        earlier=np.empty(_TILE, np.int32),
        outcomes=np.empty(_TILE),
        samples=np.empty(_TILE),
        scratch=np.empty((3, _TILE)),
    )
    moments = new_moments(runs.keys.size, arms=arms, horizon=len(oracle))
    return Arena(truth, runs, oracle, moments, workspace)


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
            _share_among_best(arena.workspace, tile, exploration)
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
        _play_round(arena, tile)


@kernel
def scores_now(scorer: Scorer, runs: RunStates, round_: int) -> np.ndarray:
    """[arm, run]: the scores of runs that are about to play this round."""
    out = np.empty(runs.pulls.shape)
    score_tile(scorer, runs, Tile(round_, signed(0), runs.keys.size), out)
    return out


@inline
def _share_among_best(workspace: Workspace, tile: Tile, exploration: float) -> None:
    """Turn the scores into chances, in place."""
    chances = workspace.chances
    floor = workspace.scratch[0]
    tied = workspace.scratch[1]
    share = workspace.scratch[2]
    arms = unsigned(len(chances))
    size = unsigned(tile.size)
    for i in range(size):
        floor[i] = chances[0, i]
    for arm in range(unsigned(1), arms):
        for i in range(size):
            floor[i] = chances[arm, i] if chances[arm, i] > floor[i] else floor[i]
    for i in range(size):
        floor[i] = lowest_tied(floor[i])
        tied[i] = 1.0 if chances[0, i] >= floor[i] else 0.0
    for arm in range(unsigned(1), arms):
        for i in range(size):
            tied[i] += 1.0 if chances[arm, i] >= floor[i] else 0.0
    for i in range(size):
        share[i] = (1 - exploration) * (1 / tied[i])
    anyway = exploration / len(chances)
    for arm in range(arms):
        for i in range(size):
            chances[arm, i] = (share[i] if chances[arm, i] >= floor[i] else 0.0) + anyway


@inline
def _play_round(arena: Arena, tile: Tile) -> None:
    """The schedule is here: an outcome is seen as soon as its pull is made."""
    truth, runs, oracle, moments, workspace = arena
    _choose(runs, tile, workspace)
    _pull(truth, runs, tile, workspace, counted=moments.pulled[tile.round - 1])
    _observe(runs, tile, workspace)

    _find_greedy_gains(truth, runs, tile, workspace)
    _add_up(workspace.samples, tile, moments, signed(GREEDY_GAIN))
    rewards = runs.reward[tile.first :]
    _add_up(rewards, tile, moments, signed(REWARD))
    _find_regrets(oracle[tile.round - 1], rewards, tile, workspace.samples)
    _add_up(workspace.samples, tile, moments, signed(REGRET))


@inline
def _choose(runs: RunStates, tile: Tile, workspace: Workspace) -> None:
    """Draw each run's arm by the chances, into `runs.pulled`."""
    keys = runs.keys[tile.first :]
    chosen = runs.pulled[tile.first :]
    draw = workspace.scratch[0]
    below = workspace.scratch[1]  # the chances of the arms before this one
    size = unsigned(tile.size)
    for i in range(size):
        draw[i] = draws.uniform(keys[i], draws.CHOICE_STREAM, tile.round)
        below[i] = 0
        chosen[i] = 0
    for arm in range(len(workspace.chances)):
        chances = workspace.chances[arm]
        for i in range(size):
            # The last arm that could take the draw does, so rounding leaves no run without one.
            could_take = (chances[i] > 0) & (below[i] <= draw[i])
            chosen[i] = max(chosen[i], np.int32(arm if could_take else 0))
            below[i] += chances[i]


@inline
def _pull(
    truth: ArmTables, runs: RunStates, tile: Tile, workspace: Workspace, counted: np.ndarray
) -> None:
    """Make the chosen pulls and draw their outcomes. `counted` [arm] adds up the pulls."""
    keys = runs.keys[tile.first :]
    chosen = runs.pulled[tile.first :]
    reward = runs.reward[tile.first :]
    paid = runs.paid[tile.first :]
    earlier = workspace.earlier
    drawn = workspace.outcomes
    expected = workspace.scratch[0]
    size = unsigned(tile.size)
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
    for i in range(size):
        drawn[i] = outcomes.draw(keys[i], signed(chosen[i]), signed(earlier[i]), expected[i])
        paid[i] *= drawn[i]
    if runs.received.size:
        for i in range(tile.size):
            runs.received[tile.first + i] += paid[i]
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
    for arm in range(len(runs.totals)):
        totals = runs.totals[arm, tile.first :]
        own = np.int32(arm)
        for i in range(unsigned(tile.size)):
            outcome = workspace.outcomes[i]
            totals[i] += outcome if chosen[i] == own else 0.0
    if runs.histories.rows.size:
        for run in range(tile.first, tile.first + tile.size):
            history = ArmHistory(runs.histories, run, signed(runs.pulled[run]))
            histories.remember(history, runs.pulls[:, run], tile.round, runs.paid[run])


@inline
def _find_greedy_gains(truth: ArmTables, runs: RunStates, tile: Tile, workspace: Workspace) -> None:
    """Fill the samples with the true mean of the arm that looks best."""
    gains = workspace.samples
    best = workspace.scratch[0]
    tied = workspace.scratch[1]
    seen = workspace.scratch[2]
    size = unsigned(tile.size)
    for i in range(size):
        best[i] = greedy.NO_ARM_YET
        gains[i] = 0
        tied[i] = 0
    for arm in range(len(runs.pulls)):
        pulls = runs.pulls[arm, tile.first :]
        if outcomes.pulls_are_evidence(truth):
            _compare_arm(runs, tile, arm, pulls, best, gains, tied)
            continue
        for i in range(size):
            seen[i] = outcomes.evidence(truth, arm, signed(pulls[i]))
        _compare_arm(runs, tile, arm, seen, best, gains, tied)
    for i in range(size):
        gains[i] /= tied[i]


@inline
def _compare_arm(
    runs: RunStates,
    tile: Tile,
    arm: int,
    evidence: np.ndarray,
    best: np.ndarray,
    sums: np.ndarray,
    tied: np.ndarray,
) -> None:
    """`greedy.compare` in each run."""
    totals = runs.totals[arm, tile.first :]
    means = runs.means[arm, tile.first :]
    for i in range(unsigned(tile.size)):
        rate = greedy.observed_rate(totals[i], evidence[i])
        best[i], sums[i], tied[i] = greedy.compare(best[i], sums[i], tied[i], rate, means[i])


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

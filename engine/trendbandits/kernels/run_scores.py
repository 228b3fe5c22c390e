"""The scores of a tile of simulated runs. Loops go over the runs, so that they work on vectors."""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, histories, outcomes, scores
from trendbandits.kernels.histories import History
from trendbandits.kernels.jit import inline, signed, subroutine, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.runs import RunStates
from trendbandits.kernels.scores import Score

# A KL bound is dear, and many runs are in one state. So a memo keeps the latest bound at each hash,
# beside the whole state that it belongs to.
_MEMO_BITS = 15
_WHEN_AND_ARM, _PULLS, _TOTAL, _BOUND = range(4)


class Tile(NamedTuple):
    """Some neighbouring runs in one round."""

    round: int
    first: int
    size: int


class Scorer(NamedTuple):
    """A score, with all that one thread needs to find it."""

    score: Score
    assumed: ArmTables
    generator: np.ndarray
    memo: np.ndarray  # [slot, column]


def new_scorer(score: Score, assumed: ArmTables) -> Scorer:
    slots = 1 << _MEMO_BITS if score.code == scores.KL else 0
    generator = np.empty(draws.GENERATOR_WORDS, np.uint64)
    return Scorer(score, assumed, generator, memo=np.zeros((slots, 4)))


@subroutine
def score_tile(scorer: Scorer, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    """Fill `out` [arm, run of the tile]."""
    if scorer.score.code in scores.BY_DRAWS:
        _by_draws(scorer, runs, tile, out)
    elif scorer.score.code in scores.BY_HISTORY:
        _by_history(scorer.score, runs, tile, out)
    else:
        _by_counts(scorer, runs, tile, out)


@inline
def _by_counts(scorer: Scorer, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    """The first two branches repeat `scores.by_counts` in a form that is vectorised."""
    score = scorer.score
    tables = scorer.assumed
    round_ = tile.round
    size = unsigned(tile.size)
    level = score.width * math.log(round_)
    is_weighted = score.weight != scores.UNWEIGHTED
    counts_pulls = not is_weighted or outcomes.pulls_are_evidence(tables)
    for arm in range(len(out)):
        pulls = runs.pulls[arm, tile.first :]
        totals = runs.totals[arm, tile.first :]
        own = out[arm]
        if score.code == scores.RATE:
            for i in range(size):
                own[i] = totals[i] / pulls[i] if pulls[i] else math.inf
        elif score.code == scores.UCB and counts_pulls:
            for i in range(size):
                own[i] = scores.ucb(totals[i], pulls[i], level)
            if is_weighted:
                for i in range(size):
                    own[i] = scores.weighted(score, tables, round_, arm, signed(pulls[i]), own[i])
        elif scorer.memo.size:
            for i in range(size):
                own[i] = _from_memo(scorer, round_, arm, signed(pulls[i]), totals[i])
        else:
            for i in range(size):
                own[i] = scores.by_counts(score, tables, round_, arm, signed(pulls[i]), totals[i])


@inline
def _from_memo(scorer: Scorer, round_: int, arm: int, n: int, total: float) -> float:
    score = scorer.score
    memo = scorer.memo
    # Without a weight the arms share their bounds. This is never 0, as an unused slot's is.
    when_and_arm = round_ * len(scorer.assumed.priors)
    if score.weight != scores.UNWEIGHTED:
        when_and_arm += arm
    mixed = unsigned((when_and_arm << 40) + (n << 20) + signed(total)) * unsigned(draws.GOLDEN)
    slot = mixed >> unsigned(64 - _MEMO_BITS)
    is_known = (
        memo[slot, _WHEN_AND_ARM] == when_and_arm
        and memo[slot, _PULLS] == n
        and memo[slot, _TOTAL] == total
    )
    if not is_known:
        memo[slot, _WHEN_AND_ARM] = when_and_arm
        memo[slot, _PULLS] = n
        memo[slot, _TOTAL] = total
        memo[slot, _BOUND] = scores.by_counts(score, scorer.assumed, round_, arm, n, total)
    return memo[slot, _BOUND]


@inline
def _by_draws(scorer: Scorer, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    """Serial draws go on from tile to tile, so a round's tiles must come in order."""
    generator = scorer.generator
    if scorer.score.code == scores.SERIAL_DRAW and tile.first == 0:
        draws.seed_serially(generator, runs.seed, runs.first, tile.round)
    for i in range(tile.size):
        run = unsigned(tile.first + i)
        if scorer.score.code == scores.DRAW:
            draws.seed_run(generator, runs.keys[run], tile.round)
        for arm in range(len(out)):
            n = runs.pulls[arm, run]
            total = runs.totals[arm, run]
            out[arm, i] = outcomes.draw_mean(generator, scorer.assumed, arm, n, total)


@inline
def _by_history(score: Score, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    round_ = tile.round
    rounds_seen = min(round_, score.window_rounds) if score.code == scores.WINDOW else round_
    level = score.width * math.log(rounds_seen)
    for i in range(tile.size):
        run = tile.first + i
        for arm in range(len(out)):
            history = History(runs.histories, run, arm)
            n = signed(runs.pulls[unsigned(arm), unsigned(run)])
            if score.code == scores.WINDOW:
                bound = histories.window_bound(history, n, round_ - score.window_rounds, level)
            elif score.code == scores.RAW:
                bound = histories.least_bound(history, n, level)
            else:
                bound = histories.rising_bound(history, n, round_, score.window_share, level)
            out[arm, i] = bound

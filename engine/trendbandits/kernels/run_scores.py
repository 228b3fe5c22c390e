"""The scores of a tile of simulated runs. Loops go over the runs, so that they work on vectors."""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, histories, outcomes, scores, simd
from trendbandits.kernels.histories import ArmHistory
from trendbandits.kernels.jit import inline, signed, subroutine, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.runs import RunStates
from trendbandits.kernels.scores import Score
from trendbandits.kernels.simd import WIDE

# A KL bound is dear, and many runs are in one state. So a memo keeps the latest bound at each hash,
# beside the whole state that it belongs to.
_MEMO_BITS = 15
_WHEN_AND_ARM, _COUNTS = range(2)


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
    memo_states: np.ndarray  # [slot, column], int64
    memo_bounds: np.ndarray  # [slot]


def new_scorer(score: Score, assumed: ArmTables) -> Scorer:
    slots = 1 << _MEMO_BITS if score.code == scores.KL else 0
    generator = np.empty(draws.GENERATOR_WORDS, np.uint64)
    memo_states = np.zeros((slots, 2), np.int64)
    return Scorer(score, assumed, generator, memo_states, memo_bounds=np.empty(slots))


@subroutine
def score_tile(scorer: Scorer, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    """Fill `out` [arm, run of the tile], whose rows have room for whole wide vectors."""
    if scorer.score.code in scores.BY_DRAWS:
        _by_draws(scorer, runs, tile, out)
    elif scorer.score.code in scores.BY_HISTORY:
        _by_history(scorer, runs, tile, out)
    else:
        _by_counts(scorer, runs, tile, out)


@inline
def _by_counts(scorer: Scorer, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    """The first three branches repeat `scores.by_counts` in a form that is vectorised."""
    score = scorer.score
    tables = scorer.assumed
    round_ = tile.round
    size = unsigned(tile.size)
    level = score.width * math.log(round_)
    is_weighted = score.weight != scores.UNWEIGHTED
    counts_pulls = not is_weighted or outcomes.pulls_are_evidence(tables)
    for arm in range(len(out)):
        pulls = runs.pulls[arm, tile.first :]
        totals = (runs.weighted if is_weighted else runs.totals)[arm, tile.first :]
        own = out[arm]
        own_level = level * outcomes.variance_ratio(tables, arm)
        if score.code == scores.RATE:
            for i in range(size):
                own[i] = totals[i] / pulls[i] if pulls[i] else math.inf
        elif score.code == scores.UCB and counts_pulls:
            _fill_ucb(pulls, totals, own_level, tile.size, own)
            if is_weighted:
                for i in range(size):
                    own[i] = scores.weighted(score, tables, round_, arm, signed(pulls[i]), own[i])
        elif score.code == scores.UCB:
            for i in range(size):
                own[i] = outcomes.evidence(tables, arm, signed(pulls[i]))
            for i in range(size):
                own[i] = scores.ucb(totals[i], own[i], own_level)
            for i in range(size):
                own[i] = scores.weighted(score, tables, round_, arm, signed(pulls[i]), own[i])
        elif score.code in (scores.EQUAL, scores.IN_TURN):  # these are alike in all runs
            own[: tile.size] = scores.by_counts(score, tables, round_, arm, signed(0), 0.0)
        elif score.code == scores.KL:
            _from_memo(scorer, round_, arm, pulls[: tile.size], totals, own)
        else:
            for i in range(size):
                own[i] = scores.by_counts(score, tables, round_, arm, signed(pulls[i]), totals[i])


@inline
def _fill_ucb(
    pulls: np.ndarray, totals: np.ndarray, level: float, size: int, out: np.ndarray
) -> None:
    """`scores.ucb` in each run. A compiler's loop would leave the last few runs to scalars."""
    untried = simd.splat_wide(math.inf)
    for i in range(0, size, WIDE):
        n = simd.load_first(pulls, i, size - i)
        bonus = simd.square_root(simd.multiply(simd.splat_wide(level), n))
        bound = simd.divide(simd.add(simd.load_first(totals, i, size - i), bonus), n)
        simd.store(out, i, simd.if_at_least(n, simd.splat_wide(1.0), bound, untried))


@subroutine
def _from_memo(
    scorer: Scorer, round_: int, arm: int, pulls: np.ndarray, totals: np.ndarray, out: np.ndarray
) -> None:
    """One arm's KL scores in some runs."""
    score, tables, _, states, bounds = scorer
    whose = 0 if score.weight == scores.UNWEIGHTED else arm  # without a weight, arms share bounds
    when_and_arm = round_ * len(tables.priors) + whose  # never 0, as in an unused slot
    for i in range(unsigned(pulls.size)):
        n = signed(pulls[i])
        s = signed(totals[i])  # a KL bound is for outcomes of 0 or 1
        counts = n << 32 | s  # which loses nothing, since pulls are counted in 32 bits
        # A state has the same slot in every round, where the processor's cache still holds it.
        mixed = unsigned((whose << 36) + (n << 18) + s) * unsigned(draws.GOLDEN)
        slot = mixed >> unsigned(64 - _MEMO_BITS)
        if states[slot, _WHEN_AND_ARM] != when_and_arm or states[slot, _COUNTS] != counts:
            states[slot, _WHEN_AND_ARM] = when_and_arm
            states[slot, _COUNTS] = counts
            bounds[slot] = scores.by_counts(score, tables, round_, arm, n, totals[i])
        out[i] = bounds[slot]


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
def _by_history(scorer: Scorer, runs: RunStates, tile: Tile, out: np.ndarray) -> None:
    score = scorer.score
    round_ = tile.round
    rounds_seen = min(round_, score.window_rounds) if score.code == scores.WINDOW else round_
    coins_level = score.width * math.log(rounds_seen)
    for i in range(tile.size):
        run = tile.first + i
        for arm in range(len(out)):
            history = ArmHistory(runs.histories, run, arm)
            n = signed(runs.pulls[unsigned(arm), unsigned(run)])
            level = coins_level * outcomes.variance_ratio(scorer.assumed, arm)
            if score.code == scores.WINDOW:
                bound = histories.window_bound(history, n, round_ - score.window_rounds, level)
            elif score.code == scores.RAW:
                bound = histories.least_bound(history, n, level)
            else:
                bound = histories.rising_bound(history, n, round_, score.window_share, level)
            out[arm, i] = bound

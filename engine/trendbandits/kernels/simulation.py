"""Simulated runs on the CPU. Each loop goes over a tile of runs, so that it works on vectors."""

import math
from typing import Any, NamedTuple

import numpy as np

from trendbandits.kernels import draws, formulas, histories
from trendbandits.kernels.arms import (
    NO_EVIDENCE,
    ArmTables,
    evidence,
    join_greedy,
    observed_rate,
    payout,
    scale,
)
from trendbandits.kernels.formulas import Formula
from trendbandits.kernels.histories import Histories
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, summing, unsigned
from trendbandits.kernels.tolerances import lowest_tied

REGRET, REWARD, GREEDY_GAIN = range(3)
_TILE = 256
_MEMO_BITS = 15


class RunStates(NamedTuple):
    keys: Any  # [run], uint64, from `draws.run_keys`
    means: Any  # [arm, run]
    pulls: Any  # [arm, run], int32
    successes: Any  # [arm, run], int32
    reward: Any  # [run]: the sum of μ·f over the pulls so far
    pulled: Any  # [run], int32: the arm of the last pull
    paid: Any  # [run]: what that pull really paid
    received: Any  # [run]: the sum of that; empty unless someone asks
    histories: Histories  # of no runs, unless the policy needs them


class Moments(NamedTuple):
    """A batch's results. The measures are summed less `origins`, so that squares do not cancel."""

    pulled: Any  # [round, arm]: how many runs pulled it
    origins: Any  # [round, measure]: the first run's
    sums: Any  # [round, measure]
    squares: Any  # [round, measure]


class Workspace(NamedTuple):
    scores: np.ndarray  # [arm, tile], and then the chances
    rows: np.ndarray  # [5, tile]
    counts: np.ndarray  # [tile], int32
    generator: np.ndarray
    memo_keys: np.ndarray  # states whose KL bound is known, by their hash
    memo: np.ndarray


def workspace(arms: int, formula: Formula | None = None) -> Workspace:
    slots = 1 << _MEMO_BITS if formula and formula.code == formulas.KL else 0
    arrays = np.empty((arms, _TILE)), np.empty((5, _TILE)), np.empty(_TILE, np.int32)
    return Workspace(*arrays, np.empty(4, np.uint64), np.zeros(slots, np.int64), np.empty(slots))


@inline
def _score_by_counts(
    formula: Formula, tables: ArmTables, runs: RunStates, t: int, first: int, size: int, work: Any
) -> None:
    arms, horizon = tables.trends.shape
    level, plain = formula.width * math.log(t), formula.weight == formulas.UNWEIGHTED
    for arm in range(arms):
        pulls, successes = runs.pulls[arm, first:], runs.successes[arm, first:]
        out = work.scores[arm]
        if formula.code == formulas.RATE:
            for i in range(unsigned(size)):
                out[i] = successes[i] / pulls[i] if pulls[i] else math.inf
        elif formula.code == formulas.UCB and (plain or not tables.on_chance):
            for i in range(unsigned(size)):
                out[i] = formulas.ucb(successes[i], pulls[i], level)
            for i in range(unsigned(0 if plain else size)):
                out[i] = formulas.weighted(formula, tables, arm, pulls[i], horizon - t + 1, out[i])
        else:
            for i in range(unsigned(size)):
                n, s = signed(pulls[i]), signed(successes[i])
                if not work.memo.size:
                    out[i] = formulas.score(formula, tables, t, arm, n, s)
                    continue
                key = ((t << 6 | (0 if plain else arm)) << 18 | n) << 18 | s
                slot = unsigned(key) * unsigned(0x9E3779B97F4A7C15) >> unsigned(64 - _MEMO_BITS)
                if work.memo_keys[slot] != key:
                    work.memo_keys[slot] = key
                    work.memo[slot] = formulas.score(formula, tables, t, arm, n, s)
                out[i] = work.memo[slot]


@inline
def _score_by_draws(
    formula: Formula, tables: ArmTables, runs: RunStates, t: int, first: int, size: int, work: Any
) -> None:
    for run in range(first, first + size):
        if formula.code == formulas.DRAW:
            draws.seed_run(work.generator, runs.keys[run], t)
        for arm in range(len(tables.priors)):
            n, s = runs.pulls[arm, run], runs.successes[arm, run]
            alpha, beta = tables.priors[arm, 0] + s, tables.priors[arm, 1] + (n - s)
            work.scores[arm, run - first] = draws.beta(work.generator, alpha, beta)


@inline
def _score_by_history(
    formula: Formula, runs: RunStates, t: int, first: int, size: int, work: Any
) -> None:
    sliding = formula.code == formulas.WINDOW
    level = formula.width * math.log(min(t, formula.length) if sliding else t)
    for run in range(first, first + size):
        for arm in range(len(runs.pulls)):
            given = runs.histories, run, arm, signed(runs.pulls[unsigned(arm), unsigned(run)])
            if sliding:
                bound = histories.window_bound(*given, t - formula.length, level)
            elif formula.code == formulas.RAW:
                bound = histories.least_bound(*given, level)
            else:
                bound = histories.rising_bound(*given, t, formula.length, level)
            work.scores[arm, run - first] = bound


@subroutine
def _score(
    formula: Formula, tables: ArmTables, runs: RunStates, t: int, first: int, size: int, work: Any
) -> None:
    if formula.code <= formulas.TURN:
        _score_by_counts(formula, tables, runs, t, first, size, work)
    elif formula.code <= formulas.SERIAL_DRAW:
        _score_by_draws(formula, tables, runs, t, first, size, work)
    else:
        _score_by_history(formula, runs, t, first, size, work)


@inline
def _share_among_best(epsilon: float, size: int, work: Workspace) -> None:
    scores, floor, share = work.scores, work.rows[0], work.rows[1]
    for i in range(unsigned(size)):
        floor[i], share[i] = scores[0, i], 0
    for arm in range(unsigned(1), unsigned(len(scores))):
        for i in range(unsigned(size)):
            floor[i] = scores[arm, i] if scores[arm, i] > floor[i] else floor[i]
    for i in range(unsigned(size)):
        floor[i] = lowest_tied(floor[i])
    for arm in range(unsigned(len(scores))):
        for i in range(unsigned(size)):
            share[i] += 1.0 if scores[arm, i] >= floor[i] else 0.0
    for i in range(unsigned(size)):
        share[i] = (1 - epsilon) * (1 / share[i])
    anyway = epsilon / len(scores)
    for arm in range(unsigned(len(scores))):
        for i in range(unsigned(size)):
            scores[arm, i] = (share[i] if scores[arm, i] >= floor[i] else 0.0) + anyway


@subroutine
def _pull(
    truth: ArmTables, runs: RunStates, t: int, first: int, size: int, work: Workspace, counted: Any
) -> None:
    """One pull in each run of a tile, by the chances in `work`. Leaves μ_g in its first row."""
    draw, below, mean, tied, won = (
        work.rows[0],
        work.rows[1],
        work.rows[2],
        work.rows[3],
        work.rows[4],
    )
    keys, chosen, before = runs.keys[first:], runs.pulled[first:], work.counts
    for i in range(unsigned(size)):
        draw[i], below[i] = draws.uniform(keys[i], draws.CHOICE_STREAM, t), 0
    for arm in range(len(counted)):
        chances, pulls = work.scores[arm], runs.pulls[arm, first:]
        for i in range(unsigned(size)):
            # The last arm with a chance takes what rounding leaves over.
            takes, own, earlier = (chances[i] > 0) & (below[i] <= draw[i]), pulls[i], before[i]
            chosen[i] += takes * (arm - chosen[i])
            before[i] = own if takes else earlier
            below[i] += chances[i]
    reward, paid, means = runs.reward[first:], runs.paid[first:], runs.means
    for i in range(unsigned(size)):
        arm, n = signed(chosen[i]), signed(before[i])
        mu = means[unsigned(arm), unsigned(first) + i]
        mean[i], paid[i] = mu * scale(truth, arm, n), payout(truth, arm, n)
        reward[i] += mu * truth.trends[unsigned(arm), unsigned(n)]
    for i in range(unsigned(size)):
        success = draws.uniform(keys[i], signed(chosen[i]), signed(before[i])) < mean[i]
        won[i] = 1.0 if success else 0.0
        paid[i] *= won[i]
    for i in range(size if runs.received.size else 0):
        runs.received[first + i] += paid[i]

    gain, best, seen = draw, below, mean
    for i in range(unsigned(size)):
        best[i], gain[i], tied[i] = 2 * NO_EVIDENCE, 0, 0
    for arm in range(len(counted)):
        pulls, successes, count = runs.pulls[arm, first:], runs.successes[arm, first:], 0
        for i in range(unsigned(size)):
            own = np.int32(chosen[i] == arm)
            pulls[i] += own
            successes[i] += own * np.int32(won[i])
            seen[i], count = pulls[i], count + signed(own)
        counted[arm] += count
        for i in range(unsigned(size if truth.on_chance else 0)):
            seen[i] = evidence(truth, arm, pulls[i])
        own_means = runs.means[arm, first:]
        for i in range(unsigned(size)):
            rate = observed_rate(successes[i], seen[i])
            best[i], gain[i], tied[i] = join_greedy(best[i], gain[i], tied[i], rate, own_means[i])
    for i in range(unsigned(size)):
        gain[i] /= tied[i]
    for run in range(first, first + size if runs.histories.rows.size else first):
        latest = signed(runs.pulled[run]), runs.pulls[:, run], t, runs.paid[run]
        histories.remember(runs.histories, run, *latest)


@summing
def _add_up(samples: np.ndarray, size: int, out: Moments, t: int, measure: int, new: bool) -> None:
    if new:
        out.origins[t, measure] = samples[0]
    origin, total, squares = out.origins[t, measure], 0.0, 0.0
    for i in range(unsigned(size)):
        away = samples[i] - origin
        total, squares = total + away, squares + away * away
    out.sums[t, measure] += total
    out.squares[t, measure] += squares


@inline
def _pull_and_record(
    truth: ArmTables, runs: RunStates, t: int, first: int, oracle: Any, out: Moments, work: Any
) -> None:
    """`oracle` is its reward by round, and by run unless one serves all."""
    size = min(_TILE, runs.keys.size - first)
    _pull(truth, runs, t, first, size, work, out.pulled[t - 1])
    reward, regret, best = runs.reward[first:], work.rows[1], oracle[t - 1]
    if best.size == 1:
        for i in range(unsigned(size)):
            regret[i] = best[0] - reward[i]
    else:
        for i in range(unsigned(size)):
            regret[i] = best[unsigned(first) + i] - reward[i]
    _add_up(regret, size, out, t - 1, signed(REGRET), first == 0)
    _add_up(reward, size, out, t - 1, signed(REWARD), first == 0)
    _add_up(work.rows[0], size, out, t - 1, signed(GREEDY_GAIN), first == 0)


@kernel
def play(
    formula: Formula,
    assumed: ArmTables,
    truth: ArmTables,
    runs: RunStates,
    seed: int,
    first_run: int,
    first_round: int,
    stop: int,
    oracle: np.ndarray,
    out: Moments,
    work: Workspace,
) -> None:
    """These rounds of every run, with the policy's choices made here too."""
    for t in range(first_round, stop):
        if formula.code == formulas.SERIAL_DRAW:
            draws.seed_serially(work.generator, seed, first_run, t)
        for first in range(0, runs.keys.size, _TILE):
            size = min(_TILE, runs.keys.size - first)
            _score(formula, assumed, runs, t, first, size, work)
            _share_among_best(formulas.exploration(formula, t, len(runs.pulls)), size, work)
            _pull_and_record(truth, runs, t, first, oracle, out, work)


@kernel
def advance(
    chances: np.ndarray,
    truth: ArmTables,
    runs: RunStates,
    round_: int,
    oracle: np.ndarray,
    out: Moments,
    work: Workspace,
) -> None:
    """One round of every run, by chances [run, arm] that the policy has given."""
    for first in range(0, runs.keys.size, _TILE):
        for i in range(min(_TILE, runs.keys.size - first)):
            for arm in range(chances.shape[1]):
                work.scores[arm, i] = chances[first + i, arm]
        _pull_and_record(truth, runs, round_, first, oracle, out, work)


@kernel
def first_scores(
    formula: Formula, assumed: ArmTables, runs: RunStates, seed: int, round_: int, work: Workspace
) -> np.ndarray:
    """[arm]: the scores in a game, which is run 0 of its seed."""
    draws.seed_serially(work.generator, seed, signed(0), round_)
    _score(formula, assumed, runs, round_, signed(0), signed(1), work)
    return work.scores[:, 0].copy()


def new_runs(seed: int, first: int, means: np.ndarray, history_rounds: int = 0) -> RunStates:
    """Runs from number `first` on, one for each row of `means`, before their first pull."""
    runs, arms = means.shape
    return RunStates(
        draws.run_keys(seed, first, first + runs),
        np.array(means.T, order="C"),
        pulls=np.zeros((arms, runs), np.int32),
        successes=np.zeros((arms, runs), np.int32),
        reward=np.zeros(runs),
        pulled=np.zeros(runs, np.int32),
        paid=np.zeros(runs),
        received=np.empty(0),
        histories=histories.new(runs if history_rounds else 0, arms, history_rounds),
    )


def run_at(
    seed: int,
    means: np.ndarray,
    pulls: np.ndarray,
    successes: np.ndarray,
    moves: np.ndarray,
    rewards: np.ndarray,
    history_rounds: int,
) -> RunStates:
    """Run 0, in the middle of a game."""
    run = new_runs(seed, 0, means[None], history_rounds)
    run.pulls[:, 0], run.successes[:, 0] = pulls, successes
    if history_rounds:
        histories.replay(run.histories, moves, rewards)
    return run


def new_moments(horizon: int, arms: int) -> Moments:
    return Moments(np.zeros((horizon, arms)), *np.zeros((3, horizon, 3)))

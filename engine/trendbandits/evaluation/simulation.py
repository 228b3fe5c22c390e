"""Evaluation by simulation on the CPU, with the same draws for every policy.

A pull is credited with its expected payout μ·f, which has the same mean as the real payout and less
noise. Under the prior each run's regret is taken against that run's own oracle.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from trendbandits.evaluation import oracle
from trendbandits.evaluation.environment import Curves, Environment
from trendbandits.kernels import arms, formulas, histories
from trendbandits.kernels import simulation as kernels
from trendbandits.kernels.simulation import Moments, RunStates
from trendbandits.policies.base import Policy
from trendbandits.runtime import cache, memory, threads
from trendbandits.runtime.control import Control

JOB = "the simulation"
_MEASURES = ("regret", "reward", "greedy_gain")
_BATCH_CELLS = 1 << 17  # runs × arms
_BATCH_ORACLE_CELLS = 1 << 23  # runs × rounds
_HISTORY_BYTES = 64e6  # of the runs that one thread plays
_SCORES_A_PIECE, _MOST_PIECES = 4e6, 16
_SECONDS_BETWEEN_CHECKS = 0.05


class Piece(NamedTuple):
    """The runs that one thread plays."""

    runs: range
    batch: range


class Watch(NamedTuple):
    rounds: Sequence[int]  # after which to look
    see: Callable[[range, int, np.ndarray, RunStates], None]  # runs, round, regrets and states


def batches(environment: Environment, runs: int) -> list[range]:
    """Thompson sampling's draws are seeded by these, so they must never change."""
    arm_count, horizon = environment.assumed.payouts.shape
    number = max(
        1 + (runs * arm_count >= 2000),
        -(-runs * arm_count // _BATCH_CELLS),
        -(-runs * horizon // _BATCH_ORACLE_CELLS) * (environment.means is None),
    )
    return _split(range(runs), number)


def pieces(environment: Environment, policy: Policy, runs: int) -> list[Piece]:
    """They set the sums' rounding, so they never depend on the threads."""
    bandit, whole = environment.assumed, batches(environment, runs)
    formula, size, number = policy.formula(bandit), len(whole[-1]), 1
    if formula and formula.code != formulas.SERIAL_DRAW:
        fewest = 8192 if formula.code == formulas.KL else 128  # KL bounds are shared among runs
        worthwhile = size * bandit.arms * bandit.horizon / _SCORES_A_PIECE
        number = int(min(worthwhile, max(2, min(_MOST_PIECES, runs // fewest)) / len(whole)))
        number = max(1, number, int(size * history_bytes(environment, policy) / _HISTORY_BYTES))
    return [Piece(part, batch) for batch in whole for part in _split(batch, number)]


def _split(runs: range, number: int) -> list[range]:
    cuts = (runs.start + len(runs) * part // number for part in range(number + 1))
    return [range(*ends) for ends in pairwise(dict.fromkeys(cuts))]


def history_bytes(environment: Environment, policy: Policy) -> float:
    """Of one run."""
    rows, pages, _ = histories.shapes(1, *environment.assumed.payouts.shape)
    return (8.0 * prod(rows) + 4 * prod(pages)) * policy.remembers


def working_bytes(environment: Environment, policy: Policy, runs: int) -> float:
    (arm_count, horizon), drawn = environment.assumed.payouts.shape, environment.means is None
    parts = pieces(environment, policy, runs)
    each = len(parts[-1].runs) * (100 * arm_count + history_bytes(environment, policy))
    each += 8 * horizon * (arm_count + 9 + 2 * drawn * len(parts[-1].batch))
    return (min(len(parts), threads.count()) + 1) * each + 8 * runs * arm_count * drawn


def oracle_rewards(
    environment: Environment,
    best: oracle.Oracle,
    means: np.ndarray,
    seed: int,
    batch: range,
    control: Control,
) -> np.ndarray:
    """[round, run of the batch], or one column that serves all."""
    if environment.means is not None:
        return best.reward.reshape(-1, 1)
    return cache.shared(
        ("oracle by run", environment.paying.key, seed, batch),
        lambda: oracle.by_run(environment.paying, means[batch.start : batch.stop], control),
        control,
    )


def played(
    environment: Environment,
    policy: Policy,
    runs: int,
    seed: int,
    best: oracle.Oracle,
    preparing: Control,
    control: Control,
    watch: Watch | None = None,
) -> Iterator[tuple[RunStates, Moments]]:
    """Each piece after its last round, in order."""
    bandit, parts = environment.assumed, pieces(environment, policy, runs)
    formula, horizon, truth = policy.formula(bandit), bandit.horizon, arms.known(environment.paying)
    agents = None if formula else policy.agents(bandit, preparing, seed)
    seconds_a_pull = 1e-8 * bandit.arms + policy.cost(bandit).per_choice
    watched = {round_ + 1 for round_ in (watch.rounds if watch else ())}

    def play(number: int) -> tuple[RunStates, Moments]:
        (own, batch), reporter = parts[number], reporters[number]
        targets = oracle_rewards(environment, best, means, seed, batch, control)
        if own != batch and environment.means is None:
            targets = targets[:, own.start - batch.start : own.stop - batch.start].copy()
        states = kernels.new_runs(
            seed, own.start, means[own.start : own.stop], horizon * policy.remembers
        )
        states = states._replace(received=np.zeros(len(own))) if watch else states
        results = (
            targets,
            kernels.new_moments(horizon, bandit.arms),
            kernels.workspace(bandit.arms, formula),
        )
        agent = agents(states, own.start) if agents else None
        stride = 1 if agent else 1 + int(_SECONDS_BETWEEN_CHECKS / (len(own) * seconds_a_pull))
        starts = {*range(1, horizon + 1, stride), horizon + 1, *watched}
        for round_, stop in pairwise(sorted(starts)):
            if agent:
                kernels.advance(agent(round_), truth, states, round_, *results)
            else:
                given = formula, arms.known(bandit), truth, states, seed, own.start
                kernels.play(*given, round_, stop, *results)
            if watch and stop in watched:
                watch.see(own, stop - 1, targets[stop - 2] - states.reward, states)
            reporter.report((stop - 1) / horizon)
        return states, results[1]

    with memory.reserve(working_bytes(environment, policy, runs), JOB, control):
        means, at_once = environment.draw_means(seed, runs), threads.count()
        for first in range(0, len(parts), at_once):
            numbers = range(first, min(first + at_once, len(parts)))
            together = control.part(first / len(parts), numbers.stop / len(parts))
            reporters = dict(zip(numbers, together.side_by_side([1] * len(numbers)), strict=True))
            yield from threads.parallel(play, numbers)


def curves(
    environment: Environment, best: oracle.Oracle, results: Iterable[tuple[int, Moments]]
) -> Curves:
    """From groups of runs, each with its size, merged as they come."""
    arm_count, horizon = environment.assumed.payouts.shape
    runs, pulled, (mean, spread) = 0, np.zeros((horizon, arm_count)), np.zeros((2, horizon, 3))
    for size, moments in results:
        away = moments.origins + moments.sums / size - mean
        spread += np.maximum(moments.squares - moments.sums**2 / size, 0)
        spread += away**2 * (runs * size / (runs + size))
        runs += size
        mean += away * (size / runs)
        pulled += moments.pulled
    values = dict(zip(_MEASURES, np.maximum(0, mean.T), strict=True))
    return Curves(
        "per-run" if environment.means is None else best.method,
        {**values, "pulls": np.cumsum(pulled, axis=0) / runs},
        dict(zip(_MEASURES, np.sqrt(spread.T / (runs * (runs - 1))), strict=True)),
    )

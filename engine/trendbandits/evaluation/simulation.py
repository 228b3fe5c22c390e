"""Evaluation by simulation, with the same draws for every policy.

A pull is credited with its expected payout μ·f, which has the same mean as the real payout and less
noise. Under the prior each run's regret is taken against that run's own oracle.
"""

from collections.abc import Callable
from itertools import count, pairwise

import numpy as np

from trendbandits import cache, threads
from trendbandits.backends.base import Backend
from trendbandits.control import Control
from trendbandits.evaluation import oracle
from trendbandits.evaluation.world import Curves, World
from trendbandits.kernels.simulation import Players, run_keys
from trendbandits.model.bandit import States
from trendbandits.policies.base import Player

JOB = "the simulation"
_MEASURES = ("regret", "reward", "greedy_gain")
_BATCH_CELLS = 1 << 17  # runs × arms
_BATCH_ORACLE_CELLS = 1 << 23  # runs × rounds


def batches(world: World, runs: int) -> list[tuple[int, int]]:
    """Ranges of runs. They set the sums' rounding, so they never depend on the threads."""
    arms, horizon = world.assumed.payouts.shape
    number = max(
        1 + (runs * arms >= 2000),
        -(-runs * arms // _BATCH_CELLS),
        -(-runs * horizon // _BATCH_ORACLE_CELLS) * (world.means is None),
    )
    return list(pairwise(runs * part // number for part in range(number + 1)))


def working_bytes(world: World, runs: int) -> float:
    arms, horizon = world.assumed.payouts.shape
    parts, drawn = batches(world, runs), world.means is None
    one_batch = parts[-1][1] - parts[-1][0]
    at_once = min(len(parts), threads.count()) * one_batch * (100 * arms + 8 * horizon * drawn)
    return at_once + 8 * runs * arms * drawn + 16 * len(parts) * horizon * (arms + 6)


def new_players(seed: int, first: int, means: np.ndarray) -> Players:
    """Runs from number `first` on, one for each row of `means`, before their first pull."""
    runs = len(means)
    pulls, successes = np.zeros((2, *means.shape), np.int32)
    keys = run_keys(seed, first, first + runs)
    return Players(keys, np.array(means, order="C"), pulls, successes, *np.zeros((2, runs)))


def curves(
    world: World,
    player_for: Callable[[int], Player],
    runs: int,
    seed: int,
    best: oracle.Oracle,
    backend: Backend,
    control: Control,
) -> Curves:
    """`player_for` gives the player of the batch that starts at a run."""
    (arms, horizon), xp = world.assumed.payouts.shape, backend.xp
    parts, rounds_done = batches(world, runs), count(1)

    def play(part: tuple[int, int]) -> list[np.ndarray]:
        players = new_players(seed, part[0], means[slice(*part)])
        targets = best.reward[:, None]
        if world.means is None:
            targets = cache.shared(
                ("oracle by run", world.paying.key, seed, part),
                lambda: oracle.by_run(world.paying, players.means, control),
                control,
            )
        players, targets, player = backend.put(players), backend.put(targets), player_for(part[0])
        pulled, (average, squares) = xp.zeros((horizon, arms)), xp.zeros((2, horizon, 3))
        for t in range(horizon):
            chances = player(t + 1)(States(t + 1, players.pulls, players.successes))
            pulled[t] = backend.advance(players, chances, payouts, t + 1)
            samples = xp.stack([targets[t] - players.reward, players.reward, players.greedy_gain])
            average[t] = samples.mean(axis=1)
            samples -= average[t, :, None]
            samples *= samples
            squares[t] = samples.sum(axis=1)
            control.report(next(rounds_done) / (horizon * len(parts)))
        return [backend.get(array) for array in (pulled, average, squares)]

    with backend.reserve(working_bytes(world, runs), JOB, control):
        means, payouts = world.draw_means(seed, runs), backend.put(world.paying.payouts)
        pulled, averages, squares = map(np.array, zip(*threads.parallel(play, parts), strict=True))
    sizes = np.diff(parts)[:, :, None]
    mean = (sizes * averages).sum(axis=0) / runs
    spread = (squares + sizes * (averages - mean) ** 2).sum(axis=0)
    values = dict(zip(_MEASURES, np.maximum(0, mean.T), strict=True))
    return Curves(
        "per-run" if world.means is None else best.method,
        {**values, "pulls": np.cumsum(pulled.sum(axis=0), axis=0) / runs},
        dict(zip(_MEASURES, np.sqrt(spread.T / (runs * (runs - 1))), strict=True)),
    )

"""Evaluation by simulation, with the same draws for every policy.

A pull is credited with its expected payout μ·f, which has the same mean as the real payout and less
noise. Under the prior each run's regret is taken against that run's own oracle.
"""

from collections.abc import Callable
from itertools import count, pairwise
from typing import Any

import numpy as np

from trendbandits import backends
from trendbandits.backends.base import Backend
from trendbandits.backends.gpu import Gpu
from trendbandits.evaluation import oracle
from trendbandits.evaluation.environment import Curves, Environment
from trendbandits.kernels.simulation import Players, run_keys
from trendbandits.model.bandit import States
from trendbandits.policies.base import Player
from trendbandits.runtime import cache, threads
from trendbandits.runtime.control import Control

JOB = "the simulation"
_MEASURES = ("regret", "reward", "greedy_gain")
_BATCH_CELLS = 1 << 17  # runs × arms
_BATCH_ORACLE_CELLS = 1 << 23  # runs × rounds
_ORACLE_CELLS_A_CELL = 4  # on a card


def batches(environment: Environment, runs: int) -> list[tuple[int, int]]:
    """Ranges of runs. They set the sums' rounding, so they never depend on the threads."""
    arms, horizon = environment.assumed.payouts.shape
    number = max(
        1 + (runs * arms >= 2000),
        -(-runs * arms // _BATCH_CELLS),
        -(-runs * horizon // _BATCH_ORACLE_CELLS) * (environment.means is None),
    )
    return list(pairwise(runs * part // number for part in range(number + 1)))


def _teams(environment: Environment, runs: int, backend: Backend) -> list[list[tuple[int, int]]]:
    """The batches that play as one: each alone on the CPU, and on a card as many as fit."""
    arms, horizon = environment.assumed.payouts.shape
    parts, size = batches(environment, runs), 1
    if isinstance(backend, Gpu):
        cells_a_run = arms + horizon // _ORACLE_CELLS_A_CELL * (environment.means is None)
        size = max(1, backend.cells // cells_a_run // (parts[-1][1] - parts[-1][0]))
    return [parts[first : first + size] for first in range(0, len(parts), size)]


def working_bytes(environment: Environment, runs: int, batches_at_once: int | None = None) -> float:
    arms, horizon = environment.assumed.payouts.shape
    parts, drawn = batches(environment, runs), environment.means is None
    playing = min(len(parts), batches_at_once or threads.count()) * (parts[-1][1] - parts[-1][0])
    at_once = playing * (100 * arms + 8 * horizon * drawn)
    return at_once + 8 * runs * arms * drawn + 16 * len(parts) * horizon * (arms + 6)


def new_players(seed: int, first: int, means: np.ndarray) -> Players:
    """Runs from number `first` on, one for each row of `means`, before their first pull."""
    runs = len(means)
    pulls, successes = np.zeros((2, *means.shape), np.int32)
    keys = run_keys(seed, first, first + runs)
    return Players(keys, np.array(means, order="C"), pulls, successes, *np.zeros((2, runs)))


def curves(
    environment: Environment,
    player_for: Callable[[int], Player],
    runs: int,
    seed: int,
    best: oracle.Oracle,
    backend: Backend,
    control: Control,
) -> Curves:
    """`player_for` gives the player of the batch that starts at a run."""
    (arms, horizon), xp = environment.assumed.payouts.shape, backend.xp
    teams, rounds_done = _teams(environment, runs, backend), count(1)
    card = backend if isinstance(backend, Gpu) else None

    def row_sums(samples: Any) -> Any:
        return card.row_sums(samples, arms) if card else samples.sum(axis=1)

    def oracle_by_run(part: tuple[int, int]) -> np.ndarray:
        return cache.shared(
            ("oracle by run", environment.paying.key, seed, part),
            lambda: oracle.by_run(environment.paying, means[slice(*part)], control),
            control,
        )

    def play(team: list[tuple[int, int]]) -> list[np.ndarray]:
        first, stop = team[0][0], team[-1][1]
        players = backend.put(new_players(seed, first, means[first:stop]))
        player, drawn = player_for(first), environment.means is None
        rewards = threads.parallel(oracle_by_run, team) if drawn else [best.reward[:, None]]
        targets = xp.hstack([*map(backend.put, rewards)]) if rewards[1:] else backend.put(*rewards)
        pulled, (average, squares) = xp.zeros((horizon, arms)), xp.zeros((2, horizon, 3))
        for t in range(horizon):
            chances = player(t + 1)(States(t + 1, players.pulls, players.successes))
            pulled[t] = backend.advance(players, chances, payouts, t + 1)
            samples = xp.stack([targets[t] - players.reward, players.reward, players.greedy_gain])
            average[t] = row_sums(samples) / (stop - first)
            samples -= average[t, :, None]
            samples *= samples
            squares[t] = row_sums(samples)
            control.report(next(rounds_done) / (horizon * len(teams)))
        return [backend.get(array) for array in (pulled, average, squares)]

    size = working_bytes(environment, runs, len(teams[0]) if card else None)
    with (
        backend.reserve(0 if card else size, JOB, control),  # a card always has room for one team
        backends.reserve_on_host(backend, size, JOB, control),
    ):
        means, payouts = environment.draw_means(seed, runs), backend.put(environment.paying.payouts)
        played = list(map(play, teams)) if card else threads.parallel(play, teams)
    pulled, averages, squares = map(np.array, zip(*played, strict=True))
    sizes = np.array([team[-1][1] - team[0][0] for team in teams])[:, None, None]
    mean = (sizes * averages).sum(axis=0) / runs
    spread = (squares + sizes * (averages - mean) ** 2).sum(axis=0)
    values = dict(zip(_MEASURES, np.maximum(0, mean.T), strict=True))
    return Curves(
        "per-run" if environment.means is None else best.method,
        {**values, "pulls": np.cumsum(pulled.sum(axis=0), axis=0) / runs},
        dict(zip(_MEASURES, np.sqrt(spread.T / (runs * (runs - 1))), strict=True)),
    )

"""Simulation on a card: a thread plays a whole run, with the very draws of the CPU."""

from collections.abc import Iterator

import numpy as np

from trendbandits.backends import choosers
from trendbandits.backends.card import LAUNCH_WORK
from trendbandits.backends.choosers import Choosers
from trendbandits.backends.gpu import Gpu
from trendbandits.evaluation import simulation
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.oracle import Oracle
from trendbandits.kernels import arms, cuda, draws, histories
from trendbandits.kernels.simulation import Moments, new_runs
from trendbandits.policies.base import Policy
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control

_BYTES_A_SAMPLE = 17
_BUSY_THREADS = 2000  # fewer runs than this leave a launch no shorter
_RUNS_A_SUMMING_THREAD = 32
_SECONDS_A_PLAIN_SCORE = 1.5e-8  # on the CPU


def effort(environment: Environment, policy: Policy) -> float:
    """A score's cost, in those of UCB1."""
    bandit = environment.assumed
    return max(1.0, policy.cost(bandit).per_choice / bandit.arms / _SECONDS_A_PLAIN_SCORE)


def played(
    environment: Environment,
    policy: Policy,
    runs: int,
    seed: int,
    best: Oracle,
    card: Gpu,
    preparing: Control,
    control: Control,
) -> Iterator[tuple[int, Moments]]:
    """Groups of runs, as many at once as half of the scratch holds."""
    bandit, xp, drawn = environment.assumed, card.xp, environment.means is None
    (arm_count, horizon), rule = bandit.payouts.shape, policy.on_card(bandit, card, preparing)
    whole_runs, remembered = (
        policy.formula(bandit) is not None,
        simulation.history_bytes(environment, policy),
    )
    each = 64 + 20 * arm_count + 8 * horizon * drawn + remembered
    size = max(1, min(runs, int(card.scratch / 2 / each)))
    work = max(size, _BUSY_THREADS) * arm_count * effort(environment, policy)
    stride = min(card.scratch / 2 / (_BYTES_A_SAMPLE * size), LAUNCH_WORK / work, horizon)
    stride = max(1, int(stride))

    def oracle_rewards(group: range) -> np.ndarray:
        return np.hstack(
            [
                simulation.oracle_rewards(environment, best, means, seed, batch, control)[
                    :, max(0, group.start - batch.start) * drawn : group.stop - batch.start
                ]
                for batch in simulation.batches(environment, runs)
                if batch.start < group.stop and group.start < batch.stop
            ][: None if drawn else 1]
        )

    def play(group: range, control: Control) -> Moments:
        count, start = len(group), new_runs(seed, group.start, means[group.start : group.stop])
        given = (
            start.keys,
            start.means,
            cuda.packed(arms.known(environment.paying)),
            draws.ZIGGURATS,
        )
        policies = Choosers(card, bandit, [rule], *given, oracle_rewards(group), scored=False)
        (keys, own_means, truth, ziggurats, targets), oracles = policies.sent, count if drawn else 1
        pulls, successes = (xp.zeros(count * arm_count, np.int32) for _ in range(2))
        shapes = histories.shapes(count if remembered else 1, arm_count, horizon * bool(remembered))
        kept = xp.zeros(count), *map(xp.zeros, shapes, (float, np.int32, np.int32))
        state = keys, own_means, pulls, successes, count, *kept, policies.assumed, truth, ziggurats
        samples = [xp.empty((stride, count), type_) for type_ in (float, float, np.uint8)]
        sums, slices = (
            xp.zeros((horizon, arm_count + 9)),
            -(-count // (cuda.THREADS * _RUNS_A_SUMMING_THREAD)),
        )
        for first in range(1, horizon + 1, stride):
            stop = min(first + stride, horizon + 1)
            if whole_runs:
                card.launch(
                    "play", arm_count, count, *state, *policies.unready(first), stop, *samples
                )
            for round_ in range(first, first if whole_runs else stop):
                tables = policies.for_runs(round_, pulls, successes, count)
                rows = (array[round_ - first] for array in samples)
                card.launch("play", arm_count, count, *state, *tables, round_ + 1, *rows)
                control.check()
            summed = count, targets[(first - 1) * oracles :], oracles, slices, sums[first - 1 :]
            card.launch(
                "sum_runs", arm_count, (stop - first) * slices * cuda.THREADS, *samples, *summed
            )
            card.keep_up((stop - first) * work)
            control.report((stop - 1) / horizon)
        return Moments(*np.split(card.get(sums), arm_count + np.array([0, 3, 6]), axis=1))

    on_host = 3 * size * (each - remembered) + 8 * runs * arm_count * drawn
    with (
        card.reserve(0 if whole_runs else choosers.table_bytes(bandit), simulation.JOB, control),
        memory.reserve(on_host, simulation.JOB, control),
    ):
        means = environment.draw_means(seed, runs)
        for first in range(0, runs, size):
            group = range(first, min(first + size, runs))
            yield len(group), play(group, control.part(first / runs, group.stop / runs))

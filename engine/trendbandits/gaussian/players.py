"""Simulated semi-uniform players, who see only their own samples."""

import numpy as np

from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.quadrature import Floats
from trendbandits.gaussian.schedules import Curve
from trendbandits.runtime.control import Control


def simulate(
    arms: Arms, exploration: Floats, runs: int, seed: int, control: Control | None = None
) -> Curve:
    """In round t, sample any arm with chance `exploration[t - 1]`, and otherwise the leader.

    Every run starts from its own draw of the samples so far. The random numbers depend on the
    seed alone, so players that share a seed share their luck.
    """
    control, random, rounds = control or Control(), np.random.default_rng(seed), len(exploration)
    run, gaps = np.arange(runs), arms.gaps
    counts = np.tile(arms.counts[:, None], runs)  # (arm, run)
    noise = arms.spreads(arms.counts)[:, None] * random.standard_normal(counts.shape)
    chances, mean_counts = np.empty((2, rounds + 1, len(arms)))
    for t in range(rounds + 1):
        control.report(t / max(rounds, 1))
        estimates = noise - gaps[:, None]
        leads = estimates == estimates.max(axis=0)
        chances[t] = leads @ (1 / leads.sum(axis=0)) / runs
        mean_counts[t] = counts.mean(axis=1)
        if t < rounds:
            # Tied leaders have σ = 0 and equal means, so which one is sampled changes nothing.
            explores = random.random(runs) < exploration[t]
            arm = np.where(explores, random.integers(len(arms), size=runs), leads.argmax(axis=0))
            counts[arm, run] += 1
            sample = arms.sds[arm] * random.standard_normal(runs)
            noise[arm, run] += (sample - noise[arm, run]) / counts[arm, run]

    chances /= chances.sum(axis=1, keepdims=True)
    variance = (chances * (gaps - (chances @ gaps)[:, None]) ** 2).sum(axis=1)
    return Curve(
        arms.gain(chances),
        chances,
        mean_counts,
        falls=np.empty(0, np.intp),
        gain_se=np.sqrt(variance / (runs - 1)),
        chances_se=np.sqrt(chances * (1 - chances) / (runs - 1)),
    )

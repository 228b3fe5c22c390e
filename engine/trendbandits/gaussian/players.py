"""Simulated players, who see only their own samples."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from trendbandits.gaussian import exact
from trendbandits.gaussian.exact import Curve
from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.quadrature import Floats
from trendbandits.gaussian.samples import ArmByRun, Samples, SamplesInDetail
from trendbandits.runtime.control import Control


class Sampler(NamedTuple):
    """In round t, samples any arm with chance `exploration[t - 1]`, and otherwise its `choice`."""

    exploration: Floats
    choice: Callable[[Any, int], ArmByRun]  # from the samples, and the rounds played
    samples: type[Samples] = Samples


def leader(samples: Samples, _: int) -> ArmByRun:
    # Tied leaders have σ = 0 and equal means, so which one is sampled changes nothing.
    return samples.means.argmax(axis=0)


def estimated_optik(samples: SamplesInDetail, _: int) -> ArmByRun:
    """optiK on the sample means and standard deviations, once every arm has two samples."""
    counts = samples.counts
    if counts.min() < 2:  # in all runs alike
        return counts.argmin(axis=0)
    estimated = Arms(means=samples.means.T, sds=samples.sds.T, counts=counts.T)
    return exact.optik(estimated, estimated.counts)


def play(arms: Arms, player: Sampler, runs: int, seed: int, control: Control) -> Iterator[Any]:
    """The samples at the start and after each round.

    The random numbers depend on the seed alone, so players that share a seed share their luck.
    """
    random = np.random.default_rng(seed)
    samples = player.samples(arms, runs, random)
    yield samples
    for t, chance in enumerate(player.exploration):
        control.report(t / len(player.exploration))
        explores = random.random(runs) < chance
        any_arm = random.integers(len(arms), size=runs)
        samples.draw(np.where(explores, any_arm, player.choice(samples, t)))
        yield samples


def simulate(arms: Arms, player: Sampler, runs: int, seed: int, control: Control) -> Curve:
    chances = np.empty((len(player.exploration) + 1, len(arms)))
    mean_counts = np.empty_like(chances)
    for t, samples in enumerate(play(arms, player, runs, seed, control)):
        means = samples.means
        leads = means == means.max(axis=0)
        chances[t] = leads @ (1 / leads.sum(axis=0)) / runs
        mean_counts[t] = samples.counts.mean(axis=1)

    chances /= chances.sum(axis=1, keepdims=True)
    variance = (chances * (arms.gaps - (chances @ arms.gaps)[:, None]) ** 2).sum(axis=1)
    return Curve(
        gain=arms.gain(chances),
        chances=chances,
        counts=mean_counts,
        falls=np.empty(0, np.intp),
        gain_se=np.sqrt(variance / (runs - 1)),
        chances_se=np.sqrt(chances * (1 - chances) / (runs - 1)),
    )

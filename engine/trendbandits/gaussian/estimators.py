"""Three estimators of μ_g that need nothing but the samples.

- highest: the highest sample mean. It is biased upwards, by the winner's curse.
- plug-in: Σ P̂_k·x̄_k, with P̂_k from the sample means and standard deviations.
- split: picks an arm on its odd samples, and measures it on its even ones. On a fixed schedule it
  is unbiased for the μ_g of the odd samples alone.

The last two need two samples of every arm.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.players import Sampler, play
from trendbandits.gaussian.quadrature import Floats, chances_of_highest
from trendbandits.gaussian.samples import SamplesInDetail
from trendbandits.runtime.control import Control

Estimator = Literal["highest", "plug-in", "split"]
ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
MOST_ROUNDS = 24  # at which they are taken, since the plug-in integrates once a run


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each estimator's mean and deviation over the runs. NaN where one has too few samples."""

    rounds: NDArray[np.intp]
    means: dict[Estimator, Floats]
    sds: dict[Estimator, Floats]


def estimate(samples: SamplesInDetail) -> dict[Estimator, Floats]:
    """Each estimator in each run, less the best true mean."""
    means = samples.means
    plug_in = split = np.full(means.shape[1], np.nan)
    if samples.counts.min() >= 2:
        chances = chances_of_highest(means.T, (samples.sds / np.sqrt(samples.counts)).T)
        plug_in = (chances * means.T).sum(axis=1)
        picking, measuring = samples.halves
        split = np.take_along_axis(measuring, picking.argmax(axis=0)[None], axis=0)[0]
    return {"highest": means.max(axis=0), "plug-in": plug_in, "split": split}


def follow(arms: Arms, player: Sampler, runs: int, seed: int, control: Control) -> Estimates:
    # Closer together at the start, where the curves bend.
    places = len(player.exploration) * np.linspace(0, 1, MOST_ROUNDS) ** 2
    rounds = np.unique(np.ceil(places).astype(np.intp))
    played = play(arms, player._replace(samples=SamplesInDetail), runs, seed, control)
    found = [estimate(samples) for t, samples in enumerate(played) if t in rounds]
    each = {name: np.array([row[name] for row in found]) for name in ESTIMATORS}
    return Estimates(
        rounds,
        {name: arms.means.max() + values.mean(axis=1) for name, values in each.items()},
        {name: values.std(axis=1, ddof=1) for name, values in each.items()},
    )

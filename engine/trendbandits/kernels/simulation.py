"""One round of many simulated runs on the CPU.

Every random number is a hash of (seed, run, stream, count), so no result depends on the order of
the work. Stream a is arm a's outcomes, counted by its own pulls; the last stream breaks ties.
"""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, unsigned

CHOICE_STREAM = 255


class Players(NamedTuple):
    keys: Any  # [run], uint64, from `run_keys`
    means: Any  # [run, arm]
    pulls: Any  # [run, arm], int32
    successes: Any  # [run, arm], int32
    reward: Any  # [run]: the sum of μ·f over the pulls so far
    greedy_gain: Any  # [run]


@inline
def _mix(key: int, count: int) -> int:
    """Output number `count` of the SplitMix64 generator that starts at `key`."""
    z = unsigned(key) + unsigned(count) * unsigned(0x9E3779B97F4A7C15)
    z = (z ^ (z >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return z ^ (z >> unsigned(31))


@kernel
def run_keys(seed: int, first: int, stop: int) -> np.ndarray:
    keys = np.empty(stop - first, np.uint64)
    for run in range(first, stop):
        keys[run - first] = _mix(_mix(seed, 1), run + 1)
    return keys


@kernel
def uniform(key: int, stream: int, count: int) -> float:
    return signed(_mix(key, (count << 8) + stream + 1) >> unsigned(11)) * 2.0**-53


@kernel
def advance(players: Players, chances: np.ndarray, payouts: np.ndarray, round_: int) -> np.ndarray:
    """Make one pull in every run. Returns how many runs pulled each arm."""
    keys, means, pulls, successes, reward, greedy_gain = players
    runs, arms = pulls.shape
    pulled = np.zeros(arms)
    for run in range(unsigned(runs)):
        draw, below, chosen = uniform(keys[run], CHOICE_STREAM, round_), 0.0, 0
        for arm in range(unsigned(arms)):
            # The last arm with a chance takes what rounding leaves over.
            chosen = signed(arm) if (chances[run, arm] > 0) & (below <= draw) else chosen
            below += chances[run, arm]
        at = unsigned(chosen)
        n = signed(pulls[run, at])
        successes[run, at] += uniform(keys[run], chosen, n) < means[run, at]
        pulls[run, at] += 1
        reward[run] += means[run, at] * payouts[at, unsigned(n)]
        pulled[at] += 1

        best, gain, tied = -1.0, 0.0, 0.0
        for arm in range(unsigned(arms)):
            rate = successes[run, arm] / pulls[run, arm]  # NaN if untried, which fails both tests
            stays, joins = not rate > best, rate >= best
            gain, tied = gain * stays + means[run, arm] * joins, tied * stays + joins
            best = best if stays else rate
        greedy_gain[run] = gain / tied
    return pulled

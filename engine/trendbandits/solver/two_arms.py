"""Two arms on the CPU: the tiles of `kernels.two_arms`, in waves."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from trendbandits.kernels import arms, counting
from trendbandits.kernels.run_lengths import RunLengths
from trendbandits.kernels.two_arms import DIAGONALS, LEVELS, TilePolicy, advance_tile, gather, slots
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control

_CACHE_LINE = 64


def value_bytes(bandit: Bandit) -> float:
    layout = slots(bandit.horizon, bandit.kinds == (0, 0))
    return 8.0 * layout.sides * layout.offsets[-1]


def induct(bandit: Bandit, keep_policy: bool, control: Control) -> tuple[float, list[RunLengths]]:
    """The Bayes value, and the policy of each round if it is kept."""
    horizon, room = bandit.horizon, np.zeros(int(value_bytes(bandit)) // 8 + _CACHE_LINE)
    values = room[-room.ctypes.data % _CACHE_LINE // 8 :]
    given = values, slots(horizon, bandit.kinds == (0, 0)), arms.believed(bandit), keep_policy
    diagonals, levels = range(1, horizon + 1, DIAGONALS), range(1, horizon + 1, LEVELS)
    done, states = 0, counting.states_per_stage(bandit.kinds, horizon - 1).sum()
    by_level: dict[int, list[TilePolicy]] = defaultdict(list)
    for wave in range(len(diagonals) + len(levels) - 1):
        # A tile needs its two neighbours in the wave before.
        tiles = [
            (diagonals[wave - number], level)
            for number, level in enumerate(levels)
            if 0 <= wave - number < len(diagonals) and level < diagonals[wave - number] + DIAGONALS
        ]
        advanced = threads.parallel(lambda tile: advance_tile(*given, *tile), tiles)
        for (_, level), (updated, *policy) in zip(tiles, advanced, strict=True):
            done += updated
            by_level[level].append(TilePolicy(*policy))
        control.report(float(done / states))
    kept = levels[::-1] if keep_policy else ()
    bands = threads.parallel(lambda level: _by_stage(by_level.pop(level)), kept)
    return float(values[0]), [stage for band in bands for stage in band]


def _by_stage(tiles: list[TilePolicy]) -> list[RunLengths]:
    """The policies of the stages that these tiles cover, by rising pulls."""
    blocks, starts, masks = map(np.concatenate, zip(*tiles, strict=True))
    order = np.lexsort(blocks[:, 1::-1].T)
    pulls, lengths, firsts = blocks[order, 0], blocks[order, 2], blocks[:, 2].cumsum()[order]
    starts, masks = (gather(runs, firsts - lengths, lengths) for runs in (starts, masks))
    first = np.cumulative_sum(lengths, include_initial=True)
    edges = np.searchsorted(pulls, np.arange(pulls[0], pulls[-1] + 2))
    return [
        RunLengths(first[a : b + 1] - first[a], *(x[first[a] : first[b]] for x in (starts, masks)))
        for a, b in pairwise(edges)
    ]

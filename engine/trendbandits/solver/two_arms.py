"""The value alone for two arms on the CPU: the tiles of `kernels.two_arms`, in waves."""

import numpy as np

from trendbandits.kernels import counting
from trendbandits.kernels.two_arms import DIAGONALS, LEVELS, advance_tile, slots
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control

_CACHE_LINE = 64


def value_bytes(bandit: Bandit) -> float:
    return 8.0 * slots(bandit.horizon, _alike(bandit))[1][-1]


def value(bandit: Bandit, control: Control) -> float:
    horizon, alike = bandit.horizon, _alike(bandit)
    widths, offsets = slots(horizon, alike)
    room = np.zeros(offsets[-1] + _CACHE_LINE)
    values = room[-room.ctypes.data % _CACHE_LINE // 8 :]
    given = values, widths, offsets, bandit.payouts, bandit.priors, alike
    diagonals, levels = range(1, horizon + 1, DIAGONALS), range(1, horizon + 1, LEVELS)
    done, states = 0, counting.states_per_stage(bandit.kinds, horizon - 1).sum()
    for wave in range(len(diagonals) + len(levels) - 1):
        # A tile needs its two neighbours in the wave before.
        tiles = [
            (diagonals[wave - number], level)
            for number, level in enumerate(levels)
            if 0 <= wave - number < len(diagonals) and level < diagonals[wave - number] + DIAGONALS
        ]
        done += sum(threads.parallel(lambda tile: advance_tile(*given, *tile), tiles))
        control.report(float(done / states))
    return float(values[0])


def _alike(bandit: Bandit) -> bool:
    return bandit.kinds == (0, 0)

"""The planning policies' guard: which arms are not ruled out by their sure values."""

from functools import lru_cache, partial
from itertools import count

import numpy as np

from trendbandits.kernels import outcomes, planning, sure_pairs
from trendbandits.kernels.tolerances import TIE
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control

_BAND_VALUES = 1 << 20  # of one kind, unless a single round has more
_VALUES_A_STATE = 64  # with fewer states than that, each is found sooner by itself
_CELLS_BETWEEN_CHECKS = 2e7


class Guard:
    """With a `margin` of 1 no arm is ruled out."""

    def __init__(self, bandit: Bandit, margin: float, control: Control) -> None:
        self._bandit = bandit
        self._margin = margin
        self._tables = outcomes.believed(bandit)
        self._kinds = np.array(bandit.kinds)
        self._band = lru_cache(maxsize=1)(partial(filled_band, bandit, control=control))

    def allowed(self, pulls: np.ndarray, successes: np.ndarray, remaining: int) -> np.ndarray:
        """[state, arm]: whether its sure value is within the margin of the highest."""
        if self._margin >= 1:
            return np.ones(pulls.shape, bool)
        played = self._bandit.horizon - remaining
        if self._bandit.arms == 2 and len(pulls) * _VALUES_A_STATE > _values_after(played):
            band = self._band(_band_around(played))
            sure = sure_pairs.look_up(band, self._kinds, pulls, successes)
        else:
            sure = planning.sure_values(self._tables, pulls, successes, remaining)
        return planning.near_the_highest(sure, share=(1 - self._margin) * (1 - TIE))


def filled_band(bandit: Bandit, played: range, control: Control) -> sure_pairs.Band:
    """The sure values of two arms, after each of these numbers of pulls."""
    played = range(played.start, min(played.stop, bandit.horizon))
    tables = outcomes.believed(bandit)
    kinds = bandit.one_of_each_kind.arms
    band = sure_pairs.empty_band(played, kinds)
    at_once = 1 + int(_CELLS_BETWEEN_CHECKS / (played.stop * bandit.horizon**2))
    for arm in range(kinds):
        for start in range(0, played.stop, at_once):
            control.check()
            sure_pairs.fill(band, tables, arm, start, stop=min(start + at_once, played.stop))
    return band


@lru_cache(maxsize=1024)
def _values_after(played: int) -> int:
    return int(sure_pairs.block_sizes(range(played, played + 1)).sum())


@lru_cache(maxsize=1024)
def _band_around(played: int) -> range:
    """Bands start short, so that a few runs, which soon need no table, pay for little of one."""
    start = 0
    size = 0
    for pulls in count():
        size += _values_after(pulls)
        if pulls > start and (pulls > 2 * start or size > _BAND_VALUES):
            if pulls > played:
                break
            start = pulls
            size = _values_after(pulls)
    return range(start, pulls)

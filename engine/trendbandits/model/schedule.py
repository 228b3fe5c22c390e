"""When a choice is fixed, and when its outcome is seen."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Schedule:
    """Each round chooses one pull, and sees its outcome before the next round chooses.

    So the round follows from the pulls made. Code that needs the one from the other asks here.
    Rounds count from 1.
    """

    horizon: int  # pulls in all

    @property
    def rounds(self) -> range:
        return range(1, self.horizon + 1)

    def round_after(self, pulls: int | np.ndarray) -> int:
        """The round that chooses next, after so many pulls in all or by arm."""
        made = pulls.sum() if isinstance(pulls, np.ndarray) else pulls
        return int(made) + 1

    def pulls_before(self, round_: int) -> int:
        return round_ - 1

    def remaining(self, round_: int) -> int:
        """The pulls that are left when a round begins, its own among them."""
        return self.horizon - self.pulls_before(round_)

    def rest_after(self, pulls: int | np.ndarray) -> "Schedule":
        """The schedule of what is left to play."""
        return Schedule(self.remaining(self.round_after(pulls)))

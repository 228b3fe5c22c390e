"""When a choice is fixed, and when its outcome is seen."""

import math
from dataclasses import dataclass

import numpy as np

from trendbandits.words import counted


@dataclass(frozen=True)
class Schedule:
    """Each round gives out one batch of pulls, of which the last may be shorter. They count from 1.

    A batch's outcomes are seen at the end of the round `delay` rounds later. So with no delay the
    next round knows them. Code that needs the round from the pulls, or the reverse, asks here.
    """

    horizon: int  # pulls in all
    batch: int = 1
    delay: int = 0
    floor: float = 0.0  # the least share of a batch that each arm gets
    # By arm: pulls that were made before the first round, and whose outcomes are still to come.
    pending: tuple[int, ...] = ()

    @property
    def in_batches(self) -> bool:
        """Whether it is anything but one pull at a time, each seen before the next."""
        return self.batch > 1 or self.delay > 0 or any(self.pending)

    @property
    def rounds(self) -> range:
        return range(1, math.ceil(self.horizon / self.batch) + 1)

    @property
    def ends(self) -> np.ndarray:
        """[round]: the pulls made when it ends."""
        return np.minimum(self.batch * np.arange(1, len(self.rounds) + 1), self.horizon)

    def round_after(self, pulls: int | np.ndarray) -> int:
        """The round that chooses next, after so many pulls in all or by arm."""
        made = pulls.sum() if isinstance(pulls, np.ndarray) else pulls
        return int(made) // self.batch + 1

    def pulls_before(self, round_: int) -> int:
        return (round_ - 1) * self.batch

    def remaining(self, round_: int) -> int:
        """The pulls that are left when a round begins, its own among them."""
        return self.horizon - self.pulls_before(round_)

    def size(self, round_: int) -> int:
        """The pulls of a round."""
        return min(self.batch, self.remaining(round_))

    def least(self, round_: int, arms: int) -> int:
        """The pulls of a round that the floor keeps for each arm, as far as they go round."""
        size = self.size(round_)
        return min(math.ceil(self.floor * size * (1 - 1e-12)), size // arms)

    def free(self, round_: int, arms: int) -> int:
        """The pulls of a round that the floor leaves to the policy."""
        return self.size(round_) - arms * self.least(round_, arms)

    def teaches(self, round_: int) -> bool:
        """Whether a round's outcomes come in time for a later choice."""
        return round_ + self.delay < len(self.rounds)

    def rest_after(self, pulls: int | np.ndarray) -> "Schedule":
        """The schedule of what is left to play."""
        left = self.remaining(self.round_after(pulls))
        return Schedule(left, batch=self.batch, delay=self.delay, floor=self.floor)

    def in_words(self) -> str:
        """A sentence, such as "30 batches of 20,000 pulls, each seen 1 batch late."."""
        words = f"{_batches(len(self.rounds))} of {counted(self.size(1), 'pull')}"
        if self.delay:
            words += f", each seen {_batches(self.delay)} late"
        if self.floor:
            words += f", with at least {100 * self.floor:.3g}% for every arm"
        return f"{words}."


def _batches(count: int) -> str:
    return "1 batch" if count == 1 else f"{count:,} batches"

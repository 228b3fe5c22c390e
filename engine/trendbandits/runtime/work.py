"""Work as counts of units. `rates` lists the units, and is all that knows how long one takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    seconds: float
    on_card: bool = False  # whether it takes longer on a weaker card


@dataclass(frozen=True)
class Work:
    """How many of each unit a job does one after the other."""

    counts: Mapping[Unit, float]

    def __add__(self, other: "Work") -> "Work":
        counts = dict(self.counts)
        for unit, count in other.counts.items():
            counts[unit] = counts.get(unit, 0.0) + count
        return Work(counts)

    def __mul__(self, times: float) -> "Work":
        return Work({unit: count * float(times) for unit, count in self.counts.items()})

    def shared_among(self, threads: float) -> "Work":
        """The part that falls to each of so many threads."""
        return self * (1 / threads)

    def seconds(self, card_slowness: float = 1.0) -> float:
        """Nominal seconds, on the machine that the rates were fitted on. See `pace`."""
        total = 0.0
        for unit, count in self.counts.items():
            slowness = card_slowness if unit.on_card else 1.0
            total += count * unit.seconds * slowness
        return total


NO_WORK = Work({})


def lesser(first: Work, second: Work) -> Work:
    """The quicker of two ways to do one thing."""
    return min(first, second, key=Work.seconds)

"""Seconds on an H100, fitted to the measurements in docs/gpu.md. `Card.slowness` scales the work.

A round costs the host some launches, whatever its size.
"""

from typing import NamedTuple

SECONDS_TO_OPEN = 2.3  # importing CuPy, starting CUDA and loading the kernels


class Work(NamedTuple):
    host: float = 0.0
    card: float = 0.0

    def plus(self, *others: "Work") -> "Work":
        return Work(*map(sum, zip(self, *others, strict=True)))

    def seconds(self, slowness: float) -> float:
        return self.host + slowness * self.card


def solving(rounds: int, cells: float, *, copied_out: bool = False) -> Work:
    """`cells` are states × arms."""
    if copied_out:
        return Work(3e-4 * rounds + 3.3e-11 * cells, 4e-12 * cells)
    return Work(1.2e-4 * rounds, 4e-12 * cells)


def bracketing(launches: int, entries_by_prices: float) -> Work:
    return Work(3e-5 * launches, 7e-12 * entries_by_prices)


def walking(rounds: int, cells: float) -> Work:
    return Work(1e-4 * rounds, 3e-12 * cells)


def tallying(rounds: int, cells: float) -> Work:
    return Work(1e-4 * rounds, 1.2e-11 * cells)


def simulating(rounds: int, runs: int, arms: int, effort: float) -> Work:
    """`effort` is a score's cost in those of UCB1. Few runs are bound by one thread's pace."""
    return Work(2e-3 + 3e-8 * runs * arms, effort * rounds * arms * (1.5e-7 + 1e-11 * runs))

"""Checks the GPU against the CPU, then times the solver on it.

    python benchmarks/gpu.py [ARMSxHORIZON ...]

Exits with 1 if the two disagree. A missed target is only printed.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

import trendbandits as tb
from trendbandits import backends
from trendbandits.backends.gpu import Gpu
from trendbandits.policies import POLICIES
from trendbandits.runtime import cache, memory

TARGETS = {"4x50": 0.02, "4x100": 1.0, "3x300": 5.0, "2x1000": 0.5}  # seconds on an H100
TOLERANCE = 1e-9
BYTES_A_STATE = 16  # the least that a stage can move: each value is written once and read once
LONGEST_CPU_CHECK = 90  # seconds, by the estimate
GEAR = tb.Arm(tb.trends.Gear(7, 5), (2, 1.5))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def solved(problem: tb.Problem, backend: str) -> np.ndarray:
    """The value, and the best arms as a bit mask in a few hundred random states."""
    solution, rng, arms = tb.solve(problem, backend), np.random.default_rng(0), len(problem.arms)
    played = rng.integers(problem.horizon, size=200)
    counts = rng.multinomial(played, rng.dirichlet(np.ones(2 * arms), played.size)).tolist()
    masks = [sum(1 << arm for arm in solution.best_arms(c[:arms], c[arms:])) for c in counts]
    return np.array([solution.value, *masks])


def curves(problem: tb.Problem, means: Any, method: str, runs: int, backend: str) -> np.ndarray:
    names = [name for name, policy in POLICIES.items() if policy.on_gpu]
    result = tb.evaluate(problem, names, means, method, runs=runs, backend=backend)
    return np.concatenate([array.values.ravel() for array in result.values()])


def bounds(horizon: int, backend: str) -> np.ndarray:
    """The exact indices, clipped to the table's bounds. A wrong bound changes them."""
    table, remaining = tb.GittinsTable(GEAR, horizon, backend), 1 + horizon // 8
    return np.nan_to_num(np.clip(table.exact(remaining), *table.bounds(remaining)))


def checks(horizon: int) -> Iterator[tuple[str, Callable[[str], np.ndarray]]]:
    two, three = tb.Problem([GEAR] * 2, horizon), tb.Problem([GEAR, tb.Arm(), GEAR], horizon // 4)
    runs = 2 * horizon**2
    yield "solve, 2 alike arms", partial(solved, two)
    yield "solve, 3 mixed arms", partial(solved, three)
    yield "solve, 4 alike arms", partial(solved, tb.Problem([tb.Arm()] * 4, horizon // 4))
    yield "FH-Gittins table", partial(bounds, 2 * horizon)
    yield "exact, 2 arms, fixed means", partial(curves, two, (0.45, 0.6), "exact", runs)
    yield "exact, 3 arms, drawn means", partial(curves, three, None, "exact", runs)
    yield "simulated, 2 arms, drawn", partial(curves, two, None, "simulate", runs)
    yield "simulated, 3 arms, fixed", partial(curves, three, (0.5, 0.3, 0.6), "simulate", runs)


def check(horizon: int) -> bool:
    print(f"{'check':28}{'CPU s':>9}{'GPU s':>9}{'difference':>12}")
    agreed = True
    for title, work in checks(horizon):
        seconds, results = [], []
        for backend in "cpu", "gpu", "cpu", "gpu":  # the first of each compiles
            cache.clear()
            taken, result = timed(partial(work, backend))
            seconds.append(taken)
            results.append(result)
        difference = np.abs(np.array(results[1:]) - results[0]).max()
        agreed &= bool(difference <= TOLERANCE)
        verdict = "" if difference <= TOLERANCE else "  WRONG"
        print(f"{title:28}{seconds[2]:9.3f}{seconds[3]:9.3f}{difference:12.1e}{verdict}")
    return agreed


def copy_bandwidth(card: Gpu) -> float:
    """Bytes read and written in a second, by copies far larger than the card's caches."""
    source = card.xp.arange(4 * card.cells, dtype=float)
    target = card.xp.empty(source.size)

    def copy_ten_times() -> None:
        for _ in range(10):
            card.xp.copyto(target, source)
        card.mark().synchronize()

    return 20 * source.nbytes / statistics.median(timed(copy_ten_times)[0] for _ in range(5))


def time_solve(problem: tb.Problem) -> tuple[float, float, float]:
    """The seconds, the share of the states done a second in the large stages, and the value."""
    reports: list[tuple[float, float]] = []

    def note(share: float) -> None:
        reports.append((perf_counter(), share))

    seconds, solution = timed(lambda: tb.solve(problem, "gpu", False, progress=note))
    # From the third stage, when all memory is allocated, until half of the states are done.
    first = min(2, len(reports) - 2)
    start, stop = reports[first], next(r for r in reports[first + 1 :] if r[1] >= 0.5)
    return seconds, (stop[1] - start[1]) / (stop[0] - start[0]), solution.value


def time_sizes(sizes: list[str], bandwidth: float) -> bool:
    print(
        f"{'size':8}{'seconds':>9}{'target':>15}{'states/s':>10}{'of copy':>9}{'large stages':>14}"
        f"{'value':>18}  against the CPU"
    )
    agreed = True
    for size in sizes:
        arms, horizon = map(int, size.split("x"))
        problem = tb.Problem([tb.Arm()] * arms, horizon)
        needs = tb.estimate(problem, keep_policy=False)
        try:
            seconds, pace, value = np.median([time_solve(problem) for _ in range(4)][1:], axis=0)
        except ValueError as error:
            print(f"{size:8}{error}")
            continue
        verdict = "too large for the CPU"
        if needs.seconds <= LONGEST_CPU_CHECK and needs.bytes <= memory.budget():
            right = abs(tb.solve(problem, "cpu", False).value - value) <= TOLERANCE
            agreed, verdict = agreed and right, "agrees" if right else "WRONG"
        goal = TARGETS.get(size)
        target = f"{goal:g} {'met' if seconds <= goal else 'MISSED'}" if goal else ""
        copies = BYTES_A_STATE * needs.states / bandwidth
        print(
            f"{size:8}{seconds:9.4f}{target:>15}{needs.states / seconds:10.2e}"
            f"{copies / seconds:9.0%}{copies * pace:14.0%}{value:18.10f}  {verdict}"
        )
    return agreed


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", default=list(TARGETS), metavar="ARMSxHORIZON")
    parser.add_argument("--check-horizon", type=int, default=160, help="of the two-arm checks")
    options = parser.parse_args(arguments)
    try:
        backends.require_gpu()
    except ValueError as error:
        parser.exit(2, f"{error}\n")
    card = backends.open_gpu()
    if not check(options.check_horizon):
        return 1
    bandwidth = copy_bandwidth(card)
    print(f"\n{card.name}, copying {bandwidth / 1e9:.0f} GB/s (read + written); value only, warm")
    return 0 if time_sizes(options.sizes, bandwidth) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

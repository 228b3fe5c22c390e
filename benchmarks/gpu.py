"""Checks the GPU against the CPU, then times on it what the dashboard asks for, and the solver.

    python benchmarks/gpu.py [ARMSxHORIZON ...]

Exits with 1 if the two disagree. A missed target is only printed.
"""

import argparse
import math
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

import trendbandits as tb
from trendbandits.backends import choice
from trendbandits.backends.gpu.card import Card
from trendbandits.evaluation.plan import plan_of
from trendbandits.evaluation.request import Request
from trendbandits.policies import POLICIES
from trendbandits.runtime import cache, memory
from trendbandits.scenario.presets import DEFAULT

# Seconds, on an H100.
TARGETS = {"4x50": 0.02, "4x100": 1.0, "3x300": 5.0, "2x1000": 0.5, "2x4000": 60}
PAPER = ["optimal", "fh-gittins", "ucb1", "kl-ucb", "a-ucb", "modified-ucb", "modified-kl-ucb"]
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
    solution = tb.solve(problem, backend)
    rng = np.random.default_rng(0)
    arms = len(problem.arms)
    played = rng.integers(problem.horizon, size=200)
    counts = rng.multinomial(played, rng.dirichlet(np.ones(2 * arms), played.size)).tolist()
    masks = [sum(1 << arm for arm in solution.best_arms(c[:arms], c[arms:])) for c in counts]
    return np.array([solution.value, *masks])


def curves(problem: tb.Problem, means: Any, method: str, runs: int, backend: str) -> np.ndarray:
    request = Request(problem, means, method, runs=runs, backend="gpu")
    names = [name for name in [*POLICIES, "thompson:parallel=1"] if runs_on_card(request, name)]
    result = tb.evaluate(problem, names, means, method, runs=runs, backend=backend)
    return np.concatenate([array.values.ravel() for array in result.values()])


def runs_on_card(request: Request, name: str) -> bool:
    try:
        return plan_of(request, name).on_card
    except ValueError:
        return False


def errors(problem: tb.Problem, backend: str) -> np.ndarray:
    result = tb.gittins_errors(problem, backend=backend)
    return np.concatenate([array.values.ravel() for array in result.values()])


def bounds(horizon: int, backend: str) -> np.ndarray:
    """The exact indices, clipped to the table's bounds. A wrong bound changes them."""
    table = tb.GittinsTable(GEAR, horizon, backend)
    remaining = 1 + horizon // 8
    low, high = table.bounds(remaining)
    return np.nan_to_num(np.clip(table.exact(remaining), low, high))


def checks(horizon: int) -> Iterator[tuple[str, Callable[[str], np.ndarray]]]:
    two = tb.Problem([GEAR] * 2, horizon)
    three = tb.Problem([GEAR, tb.Arm(), GEAR], horizon // 4)
    runs = 2 * horizon**2
    fading = tb.Problem([tb.Arm(tb.trends.Boredom())] * 2, horizon, "chance")
    yield "solve, 2 alike arms", partial(solved, two)
    yield "solve, 3 mixed arms", partial(solved, three)
    yield "solve, 4 alike arms", partial(solved, tb.Problem([tb.Arm()] * 4, horizon // 4))
    yield "FH-Gittins table", partial(bounds, 2 * horizon)
    yield "exact, 2 arms, fixed means", partial(curves, two, (0.45, 0.6), "exact", runs)
    yield "exact, 3 arms, drawn means", partial(curves, three, None, "exact", runs)
    yield "exact, on the chance", partial(curves, fading, (0.45, 0.6), "exact", runs)
    yield "errors, 3 mixed arms", partial(errors, three)
    yield "errors, on the chance", partial(errors, fading)
    yield "simulated, 2 arms, drawn", partial(curves, two, None, "simulate", runs)
    yield "simulated, 3 arms, fixed", partial(curves, three, (0.5, 0.3, 0.6), "simulate", runs)


def check(horizon: int) -> bool:
    print(f"{'check':28}{'CPU s':>9}{'GPU s':>9}{'difference':>12}")
    agreed = True
    for title, work in checks(horizon):
        seconds = []
        results = []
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


def jobs(shrink: int) -> Iterator[tuple[str, float | None, Callable[..., Any]]]:
    """Each with its target in seconds on an H100. None stands for the CPU's time."""

    def problem(arms: int, horizon: int) -> tb.Problem:
        return tb.Problem([tb.Arm(tb.trends.Learning())] * arms, max(2, horizon // shrink))

    for horizon, target in (200, 0.15), (400, 0.6):
        work = partial(tb.evaluate, problem(2, horizon), PAPER, (0.45, 0.6), "exact")
        yield f"seven policies, 2 x {horizon}", target, work
    for arms, horizon, target in (2, 200, 0.15), (4, 50, 0.3):
        work = partial(tb.gittins_errors, problem(arms, horizon))
        yield f"errors, {arms} x {horizon}", target, work
    opening = DEFAULT.replace(problem=replace(DEFAULT.problem, horizon=max(2, 60 // shrink)))
    yield "opening scenario", None, lambda backend: tb.run(opening.replace(backend=backend))
    for arms, horizon, runs in (2, 200, 100_000), (15, 10_000, 100):
        work = partial(
            tb.evaluate,
            problem(arms, horizon),
            ["ucb1"],
            means=np.linspace(0.3, 0.6, arms).tolist(),
            method="simulate",
            runs=max(2, runs // shrink),
        )
        yield f"ucb1, {arms} x {horizon} x {runs}", math.inf, work


def best_of_three(work: Callable[..., Any], backend: str) -> float:
    times = []
    for _ in range(3):
        cache.clear()
        seconds, _ = timed(partial(work, backend=backend))
        times.append(seconds)
    return min(times)


def verdict_on(seconds: float, target: float) -> str:
    if math.isinf(target):
        return ""
    return f"{target:.3g} {'met' if seconds <= target else 'MISSED'}"


def time_jobs(shrink: int) -> None:
    print(f"\n{'work':28}{'CPU s':>9}{'GPU s':>9}{'auto s':>9}  target")
    for title, target, work in jobs(shrink):
        cpu = best_of_three(work, "cpu")
        gpu = best_of_three(work, "gpu")
        auto = best_of_three(work, "auto")
        verdict = verdict_on(auto, cpu) if target is None else verdict_on(gpu, target)
        print(f"{title:28}{cpu:9.3f}{gpu:9.3f}{auto:9.3f}  {verdict}")


def copy_bandwidth(card: Card) -> float:
    """Bytes read and written in a second, by copies far larger than the card's caches."""
    source = card.xp.arange(card.scratch // 32, dtype=float)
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
    start = reports[first]
    stop = next(r for r in reports[first + 1 :] if r[1] >= 0.5)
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
            first = time_solve(problem)
            later = [time_solve(problem) for _ in range(3 if first[0] < 10 else 0)]
            seconds, pace, value = np.median(later or [first], axis=0)
        except ValueError as error:
            print(f"{size:8}{error}")
            continue
        verdict = "too large for the CPU"
        if needs.seconds <= LONGEST_CPU_CHECK and needs.bytes <= memory.budget():
            right = abs(tb.solve(problem, "cpu", False).value - value) <= TOLERANCE
            agreed = agreed and right
            verdict = "agrees" if right else "WRONG"
        target = verdict_on(seconds, TARGETS.get(size, math.inf))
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
    parser.add_argument(
        "--shrink", type=int, default=1, help="divides the jobs' sizes, for a trial"
    )
    options = parser.parse_args(arguments)
    try:
        tb.solve(tb.Problem([tb.Arm()] * 2, 2), "gpu")  # which has the card check itself
    except ValueError as error:
        parser.exit(1 if "self-check" in str(error) else 2, f"{error}\n")
    gpu = choice.open_gpu()
    card = gpu.device
    if not check(options.check_horizon):
        return 1
    time_jobs(options.shrink)
    bandwidth = copy_bandwidth(card)
    print(f"\n{card.name}, copying {bandwidth / 1e9:.0f} GB/s (read + written)")
    print(f"Slowness by the probe: {gpu.slowness:.2f}. Value only, warm:")
    return 0 if time_sizes(options.sizes, bandwidth) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""The engine's speed on the CPU, warm, beside that of another checkout if one is given.

Give words to run only the rows that contain one. Each version runs in a process of its own, and
they take turns, since a shared machine's speed drifts. Exits with 1 if a row is over 10% slower
than the other checkout's.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import trendbandits as tb
from measuring import alike, measure

PAPER = ["optimal", "fh-gittins", "ucb1", "kl-ucb", "a-ucb", "modified-ucb", "modified-kl-ucb"]
MEANS = (0.45, 0.6)
_LONG_SECONDS = 5  # a longer row has one turn
_TURNS = 9
_MOST_SLOWDOWN = 1.1


class Row(NamedTuple):
    name: str
    run: Callable[[], object]


class Timing(NamedTuple):
    seconds: float
    added_bytes: float


def solving(arms: int, horizon: int, *, keep_policy: bool) -> Row:
    name = f"{'policy kept' if keep_policy else 'value'}, {arms} × {horizon:,}"
    return Row(name, partial(tb.solve, alike(arms, horizon), "cpu", keep_policy))


def exact(horizon: int, shape: type[tb.trends.Trend]) -> Row:
    problem = alike(2, horizon, shape.for_horizon(horizon))
    name = f"exact, seven policies, 2 × {horizon}, {shape.family}"
    return Row(name, partial(tb.evaluate, problem, PAPER, MEANS, "exact", backend="cpu"))


def errors(arms: int, horizon: int) -> Row:
    run = partial(tb.gittins_errors, alike(arms, horizon), backend="cpu")
    return Row(f"gittins_errors, {arms} × {horizon}", run)


def simulated(policy: str, arms: int, horizon: int, runs: int) -> Row:
    problem = alike(arms, horizon)
    means = np.linspace(0.45, 0.6, arms).tolist()
    run = partial(tb.evaluate, problem, [policy], means, "simulate", runs=runs, backend="cpu")
    return Row(f"simulated {policy}, {arms} × {horizon:,}, {runs:,} runs", run)


def rotting(horizon: int) -> Row:
    """Ten times the rounds should take at most twenty times as long."""
    problem = alike(2, horizon, tb.trends.Boredom(1, 0.3, 500))
    run = partial(tb.evaluate, problem, ["raw-ucb"], MEANS, "simulate", runs=3, backend="cpu")
    return Row(f"simulated raw-ucb, 2 × {horizon:,}, 3 runs, boredom", run)


def rising_arms() -> object:
    preset = tb.presets["Rising bandits: 15 arms"]
    return tb.run(preset.replace(runs=100, backend="cpu"), ["r-ed-ucb"])


def rows() -> list[Row]:
    gears = alike(10, 200, tb.trends.Gear(20, 20))
    learning = alike(2, 120, tb.trends.Learning())
    return [
        solving(2, 400, keep_policy=False),
        solving(3, 100, keep_policy=False),
        solving(4, 50, keep_policy=False),
        solving(2, 1000, keep_policy=False),
        solving(2, 400, keep_policy=True),
        solving(4, 50, keep_policy=True),
        solving(2, 1000, keep_policy=True),
        exact(200, tb.trends.Learning),
        exact(200, tb.trends.Hump),
        exact(200, tb.trends.Gear),
        Row(
            "exact planning-gittins, 2 × 120, learning",
            partial(tb.evaluate, learning, ["planning-gittins"], MEANS, backend="cpu"),
        ),
        errors(2, 200),
        errors(4, 32),
        simulated("ucb1", 15, 10_000, runs=100),
        simulated("ucb1", 2, 200, runs=100_000),
        simulated("kl-ucb", 2, 200, runs=100_000),
        simulated("thompson", 2, 200, runs=100_000),
        Row(
            "simulated planning-gittins, 10 × 200, 1,000 runs, gear",
            partial(tb.evaluate, gears, ["planning-gittins"], method="simulate", backend="cpu"),
        ),
        Row("simulated r-ed-ucb, 15 × 50,000, 100 runs", rising_arms),
        rotting(1500),
        rotting(15_000),
    ]


def serve() -> None:
    """Time the row whose number comes on each line."""
    for line in sys.stdin:
        taken = measure(rows()[int(line)].run)
        print(taken.seconds, taken.added_bytes, flush=True)


def start_worker(variables: dict[str, str]) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, __file__, "--serve"],
        env=os.environ | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def ask(worker: subprocess.Popen[str], number: int) -> Timing:
    print(number, file=worker.stdin, flush=True)
    seconds, size = worker.stdout.readline().split()
    return Timing(float(seconds), float(size))


def time_row(workers: list[subprocess.Popen[str]], number: int) -> list[Timing]:
    """Each worker's medians, after a first turn that may compile."""
    for worker in workers:
        ask(worker, number)
    turns = [[ask(worker, number)] for worker in workers]
    if turns[0][0].seconds < _LONG_SECONDS:
        for _ in range(_TURNS - 1):
            for own, worker in zip(turns, workers, strict=True):
                own.append(ask(worker, number))
    return [
        Timing(
            seconds=statistics.median(turn.seconds for turn in own),
            added_bytes=statistics.median(turn.added_bytes for turn in own),
        )
        for own in turns
    ]


def report(workers: list[subprocess.Popen[str]], words: list[str]) -> bool:
    """Print the table. Returns whether no row is too slow."""
    head = ["Work", "Seconds", "MB"]
    if len(workers) == 2:
        head += ["Other: seconds", "MB", "Times as fast"]
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|")
    kept_up = True
    for number, row in enumerate(rows()):
        if words and not any(word in row.name for word in words):
            continue
        timings = time_row(workers, number)
        cells = [row.name]
        for timing in timings:
            cells += [f"{timing.seconds:.3g}", f"{timing.added_bytes / 1e6:.0f}"]
        if len(timings) == 2:
            ours, other = timings
            cells.append(f"{other.seconds / ours.seconds:.2f}")
            if ours.seconds > _MOST_SLOWDOWN * other.seconds:
                cells[-1] += ", **too slow**"
                kept_up = False
        print(f"| {' | '.join(cells)} |", flush=True)
    return kept_up


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, run on this Python")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    if options.against and not (options.against / "engine/trendbandits").is_dir():
        parser.error(f"{options.against} is no checkout of trendbandits")
    with tempfile.TemporaryDirectory() as kernels:  # so that nothing is written to the other one
        workers = [start_worker({})]
        if options.against:
            # The present path stays behind it, for any library that only that checkout needs.
            path = [str(options.against / "engine"), os.environ.get("PYTHONPATH", "")]
            other = {"PYTHONPATH": os.pathsep.join(filter(None, path)), "NUMBA_CACHE_DIR": kernels}
            workers.append(start_worker(other))
        kept_up = report(workers, options.words)
        for worker in workers:
            worker.communicate()
    return 0 if kept_up else 1


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve()
    else:
        sys.exit(main())

"""The engine's speed on the CPU, warm, beside that of another checkout if one is given.

Give words to run only the rows that contain one. Each version runs in a process of its own, and
they take turns, since a shared machine's speed drifts.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import trendbandits as tb
from measuring import alike, measure
from serving import arguments, pythons

PAPER = ["optimal", "fh-gittins", "ucb1", "kl-ucb", "a-ucb", "modified-ucb", "modified-kl-ucb"]
_LONG_SECONDS = 5


class Row(NamedTuple):
    name: str
    work: Callable[[], object]
    speed_up: float | None = None  # the target, over commit 17887f4
    seconds: float | None = None  # the target of a row which that commit cannot run


def solving(arms: int, horizon: int, keep: bool, speed_up: float | None = None) -> Row:
    name = f"{'policy kept' if keep else 'value'}, {arms} × {horizon:,}"
    return Row(name, partial(tb.solve, alike(arms, horizon), "cpu", keep), speed_up)


def exact(horizon: int, shape: type[tb.trends.Trend]) -> Row:
    given = alike(2, horizon, shape.for_horizon(horizon)), PAPER, (0.45, 0.6), "exact"
    name = f"exact, seven policies, 2 × {horizon}, {shape.family}"
    return Row(name, partial(tb.evaluate, *given, backend="cpu"))


def simulated(
    policy: str, arms: int, horizon: int, runs: int, speed_up: float | None = None
) -> Row:
    given = alike(arms, horizon), [policy], np.linspace(0.45, 0.6, arms).tolist(), "simulate"
    name = f"simulated {policy}, {arms} × {horizon:,}, {runs:,} runs"
    return Row(name, partial(tb.evaluate, *given, runs=runs, backend="cpu"), speed_up)


def rising_arms() -> object:
    preset = tb.presets["Rising bandits: 15 arms"]
    return tb.run(preset.replace(runs=100, backend="cpu"), ["r-ed-ucb"])


def rows() -> list[Row]:
    gears = alike(10, 200, tb.trends.Gear(20, 20))
    learning = alike(2, 120, tb.trends.Learning())
    return [
        *(solving(*size, False) for size in ((2, 400), (3, 100), (4, 50), (2, 1000))),
        solving(2, 400, True, speed_up=2),
        solving(4, 50, True),
        solving(2, 1000, True),
        *(exact(200, shape) for shape in (tb.trends.Learning, tb.trends.Hump, tb.trends.Gear)),
        Row(
            "exact planning-gittins, 2 × 120, learning",
            partial(tb.evaluate, learning, ["planning-gittins"], (0.45, 0.6), backend="cpu"),
        ),
        Row("gittins_errors, 2 × 200", partial(tb.gittins_errors, alike(2, 200)), 2.5),
        Row("gittins_errors, 4 × 32", partial(tb.gittins_errors, alike(4, 32))),
        simulated("ucb1", 15, 10_000, 100, speed_up=10),
        simulated("ucb1", 2, 200, 100_000, speed_up=2),
        simulated("kl-ucb", 2, 200, 100_000),
        simulated("thompson", 2, 200, 100_000),
        Row(
            "simulated planning-gittins, 10 × 200, 1,000 runs, gear",
            partial(tb.evaluate, gears, ["planning-gittins"], None, "simulate", backend="cpu"),
        ),
        Row("simulated r-ed-ucb, 15 × 50,000, 100 runs", rising_arms, seconds=1.1),
    ]


def serve() -> None:
    """Time the row whose number comes on each line."""
    for line in sys.stdin:
        taken = measure(rows()[int(line)].work)
        print(taken.seconds, taken.added_bytes, flush=True)


def ask(worker: subprocess.Popen[str], number: int) -> tuple[float, float]:
    print(number, file=worker.stdin, flush=True)
    seconds, size = map(float, worker.stdout.readline().split())
    return seconds, size


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    commands = ([python, __file__, "--serve"] for python in pythons(options.against).values())
    workers = [subprocess.Popen(command, text=True, **pipes) for command in commands]
    print(
        "| Work | Seconds | MB | Other: seconds | MB | Times as fast | Target |\n"
        + "|---" * 7
        + "|"
    )
    for number, row in enumerate(rows()):
        if options.words and not any(word in row.name for word in options.words):
            continue
        able = workers[:1] if row.seconds else workers
        warming = [ask(worker, number) for worker in able]
        repeats = 9 if warming[0][0] < _LONG_SECONDS else 1
        turns = [[ask(worker, number) for worker in able] for _ in range(repeats)]
        found = [
            [*map(statistics.median, zip(*own, strict=True))] for own in zip(*turns, strict=True)
        ]
        cells = [
            text for seconds, size in found for text in (f"{seconds:.3g}", f"{size / 1e6:.0f}")
        ]
        ratio = found[-1][0] / found[0][0]
        target = ""
        cells += [f"{ratio:.2f}"] if found[1:] else ["", "", ""]
        if row.seconds:
            target = f"{row.seconds} s, {'met' if found[0][0] <= row.seconds else '**missed**'}"
        elif row.speed_up and found[1:]:
            target = f"{row.speed_up}, {'met' if ratio >= row.speed_up else '**missed**'}"
        print("|", " | ".join([row.name, *cells, target]), "|", flush=True)
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    (serve if sys.argv[1:] == ["--serve"] else main)()

"""The speed targets, warm, in yardsticks. Give words to run only the rows that contain one."""

import statistics
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import trendbandits as tb
import yardstick
from measuring import alike, measure
from trendbandits.gaussian import cases, schedules
from trendbandits.runtime import threads
from trendbandits.warmup import warm_up

PAPER = ["optimal", "fh-gittins", "ucb1", "kl-ucb", "a-ucb", "modified-ucb", "modified-kl-ucb"]
MEANS = (0.45, 0.6)


class Row(NamedTuple):
    name: str
    target: float
    work: Callable[[], object]
    gigabytes: float | None = None


def solving(arms: int, horizon: int, keep: bool, target: float, size: float | None = None) -> Row:
    name = f"{'policy kept' if keep else 'value'}, {arms} × {horizon:,}"
    return Row(name, target, partial(tb.solve, alike(arms, horizon), "cpu", keep), size)


def evaluating(name: str, target: float, *arguments: object, **options: object) -> Row:
    return Row(name, target, partial(tb.evaluate, *arguments, backend="cpu", **options))


def rows() -> list[Row]:
    shapes = (tb.trends.Learning, tb.trends.Hump, tb.trends.Gear)
    return [
        solving(2, 400, False, 0.12),
        solving(3, 100, False, 0.12),
        solving(4, 50, False, 0.08),
        solving(2, 1000, False, 5, 1.6),
        solving(4, 50, True, 0.25),
        solving(2, 400, True, 0.4),
        solving(2, 1000, True, 10, 4),
        *(
            evaluating(
                f"exact, seven policies, 2 × {horizon}, {shape.family}",
                target,
                *(alike(2, horizon, shape.for_horizon(horizon)), PAPER, MEANS, "exact"),
            )
            for horizon, target in ((100, 0.15), (200, 0.75))
            for shape in shapes
        ),
        *(
            evaluating(
                f"simulated {policy}, 2 × 200, 100,000 runs",
                0.25,
                *(alike(2, 200), [policy], MEANS, "simulate"),
                runs=100_000,
            )
            for policy in ("ucb1", "kl-ucb")
        ),
        evaluating(
            "simulated planning-gittins, 10 × 200, 1,000 runs, gear",
            3,
            *(alike(10, 200, tb.trends.Gear(20, 20)), ["planning-gittins"], None, "simulate"),
        ),
        Row("gittins_errors, 2 × 200", 0.5, partial(tb.gittins_errors, alike(2, 200))),
        Row(
            "μ_g curve, 4 arms × 200 rounds, optiK",
            0.02,
            partial(schedules.follow, cases.TABLES[3][4], schedules.optik, 200),
        ),
    ]


def main(words: list[str]) -> None:
    warm_up()
    units = [yardstick.seconds()]
    print("| Work | Seconds | Yardsticks | Target | Met |\n|---|---|---|---|---|")
    for row in rows():
        if words and not any(word in row.name for word in words):
            continue
        runs = [measure(row.work) for _ in range(5 if row.target < 1 else 1)]
        # A shared machine's speed drifts, so each row has the yardsticks just before and after it.
        units.append(yardstick.seconds())
        unit = statistics.mean(units[-2:])
        seconds, peak = statistics.median(run.seconds for run in runs), runs[0].peak_bytes / 1e9
        reached, target = f"{seconds / unit:.3f}", f"{row.target:g}"
        met = seconds / unit <= row.target
        if row.gigabytes:
            reached, target = f"{reached}, in {peak:.2f} GB", f"{target}, in {row.gigabytes} GB"
            met &= peak <= row.gigabytes
        verdict = "yes" if met else "**no**"
        print(f"| {row.name} | {seconds:.3g} | {reached} | {target} | {verdict} |", flush=True)
    print(f"\n1 yardstick = {min(units):.2f} to {max(units):.2f} s; {threads.count()} threads")


if __name__ == "__main__":
    main(sys.argv[1:])

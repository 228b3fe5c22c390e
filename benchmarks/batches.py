"""The exact optimum in batches, the planner on four campaigns, and the daily job."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import trendbandits as tb
from measuring import alike, measure
from trendbandits.data.writing import write_rows

RUNS = 1000
CAMPAIGNS = {
    "flat": "1",
    "fatigue": "0.3 + 0.7*exp(-4*n/600000)",
    "learning": "1 - 0.7*exp(-8*n/600000)",
    "gear": "1 - 0.9*(n > 75000)*(n <= 200000)",
}
POLICIES = ("round-robin", "thompson", "planning-thompson", "planner")


def exact() -> None:
    tb.evaluate(replace(alike(2, 4), batch=2), ["optimal"])  # loads the kernels
    problem = replace(alike(2, 200, tb.trends.Learning()), batch=20)
    solving = measure(lambda: tb.solve(problem))
    curves = measure(lambda: tb.evaluate(problem, ["optimal"], means=(0.45, 0.6)))
    print(f"2 × 200 in batches of 20: solved in {solving.seconds:.2f} s (target 2 s);")
    print(f"with its exact curves, {curves.seconds:.2f} s")


def campaign(formula: str, scale: int = 1) -> tb.Problem:
    arm = tb.Arm(tb.trends.Formula(formula), prior=(40, 1960))
    return tb.Problem([arm] * 4, 600_000 * scale, "chance", batch=20_000 * scale)


def one_run(problem: tb.Problem, policy: str, runs: int) -> tuple[str, float, float]:
    """The final regret in words and as a number, and a run's milliseconds of processor time."""
    start = time.process_time()
    last = tb.evaluate(problem, [policy], runs=runs).isel(policy=0, round=-1)
    milliseconds = 1000 * (time.process_time() - start) / runs
    regret = last["regret"].item()
    return f"{regret:,.1f} ± {last['regret_se'].item():,.1f}", regret, milliseconds


def campaigns() -> None:
    tb.evaluate(campaign("1"), POLICIES, runs=2)
    print("| Trend |", " | ".join(POLICIES), "| Ratio | Planner, ms of one core a run |")
    print("|---" * (len(POLICIES) + 3) + "|")
    ratios = []
    for name, formula in CAMPAIGNS.items():
        rows = [one_run(campaign(formula), policy, RUNS) for policy in POLICIES]
        words, regrets, milliseconds = zip(*rows, strict=True)
        ratios.append(regrets[-1] / regrets[-2])
        print(f"| {name} |", " | ".join(words), f"| {ratios[-1]:.2f} | {milliseconds[-1]:.1f} |")
    mean = np.exp(np.mean(np.log(ratios)))
    print(f"Planner over planning Thompson, geometric mean: {mean:.3f} (targets 0.87 and 20 ms)")
    larger = one_run(campaign("1", scale=166), "planner", runs=200)[2]
    print(f"The flat campaign with 166 times the pulls in as many batches: {larger:.1f} ms a run")


def daily_job() -> None:
    """Ten tiring arms, with ten million pulls behind in 500 days, and as many ahead."""
    generator = np.random.default_rng(0)
    trend = tb.trends.Boredom(1, 0.3, 500_000)
    levels = trend.payouts(1_000_000).reshape(500, -1).mean(axis=1)
    rows = [
        [str(np.datetime64("2025-01-01") + day), f"Line {arm}", 2000, generator.binomial(2000, p)]
        for day, level in enumerate(levels)
        for arm, p in enumerate(level * np.linspace(0.02, 0.021, 10), start=1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "days.csv")
        log.write_text(write_rows([["date", "variant", "pulls", "clicks"], *rows]))
        line = [sys.executable, "-m", "trendbandits", "advise", "--log", str(log), "--json"]
        line += ["--trend", "boredom:start=1,end=0.3,scale=500000", "--trend-scales", "chance"]
        line += ["--remaining", "10000000", "--batch", "20000", "--delay", "1", "--floor", "0.01"]
        line += ["--pending", ",".join(["2000"] * 10), "-o", str(Path(folder, "split.csv"))]
        printed = set()
        for title, more in ("first", []), ("again", []), ("with --no-gains", ["--no-gains"]):
            start = time.perf_counter()
            output = subprocess.run([*line, *more], check=True, capture_output=True).stdout
            print(f"The daily job, {title}: {time.perf_counter() - start:.1f} s (target 10 s)")
            if not more:
                printed.add(output)
        print("Its output repeats." if len(printed) == 1 else "ITS OUTPUT DIFFERS.")


def main() -> None:
    parts = {"exact": exact, "campaigns": campaigns, "daily": daily_job}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()

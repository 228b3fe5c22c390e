"""The planner against the optimum, the bound and other policies, with uniform priors."""

import sys
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

import trendbandits as tb
from measuring import alike, measure
from trendbandits.model.trends import Boredom, Budget, Constant, Gear, Hump, Learning, SCurve, Teeth

NAMED = {
    "constant": [Constant()],
    "learning": [Learning(0.2, 1, 16)],
    "S-curve": [SCurve(0, 1, 30, 4)],
    "boredom": [Boredom(1, 0, 25)],
    "budget of 30": [Budget(30)],
    "hump at 15": [Hump(15)],
    "gear, 20 on and 20 off": [Gear(20, 20)],
    "gear, 27 on and 27 off": [Gear(27, 27)],
    "teeth, 10 on and 10 off": [Teeth(10, 10)],
    "0.6 against the S-curve": [Constant(0.6), SCurve(0, 1, 30, 4)],
    "boredom against the S-curve": [Boredom(1, 0, 25), SCurve(0, 1, 30, 4)],
    "the first gear against 0.7": [Gear(20, 20), Constant(0.7)],
}
SEED = 2  # the rules were chosen on the curves of other seeds
POLICIES = {"FH": "fh-gittins", "Guarded": "guarded-gittins", "Planner": "planner"}
# On the chance of success, over T rounds.
LONG = {
    "flat": "1",
    "fatigue": "0.3 + 0.7 * exp(-4 * n / {T})",
    "learning": "1 - 0.7 * exp(-8 * n / {T})",
    "gear": "1 - 0.9 * (n > {T} / 8) * (n <= {T} / 3)",
}
# With a gear its plan takes seconds in every round, so it is not run there.
RIVAL = "planning-thompson"


def losses(trends: Sequence[tb.trends.Trend], arms: int, horizon: int) -> np.ndarray:
    """In per cent. The trends repeat if there are more arms."""
    problem = tb.Problem([tb.Arm(trends[arm % len(trends)]) for arm in range(arms)], horizon)
    result = tb.evaluate(problem, list(POLICIES.values()), method="exact")
    value = tb.solve(problem, keep_policy=False).value
    return np.maximum(0, 100 * (1 - result["reward"].values[:, -1] / value))


def drawn(rng: np.random.Generator, horizon: int) -> tb.trends.Drawn:
    return tb.trends.Drawn(np.column_stack([np.linspace(1, horizon, 6), rng.random(6) ** 2]))


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(cells: list[str]) -> None:
    print_row(cells)
    print("|---" * len(cells) + "|")


def named_trends() -> None:
    columns = [f"{name}, {size}" for size in ("2 × 80", "3 × 45") for name in POLICIES]
    print_head(["Trends", *columns])
    for name, trends in NAMED.items():
        squeezed = [tb.trends.Table(t.payouts(80)[np.arange(45) * 80 // 45]) for t in trends]
        lost = np.append(losses(trends, arms=2, horizon=80), losses(squeezed, arms=3, horizon=45))
        print_row([name] + [f"{loss:.3f}%" for loss in lost])


def random_curves() -> None:
    columns = [f"{name}: mean, worst" for name in POLICIES]
    print_head(["Random curves", *columns, "Planner, flat trend"])
    rng = np.random.default_rng(SEED)
    for arms, horizon, cases in (2, 50, 400), (3, 24, 200), (4, 20, 100):
        by_case = []
        for case in range(cases):
            distinct = arms if case % 2 else 1  # in every second case the arms share a curve
            trends = [drawn(rng, horizon) for _ in range(distinct)]
            by_case.append(losses(trends, arms, horizon))
        cells = [f"{lost.mean():.3f}%, {lost.max():.2f}%" for lost in np.transpose(by_case)]
        flat = losses([Constant()], arms, horizon)[-1]
        print_row([f"{cases} of {arms} × {horizon}", *cells, f"{flat:.3f}%"])


def long_problem(name: str, horizon: int) -> tb.Problem:
    trend = tb.trends.Formula(LONG[name].format(T=horizon))
    return tb.Problem([tb.Arm(trend)] * 10, horizon, trend_scales="chance")


def regret(problem: tb.Problem, policy: str, runs: int) -> str:
    last = tb.evaluate(problem, [policy], runs=runs).isel(policy=0, round=-1)
    return f"{last['regret'].item():.1f} ± {last['regret_se'].item():.1f}"


def beyond_the_solver() -> None:
    print_head(["Ten arms", "Bound", "Its seconds", "Planner", "Planning Thompson", "Thompson"])
    cases = [
        ("flat, 500 rounds", alike(10, 500), 4000),
        ("`Gear(40, 60)`, 300 rounds", alike(10, 300, Gear(40, 60)), 4000),
        *((f"{name}, 20,000 rounds", long_problem(name, 20_000), 400) for name in LONG),
    ]
    for name, problem, runs in cases:
        start = time.perf_counter()
        least = tb.bound(problem)
        seconds = time.perf_counter() - start
        cells = [name, f"{least.regret:.1f} ± {least.se:.2f}", f"{seconds:.1f}"]
        cells.append(regret(problem, "planner", runs))
        cells.append("" if "gear" in name.lower() else regret(problem, RIVAL, runs))
        cells.append(regret(problem, "thompson", runs))
        print_row(cells)


def times() -> None:
    """With fixed means, since drawn ones would time each run's oracle as well."""
    runs = 40
    means = np.linspace(0.05, 0.95, 10)
    print_head(["Milliseconds a run", "20,000 rounds", "200,000 rounds"])
    for name in LONG:
        cells = [name]
        for horizon in 20_000, 200_000:
            playing = partial(tb.evaluate, long_problem(name, horizon), ["planner"], means)
            few = measure(partial(playing, runs=2)).seconds
            many = measure(partial(playing, runs=2 + runs)).seconds
            cells.append(f"{1000 * (many - few) / runs:.0f}")
        print_row(cells)


TABLES = {
    "named": named_trends,
    "random": random_curves,
    "beyond": beyond_the_solver,
    "times": times,
}


def main(names: Sequence[str]) -> None:
    tb.bound(alike(2, 5))  # these load the kernels
    tb.evaluate(alike(2, 500), ["planner"], runs=2)
    for name in names or TABLES:
        TABLES[name]()
        print()


if __name__ == "__main__":
    main(sys.argv[1:])

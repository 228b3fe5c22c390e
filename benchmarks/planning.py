"""The share of the Bayes value that the three Gittins policies lose. Exact, uniform priors."""

from collections.abc import Sequence

import numpy as np

import trendbandits as tb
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
POLICIES = {"FH": "fh-gittins", "Planning": "planning-gittins", "Guarded": "guarded-gittins"}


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
    print_head(["Random curves", *columns, "Guarded, flat trend"])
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


def main() -> None:
    named_trends()
    print()
    random_curves()


if __name__ == "__main__":
    main()

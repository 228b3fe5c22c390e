"""How often `fit_trend` names a trend, and how often its 95% intervals and its advice hold.

python benchmarks/fit_coverage.py [LOGS] [PART OF A CASE'S NAME]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import trendbandits as tb

FLOOR = 0.3


@dataclass(frozen=True)
class Case:
    name: str
    shared: float = 0.0  # standard deviation of a day's factor on all arms
    own: float = 0.0  # and on each arm
    means: tuple[float, ...] = (0.05, 0.06)
    days: int = 20
    traffic: int = 20_000  # of one arm on one day
    uneven: float = 0.0  # standard deviation of the logarithm of the traffic
    by_pull: bool = False  # a row for each pull and no dates, in place of daily totals


CASES = [
    Case("daily totals, no scatter"),
    Case("a row a pull, no scatter", means=(0.03, 0.02, 0.015), traffic=1_700, by_pull=True),
    Case("each arm's day ±17%", own=0.17),  # as much as factors spread evenly from 0.7 to 1.3
    Case("all arms' day ±17%", shared=0.17),
    Case("each arm's day ±30%", own=0.3),
    Case("all arms' day ±30%", shared=0.3),
    Case("both ±20%, five arms", shared=0.2, own=0.2, means=(0.05, 0.06, 0.04, 0.05, 0.03)),
    Case("both ±20%, uneven traffic", shared=0.2, own=0.2, uneven=0.8, days=30),
    Case("all arms' day ±15%, high rates", shared=0.15, means=(0.6, 0.4), traffic=2_000),
    Case("a row a pull, hidden days ±30%", shared=0.3, traffic=2_000, by_pull=True),
]


def simulated(case: Case, means: np.ndarray, floor: float, seed: int) -> pd.DataFrame:
    """The chance falls to `floor` of the mean, with a scale of a quarter of the log."""
    random = np.random.default_rng(seed)

    def factors(deviation: float, shape: tuple[int, int]) -> np.ndarray:
        if not deviation:
            return np.ones(shape)
        return random.gamma(1 / deviation**2, deviation**2, shape)

    shape = case.days, means.size
    pulls = (case.traffic * random.lognormal(0, case.uneven, shape)).astype(int) + 1
    after = pulls.cumsum(axis=0)
    decay = np.exp(-1 / scale_of(case))
    fading = decay ** (after - pulls) * (1 - decay**pulls) / (1 - decay) / pulls
    luck = factors(case.shared, (case.days, 1)) * factors(case.own, shape)
    day, arm = np.indices(shape)
    if not case.by_pull:
        chances = means * (floor + (1 - floor) * fading) * luck
        clicks = random.binomial(pulls, chances.clip(max=1))
        columns = {"day": day, "arm": arm + 1, "pulls": pulls, "clicks": clicks}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    rows = pd.DataFrame({"day": day.repeat(pulls.ravel()), "arm": arm.repeat(pulls.ravel())})
    rows = rows.sample(frac=1, random_state=seed).sort_values("day", kind="stable")
    trend = floor + (1 - floor) * decay ** rows.groupby("arm").cumcount()
    chances = means[rows["arm"]] * trend * luck[rows["day"], rows["arm"]]
    return pd.DataFrame({"arm": rows["arm"] + 1, "outcome": random.random(len(rows)) < chances})


def scale_of(case: Case) -> float:
    return case.days * case.traffic / 4


def measure(case: Case, logs: int) -> dict[str, float]:
    means = np.array(case.means)
    truth = np.array([*means, FLOOR, scale_of(case)])
    rows = []
    for seed in range(logs):
        flat = tb.fit_trend(tb.read_log(simulated(case, means, 1, seed), cumulative=False))
        log = tb.read_log(simulated(case, means, FLOOR, logs + seed), cumulative=False)
        found = tb.fit_trend(log, "boredom")
        covered = (found.estimates["low"] <= truth) & (truth <= found.estimates["high"])
        twins = tb.read_log(simulated(case, np.full(2, means[0]), 1, 2 * logs + seed))
        problem = tb.Problem([tb.Arm()] * 2, 1)
        advice = tb.advise(
            problem, twins.successes, twins.failures, tallies=twins.tallies(), remaining=1
        )
        rows.append(
            {
                "false trend": flat.family != "constant",
                "fall found": "constant" not in found.rivals,
                "means": covered[: means.size].mean(),
                "floor": covered.iloc[-2],
                "scale": covered.iloc[-1],
                "twin > 97.5%": max(advice.chance_best) > 0.975,
            }
        )
    return pd.DataFrame(rows).mean().to_dict()


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    print(f"Shares of {count} logs. Of two equal arms, one should pass 97.5% in 5% of them.")
    for each in CASES:
        if not sys.argv[2:] or sys.argv[2] in each.name:
            shares = ", ".join(f"{name} {v:.1%}" for name, v in measure(each, count).items())
            print(f"{each.name}: {shares}", flush=True)

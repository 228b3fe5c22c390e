"""How often `fit_trend`'s 95% intervals cover the truth, and how often it finds a false trend.

python benchmarks/fit_coverage.py [LOGS]
"""

import sys
import time
from collections import Counter

import numpy as np
import pandas as pd

import trendbandits as tb

MEANS, END, SCALE, ROWS = (0.03, 0.02, 0.015), 0.3, 20_000, 100_000


def simulated(seed: int, end: float) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    arm = pd.Series(random.integers(len(MEANS), size=ROWS))
    trend = end + (1 - end) * np.exp(-(arm.groupby(arm).cumcount() + 1) / SCALE)
    return pd.DataFrame(
        {"arm": arm + 1, "outcome": random.random(ROWS) < np.take(MEANS, arm) * trend}
    )


def main(logs: int) -> None:
    truth, covered = np.array([*MEANS, END, SCALE]), []
    chosen: dict[float, Counter[str]] = {END: Counter(), 1.0: Counter()}
    start = time.perf_counter()
    for seed in range(logs):
        fit = tb.fit_trend(tb.read_log(simulated(seed, END)), "boredom")
        covered.append((fit.estimates["low"] <= truth) & (truth <= fit.estimates["high"]))
        chosen[END][fit.comparison.index[0]] += 1
    seconds = (time.perf_counter() - start) / logs
    for seed in range(logs):
        flat = tb.fit_trend(tb.read_log(simulated(logs + seed, 1.0)), "constant")
        chosen[1.0][flat.comparison.index[0]] += 1
    print(f"{logs} logs of {ROWS:,} rows, {seconds:.2f} s each. Of the 95% intervals,")
    print(f"these shares cover the truth (± {2 * np.sqrt(0.95 * 0.05 / logs):.1%} by chance):")
    print(fit.estimates[["parameter", "arm"]].assign(covered=np.mean(covered, axis=0)))
    print("Lowest BIC where the trend falls:", dict(chosen[END].most_common()))
    print("Lowest BIC where it is flat:", dict(chosen[1.0].most_common()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)

"""Gaussian arms: μ_g against its formula, the planner's regret, a run's cost, and fits' coverage.

python benchmarks/gaussian.py [gain] [regret] [cost] [coverage]
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd

import trendbandits as tb
from trendbandits.model.trends import Boredom, Constant

# Runs, for each policy to take a few tenths of a second at 10 × 500.
TIMED = {
    "round-robin": 8000,
    "greedy": 8000,
    "ucb1": 8000,
    "kl-ucb": 4000,
    "a-ucb": 4000,
    "modified-ucb": 4000,
    "thompson": 1500,
    "sliding-window-ucb": 1500,
    "raw-ucb": 600,
    "r-ed-ucb": 1500,
    "planning-thompson": 300,
    "planner": 24,
}
IN_BATCHES = {"round-robin": 4000, "ucb1": 400, "thompson": 200, "planner": 12}


def gain() -> None:
    means, noises = (0, 0.3, 0.6, 1), (5, 3, 0.3, 4)
    problem = tb.Problem([tb.GaussianArm(noise=noise) for noise in noises], 400)
    found = tb.evaluate(problem, ["round-robin"], means, runs=200_000).isel(policy=0)
    print("| Pulls | Simulated μ_g | tb.greedy_gain |\n|---|---|---|")
    for pulls in (4, 40, 400):
        at = found.sel(round=pulls)
        exact = tb.greedy_gain(means, noises, [pulls // 4] * 4)
        print(f"| {pulls} | {at['greedy_gain']:.4f} ± {at['greedy_gain_se']:.4f} | {exact:.4f} |")


def regret() -> None:
    problem = tb.Problem([tb.GaussianArm()] * 10, 500)
    final = tb.evaluate(problem, ["planner", "thompson", "kl-ucb"], runs=4000).isel(round=-1)
    least = tb.bound(problem)
    print(f"| 10 × 500 | Regret |\n|---|---|\n| bound | {least.regret:.1f} ± {least.se:.1f} |")
    for name in final["policy"].values:
        own = final.sel(policy=name)
        print(f"| {name} | {own['regret']:.1f} ± {own['regret_se']:.1f} |")
    print(f"Planner over Thompson: {final['regret'][0] / final['regret'][1]:.3f} (at most 0.75)")


def cost_ratio(coins: tb.Problem, policy: str, runs: int) -> float:
    """Of processor time. The twin has the same means, and a coin's noise and prior."""
    arms = tuple(tb.GaussianArm(arm.trend, (0.5, 12**-0.5), 0.5) for arm in coins.arms)
    means = np.linspace(0.3, 0.7, len(arms)).tolist()
    seconds = np.empty((4, 2))
    for attempt, twin in np.ndindex(seconds.shape):
        problem = replace(coins, arms=arms) if twin else coins
        start = time.process_time()
        tb.evaluate(problem, [policy], means, "simulate", runs=runs, seed=attempt, backend="cpu")
        seconds[attempt, twin] = time.process_time() - start
    bernoulli, gaussian = seconds.min(axis=0)
    return gaussian / bernoulli


def cost() -> None:
    tiring = tb.Arm(Boredom(1, 0.3, 150))
    designs = {
        "2 × 500": tb.Problem([tb.Arm()] * 2, 500),
        "10 × 500": tb.Problem([tb.Arm()] * 10, 500),
        "10 × 500, tiring": tb.Problem([tiring] * 10, 500),
    }
    batched = tb.Problem([tb.Arm(Boredom(1, 0.3, 150_000))] * 4, 600_000, batch=20_000)
    print("A Gaussian run's cost over its Bernoulli twin's (at most 2)")
    print(f"| Policy | {' | '.join(designs)} | 4 arms in 30 batches |\n{'|---' * 5}|")
    for policy, runs in TIMED.items():
        ratios = [f"{cost_ratio(problem, policy, runs):.2f}" for problem in designs.values()]
        last = (
            f"{cost_ratio(batched, policy, IN_BATCHES[policy]):.2f}" if policy in IN_BATCHES else ""
        )
        print(f"| {policy} | {' | '.join(ratios)} | {last} |", flush=True)


def revenue(seed: int, trend: tb.trends.Trend, a_day: int, shock: float) -> pd.DataFrame:
    """Twenty days of two arms, whose means are 1.5 and 1.2. At f = 1, 3% and 2.4% of mails sell."""
    generator = np.random.default_rng(seed)
    day = np.repeat(np.arange(20), a_day)
    luck = np.exp(shock * generator.standard_normal(20) - shock**2 / 2)[day]
    parts = []
    for arm, chance in (("A", 0.03), ("B", 0.024)):
        sells = generator.random(day.size) < chance * trend.payouts(day.size) * luck
        amount = (sells * generator.lognormal(np.log(50) - 0.32, 0.8, day.size)).round(2)
        parts.append(pd.DataFrame({"day": day, "arm": arm, "revenue": amount}))
    return pd.concat(parts)


def coverage(logs: int = 60) -> None:
    print(f"Of {logs} logs of revenue each")
    print("| Mails an arm | Days vary | Trend | Warned | Trend found | Mean in its 95% interval |")
    print("|---" * 6 + "|")
    cases = [(25, 0, False), (1000, 0, False), (1000, 0.25, False), (1000, 0, True)]
    for a_day, shock, tires in cases:
        trend = Boredom(1, 0.3, 6 * a_day) if tires else Constant()
        tallies = np.zeros(3)
        for seed in range(logs):
            log = tb.read_log(revenue(seed, trend, a_day, shock))
            chosen = tb.fit_trend(log)
            fit = chosen if chosen.family == trend.family else tb.fit_trend(log, trend.family)
            first = fit.estimates.iloc[0]
            covers = first["low"] <= 1.5 <= first["high"]
            tallies += [bool(log.warnings), chosen.family != "constant", covers]
        shares = " | ".join(f"{tally / logs:.0%}" for tally in tallies)
        print(f"| {20 * a_day:,} | ±{shock:.0%} | {trend.title} | {shares} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gain, regret, cost, coverage)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()

"""The exact optimum in batches, against the stored values and a literal recursion."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import literal
import trendbandits as tb
from literal_batches import Batches

CASES = json.loads((Path(__file__).parents[1] / "batch_reference.json").read_text())["cases"]
TRIAL = tb.Problem([tb.Arm(tb.trends.Learning(scale=8)), tb.Arm()], 30, batch=6)


def problem_of(trends, priors, horizon, **more):
    pairs = zip(trends, priors, strict=True)
    arms = [tb.Arm(tb.trends.Table(trend), tuple(prior)) for trend, prior in pairs]
    return tb.Problem(arms, horizon, **more)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_values_and_first_splits_match_the_reference(case):
    problem = problem_of(case["trends"], case["priors"], case["horizon"], batch=case["batch"])
    solution = tb.solve(problem)
    untried = [0] * len(problem.arms)
    best = [list(split) for split in solution.best_splits(untried, untried)]
    assert solution.value == pytest.approx(case["value"], abs=1e-12)
    assert sorted(best) == case["best_first_splits"]
    assert list(solution.first_split) in best


@pytest.mark.parametrize("seed", range(8))
def test_random_problems_match_the_literal_recursion(seed):
    generator = np.random.default_rng(seed)
    arms = 2 + seed % 2
    horizon = 11 if arms == 2 else 7
    batch = int(generator.integers(3, 6))
    floor = 0.2 if seed % 3 == 2 else 0.0
    on_chance = seed % 4 == 1
    trends = generator.choice([0, 0.3, 0.7, 1], (arms, horizon)).tolist()
    priors = generator.choice([0.5, 1, 3], (arms, 2)).tolist()
    scales = "chance" if on_chance else "payout"
    problem = problem_of(trends, priors, horizon, trend_scales=scales, batch=batch, floor=floor)
    slow = Batches(literal.Bandit(trends, priors, horizon, on_chance), batch, floor)
    assert tb.solve(problem).value == pytest.approx(slow.value(slow.start), abs=1e-11)

    fixed = generator.uniform(0.1, 0.9, arms).tolist()
    for means in [fixed] if on_chance else [fixed, None]:
        found = tb.evaluate(problem, ["optimal"], means, "exact").isel(policy=0)
        rewards, pulls = slow.curves(means)
        assert found["round"].values.tolist() == [*range(batch, horizon, batch), horizon]
        assert found["reward"].values == pytest.approx(rewards, abs=1e-10)
        assert found["pulls"].values == pytest.approx(np.array(pulls), abs=1e-10)


@pytest.mark.parametrize("means", [None, (0.6, 0.45)])
def test_simulated_runs_of_the_optimum_agree_with_its_exact_curves(means):
    exact = tb.evaluate(TRIAL, ["optimal"], means)
    simulated = tb.evaluate(TRIAL, ["optimal"], means, "simulate", runs=20_000)
    assert exact["method"].item() == "exact"
    for name in "regret", "reward", "greedy_gain":
        margin = 4 * simulated[f"{name}_se"] + 1e-9
        assert (abs(simulated[name] - exact[name]) <= margin).all(), name

    endings = tb.final_states(TRIAL, "optimal", means)
    assert endings["probability"].sum() == pytest.approx(1)
    assert endings["probability"] @ endings["regret"] == pytest.approx(exact["regret"][0, -1])


def test_a_sweep_shows_exactly_what_batching_costs():
    scenario = tb.Scenario(problem=replace(TRIAL, horizon=16), policies=["optimal"])
    regrets = tb.sweep(scenario, "batch=1:16:16")["regret"].squeeze()
    values = [tb.solve(replace(TRIAL, horizon=16, batch=b)).value for b in (1, 2, 4, 8, 16)]
    assert values == sorted(values, reverse=True)
    extra = regrets.sel(batch=[1, 2, 4, 8, 16]) - regrets.sel(batch=1)
    assert extra.values == pytest.approx(values[0] - np.array(values), abs=1e-10)


def test_the_bound_holds_in_batches():
    assert tb.bound(TRIAL).value > tb.solve(TRIAL).value
    with pytest.raises(ValueError, match="the bound reaches 200,000 pulls"):
        tb.bound(replace(TRIAL, horizon=10**6, batch=1000))


def test_later_splits_need_the_policy_and_whole_batches():
    assert tb.solve(TRIAL).best_splits([0, 3], [3, 0]) == ((0, 6),)
    assert tb.solve(TRIAL).best_arms([0, 3], [3, 0]) == (1,)
    with pytest.raises(ValueError, match="not whole batches of 6"):
        tb.solve(TRIAL).best_splits([0, 3], [2, 0])
    with pytest.raises(ValueError, match="keep_policy"):
        tb.solve(TRIAL, keep_policy=False).best_splits([0, 3], [3, 0])


@pytest.mark.parametrize(
    ("changes", "why"),
    [({"delay": 1}, "before the next"), ({"horizon": 10**6, "batch": 1000}, "too many states")],
)
def test_what_is_out_of_reach_is_refused_with_the_reason(changes, why):
    problem = replace(TRIAL, **changes)
    for attempt in tb.solve, tb.estimate, lambda given: tb.evaluate(given, ["optimal"]):
        with pytest.raises(ValueError, match=why):
            attempt(problem)

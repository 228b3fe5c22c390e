import threading

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import trendbandits as tb
from cases import BY_COUNTS, REFERENCE, flat, plan, problem_of, random_case
from trendbandits.backends.cpu import rules
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.cpu.walks import CpuWalker
from trendbandits.backends.walking import walk
from trendbandits.kernels.scores import kl_bound
from trendbandits.policies import POLICIES
from trendbandits.policies.base import ChoosesByState
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control

GEAR = tb.Problem([tb.Arm(tb.trends.Gear(5, 5))] * 2, 20)


def close(actual, expected, tolerance=1e-9):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("case", REFERENCE["trend_cases"], ids=lambda case: case["name"])
def test_reference_trend_cases(case):
    problem = problem_of(**case)
    names = list(case["final_regret"])
    fixed = tb.evaluate(problem, names, means=case["means"], method="exact")
    drawn = tb.evaluate(problem, names, method="exact")
    for result, variable, key in (
        (fixed, "regret", "final_regret"),
        (fixed, "greedy_gain", "final_greedy_gain"),
        (drawn, "reward", "final_reward_under_prior"),
    ):
        close(result[variable].sel(round=case["horizon"]), [case[key][name] for name in names])
    close(fixed["regret"].sel(policy="optimal"), case["optimal_regret_by_round"])


def test_published_rewards():
    reward = tb.evaluate(flat(2, 60), ["optimal"], (0.3, 0.5))["reward"][0, -1]
    close(reward, REFERENCE["published"]["reward_2x60_at_means_0.3_0.5"])
    reward = tb.evaluate(flat(2, 200), ["optimal"], (0.45, 0.6))["reward"][0, -1]
    close(reward, REFERENCE["peer_runs"]["reward_2x200_at_means_0.45_0.6"])


def test_kl_bound():
    bound = kl_bound.py_func(0.0, np.log(100) / 10)
    close(bound, REFERENCE["small"]["kl_ucb_0_of_10_round_100"], 1e-14)


@pytest.mark.parametrize("seed", range(12))
def test_exact_curves_match_the_literal_reference(seed):
    problem, slow = random_case(seed)
    fixed = np.random.default_rng(seed).choice([0, 0.3, 0.55, 0.55, 1], slow.arms).tolist()
    names = [*BY_COUNTS, "thompson"] if seed in (1, 3, 9) else BY_COUNTS
    for means in None, fixed:
        result = tb.evaluate(problem, names, means, "exact")
        for name in names:
            curves = result.sel(policy=name)
            expected = slow.evaluate(name, means)
            for variable in "reward", "greedy_gain", "pulls":
                close(curves[variable], expected[variable], 1e-11)
            if means:
                close(curves["regret"] + curves["reward"], slow.oracle(means), 1e-11)


@pytest.mark.parametrize(
    ("arms", "horizon", "means"),
    [
        ([tb.Arm(tb.trends.Gear(9, 8))] * 2, 45, (0.02, 0.9)),
        ([tb.Arm(tb.trends.Learning()), tb.Arm(prior=(2, 5))], 40, None),
        ([tb.Arm(), tb.Arm(tb.trends.Gear(3, 2)), tb.Arm()], 18, (0.3, 0.5, 0.7)),
    ],
)
def test_long_rows_in_small_batches_match_the_walk_by_single_states(
    arms, horizon, means, monkeypatch
):
    monkeypatch.setattr("trendbandits.backends.cpu.device._BUNDLE_STATES", 500)
    problem = tb.Problem(arms, horizon)
    names = [name for name, policy in POLICIES.items() if isinstance(policy, ChoosesByState)]
    jobs = [plan(problem, name, means, method="exact").job for name in names]
    with_rows = [job for job in jobs if job.chooser.by_rows]
    assert len(with_rows) >= 14
    for job in with_rows:
        cutting = rules.prepare(job.chooser, Control())
        sums = []
        for by_round in cutting, lambda round_, whole=cutting: whole(round_)._replace(cut=None):
            walker = CpuWalker(job, by_round, Control(), with_gain=True)
            walk(job, walker, HOST, Control())
            sums += walker.sums()
        for by_rows, by_states in zip(sums[0], sums[1], strict=True):
            close(by_rows, by_states, 1e-13)


@pytest.mark.parametrize("means", [None, (0.5, 0.5, 0.7)])
def test_a_wrong_trend(means):
    problem, slow = random_case(1)
    paying = [[0, 1, 2, 0, 0, 1, 1, 1], [1] * 8, [1] * 8]
    trends = [tb.trends.Table(payouts) for payouts in paying]
    result = tb.evaluate(problem, ["optimal", "a-ucb"], means, true_trends=trends)
    for name in "optimal", "a-ucb":
        close(result["reward"].sel(policy=name), slow.evaluate(name, means, paying)["reward"])
    informed = tb.evaluate(problem_of(paying, slow.priors, slow.horizon), ["optimal"], means)
    close((result["regret"] + result["reward"])[0], (informed["regret"] + informed["reward"])[0])


def test_a_score_function_gives_the_curves_of_its_built_in_twin():
    def mine(arms):
        rate = arms.successes / (arms.successes + arms.failures)
        return (rate + np.sqrt(2 * np.log(arms.round) / arms.pulls)) * arms.payout_ahead

    for method in "exact", "simulate":
        result = tb.evaluate(GEAR, [mine, "modified-ucb"], (0.4, 0.6), method)
        close(result["regret"].sel(policy="mine"), result["regret"].sel(policy="modified-ucb"))


@pytest.mark.parametrize("means", [None, (0.4, 0.6)])
@pytest.mark.slow
def test_simulation_agrees_with_exact_within_its_standard_errors(means):
    names = [*BY_COUNTS, "planning-gittins", "guarded-gittins", "thompson", "thompson:parallel=1"]
    exact = tb.evaluate(GEAR, names, means, "exact")
    simulated = tb.evaluate(GEAR, names, means, "simulate", runs=20_000, seed=3)
    for name in "regret", "reward", "greedy_gain":
        assert (abs(simulated[name] - exact[name]) <= 4.5 * simulated[f"{name}_se"] + 1e-9).all()
    close(simulated["pulls"], exact["pulls"], 0.25)
    assert set(simulated["method"].values) == {"simulate"}
    assert set(exact["method"].values) == {"exact"}


def test_standard_errors_match_the_spread_over_seeds():
    results = [tb.evaluate(GEAR, ["ucb1"], None, "simulate", runs=1000, seed=s) for s in range(40)]
    final = xr.concat(results, "seed", data_vars="all").sel(round=20)
    assert float(final["regret"].std() / final["regret_se"].mean()) == pytest.approx(1, abs=0.25)


def test_one_seed_gives_the_same_numbers_on_any_threads_and_in_any_company(monkeypatch):
    def simulate(threads, names, seed=7):
        monkeypatch.setenv("TRENDBANDITS_THREADS", threads)
        cache.clear()
        result = tb.evaluate(GEAR, names, None, "simulate", runs=3001, seed=seed)
        return result.sel(policy=["thompson", "kl-ucb"]).drop_vars(["behind", "behind_se"])

    alone = simulate("1", ["thompson", "kl-ucb"])
    xr.testing.assert_identical(alone, simulate("5", ["greedy", "kl-ucb", "optimal", "thompson"]))
    assert not alone.equals(simulate("1", ["thompson", "kl-ucb"], seed=8))


def test_policies_share_their_draws():
    # On a flat trend these make the same choices, so equal draws give equal curves.
    result = tb.evaluate(flat(3, 30), ["ucb1", "a-ucb"], None, "simulate", runs=50)
    close(result["regret"][0], result["regret"][1], 0)


def test_auto_simulates_what_it_cannot_afford_and_says_why_the_optimal_is_out_of_reach():
    result = tb.evaluate(flat(50, 1200), ["ucb1"], runs=4)
    assert result["method"].item() == "simulate"
    assert result["oracle"].item() == "per-run"
    assert result["pulls"].sel(round=1200).sum() == pytest.approx(1200)
    with pytest.raises(ValueError, match="optimal policy needs"):
        plan(flat(50, 1200), "optimal")
    with pytest.raises(ValueError, match="1,000 rounds"):
        plan(flat(50, 1200), "fh-gittins")


@pytest.mark.parametrize("method", ["auto", "simulate"])
@pytest.mark.parametrize(
    ("problem", "means"),
    [
        (tb.Problem([tb.Arm(tb.trends.Constant(0))] * 2, 6), None),
        (tb.Problem([tb.Arm(tb.trends.Constant(0))] * 2, 6, "chance"), None),
        (
            tb.Problem([tb.Arm(tb.trends.Table([0, 1e-300, 1]), (1e-6, 1e-6))] * 2, 6, "chance"),
            (0, 1),
        ),
        (flat(2, 6), (0, 1)),
        (flat(2, 1), None),
        (flat(1, 5), None),
        (flat(7, 3), None),
        (tb.Problem([tb.Arm(prior=(0.01, 0.01)), tb.Arm(prior=(1e6, 1e6))], 6), None),
        (tb.Problem([tb.Arm(tb.trends.Gear(1, 2), (0.01, 1e6))] * 3, 6), None),
    ],
)
def test_corner_cases_are_finite_and_add_up(problem, means, method):
    result = tb.evaluate(problem, list(POLICIES), means, method, runs=50)
    assert all(np.isfinite(array).all() for array in result.data_vars.values())
    close(result["pulls"].sum("arm") - result["round"], 0)
    close(result["oracle_pulls"].sum("arm") - result["round"], 0)


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"means": (0.5, 1.2)}, "means"),
        ({"means": (0.5, float("nan"))}, "means"),
        ({"means": (0.5,)}, "means"),
        ({"policies": ["ucb9"]}, "policies"),
        ({"policies": []}, "policies"),
        ({"policies": ["ucb1", "ucb1"]}, "policies"),
        ({"policies": [lambda arms: np.zeros(1000)]}, "one score"),
        ({"policies": [lambda arms: arms.pulls * np.nan]}, "NaN"),
        ({"method": "guess"}, "method"),
        ({"runs": 10**9}, "runs"),
        ({"seed": -1}, "seed"),
        ({"backend": "tpu"}, "backend"),
        ({"true_trends": [tb.trends.Constant()]}, "true_trends"),
        ({"problem": flat(9, 400), "method": "exact"}, "memory"),
    ],
)
def test_bad_input_names_its_field(arguments, field):
    with pytest.raises(ValueError, match=field):
        tb.evaluate(**{"problem": GEAR, "policies": ["ucb1"], **arguments})


@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_progress_and_cancel(method):
    shares = []
    cancel = threading.Event()
    names = ["optimal", "fh-gittins", "ucb1"]
    tb.evaluate(GEAR, names, method=method, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)
    with pytest.raises(tb.Cancelled):
        tb.evaluate(GEAR, names, method=method, progress=lambda _: cancel.set(), cancel=cancel)

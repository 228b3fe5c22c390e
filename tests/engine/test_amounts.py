"""Gaussian arms with trends: runs, the oracle, batches, the planner and the bound."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

import literal_amounts
import trendbandits as tb
from checks import close
from trendbandits.kernels import (
    batch_amounts,
    batch_outcomes,
    batch_runs,
    draws,
    foresight,
    normals,
)
from trendbandits.kernels.runs import new_runs, with_weights
from trendbandits.model.bandit import Bandit
from trendbandits.model.beliefs import best_of_normals
from trendbandits.model.trends import Boredom, Constant, Gear, Hump, Learning, Table
from trendbandits.policies import POLICIES
from trendbandits.scenario import files

WITH_A_TWIN = (
    "ucb1",
    "kl-ucb",
    "a-ucb",
    "modified-ucb",
    "modified-kl-ucb",
    "greedy",
    "epsilon-greedy",
    "explore-then-commit:trial=3",
    "thompson:parallel=1",
    "planning-thompson",
    "sliding-window-ucb:window=6",
    "raw-ucb",
    "r-ed-ucb",
)
PAIR = tb.Problem([tb.GaussianArm()] * 2, 10)


def random_trends(generator, arms, horizon, shape):
    values = generator.uniform(0.05, 2, (arms, horizon))
    if shape == "any":
        return values
    rising = np.sort(values)
    return rising if shape == "rising" else rising[:, ::-1]


def tables(values):
    return [Table(tuple(row)) for row in values]


@pytest.mark.parametrize("seed", range(6))
def test_runs_agree_with_the_literal_reference(seed):
    generator = np.random.default_rng(seed)
    shape = ("any", "rising", "falling")[seed % 3]
    assumed = random_trends(generator, 3, 20, shape)
    true = assumed if seed % 2 else random_trends(generator, 3, 20, shape)
    if shape == "any":
        true[0, :2] = 0  # so that an arm is tried, and still tells nothing
    priors = generator.uniform((-2, 0.3), (2, 3), (3, 2)).tolist()
    noises = generator.uniform(0.3, 3, 3).tolist()
    means = generator.normal(-1.5, 2, 3).tolist()
    arms = map(tb.GaussianArm, tables(assumed), priors, noises)
    slow = literal_amounts.Bandit(assumed.tolist(), true.tolist(), priors, noises, 20)

    result = tb.evaluate(
        tb.Problem(list(arms), 20), WITH_A_TWIN, means, runs=3, seed=4, true_trends=tables(true)
    )
    oracle = [literal_amounts.best_plan(slow.true_trends, means, t)[0] for t in range(1, 21)]
    for name in WITH_A_TWIN:
        games = [literal_amounts.play(slow, name, means, seed=4, run=run) for run in range(3)]
        found = result.sel(policy=name)
        for column, variable in enumerate(("pulls", "reward", "greedy_gain")):
            close(found[variable], np.mean([[row[column] for row in game] for game in games], 0))
        close(found["regret"] + found["reward"], oracle)


def test_raw_ucb_finds_its_window_over_a_long_history():
    trend = Boredom(start=2, end=0.2, scale=40)
    values = [trend.payouts(260).tolist()] * 2
    slow = literal_amounts.Bandit(values, values, [(0, 1)] * 2, [0.3, 0.3], 260)
    problem = tb.Problem([tb.GaussianArm(trend, noise=0.3)] * 2, 260)
    found = tb.evaluate(problem, ["raw-ucb"], (1, 0.6), runs=2)["pulls"][0]
    games = [literal_amounts.play(slow, "raw-ucb", (1, 0.6), 0, run) for run in range(2)]
    close(found, np.mean([[row[0] for row in game] for game in games], axis=0))


def test_noise_is_the_normal_quantile_of_the_draw():
    levels = np.concatenate([np.linspace(1e-4, 1 - 1e-4, 999), [1e-15, 1e-9, 1 - 1e-9]])
    tails = abs(levels - 0.5) > 0.47575
    found = [
        (normals.tail if in_a_tail else normals.centre).py_func(level)
        for level, in_a_tail in zip(levels, tails, strict=True)
    ]
    close(found, special.ndtri(levels), 1e-8)


@pytest.mark.parametrize("batch", [1, 120])
def test_round_robin_on_flat_trends_has_the_greedy_gain_of_the_formula(batch):
    means, noises = (-0.4, 0.1, 0.3), (5.0, 1.0, 3.0)
    problem = tb.Problem([tb.GaussianArm(noise=noise) for noise in noises], 240, batch=batch)
    found = tb.evaluate(problem, ["round-robin"], means, runs=20_000).isel(policy=0)
    for pulls in (3, 30, 120, 240)[2 if batch > 1 else 0 :]:
        at = found.sel(round=pulls)
        exact = tb.greedy_gain(means, noises, [pulls // 3] * 3)
        assert abs(at["greedy_gain"] - exact) < 4 * at["greedy_gain_se"]


@pytest.mark.parametrize("shape", ["any", "rising", "falling"])
@pytest.mark.parametrize("means", [(-3, -2, -2.5), (-3, 0, -1), (-3, 1, 2)])
@pytest.mark.parametrize("batch", [1, 4])
def test_the_oracle_allows_negative_means(shape, means, batch):
    for shared in (False, True):
        values = random_trends(np.random.default_rng(1), 3, 12, shape)
        values = values[[0, 0, 0]] if shared else values
        problem = tb.Problem([tb.GaussianArm(trend) for trend in tables(values)], 12, batch=batch)
        found = tb.evaluate(problem, ["random"], means, runs=2).isel(policy=0)
        best = [literal_amounts.best_plan(values, means, t)[0] for t in found["round"].values]
        close(found["regret"] + found["reward"], best)


@pytest.mark.parametrize("trend", [Constant(), Learning(scale=3)])
def test_the_oracle_under_the_priors_is_that_of_the_runs(trend):
    problem = tb.Problem([tb.GaussianArm(trend, (-1, 1)), tb.GaussianArm(trend, (-0.5, 2))], 8)
    found = tb.evaluate(problem, ["random"], runs=2)["oracle_pulls"][-1, 0]
    points = np.random.default_rng(0).normal((-1, -0.5), (1, 2), (4000, 2))
    values = [trend.payouts(8).tolist()] * 2
    pulls = [literal_amounts.best_plan(values, means, 8)[1][0] for means in points]
    assert abs(found - np.mean(pulls)) < 4 * np.std(pulls) / 4000**0.5


def test_the_best_of_normal_means_has_clarks_closed_form():
    found = best_of_normals(np.array([1e6 + 1, 1e6]), np.array([1e-4, 2.0]))
    lead = 1 / np.hypot(1e-4, 2)
    density = np.exp(-(lead**2) / 2) / (2 * np.pi) ** 0.5
    close(found.chances[0], special.ndtr(lead), 1e-10)
    close(found.mean - 1e6, special.ndtr(lead) + density / lead, 1e-9)
    sure_and_far = best_of_normals(np.array([1e12, 0]), np.array([1e12, 1e-9]))
    close(sure_and_far.chances[0], special.ndtr(1), 1e-9)


def test_a_batchs_sums_have_the_law_of_its_single_pulls():
    true, assumed, runs = Hump(peak=40), Gear(on=50, off=30), 40_000
    paying, told = (
        Bandit.of(tb.Problem([tb.GaussianArm(trend, noise=2)], 150, batch=150))
        for trend in (true, assumed)
    )
    states = with_weights(new_runs(0, 0, np.full((runs, 1), -0.7)))
    states.pulls[:] = 10
    due = batch_runs.new_arrivals(1, runs, 1, are_amounts=True)
    weights = batch_amounts.weights(told, paying)
    batch_runs.send(batch_outcomes.of(paying), weights, states, np.full((runs, 1), 100), 1, due, 0)

    found = np.vstack([states.totals, states.weighted, states.truly_weighted])
    factors = np.array([np.ones(100), assumed.payouts(110)[10:], true.payouts(110)[10:]])
    close(found.mean(axis=1), -0.7 * factors @ factors[2], 0.4)
    np.testing.assert_allclose(np.cov(found), 4 * factors @ factors.T, rtol=0.03)


def test_outcomes_that_come_late_are_weighted_as_prompt_ones():
    """Round-robin makes the same pulls, and so must meet the same luck and form the same view."""
    problem = tb.Problem([tb.GaussianArm(Hump(peak=4), noise=2)] * 3, 30)
    arguments = {"means": (1, -1, 0.5), "runs": 50, "true_trends": Learning(scale=3)}
    singly = tb.evaluate(problem, ["round-robin"], **arguments)["greedy_gain"][0]
    late = tb.evaluate(replace(problem, batch=6, delay=1), ["round-robin"], **arguments)
    close(late["greedy_gain"][0, 1:], singly[5:24:6])


@pytest.mark.parametrize("batch", [1, 5])
def test_a_users_policy_sees_the_normal_posterior(batch):
    arm = tb.GaussianArm(Learning(scale=3), prior=(1, 2), noise=1e-6)
    seen = []

    def turns(arms):
        seen.append((arms.posterior_mean[:2], arms.posterior_sd[:2], arms.noise[:2]))
        return -arms.pulls

    tb.evaluate(tb.Problem([arm] * 2, 10, batch=batch), [turns], (-3, 4), runs=2)
    close(seen[0], [[1, 1], [2, 2], [1e-6, 1e-6]])
    close(seen[-1][:2], [[-3, 4], [0, 0]], 1e-4)
    with pytest.raises(ValueError, match="Gaussian arms have no successes; use totals"):
        tb.evaluate(PAIR, [lambda arms: arms.successes])


@pytest.mark.parametrize("name", [name for name in POLICIES if not POLICIES[name].needs_states])
def test_no_policy_takes_a_mean_for_a_chance(name):
    """A score that did would be NaN, and would pull by the order of the arms."""
    problem = tb.Problem([tb.GaussianArm(prior=(0, 5))] * 2, 100)
    for means in (-2, 3), (3, -2):
        pulls = tb.evaluate(problem, [name], means, runs=20)["pulls"][0, -1]
        assert pulls[np.argmax(means)] > 45


@pytest.mark.parametrize("batch", [1, 20])
def test_every_policy_plays_or_says_why_not(batch):
    problem = tb.Problem([tb.GaussianArm(Gear(10, 10), prior=(-1, 2))] * 3, 60, batch=batch)
    refused = set()
    for name in POLICIES:
        try:
            found = tb.evaluate(problem, [name], runs=4, spread=True)
        except ValueError as error:
            assert "choose another, such as 'planner'" in str(error)
            refused.add(name)
        else:
            assert np.isfinite(found["regret"]).all() and np.isfinite(found["pick_bias"]).all()
            assert found["pulls"][0, -1].sum() == pytest.approx(60)
    expected = {"optimal", *(name for name in POLICIES if "gittins" in name)}
    if batch > 1:
        expected |= {"sliding-window-ucb", "raw-ucb", "r-ed-ucb"}
    assert refused == expected


@pytest.mark.parametrize("scale", [1e-4, 1e5])
def test_the_units_of_the_reward_change_no_choice(scale):
    names = ["planner", "thompson", "a-ucb", "raw-ucb", "explore-then-commit"]
    pulls = []
    for unit in (1, scale):
        arm = tb.GaussianArm(Hump(peak=10), prior=(unit, 2 * unit), noise=3 * unit)
        pulls.append(tb.evaluate(tb.Problem([arm] * 3, 40), names, runs=20)["pulls"])
    close(*pulls)


@pytest.mark.parametrize(
    ("trend", "prior"), [(Constant(), (0, 1)), (Constant(), (-5, 1)), (Gear(8, 12), (1, 1))]
)
def test_the_planner_lies_between_the_bound_and_thompson_sampling(trend, prior):
    problem = tb.Problem([tb.GaussianArm(trend, prior)] * 4, 60)
    final = tb.evaluate(problem, ["planner", "thompson"], runs=600).isel(round=-1)
    planner, thompson = final["regret"].values
    assert 0.4 * planner < tb.bound(problem).regret < planner < 0.9 * thompson


def test_the_bound_of_two_pulls_is_below_their_bayes_regret():
    """After one pull the posterior mean has the variance ½, and the second takes the higher."""
    for centre in (0, -10):
        found = tb.bound(tb.Problem([tb.GaussianArm(prior=(centre, 1))] * 2, 2))
        oracle = 2 * (centre + np.pi**-0.5)
        bayes = 2 * centre + (4 * np.pi) ** -0.5
        assert found.value + found.regret == pytest.approx(oracle, abs=2e-3)
        assert bayes - 3 * found.se < found.value < (bayes + oracle) / 2


def test_the_bounds_oracle_makes_every_pull_even_at_a_loss():
    values = random_trends(np.random.default_rng(0), 3, 9, "any")
    bandit = Bandit.of(tb.Problem([tb.GaussianArm(each, (-2, 1)) for each in tables(values)], 9))
    means = bandit.outcome.draw_means(bandit.priors, runs=4000, seed=0)
    arms = foresight.Arms(bandit.trends, bandit.cumulative, bandit.priors, False, 0.8)
    found = foresight.play(arms, means, draws.run_keys(0, 0, 4000))
    close(found.oracle[:20], [literal_amounts.best_plan(values, row, 9)[0] for row in means[:20]])
    assert (abs(found.controls.mean(axis=0)) < 4 * found.controls.std(axis=0) / 4000**0.5).all()


def test_endings_hold_each_runs_totals():
    found = tb.final_states(PAIR, "round-robin", means=(-2, 1), runs=4000)
    assert list(found) == ["probability", "regret", "pulls_0", "total_0", "pulls_1", "total_1"]
    assert (found["pulls_0"] == 5).all()
    close([found["total_0"].mean(), found["total_0"].var()], [-10, 5], 0.4)


def test_a_scenario_keeps_gaussian_arms_and_any_means():
    arm = tb.GaussianArm(Learning(), prior=(-2, 3), noise=4, name="Offer")
    scenario = tb.Scenario(problem=tb.Problem([arm] * 2, 9), means=(-7, 12), policies=["planner"])
    assert files.from_json(files.to_json(scenario)) == scenario
    assert tb.load_scenario(scenario.link()) == scenario
    with pytest.raises(ValueError, match="means, 1st arm: should be at least 0"):
        scenario.replace(problem=tb.Problem([tb.Arm()] * 2, 9))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tb.GaussianArm(noise=0), "noise: should be at least 1e-09"),
        (lambda: tb.GaussianArm(prior=(0, -1)), "prior, 2nd entry: should be at least"),
        (lambda: tb.Problem([tb.Arm(), tb.GaussianArm()], 5), "either all are Gaussian or none"),
        (lambda: tb.Problem([{"noise": -1}], 5), "1st arm, noise: should be at least"),
        (lambda: replace(PAIR, trend_scales="chance"), "no chance of success"),
        (lambda: tb.evaluate(PAIR, ["ucb1"], method="exact"), "choose 'simulate'"),
        (lambda: tb.solve(PAIR), "needs successes and failures"),
        (lambda: tb.estimate(PAIR), "needs successes and failures"),
        (lambda: tb.gittins_errors(PAIR, "ucb1"), "over successes and failures"),
        (lambda: tb.gittins_index(PAIR.arms[0], 0, 0, 5), "needs successes and failures"),
        (lambda: tb.GittinsTable(PAIR.arms[0], 5), "needs successes and failures"),
    ],
)
def test_refusals_say_what_is_wrong(call, message):
    with pytest.raises(ValueError, match=message):
        call()

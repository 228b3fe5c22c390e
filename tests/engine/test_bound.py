import itertools

import numpy as np
import pytest

import literal_runs
import trendbandits as tb
from cases import chance_case, flat, random_case
from trendbandits.evaluation import bound
from trendbandits.kernels import draws, foresight, sharing
from trendbandits.model.bandit import Bandit
from trendbandits.sweeps.axes import with_axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.journal import Journal
from trendbandits.sweeps.points import run_point


@pytest.mark.parametrize("seed", range(40))
def test_the_best_total_is_that_of_trying_every_split(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(2, 6), rng.integers(1, 300))
    drift = rng.random((shape[0], 1)) * rng.choice([0, 1, 1])
    steps = rng.normal(drift, rng.choice([0, 0.1, 3]), shape)
    steps *= np.repeat(rng.random(shape) < rng.choice([0.3, 1]), 20, axis=1)[:, : shape[1]]
    totals = np.cumulative_sum(steps, axis=1, include_initial=True)
    best = totals[0]
    for own in totals[1:]:
        best = np.array([(best[: t + 1] + own[t::-1]).max() for t in range(len(own))])
    assert sharing.best_total(totals) == pytest.approx(best.max(), abs=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_it_never_passes_the_optimum(seed):
    problem, slow = chance_case(seed, two_levels=True) if seed % 3 == 0 else random_case(seed)
    found = tb.bound(problem, seed=seed)
    best = slow.value(slow.start)
    assert found.value >= best - 4 * found.se - 1e-3 * best
    regret = tb.evaluate(problem, ["optimal"])["regret"][0, -1]
    assert found.regret <= regret + 4 * found.se + 1e-3 * best


@pytest.mark.parametrize(
    "trend", [tb.trends.Constant(), tb.trends.Gear(9, 12), tb.trends.Boredom(), tb.trends.Hump()]
)
@pytest.mark.parametrize("trend_scales", ["payout", "chance"])
def test_it_lies_a_little_below_the_optimal_regret(trend, trend_scales):
    problem = tb.Problem([tb.Arm(trend), tb.Arm(trend, prior=(2, 3))] * 2, 24, trend_scales)
    found = tb.bound(problem)
    last = tb.evaluate(problem, ["optimal"], runs=20_000).isel(policy=0, round=-1)
    error = np.hypot(found.se, last.get("regret_se", 0))
    assert 0.5 * last["regret"] < found.regret < last["regret"] + 3 * error


@pytest.mark.parametrize("trend_scales", ["payout", "chance"])
def test_uncharged_it_is_the_best_plan_for_the_foreseen_means(trend_scales):
    trends = [tb.trends.Gear(2, 3), tb.trends.Learning(0.2, 1, 4), tb.trends.Constant(0.6)]
    bandit = Bandit.of(tb.Problem([tb.Arm(trend, (2, 1)) for trend in trends], 9, trend_scales))
    means = np.random.default_rng(0).random((5, 3))
    keys = draws.run_keys(0, 0, 5)
    arms = foresight.Arms(bandit.trends, bandit.cumulative, bandit.priors, bandit.on_chance, 0.0)
    found = foresight.play(arms, means, keys)
    plans = [plan for plan in itertools.product(range(10), repeat=3) if sum(plan) == 9]
    for draw, key in enumerate(keys):
        credits = []
        for arm, trend in enumerate(bandit.trends):
            coins = np.array([literal_runs.uniform(int(key), arm, n) for n in range(9)])
            scale = trend if trend_scales == "chance" else 1
            wins = 2 + np.cumsum([0, *(coins < scale * means[draw, arm])])
            trials = 3 + np.cumsum([0, *(coins < scale)])
            credits.append(trend * (wins / trials)[:-1])
        paid = means[draw][:, None] * bandit.trends
        for ours, table in (found.credited, credits), (found.oracle, paid):
            best = max(sum(table[arm][: plan[arm]].sum() for arm in range(3)) for plan in plans)
            assert ours[draw] == pytest.approx(best)


def test_the_charges_and_the_other_controls_average_nothing():
    problem = tb.Problem([tb.Arm(tb.trends.Hump(), (1, 2))] * 3, 90, "chance")
    bandit = Bandit.of(problem)
    arms = foresight.Arms(bandit.trends, bandit.cumulative, bandit.priors, True, 0.8)
    means = bandit.outcome.draw_means(bandit.priors, runs=8000, seed=1)
    controls = foresight.play(arms, means, draws.run_keys(1, 0, 8000)).controls
    assert (abs(controls.mean(axis=0)) < 4 * controls.std(axis=0) / 8000**0.5).all()


def test_its_standard_error_is_how_much_seeds_differ(monkeypatch):
    monkeypatch.setattr(bound, "_MOST_DRAWS", 300)
    monkeypatch.setattr(bound, "_SAMPLING_POWER", 4)
    found = [tb.bound(flat(4, 60), seed) for seed in range(40)]
    scatter = np.std([each.regret for each in found])
    assert scatter == pytest.approx(np.mean([each.se for each in found]), rel=0.35)


def test_it_is_tight_beyond_the_solver():
    found = tb.bound(flat(10, 500))
    assert 8.3 < found.regret < 12
    assert found.se < 0.1
    assert found.regret + found.value == pytest.approx(500 * 10 / 11, abs=0.05)


def test_one_arm_and_no_reward_leave_no_regret():
    assert (tb.bound(flat(1, 10)).regret, tb.bound(flat(1, 10)).value) == (0, 5)
    nothing = tb.bound(tb.Problem([tb.Arm(tb.trends.Constant(0))] * 3, 30))
    assert (nothing.regret, nothing.value, nothing.share_short(0)) == (0, 0, 0)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="problem"):
        tb.bound(None)
    with pytest.raises(ValueError, match="seed"):
        tb.bound(flat(2, 5), seed=-1)


@pytest.mark.slow
def test_the_preset_with_many_arms_says_what_happens():
    preset = tb.presets["Twelve arms, 10,000 rounds"]
    planner, ucb = tb.run(preset, ["planner", "modified-ucb"])["regret"].values[:, -1]
    assert f"less than about {tb.bound(preset.problem).regret:.0f}," in preset.note
    assert f"loses about {planner:.0f}." in preset.note
    assert f"loses {round(ucb, -1):,.0f}." in preset.note


def test_a_sweep_over_the_arms_falls_back_on_it(tmp_path):
    scenario = tb.Scenario(problem=flat(2, 70), policies=("optimal", "thompson"), runs=50)
    result = tb.sweep(scenario, "arms=2:12:2")
    assert result["arms"].values.tolist() == [2, 12]
    assert np.isnan(result["bound"][0])
    least = tb.bound(flat(12, 70)).regret
    assert result["bound"][1] == least
    regret = tb.evaluate(flat(12, 70), ["thompson"], runs=50)["regret"][0, -1]
    assert result["loss"].sel(policy="thompson")[1] == pytest.approx(regret - least)

    grid = Grid(with_axes(scenario, ["arms=2:12:2"]))
    log = Journal(tmp_path / "sweep.csv", grid)
    log.add(run_point(grid, 1))
    assert Journal(tmp_path / "sweep.csv", grid).points[1].loss("thompson") == regret - least


def test_more_arms_repeat_the_given_ones_before_one_is_changed():
    arms = [tb.Arm(name="A"), tb.Arm(tb.trends.Boredom(), name="B")]
    scenario = tb.Scenario(problem=tb.Problem(arms, 5), means=(0.2, 0.7))
    last = Grid(with_axes(scenario, ["mean@1=0.1:0.9:2", "arms=2:5:2"])).at(3)
    assert last.means == (0.9, 0.7, 0.2, 0.7, 0.2)
    assert [arm.trend for arm in last.problem.arms] == [arms[k % 2].trend for k in range(5)]
    with pytest.raises(ValueError, match="arms cannot be 51: should be from 1 to 50"):
        tb.sweep(scenario, "arms=2:51:2")

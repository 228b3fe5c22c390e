"""Problems in batches, and the policies that are simulated on them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import literal_batches
import trendbandits as tb
from trendbandits import plots, trends
from trendbandits.evaluation import oracle
from trendbandits.kernels.batch_runs import Turn
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.policies import POLICIES, compatibility, find
from trendbandits.runtime.control import Control
from trendbandits.scenario import files, results

ARMS = [tb.Arm(trends.Boredom(1, 0.3, 400)), tb.Arm(trends.Gear(200, 150)), tb.Arm()]
SMALL = tb.Problem(ARMS, 1030, "chance", batch=100)
MEANS = (0.6, 0.5, 0.3)
SPLITTING = [
    name
    for name in POLICIES
    if not compatibility.why_not(find(name), Environment.of(replace(SMALL, delay=1)), "simulate")
]


def own_ucb(arms):
    return arms.successes / arms.pulls + np.sqrt(2 * np.log(arms.round) / arms.pulls)


class Averaging:
    def start(self, arms):
        self.pulls = np.zeros(arms.pulls.shape)
        self.rewards = np.zeros(arms.pulls.shape)

    def score(self, arms):
        assert (self.pulls == arms.pulls - arms.pending).all()
        return (self.rewards + 1) / (self.pulls + 1)

    def observe(self, pulled, rewards):
        raise AssertionError("batches are observed whole")

    def observe_batch(self, pulls, rewards):
        self.pulls += pulls
        self.rewards += rewards


EVERY = [*SPLITTING, own_ucb, Averaging()]


def splits_of(result):
    """[policy, round, arm]."""
    return np.diff(result["pulls"].values, axis=1, prepend=0)


@pytest.mark.parametrize("batch", [1, 100])
@pytest.mark.parametrize("delay", [0, 1, 3])
def test_no_policy_sees_an_outcome_early_or_late(batch, delay):
    """Two worlds differ in every outcome. The splits must differ only once one has been seen."""
    problem = tb.Problem([tb.Arm(), tb.Arm()], 12 * batch, batch=batch, delay=delay)
    if not problem.in_batches:
        problem = replace(problem, batch=2)
    first, second = (
        splits_of(tb.evaluate(problem, EVERY, means, runs=16)) for means in [(1, 0), (0, 1)]
    )
    differs = (first != second).any(axis=2)
    assert not differs[:, : delay + 1].any()
    assert differs[SPLITTING.index("thompson"), delay + 1]
    assert differs[-1].any() and differs[-2].any()


def test_every_split_is_whole_fills_its_batch_and_keeps_the_floor():
    problem = replace(SMALL, delay=1, floor=0.125)
    result = tb.evaluate(problem, EVERY, MEANS, runs=2, spread=True)
    splits = splits_of(result)
    assert {"thompson", "planning-thompson", "ucb1", "greedy", "round-robin"} <= set(SPLITTING)
    assert (splits.sum(axis=2) == [100] * 10 + [30]).all()
    assert (splits[:, :-1] >= 13).all() and (splits[:, -1] >= 4).all()
    assert result["batch"].values.tolist() == list(range(1, 12))
    assert result["pulls_bin"].values[-1] > 1020


def test_the_even_split_meets_the_same_luck_as_without_batches():
    singly = replace(SMALL, batch=1)
    endings = [
        tb.final_states(problem, "round-robin", MEANS, "simulate", runs=50)
        for problem in (singly, replace(SMALL, batch=50, delay=2))
    ]
    assert endings[0].to_numpy() == pytest.approx(endings[1].to_numpy())


@pytest.mark.parametrize("name", ["ucb1", "a-ucb", own_ucb])
def test_a_score_takes_rates_from_what_was_seen_and_widths_from_what_was_made(name):
    bandit = Bandit.of(replace(SMALL, trend_scales="payout", delay=1))
    generator = np.random.default_rng(0)
    made = generator.multinomial(300, [0.4, 0.35, 0.25], size=20)
    seen = made - generator.integers(0, 30, made.shape)
    totals = generator.binomial(seen, 0.4).astype(float)
    keys = np.arange(20, dtype=np.uint64)
    turn = Turn(
        4, 100, 730, keys, made=made, seen=seen, totals=totals, weighted=totals, received=totals
    )
    found = find(name).in_batches(bandit).start(generator)(turn)

    def weight(arm, n):
        return ARMS[arm].trend.payouts(n + 1)[n] if name == "a-ucb" else 1.0

    for run, split in enumerate(found.tolist()):
        assert split == literal_batches.ucb_split(made[run], seen[run], totals[run], 100, weight)


def test_thompson_gives_each_arm_its_chance_of_being_best():
    problem = tb.Problem([tb.Arm(prior=(3, 2)), tb.Arm(prior=(2, 2))], 1000, batch=1000)
    chance = stats.beta(3, 2).expect(stats.beta(2, 2).cdf)
    result = tb.evaluate(problem, ["thompson", "planning-thompson"], runs=2000)
    assert result["pulls"].values[:, 0, 0] == pytest.approx(1000 * chance, abs=6)


@pytest.mark.parametrize(("batches", "delay"), [(15, 0), (15, 2), (250, 1)])
def test_the_planner_beats_planning_thompson(batches, delay):
    arms = [tb.Arm(trends.Learning(0.3, 1, 40_000), prior=(40, 1960))] * 3
    problem = tb.Problem(arms, 300_000, "chance", batch=300_000 // batches, delay=delay)
    result = tb.evaluate(problem, ["planner", "planning-thompson"], runs=40)
    planner, thompson = result["regret"].values[:, -1]
    assert planner < thompson
    assert (splits_of(result).sum(axis=2).round() == problem.batch).all()


def test_the_shares_plot_stacks_each_batch_to_the_whole():
    result = tb.evaluate(SMALL, ["round-robin", "ucb1"], MEANS, runs=4)
    boxes = plots.shares(result, "ucb1").values()
    heights = np.array([each["top"] - each["share"] for each in boxes]).T
    splits = splits_of(result)[1]
    assert heights == pytest.approx(100 * splits / splits.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="choose from those of the result"):
        plots.shares(result, "planner")


def test_a_trial_commits_once_all_of_it_has_been_seen():
    problem = tb.Problem([tb.Arm(), tb.Arm()], 600, batch=100, delay=1)
    result = tb.evaluate(problem, ["explore-then-commit:trial=80"], (0.1, 0.9), runs=20)
    assert splits_of(result)[0, :, 0].tolist() == [50, 50, 50, 0, 0, 0]


@pytest.mark.parametrize(
    ("trend", "pulls", "mean", "trials", "chance"),
    [
        (trends.Constant(), 200, 0.02, 200, 0.02),
        (trends.Constant(), 40, 0.7, 40, 0.7),
        (trends.Constant(0.5), 10**7, 0.04, 10**7, 0.02),
        (trends.Teeth(3, 1), 400, 0.9, 300, 0.9),
    ],
)
def test_many_pulls_at_once_have_the_law_of_their_sum(trend, pulls, mean, trials, chance):
    problem = tb.Problem([tb.Arm(trend)], pulls, "chance", batch=pulls)
    endings = tb.final_states(problem, "round-robin", [mean], runs=40_000)
    expected = stats.binom(trials, chance).cdf(endings["successes_0"])
    assert abs(endings["probability"].cumsum() - expected).max() < 1.7 / 200


def test_the_pay_of_many_pulls_varies_as_their_sum_does():
    trend = trends.Teeth(1, 1, level=3)
    problem = tb.Problem([tb.Arm(trend)], 400, batch=200)
    result = tb.evaluate(problem, ["round-robin"], [0.3], runs=20_000, spread=True)
    assert result["reward_sd"].item() == pytest.approx((200 * 9 * 0.3 * 0.7) ** 0.5, rel=0.02)


@pytest.mark.parametrize(
    ("trend", "loss"),
    [
        (trends.Boredom(1, 0.2, 900), 1e-12),
        (trends.Learning(0.1, 1, 700), 1e-12),
        (trends.Gear(613, 1201), 1e-12),
        (trends.Hump(500), 1e-4),
    ],
)
def test_the_oracle_at_the_ends_is_the_one_found_pull_by_pull(trend, loss):
    problem = tb.Problem([tb.Arm(trend)] * 3, 5003)
    means = np.random.default_rng(1).uniform(0.2, 0.8, (6, 3))
    singly = oracle.by_point(Bandit.of(problem), means, Control())
    batched = Bandit.of(replace(problem, batch=70))
    found = oracle.by_point(batched, means, Control())
    assert found == pytest.approx(singly[batched.schedule.ends - 1], rel=loss)


@pytest.mark.parametrize(
    "trend",
    [trends.Teeth(7, 3), trends.Learning(), trends.Boredom(scale=4e5), trends.Formula("n % 2")],
)
def test_a_long_trend_is_summed_from_a_table_that_does_not_grow(trend):
    pulls = 3_000_001
    bandit = Bandit.of(tb.Problem([tb.Arm(trend)], pulls, batch=10_000))
    places = np.array([61 * 5, 250_000, pulls])
    assert bandit.trends.size <= 50_000
    expected = trend.payouts(pulls).cumsum()[places - 1]
    assert bandit.trend_sums(places[:, None])[:, 0] == pytest.approx(expected, rel=1e-3, abs=3)


def test_a_hundred_million_pulls_run_in_their_batches():
    problem = tb.Problem([tb.Arm(), tb.Arm()], 10**8, batch=10**6, delay=1)
    result = tb.evaluate(problem, ["round-robin", "thompson"], (0.02, 0.03), runs=4)
    assert result["regret"].values[:, -1] == pytest.approx([5e5, 1e4], rel=0.2)
    assert result.sizes["round"] == 100


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"horizon": 200_001}, "horizon: should be at most 200,000, unless"),
        ({"horizon": 10**6, "batch": 99}, "at least 100 pulls"),
        ({"horizon": 10**8 + 1, "batch": 10**6}, "horizon: should be at most 100,000,000"),
        ({"batch": 0}, "batch: should be at least 1"),
        ({"delay": -1}, "delay: should be at least 0"),
        ({"batch": 10, "floor": 0.4}, "floor: 3 arms"),
        ({"batch": 2, "floor": 0.1}, "floor: it needs batches of at least 3"),
    ],
)
def test_bad_schedules_are_refused(settings, why):
    with pytest.raises(ValueError, match=why):
        tb.Problem(ARMS, **{"horizon": 100, **settings})


def test_what_goes_one_pull_at_a_time_says_so():
    for name in POLICIES.keys() - {*SPLITTING, "optimal"}:
        with pytest.raises(ValueError, match="one pull at a time"):
            tb.evaluate(SMALL, [name])
    with pytest.raises(ValueError, match="one pull at a time"):
        tb.gittins_errors(SMALL)
    with pytest.raises(ValueError, match="only the optimum has exact curves"):
        tb.evaluate(SMALL, ["ucb1"], method="exact")


def test_files_links_and_results_keep_the_schedule():
    scenario = tb.Scenario(problem=replace(SMALL, delay=2, floor=0.1), policies=["ucb1"], runs=4)
    assert files.from_json(files.to_json(scenario)) == scenario
    assert tb.load_scenario(scenario.link()) == scenario
    table = results.curves_csv((scenario, {"ucb1": tb.run(scenario).isel(policy=0)}))
    assert [row.split(",")[1] for row in table.splitlines()[-2:]] == ["1000", "1030"]


@pytest.mark.parametrize("version", [1, 2])
def test_older_files_open_as_one_pull_at_a_time(version):
    path = Path(__file__).parents[1] / "formats" / f"version-{version}.json"
    assert "batch" not in json.loads(path.read_bytes())["problem"]
    problem = tb.load_scenario(path).problem
    assert (problem.batch, problem.delay, problem.floor) == (1, 0, 0)

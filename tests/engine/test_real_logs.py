"""From a log to a decision, on data that break the model's assumptions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import trendbandits as tb
from trendbandits.cli import app
from trendbandits.scenario.fitted import from_fit
from trendbandits.scenario.logs import Logged, with_log
from trendbandits.scenario.outlook import outlook

SAMPLES = Path(__file__).parents[1] / "samples"
FLAT = tb.Problem([tb.Arm()] * 2, 1)


def daily(chances, pulls=20_000, seed=0):
    """`chances` and `pulls` are by [day, arm]."""
    pulls = np.broadcast_to(pulls, np.shape(chances))
    day, arm = np.indices(pulls.shape)
    clicks = np.random.default_rng(seed).binomial(pulls, chances)
    columns = {"day": day, "arm": arm + 1, "pulls": pulls, "clicks": clicks}
    rows = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    return tb.read_log(rows, cumulative=False)


def averaged(trend, days, pulls):
    return trend.payouts(days * pulls).reshape(days, pulls).mean(axis=1, keepdims=True)


def luck(shape, seed):
    return np.random.default_rng(seed).gamma(1 / 0.3**2, 0.3**2, shape)


def advice_on(log, problem=FLAT):
    return tb.advise(problem, log.successes, log.failures, tallies=log.tallies(), remaining=5)


def says(result, words):
    return any(words in warning for warning in result.warnings)


def command(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def test_days_that_only_scatter_show_no_trend():
    fit = tb.fit_trend(tb.read_log(SAMPLES / "noisy-days.csv"))
    assert (fit.family, fit.names) == ("constant", ("blue", "red"))
    assert (fit.estimates["low"] < [0.06, 0.05]).all() and (
        fit.estimates["high"] > [0.06, 0.05]
    ).all()
    assert fit.dispersion > 20 and says(fit, "more than chance")
    advice = fit.advise(remaining=5)
    assert advice.method == "near-optimal" and 0.9 < advice.chance_best[0] < 0.9999


@pytest.mark.parametrize("shape", [(20, 1), (20, 2)], ids=["shared", "own"])
def test_scatter_is_not_taken_for_a_trend_and_does_not_hide_one(shape):
    """benchmarks/fit_coverage.py takes more logs."""
    fall = averaged(tb.trends.Boredom(1, 0.3, 100_000), 20, 20_000)
    for seed in range(2):
        chances = np.array([0.05, 0.06]) * luck(shape, seed)
        assert tb.fit_trend(daily(chances, seed=seed)).family == "constant"
        assert "constant" not in tb.fit_trend(daily(chances * fall, seed=seed), "boredom").rivals


def test_a_shared_shock_is_one_piece_of_evidence_however_many_arms_meet_it():
    chances = np.full((12, 10), 0.05) * luck((12, 1), seed=4)
    fit = tb.fit_trend(daily(chances))
    assert fit.family == "constant"
    assert (fit.estimates["high"] / fit.estimates["low"] > 1.25).all()


def test_a_shared_shock_on_high_chances_is_no_trend_either():
    for seed in range(3):
        shock = np.random.default_rng(seed).uniform(0.7, 1.3, (20, 1))
        assert tb.fit_trend(daily(shock * [0.6, 0.3], 5_000, seed)).family == "constant"


def test_a_shared_shock_cancels_between_arms_and_their_own_does_not():
    means = np.array([0.05, 0.053])
    assert advice_on(daily(means * luck((20, 1), seed=1))).chance_best[1] > 0.999
    assert advice_on(daily(means * luck((20, 2), seed=1))).chance_best[1] < 0.99


def test_equal_arms_are_seldom_told_apart_though_their_days_scatter():
    logs = (daily(0.05 * luck((20, 2), seed), seed=seed) for seed in range(40))
    assert sum(max(advice_on(log).chance_best) > 0.975 for log in logs) <= 4


def test_an_arm_gets_no_credit_for_running_on_better_days():
    good = np.arange(20)[:, None] % 4 == 0
    log = daily(
        np.where(good, 2, 1) * [0.05, 0.055], np.where(good, [40_000, 4_000], [4_000, 9_000])
    )
    rates = np.divide(log.successes, log.failures)
    assert rates[0] > 1.2 * rates[1]
    assert advice_on(log).chance_best[1] > 0.99 and tb.fit_trend(log).advise(5).arm == 1


def test_arms_that_never_ran_together_are_compared_with_the_days_luck_in_mind():
    first_half = np.arange(20)[:, None] < 10
    pulls = np.where(first_half, [20_000, 0], [0, 20_000])
    logs = [daily(0.05 * luck((20, 1), seed) * [1, 1], pulls) for seed in range(20)]
    by_counts = [tb.advise(FLAT, log.successes, log.failures, remaining=5) for log in logs]
    assert sum(max(advice.chance_best) > 0.975 for advice in by_counts) >= 14
    assert sum(max(advice_on(log).chance_best) > 0.975 for log in logs) <= 3


def test_rows_in_any_order_give_the_same_fit():
    rows = pd.read_csv(SAMPLES / "newest-first.csv")
    fit = tb.fit_trend(tb.read_log(SAMPLES / "newest-first.csv"))
    assert fit.family == "boredom" and fit.trends[0].end == pytest.approx(0.32, abs=0.01)
    assert not says(fit, "oldest first")
    assert tb.fit_trend(tb.read_log(rows.sample(frac=1, random_state=0))).trends == fit.trends
    undated = tb.fit_trend(tb.read_log(rows.drop(columns="date")[::-1]))
    assert undated.trends == fit.trends and says(undated, "oldest first")


def test_single_pulls_of_one_day_may_come_in_any_order_too():
    random = np.random.default_rng(0)
    day = random.integers(10, size=5000)
    rows = pd.DataFrame({"day": day, "arm": random.integers(1, 3, 5000)})
    rows["outcome"] = random.random(5000) < 0.6 - 0.04 * day
    by_outcome = rows.sort_values(["day", "outcome"])
    assert tb.read_log(rows).tallies() == tb.read_log(by_outcome).tallies()


def test_a_few_clicks_on_one_arm_make_no_trend():
    fit = tb.fit_trend(tb.read_log(SAMPLES / "few-clicks.csv"))
    assert fit.family == "constant" and max(fit.means) < 0.02
    burst = np.isin(np.arange(3000), [2900, 2910, 2925, 2940, 2960, 2990])
    quiet = [(f"arm {k}", n == 11 * k) for n in range(600) for k in range(2, 47)]
    rows = pd.DataFrame([*quiet, *(("arm 1", won) for won in burst)], columns=["arm", "clicked"])
    assert tb.fit_trend(tb.read_log(rows)).family == "constant"


def test_a_trend_that_only_one_arm_shows_is_said_to_be_borrowed():
    chances = averaged(tb.trends.Boredom(1, 0.3, 20_000), 20, 5_000) * [0.1, 0] + [0, 0.1]
    assert says(tb.fit_trend(daily(chances, [5_000, 20])), "Only arm 1 shows this trend")


def test_advice_does_not_follow_a_line_beyond_the_log():
    log = daily(averaged(tb.trends.Linear(1, -4.5e-4), 20, 100) * [0.5, 0.9], pulls=100)
    fit = tb.fit_trend(log, "linear")
    at_the_end, later = fit.trends[0].values_at(np.array([2000.0, 10**6]))
    assert at_the_end == later > 0.05
    released_way = tb.advise(fit.problem(5), log.successes, log.failures, remaining=1500)
    for advice in fit.advise(remaining=1500), released_way:
        assert advice.best_arms == (1,) and says(advice, "taken to stay level")


def test_a_rival_that_would_advise_otherwise_is_named(tmp_path):
    fit = tb.fit_trend(tb.read_log(SAMPLES / "few-clicks.csv"))
    dissent = "which the log cannot rule out, the advice would be busy"
    assert says(fit.advise(5), dissent)
    command("fit", SAMPLES / "few-clicks.csv", "-o", tmp_path / "fitted.json")
    assert dissent in command("advise", tmp_path / "fitted.json", "--remaining", 5)["warnings"][0]


def test_the_calendar_is_suspected_only_where_the_arms_went_in_step():
    tiring = tb.trends.Boredom(1, 0.3, 20_000)
    in_step = daily(averaged(tiring, 20, 5_000) * [0.1, 0.08], pulls=5_000)
    assert says(tb.fit_trend(in_step), "from the calendar")
    chances = np.hstack([averaged(tiring, 20, 5_000), averaged(tiring, 20, 2_000)]) * 0.1
    apart = daily(chances, pulls=[5_000, 2_000])
    assert not says(tb.fit_trend(apart), "calendar")
    assert says(tb.fit_trend(apart, shared=False), "calendar")


def test_large_daily_totals_take_the_trends_average():
    chances = averaged(tb.trends.Boredom(1, 0.3, 600_000), 10, 500_000) * [0.3, 0.2]
    covered = []
    for seed in range(8):
        found = tb.fit_trend(daily(chances, 500_000, seed), "boredom").estimates
        truth = [0.3, 0.2, 0.3, 600_000]
        covered.append((found["low"] <= truth) & (found["high"] >= truth))
    assert np.mean(covered) >= 0.85


def test_a_log_under_teeth_advises_as_its_counts_do():
    trends = "--trend", "teeth:on=10,off=10", "--trend", "1", "--trend-scales", "chance"
    logged = command("advise", "--log", SAMPLES / "teeth.csv", *trends, "--remaining", 5)
    counts = "--successes", "600,1000", "--failures", "1400,1000"
    assert logged == command("advise", *counts, *trends, "--remaining", 5)
    assert (logged["arm"], logged["method"]) == (1, "exact")


def test_binned_dates_of_a_stored_scenario_do_not_mislead_under_teeth():
    problem = tb.Problem([tb.Arm(tb.trends.Teeth(10, 10))], 5, "chance")
    advice = tb.advise(problem, [600], [1400], failed_at=[[(1005.5, 1400)]], remaining=5)
    assert advice.posteriors == ((601, 401),)


@pytest.mark.parametrize(
    ("trend", "paying", "method"),
    [
        (tb.trends.Budget(50), 50, "exact"),
        (tb.trends.Budget(3_000_001), 3_000_001, "exact"),
        (tb.trends.Gear(7, 10**8 - 50), 50, "exact"),
        (tb.trends.Teeth(1, 999_999), 100, "exact"),
        (tb.trends.Formula("n <= 50"), 50, "near-optimal"),
    ],
)
def test_a_long_past_counts_the_pulls_that_could_succeed(trend, paying, method):
    problem = tb.Problem([tb.Arm(trend), tb.Arm()], 5, "chance")
    advice = tb.advise(problem, (40, 0), (10**8 - 40, 0), remaining=5)
    assert advice.posteriors[0] == pytest.approx((41, paying - 39), abs=1e-6)
    assert advice.method == method


def test_pulls_on_is_the_literal_count():
    for trend in tb.trends.Budget(4), tb.trends.Gear(3, 4), tb.trends.Teeth(2, 3, 0.5):
        assert [trend.pulls_on(n) for n in range(15)] == [0, *(trend.payouts(14) > 0).cumsum()]


def test_views_give_the_chance_at_the_first_and_are_counted_once():
    log = tb.read_log(SAMPLES / "exposure.csv", exposure="view")
    fit = tb.fit_trend(log)
    assert fit.means == pytest.approx([0.1, 0.08], rel=0.01)
    assert fit.trends[0].payouts(1) == pytest.approx(1, abs=1e-5)
    advice = fit.advise(remaining=5)
    assert advice.chance_best[0] > 0.99
    assert advice.posteriors[0][0] == pytest.approx(log.successes[0], rel=0.05)
    released_way = tb.advise(fit.problem(5), log.successes, log.failures, remaining=5)
    assert released_way.posteriors == advice.posteriors
    again = with_log(from_fit(fit), Logged.of(log)).scenario
    assert outlook(again.problem, again.advice).advice.posteriors == advice.posteriors
    printed = command(
        "advise", "--log", SAMPLES / "exposure.csv", "--exposure-column", "view", "--remaining", 5
    )
    assert [arm["chance_best"] for arm in printed["arms"]] == list(advice.chance_best)


def test_views_that_start_late_give_the_chance_at_the_first_of_them():
    rows = pd.read_csv(SAMPLES / "exposure.csv").query("view >= 3")
    fit = tb.fit_trend(tb.read_log(rows, exposure="view"), "boredom")
    assert fit.means == pytest.approx([86 / 2000], rel=0.02)


def test_a_fitted_trend_stays_for_more_of_its_log_and_goes_for_another():
    chances = averaged(tb.trends.Boredom(1, 0.2, 3_000), 20, 1_000) * [0.4, 0.3]
    whole = daily(chances, pulls=1_000)
    fitted = from_fit(tb.fit_trend(daily(chances[:12], pulls=1_000)))
    assert with_log(fitted, Logged.of(whole)).scenario.problem == fitted.problem
    other = tb.read_log(b"arm,pulls,clicks\n1,20000,2380\n2,1000,151\n")
    merged = with_log(fitted, Logged.of(other))
    assert "flat again" in merged.changes() and not merged.scenario.note
    assert outlook(merged.scenario.problem, merged.scenario.advice).advice.chance_best[1] > 0.99


def test_a_log_of_one_arm_leaves_the_others_and_invents_none():
    def loaded(scenario, row):
        log = tb.read_log(b"arm,pulls,clicks\n" + row)
        return with_log(scenario, Logged.of(log)).scenario

    red = loaded(tb.Scenario(problem=FLAT), b"red,100,4")
    assert red.problem.names == ("red",)
    both = loaded(red, b"blue,90,7")
    assert both.problem.names == ("red", "blue")
    assert [past.successes for past in both.advice.arms] == [4, 7]


def test_a_fit_of_fifty_arms_fits_in_a_link():
    log = daily(np.full((90, 50), 0.05) * luck((90, 50), 0), pulls=12_345)
    scenario = with_log(tb.Scenario(problem=FLAT), Logged.of(log)).scenario
    assert tb.load_scenario(scenario.link()) == scenario


@pytest.mark.parametrize(
    "tallies", [[[]], [[(0, 2, 1, 1, 0)], []], [[(0, 1, 1, 1, 2)], []], [[(0, 1, 9, 9, 0)], []]]
)
def test_tallies_that_do_not_fit_are_refused(tallies):
    with pytest.raises(ValueError, match=r"^tallies"):
        tb.advise(FLAT, (1, 1), (1, 1), tallies=tallies, remaining=5)


@pytest.mark.slow
def test_one_pull_costs_no_more_than_it_could_pay_however_long_the_future():
    advice = tb.advise(FLAT, successes=(400, 200), failures=(9_600, 9_800), remaining=200_000)
    assert advice.arm == 0
    assert advice.cost[1] == pytest.approx(0.04 - 0.02, rel=0.2)

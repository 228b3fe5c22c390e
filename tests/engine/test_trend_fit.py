"""Trends fitted to logs, against a literal likelihood and against the truth that made the logs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import trendbandits as tb
from trendbandits.data import tallying
from trendbandits.data.likelihood import Averages, Likelihood, Observed
from trendbandits.data.shapes import shapes
from trendbandits.model.tallies import Tally, TallyTable
from trendbandits.runtime.control import Control
from trendbandits.scenario.fitted import from_fit
from trendbandits.scenario.outlook import outlook

MEANS, FATIGUE = (0.03, 0.02, 0.015), tb.trends.Boredom(1, 0.3, 20_000)


def simulated(means, trends, rows, seed=0):
    random = np.random.default_rng(seed)
    arm = pd.Series(random.integers(len(means), size=rows))
    n = arm.groupby(arm).cumcount() + 1
    chances = np.array([mean * t.payouts(rows) for mean, t in zip(means, trends, strict=True)])
    won = random.random(rows) < chances[arm, n - 1]
    return pd.DataFrame({"arm": arm + 1, "outcome": won, "seen": n})


def test_the_estimates_and_intervals_are_those_of_the_likelihood_row_by_row():
    rows = simulated((0.6, 0.4), [tb.trends.Boredom(1, 0.3, 300)] * 2, 3000)
    arm, n, won = (rows[name].to_numpy() for name in ("arm", "seen", "outcome"))

    def misfit(x):
        p = x[arm - 1] * (x[2] + (1 - x[2]) * np.exp((1 - n) / (1000 * x[3])))
        return -np.log(np.where(won, p, 1 - p)).sum()

    def best(**held):
        bounds = [(held.get(f"x{k}", 0.01), held.get(f"x{k}", 0.99)) for k in range(4)]
        return minimize(misfit, [0.5, 0.5, 0.3, 0.3], bounds=bounds, tol=1e-12)

    fit, literal = tb.fit_trend(tb.read_log(rows), "boredom"), best()
    table = fit.estimates[["estimate", "low", "high"]].to_numpy() / [[1], [1], [1], [1000]]
    assert table[:, 0] == pytest.approx(literal.x, rel=0.005)
    assert fit.comparison["log_likelihood"]["boredom"] == pytest.approx(-literal.fun, abs=0.2)
    for k, (_, *ends) in enumerate(table):
        drops = [best(**{f"x{k}": end}).fun - literal.fun for end in ends]
        assert drops == pytest.approx([1.92, 1.92], abs=0.06)


def test_the_intervals_cover_the_truth_about_as_often_as_they_claim():
    """benchmarks/fit_coverage.py takes more logs. Here only the successes are drawn afresh."""
    log = tb.read_log(simulated(MEANS, [FATIGUE] * 3, 100_000))
    table = TallyTable.of(tallying.in_detail(log.rows()))
    chances = np.take(MEANS, table.arm) * FATIGUE.values_at((table.first + table.last) / 2)
    last = table.last.max()
    (shape,) = shapes(tb.trends.Boredom, (1, last), finest=1)
    random, covered = np.random.default_rng(0), []
    for _ in range(60):
        drawn = replace(table, successes=random.binomial(table.pulls.astype(int), chances))
        likelihood = Likelihood(shape, Observed(drawn), Control())
        peak = likelihood.maximum()
        for k, truth in enumerate([*MEANS, 0.3, np.log(20_000 / last)]):
            low, high = likelihood.interval(peak, k)
            covered.append(low <= truth <= high)
    assert 0.9 <= np.mean(covered) < 0.995
    assert np.reshape(covered, (-1, 5)).mean(axis=0).min() >= 0.85


@pytest.mark.parametrize(
    "trend",
    [
        tb.trends.Constant(),
        tb.trends.Boredom(1, 0.2, 2000),
        tb.trends.Learning(0.2, 1, 2000),
        tb.trends.Linear(1, -6e-5),
        tb.trends.PowerLaw(1, 0.05, 0.3),
        tb.trends.SCurve(1, 0.3, 6000, 300),
        tb.trends.Hump(3000),
    ],
    ids=lambda trend: trend.family,
)
def test_the_true_family_wins_and_its_curve_is_found(trend):
    fit = tb.fit_trend(tb.read_log(simulated((0.9, 0.6), [trend] * 2, 24_000)))
    assert fit.family == trend.family
    found, truth = fit.means[0] * fit.trends[0].payouts(12_000), 0.9 * trend.payouts(12_000)
    assert np.abs(found - truth)[100:].max() < 0.03
    rates = fit.rates[fit.rates["arm"] == "1"]
    drawn = np.interp(rates["exposure"], fit.curves.index, fit.curves["1"])
    assert ((rates["low"] < drawn) & (drawn < rates["high"])).mean() > 0.7


def test_each_arm_may_have_a_trend_of_its_own():
    trends = [tb.trends.Boredom(1, 0.2, 300), tb.trends.Boredom(1, 0.6, 2000)]
    fit = tb.fit_trend(tb.read_log(simulated((0.8, 0.5), trends, 30_000)), "boredom", shared=False)
    truth = [0.8, 0.2, 300, 0.5, 0.6, 2000]
    assert fit.estimates["arm"].tolist() == [*"111222"]
    assert fit.estimates["estimate"].tolist() == pytest.approx(truth, rel=0.3)
    assert [arm.trend for arm in fit.problem(9).arms] == list(fit.trends)


def test_exposure_from_a_column_needs_no_order_and_describes_one_new_user():
    views = np.arange(8)  # counted from 0
    rate = np.outer((0.4, 0.2), tb.trends.Boredom(1, 0.25, 2).payouts(8)).ravel()
    rows = {"ad": ["x"] * 8 + ["y"] * 8, "seen": [*views, *views], "n": 10**6}
    table = pd.DataFrame(rows).assign(hits=(rate * 10**6).round())[::-1]
    log = tb.read_log(table, arm="ad", successes="hits", count="n", exposure="seen")
    fit = tb.fit_trend(log)
    first = rate[0] / 0.4  # the means are the chances at the first view
    truth = [0.4 * first, 0.2 * first, 0.25 / first, 2]
    assert fit.estimates["estimate"].tolist() == pytest.approx(truth, rel=1e-3)
    scenario = from_fit(fit)
    assert (scenario.problem.horizon, scenario.advice.played(scenario.problem)) == (8, 0)
    alpha, beta = outlook(scenario.problem, scenario.advice).advice.posteriors[0]
    assert alpha / (alpha + beta) == pytest.approx(rate[0], rel=0.01) and alpha > 10_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arm,outcome,count\nA,1,30\nA,0,70\n", "in no order"),
        ("arm,successes,failures\nA,30,70\nB,5,95\n", "only each arm's totals"),
        ("arm,outcome\n" + "A,1\n" * 25 + "A,0\n" * 25, "sorted by outcome"),
        ("arm,outcome\nA,0\nB,0\n", "both successes and failures"),
    ],
    ids=range(4),
)
def test_a_log_that_cannot_show_a_trend_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        tb.fit_trend(tb.read_log(text.encode()))


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("family", [None, "boredom", "s-curve", "hump", "linear"])
def test_a_tiny_log_gives_wide_intervals_around_its_estimates(family, shared):
    fit = tb.fit_trend(tb.read_log(b"A,1\nB,0\nA,1\nC,1\nA,0\nB,0\n"), family, shared=shared)
    assert fit.estimates.eval("low <= estimate <= high").all()
    assert fit.estimates.query("parameter == 'mean'").eval("high - low > 0.5").all()


def test_a_tallys_average_is_the_sum_over_its_pulls():
    random = np.random.default_rng(0)
    ends = np.sort(np.exp(random.uniform(0, np.log(10**6), (60, 2))).astype(int))
    table = TallyTable.of([[Tally(0, first, last, 1, 0) for first, last in [*ends, (1, 10**6)]]])
    averages = Averages(table, (1, 10**6))
    for trend in FATIGUE, tb.trends.PowerLaw(1, 0, 0.7), tb.trends.Hump(300):
        values = trend.payouts(10**6)
        literal = [values[a - 1 : b].mean() for a, b in zip(table.first, table.last, strict=True)]
        found = averages.matrix @ trend.values_at(averages.nodes)
        assert found == pytest.approx(literal, rel=2e-4, abs=1e-5)

"""Logs of amounts: reading them, fitting a trend, and advice."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import trendbandits as tb
from checks import close
from trendbandits.cli import app
from trendbandits.model import amount_scatter
from trendbandits.model.tallies import AmountTable, AmountTally
from trendbandits.model.trends import Boredom, Gear
from trendbandits.scenario import outlook
from trendbandits.scenario.fitted import from_fit
from trendbandits.scenario.logs import Logged, StoredLog, holds, with_log
from trendbandits.scenario.presets import DEFAULT

TIRING = Boredom(1, 0.3, 800)


def scores(means=(30, 24), noises=(10, 20), a_day=150, shock=0.0, trend=TIRING, seed=0):
    """Twenty days, with a row for each pull."""
    generator = np.random.default_rng(seed)
    day = np.repeat(np.arange(20), a_day)
    luck = generator.normal(0, shock, 20)[day]
    parts = [
        pd.DataFrame(
            {
                "day": day,
                "arm": name,
                "score": generator.normal(mean * trend.payouts(day.size) + luck, noise).round(3),
            }
        )
        for name, mean, noise in zip("AB", means, noises, strict=True)
    ]
    return pd.concat(parts, ignore_index=True)


def by_day(rows):
    return rows.groupby(["day", "arm"])["score"].agg(["count", "mean", "std"]).reset_index()


def text(*lines):
    return "\n".join(lines).encode()


def test_single_amounts_and_days_in_brief_read_alike():
    rows = scores()
    totals = rows.groupby("arm")["score"].sum()
    days = by_day(rows)
    wide = days.pivot(index="day", columns="arm")
    wide.columns = [" ".join(pair) for pair in wide.columns]
    by_column = {role: [f"{name} A", f"{name} B"] for role, name in [("mean",) * 2, ("sd", "std")]}
    logs = [
        tb.read_log(rows),
        tb.read_log(rows.rename(columns={"score": "outcome"})),
        tb.read_log(days),
        tb.read_log(days.to_csv(sep=";", decimal=",", index=False).encode()),
        tb.read_log(wide.reset_index(), count=["count A", "count B"], **by_column),
    ]
    for log in logs:
        assert (log.has_amounts, log.names, log.counts) == (True, ("A", "B"), (3000, 3000))
        close(log.totals, totals, 1e-6)
        assert log.noises == pytest.approx((10, 20), rel=0.04)
        assert log.warnings == ()
    with pytest.raises(ValueError, match="use its counts and totals"):
        logs[0].successes  # noqa: B018


def test_a_days_total_gives_the_noise_from_its_neighbours():
    days = by_day(scores(trend=tb.trends.Constant()))
    days = days.assign(sends=days["count"], revenue=days["count"] * days["mean"])
    days = days[["day", "arm", "sends", "revenue"]]
    log = tb.read_log(days)
    assert log.counts == (3000, 3000)
    assert log.noises == pytest.approx((10, 20), rel=0.4)
    assert "'revenue' is read as the total of the pulls in 'sends'." in log.notes

    running = days.assign(**days.groupby("arm")[["sends", "revenue"]].cumsum())
    with pytest.raises(ValueError, match="running totals"):
        tb.read_log(running)
    close(tb.read_log(running, cumulative=True).totals, log.totals, 1e-6)


def test_two_files_with_equally_many_pulls_are_no_copies():
    first, second = scores(seed=1), scores(seed=2)
    assert tb.read_log([first, second.assign(day=second["day"] + 20)]).counts == (6000, 6000)
    assert tb.read_log([first, first]).counts == (3000, 3000)


def test_clicks_come_before_revenue_unless_it_is_named():
    rows = pd.DataFrame({"arm": list("ABAB"), "clicked": [1, 0, 0, 1], "revenue": [9.5, 0, 0, 3]})
    assert tb.read_log(rows).successes == (1, 1)
    assert tb.read_log(rows, amount="revenue").totals == (9.5, 3)
    assert tb.read_log(rows, outcome="revenue").totals == (9.5, 3)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["arm,revenue", "A,1.5", "B,lots", "A,2"], "line 3: 'lots' is not a number"),
        (["arm,revenue", "A,0", "B,0", "A,0", "B,0"], "show no noise"),
        (["arm,revenue", "A,", "B,", "A,", "B,4.5", "B,3"], "most rows have no amount; write 0"),
        (["arm,n,mean,sd", "A,5,1,-2", "B,5,1,2"], "line 2: '-2' should be from 0"),
        (["arm,mean,sd", "A,1,2", "B,1,2"], "needs a column with the count"),
        (["arm,sends,revenue", "A,0,2.5", "B,7,2"], "line 2: there is an amount, but no pull"),
        (["arm,revenue", "A,1e13", "B,2"], "should be from -1e\\+12 to 1e\\+12"),
    ],
)
def test_faults_are_named(lines, message):
    with pytest.raises(ValueError, match=message):
        tb.read_log(text(*lines))


def test_rare_purchases_need_many_pulls():
    generator = np.random.default_rng(0)
    amounts = (generator.random(60_000) < 0.02) * generator.lognormal(3, 0.7, 60_000).round(2)
    rows = pd.DataFrame({"arm": np.tile(["A", "B"], 30_000), "score": amounts})
    rows["day"] = rows.index // 100
    assert tb.read_log(rows).warnings == ()
    assert "noisier where the trend" in tb.fit_trend(tb.read_log(rows), "linear").warnings[0]
    for few in (rows[:800], by_day(rows[:800])):
        log = tb.read_log(few)
        assert "too few pulls to trust a normal mean" in log.warnings[0]
        assert log.warnings[0] in tb.fit_trend(log).advise(remaining=10).warnings
        now = with_log(DEFAULT, Logged.of(log)).scenario
        assert log.warnings[0] in outlook.outlook(now.problem, now.advice).advice.warnings


def test_too_few_pulls_never_end_a_test():
    for a_day, may_stop in ((1, False), (5, True)):
        log = tb.read_log(scores(means=(90, 0), a_day=a_day, trend=tb.trends.Constant()))
        findings = tb.fit_trend(log).advise(remaining=20, batch=10).prospects.findings()
        assert any("can stop testing" in finding for finding in findings) == may_stop


@pytest.mark.parametrize("unit", [1, -1e-5, 1e8])
def test_a_fit_finds_the_trend_in_any_units(unit):
    rows = scores()
    fit = tb.fit_trend(tb.read_log(rows.assign(score=rows["score"] * unit)))
    assert (fit.family, fit.dispersion) == ("boredom", 1)
    truth = {0: 30 * unit, 1: 24 * unit, 2: 0.3, 3: 800}
    for row, value in truth.items():
        assert fit.estimates["low"][row] < value < fit.estimates["high"][row]
    assert ((fit.rates["low"] < fit.rates["rate"]) & (fit.rates["rate"] < fit.rates["high"])).all()


def test_a_flat_fit_has_the_textbook_interval():
    log = tb.read_log(scores(trend=tb.trends.Constant()))
    fit = tb.fit_trend(log)
    margins = 1.96 * np.array(log.noises) / 3000**0.5
    assert fit.family == "constant"
    close(fit.estimates["low"], np.array(log.totals) / 3000 - margins, 0.005)


def test_days_that_scatter_are_no_trend_and_cancel_between_arms():
    flat = {"means": (30, 29.7), "noises": (10, 10), "trend": tb.trends.Constant()}
    calm, noisy = (tb.fit_trend(tb.read_log(scores(**flat, shock=shock))) for shock in (0, 4))
    assert noisy.family == "constant" and noisy.dispersion > 5
    assert noisy.estimates["low"][0] < 29 and calm.estimates["low"][0] > 29.3
    advice = noisy.advise(remaining=10)
    assert any("compared within each" in warning for warning in advice.warnings)
    close(advice.chance_best, calm.advise(remaining=10).chance_best, 0.1)


def test_beliefs_with_scatter_are_generalised_least_squares():
    """The second arm ran mostly on the good days, and must get no credit for them."""
    generator = np.random.default_rng(0)
    luck = np.linspace(-3, 3, 12)
    pulls = np.array([[400] * 6 + [40] * 6, [40] * 6 + [400] * 6])
    means = generator.normal(5 + luck, pulls**-0.5)
    lasts = pulls.cumsum(axis=1)
    tallies = [
        [
            AmountTally(day, int(lasts[arm, day] - n + 1), int(lasts[arm, day]), n, n * mean)
            for day, (n, mean) in enumerate(zip(pulls[arm].tolist(), means[arm], strict=True))
        ]
        for arm in range(2)
    ]
    totals = (pulls * means).sum(axis=1)
    problem = tb.Problem([tb.GaussianArm(prior=(0, 10))] * 2, 10_000)
    advice = tb.advise(
        problem, counts=lasts[:, -1].tolist(), totals=totals.tolist(), tallies=tallies
    )
    assert abs(advice.means[1] - advice.means[0]) < 0.3 < 2 < np.ptp(totals / lasts[:, -1])

    table = AmountTable.with_noises(tallies, [1, 1])
    found = amount_scatter.estimate(table, (totals / lasts[:, -1])[table.arm])
    own = found.own.ravel() / pulls.ravel()
    shared = (found.shared - 1) / (1 / own).reshape(2, 12).sum(axis=0)
    covariance = np.diag(own) + np.tile(np.diag(shared), (2, 2))
    design = np.eye(2).repeat(12, axis=0)
    weighted = design.T @ np.linalg.inv(covariance)
    expected = np.linalg.solve(weighted @ design + np.eye(2) / 100, weighted @ means.ravel())
    close(advice.means, expected, 1e-8)


def test_typed_totals_give_the_normal_posterior():
    problem = tb.Problem([tb.GaussianArm(Gear(6, 4), (1, 2), 3), tb.GaussianArm()], 40)
    advice = tb.advise(problem, counts=(10, 0), totals=(-12, 0))
    # The total of ten pulls, six of which pay, is normal around 6μ with the variance 90.
    precision = 1 / 4 + 36 / 90
    close(advice.posteriors, [((1 / 4 - 6 * 12 / 90) / precision, precision**-0.5), (0, 1)])
    assert (advice.arm, advice.method, advice.remaining) == (1, "planner", 30)
    far = tb.advise(problem, counts=(3, 9), totals=(0, 4000))
    assert "far from what the prior expects" in far.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"successes": (1, 1), "failures": (1, 1)}, "take counts= and totals="),
        ({"counts": (1,), "totals": (1, 1)}, "counts: give one for each"),
        ({"counts": (0, 1), "totals": (1, 1)}, "without pulls has the total 0"),
        ({"counts": (1, 1), "totals": (1, np.nan)}, "should be a number"),
        ({"counts": (1, 1), "totals": (1, 1), "tallies": [[(0, 1, 2, 2, 1.5)], []]}, "more pulls"),
    ],
)
def test_advice_refuses_what_cannot_be(arguments, message):
    with pytest.raises(ValueError, match=message):
        tb.advise(tb.Problem([tb.GaussianArm()] * 2, 40), **arguments)


def test_a_scenario_keeps_the_log_and_gives_the_same_split():
    log = tb.read_log(scores())
    fit = tb.fit_trend(log)
    scenario = from_fit(fit)
    assert tb.load_scenario(scenario.link()) == scenario
    assert holds(scenario, Logged.of(log))
    assert tb.fit_trend(StoredLog.of(scenario).read()).means == pytest.approx(fit.means, rel=0.01)

    advice = fit.advise(remaining=5000, batch=500, floor=0.1, gains=False)
    problem = tb.Problem(scenario.problem.arms, 100, batch=500, floor=0.1)
    again = outlook.outlook(problem, scenario.advice.replace(remaining=5000)).advice
    assert advice.split == again.split == (450, 50)
    close(advice.posteriors, again.posteriors, 1e-6)


def test_a_fitted_trend_stays_only_for_more_of_the_same_log():
    rows = scores()
    scenario = from_fit(tb.fit_trend(tb.read_log(rows[rows["day"] < 15])))
    longer = with_log(scenario, Logged.of(tb.read_log(rows)))
    assert not (longer.flattened or longer.widened)
    other = with_log(scenario, Logged.of(tb.read_log(scores(means=(900, 700)))))
    assert other.flattened and other.widened
    clicks = tb.read_log(text("arm,outcome", "A,1", "B,0"))
    assert not with_log(scenario, Logged.of(clicks)).scenario.problem.is_gaussian


def test_the_commands_go_from_a_log_to_a_split(tmp_path):
    log, fitted = str(tmp_path / "days.csv"), str(tmp_path / "fitted.json")
    by_day(scores()).rename(columns={"mean": "Schnitt", "std": "Streuung"}).to_csv(log, index=False)
    columns = ["--mean-column", "Schnitt", "--sd-column", "Streuung"]
    ahead = ["--remaining", "3000", "--batch", "1000", "--json"]

    def run(*words):
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    assert run("fit", log, *columns, "-o", fitted, "--json")["family"] == "boredom"
    found = run("advise", fitted, *ahead)
    assert found["split"] == [1000, 0] and found["gain_over_even"] > 1000
    plain = run("advise", "--log", log, *columns, "--prior", "-5,100", *ahead, "--no-gains")
    assert [arm["count"] for arm in plain["arms"]] == [3000, 3000]

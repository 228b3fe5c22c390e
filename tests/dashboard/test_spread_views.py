import numpy as np
import pytest

import drawn
import trendbandits as tb
from tabs import column, finished, report, result_of, settled
from trendbandits import plots
from trendbandits.evaluation.spread import MEASURES
from trendbandits.plots.contents import title_of
from trendbandits.sweeps.axes import with_axes
from trendbandits_app.jobs import runner

BASE = tb.Scenario(
    problem=tb.Problem([tb.Arm()] * 2, 12),
    means=(0.3, 0.5),
    policies=["optimal", "ucb1"],
    runs=50,
    spread={"shown": True, "policy": "ucb1"},
)


def test_the_distributions_are_those_of_the_final_states():
    shown = finished(BASE)
    ends = tb.final_states(BASE.problem, "ucb1", BASE.means)
    assert list(shown.charts) == ["regret", "regret_distribution", "pulls_distribution", "trend"]
    tail = drawn.lines(shown.charts["regret_distribution"])["UCB1"]
    chances = [ends.probability[ends.regret >= x - 1e-9].sum() for x in tail["x"]]
    np.testing.assert_allclose(tail["y"], 100 * np.array(chances), atol=0.011)
    pulls = drawn.lines(shown.charts["pulls_distribution"])["UCB1"]  # of the best arm
    np.testing.assert_allclose(pulls["y"], 100 * np.bincount(ends.pulls_1, ends.probability, 13))


@pytest.mark.parametrize("means", [BASE.means, None])
def test_the_bands_the_table_and_the_exports_agree_and_say_their_method(means):
    shown = finished(BASE.replace(means=means))
    result = result_of(shown).sel(policy="ucb1")
    top = drawn.lines(shown.charts["regret"])["95th percentile"]["y"]
    assert top.tolist() == result["regret_quantile"].sel(quantile=0.95).values.tolist()
    assert top.tolist() == column(shown, "regret_q95", policy="ucb1")
    assert f"<td>{result['wrong_pick']:.1%}</td>" in report(shown)
    assert ("Simulated in 50 runs" in report(shown)) == (means is None)


def test_nothing_of_it_is_computed_or_offered_until_asked_for():
    view = settled(BASE.replace(spread={}))
    assert list(view.figures) == ["regret", "greedy_gain", "pulls", "trend"]
    assert "regret_quantile" not in view.results("current")["ucb1"]
    with pytest.raises(ValueError, match="spread=True"):
        plots.regret_distribution(view.results("current"))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("axes", [["horizon=3:6:2"], ["horizon=3:6:2", "alpha=1:2:2"]])
def test_each_measure_can_be_swept(measure, axes):
    shown = finished(with_axes(BASE.replace(tab="sweep", sweep={"measure": measure}), axes))
    chart = shown.charts["sweep"]
    values = drawn.lines(chart)["UCB1"]["y"] if len(axes) == 1 else drawn.cells(chart).T
    np.testing.assert_array_equal(values, result_of(shown)[measure].sel(policy="ucb1"))


@pytest.mark.parametrize("shown", [True, False])
def test_the_switch_keeps_the_finished_curves_on_show(open_page, shown):
    page = open_page(BASE.replace(spread={"shown": not shown}))
    ranking = page.controls()["table:Ranking"]
    with page.pool.paused():
        page.act("switch:Spread of outcomes", shown)
        assert bool(page.view.runner.running) == shown  # the curves alone are never computed again
        assert page.controls()["table:Ranking"] == ranking
        assert not any(plot.panel.faded for plot in page.view.on_show())
        assert list(page.view.figures) == ["regret", "greedy_gain", "pulls", "trend"]
    assert ("regret_distribution" in page.view.figures) == shown


def test_a_slow_spread_waits_for_run_beside_the_curves(open_page, monkeypatch):
    page = open_page(BASE.replace(spread={}))
    monkeypatch.setattr(runner, "UNASKED_SECONDS", 0)
    page.act("switch:Spread of outcomes", True)
    assert page.says("The spread takes about") and not page.says("on Run")
    assert result_of(page.view.export())["regret"].size == 24
    page.act("button:Run")
    assert "table:Spread" in page.controls()


def test_the_shaded_policy_is_one_whose_runs_differ():
    curse = tb.presets["The winner's curse"]
    small = curse.replace(problem=tb.Problem(curse.problem.arms, 8), policies=curse.policies[:2])
    for scenario in small, small.replace(spread={"shown": True}):
        chart = finished(scenario).charts["regret"]
        low, high = drawn.lines(chart)["95th percentile"]["band"]
        assert "Greedy's runs" in title_of(chart) and high[-1] > low[-1] + 0.1
    even = finished(small.replace(spread={"shown": True, "policy": "round-robin"}))
    assert "Round-robin's runs hardly differ" in title_of(even.charts["regret"])

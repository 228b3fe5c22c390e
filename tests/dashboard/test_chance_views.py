"""Where the trend scales the chance, every tab says what is exact."""

import numpy as np
import pytest
from scipy.integrate import quad

import drawn
import trendbandits as tb
from tabs import column, finished, report, result_of, settled
from trendbandits.plots import looks
from trendbandits.plots.contents import title_of
from trendbandits.policies import find
from trendbandits.sweeps.axes import with_axes

TREND = [1, 0.5, 0.25, 0.8]
SMOOTH = tb.Problem([tb.Arm(tb.trends.Table(TREND))] * 2, 7, "chance")
GEAR = tb.Problem([tb.Arm(tb.trends.Gear(2, 2))] * 2, 8, "chance")
BASE = tb.Scenario(problem=SMOOTH, means=(0.02, 0.03), policies=["optimal", "ucb1"])


@pytest.mark.parametrize("tab", ["regret", "errors", "sweep", "states"])
def test_a_near_optimal_plan_is_never_called_bayes(tab):
    scenario = with_axes(BASE.replace(tab=tab, errors={"policy": "ucb1"}), ["alpha=1:2:2"])
    shown = finished(scenario)
    words = report(shown) + " ".join(
        text for c in shown.charts.values() for text in drawn.printed(c)
    )
    assert "Bayes" not in words
    assert "near" in words.lower() and "The trend scales the chance" in words
    assert 'trend_scales="chance"' in "".join(shown.script())
    assert "near" not in report(finished(scenario.replace(problem=GEAR))).lower()


def test_the_plots_title_is_the_policys():
    assert looks.policy_title("optimal", looks.caveat_of(SMOOTH)) == find("optimal", SMOOTH).title


def test_the_scripts_keep_the_model_and_the_axes_suit_small_rates():
    shown = finished(BASE)
    assert result_of(shown)["regret"].values.ravel().tolist() == column(shown, "regret")
    assert "chance of success" in title_of(shown.charts["trend"])
    assert drawn.span(shown.charts["greedy_gain"], "y") == pytest.approx(
        (0.0275, 0.0275), abs=0.004
    )


def test_a_states_table_has_the_true_posterior_mean():
    def one_in_two(mean):
        return mean * (1 - mean / 2) + (1 - mean) * mean / 2

    mean = quad(lambda m: m * one_in_two(m), 0, 1)[0] / quad(one_in_two, 0, 1)[0]
    state = {"policy": "ucb1", "pulls": (2, 1), "successes": (1, 0)}
    page = report(finished(BASE.replace(tab="errors", errors=state)))
    assert f"<td>1 of 2</td><td>{mean:.3g}</td><td>0.25</td><td>{mean / 4:.3g}</td>" in page


def test_states_that_cannot_occur_are_neither_drawn_nor_opened():
    state = {"policy": "ucb1", "pulls": (4, 1), "successes": (4, 0)}
    view = settled(BASE.replace(problem=GEAR, tab="errors", errors=state))
    assert view.focus.successes == (2, 0)
    empty = np.isnan(drawn.cells(view.plots["errors_block"].chart))
    assert empty.tolist() == [[False] * 3 + [True] * 2] * 2

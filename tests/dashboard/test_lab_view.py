import numpy as np
import pytest

import drawn
import trendbandits as tb
from tabs import settled
from trendbandits import plots
from trendbandits.gaussian.strategies import ORACLES, PLAYERS
from trendbandits.plots.contents import title_of
from trendbandits.plots.lab import COLORS
from trendbandits.scenario.lab import GaussianArm, Lab
from trendbandits.scenario.presets import DEFAULT

SMALL = Lab(rounds=8, runs=20, estimators=True, strategies=ORACLES + PLAYERS)


def opened(lab):
    return settled(DEFAULT.replace(tab="lab", lab=lab))


@pytest.mark.parametrize(
    "arms",
    [
        [(1, 0), (1, 0)],
        [(0, 0), (0, 0), (-1, 0)],
        [(0, 1e-4), (1e6, 1e6), (1, 0)],
        [(1e12, 1e-50), (1e12, 1e-50)],
        [(-1e12, 1e12), (0, 1e-4)],
    ],
)
def test_extreme_arms_draw_finite_charts(arms):
    lab = SMALL.with_arms([GaussianArm(mean=mean, sd=sd) for mean, sd in arms])
    charts = opened(lab).charts()
    assert len(charts) == 5
    for chart in charts.values():
        assert all(np.isfinite(line["y"]).all() for line in drawn.lines(chart).values())
        low, high = drawn.span(chart, "y")
        assert low < high < np.inf


def test_every_strategy_has_its_own_colour():
    assert len({COLORS[name] for name in ORACLES + PLAYERS}) == 8


def test_choices_follow_the_arms_and_rounds_that_remain():
    view = opened(SMALL.replace(strategies=["one-arm"], one_arm=3, round=8))
    view.controls.form.act("remove 0")
    view.controls.form.act("slider:Horizon", 5)
    lab = view.store.scenario.lab
    assert (lab.arms[lab.one_arm], lab.round) == (SMALL.arms[3], 5)
    assert title_of(view.charts()["chances"]).endswith("Arm 3 only")


def test_no_strategy_is_said_in_words():
    view = opened(SMALL.replace(strategies=[]))
    assert list(view.charts()) == ["gain"]
    assert "Choose an oracle" in view.explanation


def test_a_player_has_no_densities_to_export():
    view = opened(SMALL)
    view.store.update(lab=SMALL.replace(focus="greedy"))
    assert list(view.charts()) == ["gain", "estimates", "chances"]


def test_the_three_counts_of_states():
    counts = plots.count_states(tb.Problem([tb.Arm()] * 2, horizon=3))
    assert [column.tolist() for column in counts.values()] == [
        [1, 4, 10, 20],
        [1, 2, 7, 10],
        [1, 2, 6, 10],
    ]


def test_a_setting_computes_only_the_curves_that_depend_on_it(open_page):
    page = open_page(DEFAULT.replace(tab="lab", lab=SMALL.replace(estimators=False)))
    for key, value, jobs in ("slider:ε", 0.3, 1), ("number:Runs", 30, 4), ("slider:Round", 3, 1):
        before = len(page.pool.computed)
        page.act(key, value)
        assert len(page.pool.computed) - before == jobs

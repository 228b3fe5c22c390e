import re
import subprocess
import sys
from functools import cache

import holoviews as hv
import numpy as np
import pytest
from bokeh.models import HoverTool

import drawn
import trendbandits as tb
from trendbandits import plots
from trendbandits.plots import elements, looks
from trendbandits.plots.elements import layers_of, line
from trendbandits.plots.mistakes import edges
from trendbandits.plots.spans import CellRow
from trendbandits.policies import POLICIES

PROBLEM = tb.Problem([tb.Arm(tb.trends.Gear(2, 3))] * 2, 8)
SCENARIO = tb.Scenario(
    problem=PROBLEM, means=(0.7, 0.4), policies=["optimal", "ucb1"], lab={"rounds": 6, "runs": 20}
)
CHARTS = {
    "regret": lambda: plots.regret(simulated(), pinned=tb.run(SCENARIO)),
    "greedy_gain": lambda: plots.greedy_gain(simulated(), SCENARIO.means),
    "regret_distribution": lambda: plots.regret_distribution(tb.run(SCENARIO, spread=True)),
    "pulls_distribution": lambda: plots.pulls_distribution(tb.run(SCENARIO, spread=True)),
    "pulls": lambda: plots.pulls(simulated()),
    "trend": lambda: plots.trend(PROBLEM, [tb.trends.Constant()] * 2, measured=[([1], [0.5])]),
    "errors": lambda: plots.errors(tb.gittins_errors(PROBLEM), marked_round=3),
    "error_map": lambda: plots.error_map(PROBLEM, pulls=(2, 1)),
    "error_block": lambda: plots.error_block(PROBLEM, (2, 0), successes=(1, 0)),
    "index_map": lambda: plots.index_map(tb.GittinsTable(PROBLEM.arms[0], 8).exact(3)),
    "sweep": lambda: plots.sweep(tb.sweep(SCENARIO, "on=1:4:3", "off=1:2:2"), "winner"),
    "fit": lambda: plots.fit(tb.fit_trend(tb.read_log(b"A,1\nB,0\nA,0\nB,1\nA,1\n" * 9))),
    "lab_gain": lambda: plots.lab_gain(SCENARIO.lab),
    "lab_chances": lambda: plots.lab_chances(SCENARIO.lab),
    "lab_estimates": lambda: plots.lab_estimates(SCENARIO.lab.replace(focus="round-robin")),
    "lab_means": lambda: plots.lab_means(SCENARIO.lab),
    "lab_lead": lambda: plots.lab_lead(SCENARIO.lab),
    "posteriors": lambda: plots.posteriors(tb.advise(PROBLEM, [1, 0], [1, 1]).posteriors),
    "trends_ahead": lambda: plots.trends_ahead([[1, 0], [1, 1]]),
    "race": lambda: plots.race([0, 1, 1], {"ucb1": [0, 0, 1]}),
    "costs": lambda: plots.costs([0, 1], [0, 0]),
    "class_scores": lambda: plots.class_scores([3, 3, 5], {"ucb1": ("UCB1", [4])}),
    "luck_and_skill": lambda: plots.luck_and_skill([0, 0.5], [3, 5]),
    "arm_shares": lambda: plots.arm_shares("AB", {"Class": np.eye(2), "Optimal": np.eye(2)}),
    "states": lambda: plots.states(PROBLEM),
}


@cache
def simulated():
    return tb.run(SCENARIO.replace(method="simulate", runs=20))


@pytest.mark.parametrize("name", sorted({*plots.__all__} - {"save", "count_states"}))
def test_every_chart_draws_on_both_back_ends(name, caplog):
    chart = CHARTS[name]()
    figure = hv.render(chart, backend="bokeh")
    assert {"BoxZoomTool", "ResetTool"} <= {type(tool).__name__ for tool in figure.tools}
    assert figure.title.text == elements.title_of(chart)
    bitmaps = re.findall(rb"/Subtype /Image /Width (\d+)", drawn.saved(chart, "pdf"))
    assert len(bitmaps) <= 1 and all(int(width) > 30 for width in bitmaps)  # a colour bar, at most
    assert not caplog.records  # HoloViews only logs a hook that fails


def test_the_package_alone_loads_no_holoviews():
    code = "import sys, trendbandits.cli; assert not {'holoviews', 'bokeh'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_charts_hold_the_results_numbers_and_compose(tmp_path):
    def mine(arms):
        return arms.successes / (arms.pulls + 1)

    first, second = simulated(), tb.evaluate(PROBLEM, [mine], (0.7, 0.4))
    curves = drawn.lines(plots.regret(first))
    np.testing.assert_array_equal([c["y"] for c in curves.values()], first["regret"])
    low, high = curves["UCB1"]["band"]
    np.testing.assert_allclose(high - low, 2 * 1.96 * first["regret_se"][1])

    both = plots.regret(first) * plots.regret(second) * hv.HLine(1)
    names = [item.label.value for item in hv.render(both).legend[0].items]
    assert names == ["Bayes-optimal", "UCB1", "mine"]
    assert set(names) < set(drawn.printed(both))
    assert len(hv.render(both + plots.pulls(first)).children) == 2
    plots.save(both + plots.pulls(first), tmp_path / "both.png")
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")


def test_a_policys_look_is_its_own_whatever_the_registry(monkeypatch):
    names = [*POLICIES, "mine", *(f"epsilon-greedy:epsilon={e}" for e in (0.05, 0.2, 0.3))]
    before = [(looks.policy_color(name), looks.policy_dash(name)) for name in names]
    assert len(set(before)) == len(names)
    monkeypatch.delitem(POLICIES, "fh-gittins")
    assert [(looks.policy_color(name), looks.policy_dash(name)) for name in names] == before
    assert not {looks.arm_color(arm) for arm in range(8)} & {color for color, _ in before}


@pytest.mark.parametrize("paper", [0x15171A, 0xFFFFFF])
def test_the_optimal_band_stands_out_on_either_page(paper):
    look, page = looks.policy_stroke("optimal"), np.array(list(paper.to_bytes(3)))
    band = page + look["alpha"] * (list(bytes.fromhex(look["color"][1:])) - page)
    dark, light = sorted((rgb / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] for rgb in (page, band))
    assert (light + 0.05) / (dark + 0.05) > (3 if page[0] < 128 else 1.8)


def test_a_long_curve_is_thinned_to_its_outline():
    y = np.random.default_rng(0).normal(size=200_001)
    path = line("a", np.arange(y.size), y, band=(y - 1, y + 1))
    assert path["x"].size <= 4000
    assert {0, y.argmin(), y.argmax(), y.size - 1} <= set(path["x"])
    np.testing.assert_array_equal(path["band"].high, y[path["x"].astype(int)] + 1)


@pytest.mark.parametrize(
    ("centres", "position", "expected"),
    [([2, 4, 6], 4.9, 1), ([1, 10, 100], 1.6, 2), ([5], 5.2, 0)],
)
def test_a_position_finds_its_cell(centres, position, expected):
    assert CellRow(centres).nearest(position) == expected


def test_a_boundary_runs_between_the_cells_that_differ():
    first_arm = np.array([[False, True, True], [False, False, True]])
    x, y = edges(np.stack([first_arm, ~first_arm], axis=-1))
    sides = {tuple(side) for side in np.column_stack([x[::3], y[::3], x[1::3], y[1::3]])}
    assert sides == {(0.5, -0.5, 0.5, 0.5), (0.5, 0.5, 1.5, 0.5), (1.5, 0.5, 1.5, 1.5)}


@pytest.mark.parametrize("text", ["$x$", "<b>&{}", r"_$\frac{$ μ_g", "=1+1"])
def test_text_in_a_figure_stays_text(text):
    chart = elements.curves(text, text, "y", [line(text, [1, 2], [1, 9])], log=True)
    assert drawn.printed(chart).count(text) == 3


def test_a_label_stays_text_in_the_hover():
    figure = hv.render(elements.curves("t", "x", "y", [line("<i>@x", [1, 2], [1, 2])]))
    (hover,) = figure.select(HoverTool)
    assert "&lt;i&gt;@\u200bx" in hover.tooltips


def test_a_sweep_shows_the_band_of_a_loss_and_greys_what_has_no_result():
    scenario = SCENARIO.replace(method="simulate", runs=20)
    result = tb.sweep(scenario, "on=1:3:3")
    low, high = drawn.lines(plots.sweep(result, "loss"))["UCB1"]["band"]
    np.testing.assert_allclose(high - low, 2 * 1.96 * result["loss_se"][1])

    result = tb.sweep(SCENARIO, "on=1:2:2", "off=1:2:2")
    result["regret"][:, 0, 1] = np.nan
    chart = plots.sweep(result)
    cells = layers_of(chart)["Cells"]
    below = cells.dimension_values("shade", flat=False) < cells.vdims[0].range[0]
    assert below.tolist() == [[False, False], [True, False]]
    assert "grey: no result" in elements.title_of(chart)


@pytest.mark.parametrize(
    ("ys", "settings", "expected"),
    [
        ([0, 10, np.nan], {}, (-0.5, 10.5)),
        ([2, 12], {"y_range": (0, None)}, (0, 12.5)),
        ([1, 1 + 1e-12], {}, (0.89, 1.11)),
        ([0, 0], {}, (-0.05, 1.05)),
        ([], {}, (-0.05, 1.05)),
        ([1, 1e20], {"log": True}, (0.1, 1e21)),
    ],
)
def test_the_axes_cover_the_data_and_do_not_magnify_rounding(ys, settings, expected):
    chart = elements.curves("t", "x", "y", [line("a", range(len(ys)), ys)], **settings)
    up = hv.render(chart).y_range
    assert (up.start, up.end) == pytest.approx(expected)

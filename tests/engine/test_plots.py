import re
import subprocess
import sys
import warnings
from itertools import combinations

import holoviews as hv
import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb, to_rgba

import drawn
import trendbandits as tb
from charts import PROBLEM, SCENARIO, example, simulated
from trendbandits import plots
from trendbandits.plots import contents, elements, looks, paper
from trendbandits.plots.elements import Line, axis
from trendbandits.plots.mistakes import edges
from trendbandits.policies import POLICIES

BACK_ENDS = ["bokeh", "matplotlib"]
ORDINARY = {"Curve", "Area", "Scatter", "Points", "Bars", "Image", "QuadMesh", "Rectangles"}
ORDINARY |= {"Text", "VLines"}


def one_curve(y, text="a", span=(None, None), log=False):
    line = Line(np.arange(len(y)), y, label=text)
    return elements.compose(text, axis("x", text), axis("y", "y", span), [line], log=log)


def curves_drawn(chart, backend):
    """The colour and the last value of each curve in the figure that a back end builds."""
    figure = hv.render(chart, backend=backend)
    if backend == "matplotlib":
        return [(to_hex(line.get_color()), line.get_ydata()[-1]) for line in figure.axes[0].lines]
    lines = [each for each in figure.renderers if type(each.glyph).__name__ == "Line"]
    return [(to_hex(e.glyph.line_color), e.data_source.data[e.glyph.y][-1]) for e in lines]


@pytest.mark.parametrize("name", sorted({*plots.__all__} - {"save", "count_states"}))
def test_every_chart_is_made_of_ordinary_elements_and_draws_on_both_back_ends(name, caplog):
    chart = example(name)
    for element in contents.elements_of(chart):
        assert type(element).__name__ in ORDINARY
        assert type(element).__module__.startswith("holoviews.")
        assert not any("hooks" in contents.options_of(element, each) for each in BACK_ENDS)
    assert len(contents.elements_of(chart)[0].dframe()) > 0
    figure = hv.render(chart, backend="bokeh")
    assert {"BoxZoomTool", "ResetTool"} <= {type(tool).__name__ for tool in figure.tools}
    assert figure.title.text == contents.title_of(chart)
    bitmaps = re.findall(rb"/Subtype /Image /Width (\d+)", drawn.saved(chart, "pdf"))
    assert len(bitmaps) <= 1 and all(int(width) > 30 for width in bitmaps)  # a colour bar, at most
    assert not caplog.records  # HoloViews only logs what it cannot draw


def test_curves_are_tidy_data_by_policy_and_round():
    result = tb.run(SCENARIO)
    table = plots.regret(result).dframe()
    assert list(table) == ["policy", "round", "regret"]
    expected = result["regret"].to_series()
    assert table.set_index(["policy", "round"])["regret"].to_dict() == expected.to_dict()
    assert len(plots.regret(result).select(round=(2, 5)).dframe()) == 2 * 3
    pulls = plots.pulls(result).select(policy="ucb1").dframe()
    assert pulls["pulls"].tolist() == result["pulls"].sel(policy="ucb1")[-1].values.tolist()


@pytest.mark.parametrize("backend", BACK_ENDS)
def test_select_opts_and_save_work_as_on_any_element(backend, tmp_path, caplog):
    result = tb.run(SCENARIO)
    optimal, ucb1 = result["regret"].values[:, -1]
    one = plots.regret(result).select(policy="ucb1")
    assert curves_drawn(one, backend) == [(to_hex(looks.PINK), ucb1)]
    assert curves_drawn(one.opts(color="red", backend=backend), backend) == [("#ff0000", ucb1)]
    every = plots.regret(result).opts("Curve", color="red", backend=backend)
    assert curves_drawn(every, backend) == [("#ff0000", optimal), ("#ff0000", ucb1)]
    # Charts share their options, yet a change to one reaches no other.
    assert curves_drawn(plots.regret(result), backend)[1] == (to_hex(looks.PINK), ucb1)

    mixed = tb.evaluate(PROBLEM, ["ucb1", "raw-ucb"], SCENARIO.means, runs=20)
    assert mixed["method"].values.tolist() == ["exact", "simulate"]
    assert len(curves_drawn(plots.regret(mixed).select(policy="ucb1"), backend)) == 1
    path = tmp_path / ("chart.html" if backend == "bokeh" else "chart.svg")
    hv.save(plots.regret(mixed) + example("error_map") + example("pulls"), path, backend=backend)
    assert "RAW-UCB" in path.read_text("utf-8")
    assert not caplog.records


def test_the_options_that_the_manual_names_reach_a_whole_chart():
    figure = hv.render(plots.regret(simulated()).opts(title="Mine", frame_width=321))
    assert (figure.title.text, figure.frame_width) == ("Mine", 321)
    assert "Mine" in drawn.printed(
        plots.regret(simulated()).opts(title="Mine", backend="matplotlib")
    )


def test_a_heatmap_holds_the_true_values_at_the_true_places():
    result = tb.sweep(SCENARIO, "on=1:4:3", "off=1:2:2")
    table = plots.sweep(result, policy="ucb1").dframe().set_index(["on", "off"])
    assert table["regret"].to_dict() == result["regret"].sel(policy="ucb1").to_series().to_dict()
    by_round = plots.error_map(PROBLEM).get(0).dframe().groupby("round")["value_lost"].max()
    assert (by_round == 0).tolist() == (
        tb.gittins_errors(PROBLEM)["value_lost_by_round"] == 0
    ).values.tolist()


def test_bars_have_their_policys_colour_and_all_fit_on_paper():
    result = tb.run(SCENARIO)
    axes = paper.figure(plots.pulls(result)).axes[0]
    bars = next(each for each in axes.containers if each.get_label() == "UCB1")
    assert [bar.get_height() for bar in bars] == result["pulls"].values[1, -1].tolist()
    assert to_hex(bars[0].get_facecolor()) == to_hex(looks.PINK)
    left, right = axes.get_xlim()
    assert all(left < bar.get_x() < bar.get_x() + bar.get_width() < right for bar in axes.patches)


def test_the_package_alone_loads_no_holoviews():
    code = "import sys, trendbandits.cli; assert not {'holoviews', 'bokeh'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_charts_hold_the_results_numbers_and_compose(tmp_path):
    def mine(arms):
        return arms.successes / (arms.pulls + 1)

    first = simulated()
    second = tb.evaluate(PROBLEM, [mine], (0.7, 0.4))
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


@pytest.mark.parametrize(
    "names",
    [
        ["sliding-window-ucb:window=5", "sliding-window-ucb:window=50"],
        ["ucb1", "sliding-window-ucb"],
        ["modified-kl-ucb", "thompson"],
        ["optimal", "epsilon-decreasing"],
        ["mine", "yours", *(f"epsilon-greedy:epsilon={e}" for e in (0.05, 0.2, 0.3)), "ucb1"],
        list(POLICIES)[:13],
    ],
)
def test_policies_on_one_plot_have_colours_that_can_be_told_apart(names):
    colors = [np.array(to_rgb(stroke.color)) for stroke in looks.policy_strokes(names).values()]
    assert min(np.linalg.norm(a - b) for a, b in combinations(colors, 2)) > 0.15


def test_even_all_policies_at_once_differ_in_colour_or_dash():
    strokes = looks.policy_strokes([*POLICIES, "mine", "ucb1:c=1"]).values()
    assert len({(stroke.color, stroke.dash) for stroke in strokes}) == len(POLICIES) + 2
    assert not {looks.arm_color(arm) for arm in range(8)} & {stroke.color for stroke in strokes}


def test_a_policy_keeps_its_own_look_unless_an_earlier_one_has_that_colour(monkeypatch):
    names = ["optimal", "ucb1:c=1", "sliding-window-ucb", "kl-ucb", "mine"]
    before = looks.policy_strokes(names)
    own = [name for name in names if before[name] == looks.policy_stroke(name.partition(":")[0])]
    assert own == ["optimal", "ucb1:c=1", "kl-ucb", "mine"]
    monkeypatch.delitem(POLICIES, "fh-gittins")
    assert looks.policy_strokes(names) == before

    result = tb.evaluate(PROBLEM, ["sliding-window-ucb"], runs=5)
    (color,) = drawn.colors(plots.regret(result, among=names)).values()
    assert color == before["sliding-window-ucb"].color


@pytest.mark.parametrize("background", [0x15171A, 0xFFFFFF])
def test_the_optimal_band_stands_out_on_either_page(background):
    look = looks.policy_stroke("optimal")
    page = np.array(list(background.to_bytes(3)))
    band = page + look.alpha * (list(bytes.fromhex(look.color[1:])) - page)
    dark, light = sorted((rgb / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] for rgb in (page, band))
    assert (light + 0.05) / (dark + 0.05) > (3 if page[0] < 128 else 1.8)


def test_a_long_curve_is_thinned_to_its_outline():
    y = np.random.default_rng(0).normal(size=200_001)
    line = Line(np.arange(y.size), y, label="a", band=(y - 1, y + 1))
    (curve,) = contents.curves_of(elements.compose("t", axis("x", "x"), axis("y", "y"), [line]))
    assert curve.x.size <= 4000
    assert {0, y.argmin(), y.argmax(), y.size - 1} <= set(curve.x)
    np.testing.assert_array_equal(curve.band[1], y[curve.x] + 1)


def test_a_boundary_runs_between_the_cells_that_differ():
    first_arm = np.array([[False, True, True], [False, False, True]])
    x, y = edges(np.stack([first_arm, ~first_arm], axis=-1))
    sides = {tuple(side) for side in np.column_stack([x[::3], y[::3], x[1::3], y[1::3]])}
    assert sides == {(0.5, -0.5, 0.5, 0.5), (0.5, 0.5, 1.5, 0.5), (1.5, 0.5, 1.5, 1.5)}


@pytest.mark.parametrize("text", ["$x$", "<b>&{}", r"_$\frac{$ μ_g", "=1+1"])
def test_text_in_a_figure_stays_text(text):
    assert drawn.printed(one_curve([1, 9], text, log=True)).count(text) == 3


def test_an_arm_may_have_the_name_of_a_dimension():
    names = ["trend", "pull", "arm", "f(n)", "trait_names"]
    arms = [tb.Arm(tb.trends.Constant(1 + n), name=name) for n, name in enumerate(names)]
    assert set(names) <= set(drawn.printed(plots.trend(tb.Problem(arms, 3))))


def test_an_arm_may_have_a_name_with_a_character_that_python_does_not_know():
    problem = tb.Problem([tb.Arm(name="Pink \U000f0001"), tb.Arm(tb.trends.Gear(1, 1))], 3)
    assert "Pink \ufffd" in drawn.printed(plots.trend(problem))
    assert "Pink \ufffd: successes out of 1" in drawn.printed(plots.error_block(problem, (1, 1)))


def test_control_characters_in_a_name_become_spaces():
    name = "a\x00b\x1bc\nd\ufffee"
    problem = tb.Problem([tb.Arm(name=name), tb.Arm(tb.trends.Gear(1, 1))], 4)
    assert "a b c d e" in drawn.printed(plots.trend(problem))
    assert "a b c d e" in drawn.printed(plots.pulls(tb.evaluate(problem, ["ucb1"]), problem.names))
    assert "a b c d e" in drawn.printed(plots.class_scores([1], {"mine": (name, [2])}))
    assert "a b c d e: successes out of 1" in drawn.printed(plots.error_block(problem, (1, 1)))


def test_letters_that_the_usual_font_lacks_come_from_another_or_are_reported(tmp_path):
    in_stix_only = "ⓐ"  # Matplotlib brings those fonts along
    with warnings.catch_warnings(action="error"):
        plots.save(one_curve([1, 2], in_stix_only), tmp_path / "a.pdf")
        plots.save(one_curve([1, 2], "\U00016fe1"), tmp_path / "a.svg")  # the reader draws it
    assert b"STIX" in (tmp_path / "a.pdf").read_bytes()
    with pytest.warns(UserWarning, match="No installed font has the letters \U00016fe1"):
        plots.save(one_curve([1, 2], "\U00016fe1"), tmp_path / "a.png")


@pytest.mark.parametrize(
    "names",
    [
        [""] * 20,
        [f"Subject line number {n}: an offer that you will not want to miss" for n in "123"],
    ],
)
def test_labels_do_not_collide_or_leave_the_paper(names):
    arms = [tb.Arm(tb.trends.Constant(1 + n), name=name) for n, name in enumerate(names)]
    problem = tb.Problem(arms, 3)
    charts = [plots.pulls(tb.evaluate(problem, ["greedy"]), problem.names), plots.trend(problem)]
    if len(arms) == 3:
        charts.append(plots.error_map(problem, "random"))
    for chart in charts:
        figure = paper.figure(chart)
        figure.draw_without_rendering()
        axes = figure.axes[0]
        left, right = axes.get_xlim()
        texts = [t for t in axes.get_xticklabels() if left <= t.get_position()[0] <= right]
        texts += [axes.xaxis.label, axes.yaxis.label, *(axes.get_legend() or figure).texts]
        boxes = [text.get_window_extent() for text in texts if text.get_text()]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
        assert axes.get_position().height * figure.get_figheight() > 2.5  # inches


def test_long_names_that_begin_alike_stay_apart_when_they_are_shortened():
    names = ["Subject line A: an offer", "Subject line B: an offer", "Something else entirely", "C"]
    assert looks.short_names(names, 10) == ["…A: an of…", "…B: an of…", "Something…", "C"]
    assert looks.short_names(["x" * 30 + "1", "x" * 30 + "2"], 9) == ["…xxx1", "…xxx2"]


def test_no_shade_of_a_heatmap_is_an_opaque_white():
    for palette in looks.DIVERGING, looks.HEAT, looks.COST:
        shades = np.array([to_rgba(color) for color in palette])
        assert (shades[:, :3].min(axis=1) * shades[:, 3]).max() < 0.5


def test_the_shares_of_the_arms_have_a_scale():
    scales = [text for text in drawn.printed(example("arm_shares")) if text.endswith("%")]
    assert scales == ["0%", "Optimal  50%", "100%", "0%", "Class  50%", "100%"]


def test_a_sweep_shows_the_band_of_a_loss_and_greys_what_has_no_result():
    scenario = SCENARIO.replace(method="simulate", runs=20)
    result = tb.sweep(scenario, "on=1:3:3")
    low, high = drawn.lines(plots.sweep(result, "loss"))["UCB1"]["band"]
    np.testing.assert_allclose(high - low, 2 * 1.96 * result["loss_se"][1])

    result = tb.sweep(SCENARIO, "on=1:2:2", "off=1:2:2")
    result["regret"][:, 0, 1] = np.nan
    chart = plots.sweep(result)
    _, grey = contents.cells_of(chart)
    assert (grey.values == 1).tolist() == [[False, False], [True, False]]
    assert "grey: no result" in contents.title_of(chart)


@pytest.mark.parametrize(
    ("ys", "settings", "expected"),
    [
        ([0, 10, np.nan], {}, (-0.5, 10.5)),
        ([2, 12], {"span": (0, None)}, (0, 12.5)),
        ([1, 1 + 1e-12], {}, (0.89, 1.11)),
        ([0, 0], {}, (-0.05, 1.05)),
        ([0.02, 0.02], {}, (0.0178, 0.0222)),
        ([], {}, (-0.05, 1.05)),
        ([1, 1e20], {"log": True}, (0.1, 1e21)),
    ],
)
def test_the_axes_cover_the_data_and_do_not_magnify_rounding(ys, settings, expected):
    chart = one_curve(np.array(ys, dtype=float), **settings)
    up = hv.render(chart).y_range
    assert (up.start, up.end) == pytest.approx(expected)
    assert drawn.span(chart, "y") == pytest.approx(expected)


@pytest.mark.parametrize("name", ["pulls", "error_map", "arm_shares"])
def test_a_page_holds_its_chart_and_refers_to_no_other_file(name, tmp_path):
    plots.save(example(name), tmp_path / "chart.HTML")
    page = (tmp_path / "chart.HTML").read_text("utf-8")
    around_the_scripts = re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)
    assert re.findall(r'(?:src|href)="(.*?)"', around_the_scripts) == ["data:,"]
    assert '"name": "Figure"' in page


def test_a_dynamic_map_cannot_be_a_page(tmp_path):
    with pytest.raises(ValueError, match="make it a HoloMap"):
        plots.save(hv.DynamicMap(lambda: example("pulls")), tmp_path / "chart.html")

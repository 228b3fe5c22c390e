import holoviews as hv
import numpy as np
import pytest

import drawn
import trendbandits as tb
from cases import BY_COUNTS, counts, flat, random_case
from tabs import result_of, said, settled
from trendbandits.policies import find
from trendbandits_app.views.play.board import amount

GEAR = tb.Arm(tb.trends.Gear(2, 3))


def opened(problem, **choices):
    view = settled(tb.Scenario(problem=problem, tab="errors", errors=choices))
    assert not view.runner.errors
    return view


@pytest.mark.parametrize("pair", [(0, 1), (2, 0), (1, 2)])
def test_the_block_holds_the_pairs_states_with_the_other_arm_fixed(pair):
    problem, slow = random_case(4)
    state = [(2, 1), (1, 0), (1, 1)]
    pulls, successes = zip(*state, strict=True)
    choices = {"pair": pair, "pulls": pulls, "successes": counts(state)[0]}
    block = opened(problem, policy="random", measure="all-states", **choices).charts()[
        "errors_block"
    ]
    assert drawn.cells(block).shape == (pulls[pair[1]] + 1, pulls[pair[0]] + 1)
    assert block.Points.I.array()[0].tolist() == [successes[k] for k in pair]
    for (y, x), lost in np.ndenumerate(drawn.cells(block)):
        state[pair[0]] = (pulls[pair[0]], x)
        state[pair[1]] = (pulls[pair[1]], y)
        assert lost == pytest.approx(slow.shortfall("random", tuple(state))[1], abs=1e-12)


@pytest.mark.parametrize(
    ("measure", "variable", "scale"),
    [
        ("value-lost", "value_lost_by_round", 1),
        ("visited-states", "visited_error_rate", 100),
        ("all-states", "error_rate", 100),
    ],
)
def test_each_measure_is_the_engines(measure, variable, scale):
    problem = tb.Problem([GEAR] * 2, 9)
    (line,) = drawn.lines(opened(problem, measure=measure).charts()["errors_by_round"]).values()
    assert line["y"] == pytest.approx(scale * tb.gittins_errors(problem)[variable].values)


@pytest.mark.parametrize(
    "policy", sorted({*BY_COUNTS, "thompson", "guarded-gittins"} - {"optimal", "round-robin"})
)
def test_every_policy_can_be_explained_from_the_first_round(policy):
    view = opened(tb.Problem([GEAR, tb.Arm(prior=(1, 2)), GEAR], 8), policy=policy, pulls=(0, 0))
    assert f"{find(policy).title} pulls arm" in said(view.explanation)
    assert "nan" not in said(view.explanation)


def test_the_other_arms_can_be_chosen_and_fixed():
    view = opened(tb.Problem([GEAR] * 3, 9), pulls=(2, 1, 0), successes=(2, 1, 0))
    view.other_arms.act("number:Arm 3 pulls", 6)
    assert "Should be at most 5" in said(view.other_arms)
    for control, value in (("number:Arm 3 pulls", 4), ("number:Arm 3 successes", 3)):
        view.other_arms.act(control, value)
    assert drawn.span(view.charts()["errors_overview"], "x")[0] == 4.5
    view.plots["errors_overview"].click(8, 2)
    assert view.store.scenario.errors.successes == (None, None, 3)
    assert "3 of 4" in said(view.explanation)
    view.plots["errors_block"].click(2, 1)
    view.other_arms.act("select:Compare", 1)
    chosen = view.store.scenario.errors
    assert (chosen.pair, chosen.pulls, chosen.successes) == ((1, 0), (2, 1, 4), (2, 1, 3))
    view.store.update(problem=tb.Problem([GEAR] * 2, 8))
    assert "in round 4" in said(view.explanation)


def test_a_click_on_the_curves_peak_opens_the_rounds_worst_block_among_three_arms():
    problem = tb.Problem([tb.Arm(tb.trends.Gear(5, 7))] * 3, 24)
    view = opened(problem, pulls=(1, 1, 9))
    lost = tb.gittins_errors(problem)["value_lost_by_round"]
    peak = int(lost.idxmax())
    view.plots["errors_by_round"].click(peak + 0.2, 0)
    focus = view.focus
    costs = focus.block.visits * focus.block.shortfall
    assert focus.round == peak
    assert costs.sum() == pytest.approx(view.survey().rounds[peak - 1].value_lost.max())
    assert costs[focus.successes] == costs.max() > 0


def test_arms_go_by_their_names_which_stay_text():
    odd = "$$x$$ {y} <b>"
    arms = [tb.Arm(GEAR.trend, name=odd), tb.Arm(name="Blue"), tb.Arm(name="101")]
    view = opened(tb.Problem(arms, 8), policy="random", pulls=(1, 1, 1))
    assert f"Random pulls {odd}, Blue or arm 101" in said(view.explanation)
    assert f"Pulls of {odd} (rest: Blue)" in drawn.printed(view.charts()["errors_overview"])
    block = view.charts()["errors_block"]
    assert "Blue: successes out of 1" in drawn.printed(block)
    label = hv.render(block, "bokeh").xaxis.axis_label
    assert "$$" not in label
    assert label.replace("\u200b", "") == f"{odd}: successes out of 1"


def test_a_classs_choice_has_one_price_and_no_policy(open_page):
    problem, slow = random_case(1)
    state = ((2, 0), (1, 1), (0, 0))
    pulled = min(range(3), key=lambda arm: slow.q(state, arm))
    chosen = {"pulls": (2, 1, 0), "successes": (0, 1, 0), "pulled": pulled}
    page = open_page(tb.Scenario(problem=problem, tab="errors", errors=chosen))
    lost = slow.value(state) - slow.q(state, pulled)
    assert page.says(f"The class's choice gives up {amount(lost)}")
    assert page.says(f"The class pulled arm {pulled + 1}.")
    assert " loses " not in said(page.view.status) + said(page.view.verdict)

    shown = page.view.export()
    assert list(shown.charts) == ["errors_choice", "trend"]
    for (y, x), given_up in np.ndenumerate(drawn.cells(shown.charts["errors_choice"])):
        other = ((2, x), (1, y), (0, 0))
        assert given_up == pytest.approx(slow.value(other) - slow.q(other, pulled), abs=1e-12)
    assert result_of(shown).cost[pulled] == pytest.approx(lost)

    page.act("select:Examine", "UCB1")
    assert page.says("UCB1 loses") and page.says("in round 4")
    assert "errors_choice" not in page.view.figures
    page.store.undo()
    assert list(page.view.figures) == ["errors_choice", "trend"]


@pytest.mark.parametrize(
    ("problem", "choices", "words"),
    [
        (flat(1, 5), {}, "no choice"),
        (flat(2, 1), {}, "makes no errors"),
        (tb.Problem([tb.Arm(tb.trends.Constant(0))] * 2, 5), {"pulls": (1, 1)}, "makes no errors"),
        (flat(50, 10_000), {}, "cannot be shown"),
        (flat(2, 5), {"policy": "round-robin"}, "does not choose by the state"),
    ],
)
def test_words_stand_in_for_empty_plots(problem, choices, words):
    view = opened(problem, **choices)
    assert words in said(view.status)
    assert not view.on_show()


def test_the_empty_half_of_the_overview_takes_no_click():
    view = opened(tb.Problem([GEAR] * 2, 9))
    view.plots["errors_overview"].click(3, 6)
    assert not view.store.can_undo
    view.plots["errors_overview"].click(7, 6)
    assert view.store.scenario.errors.pulls == (6, 0)

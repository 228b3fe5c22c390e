import numpy as np
import pytest

import drawn
import trendbandits as tb
from tabs import controls_of
from trendbandits.model.trend import FAMILIES
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.forms.form import Form
from trendbandits_app.state import Store
from trendbandits_app.views.designer.handles import dropped, handles
from trendbandits_app.views.designer.policies import policy_chips
from trendbandits_app.views.designer.scaling import divided
from trendbandits_app.views.designer.view import Designer


@pytest.fixture
def designer():
    store = Store(DEFAULT)
    designer = Designer(store)
    store.subscribe(designer.show)
    designer.show(store.scenario)
    return designer


def controls(designer):
    return controls_of(designer.form)


def choose(designer, key, option):
    designer.form.act(key, controls(designer)[key]["options"].index(option))


def trends(designer):
    return [arm.trend for arm in designer.store.scenario.problem.arms]


@pytest.mark.parametrize("horizon", [1, 7, 60, 10_000])
def test_every_family_can_be_chosen_and_its_sliders_reach_both_ends(designer, horizon):
    designer.form.act("slider:Horizon", horizon)
    for kind in FAMILIES.values():
        choose(designer, "select:Family", kind.title)
        assert type(trends(designer)[1]) is kind
        for name, knob in kind.knobs().items():
            key = f"slider:{knob.label}"
            for end in ("low", "high"):
                designer.form.act(key, value := controls(designer)[key][end])
                assert getattr(trends(designer)[1], name) == value, (kind, name)


@pytest.mark.parametrize("kind", FAMILIES.values())
def test_handles_keep_the_shape_of_a_trend(kind):
    payouts = (trend := kind.for_horizon(80)).payouts(80)
    joined = tb.trends.Drawn(handles(trend, 80)).payouts(80)
    assert np.abs(joined - payouts).max() <= 0.03 * payouts.max()


@pytest.mark.parametrize(
    ("moved", "expected"),
    [
        ((4.4, 0.123), ((1, 1), (4, 0.123), (9, 1))),
        ((8.8, 0.5), ((1, 1), (9, 0.5))),  # onto its neighbour
        ((99, -3), ((1, 1), (9, 1), (10, 0))),  # across it and out of range
    ],
)
def test_a_dropped_point_lands_in_range(moved, expected):
    before = ((1, 1), (5, 1), (9, 1))
    assert dropped(before, [before[0], moved, before[2]], horizon=10).points == expected


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("slider:Mean of arm 2", 1.5, "Should be at most 1"),
        ("slider:Payout", -1, "Should be at least 0"),
        ("slider:Horizon", "soon", "Should be a whole number"),
        ("slider:Horizon", 10**9, "Should be at most 200,000"),
        ("slider:Payout", "1,250", "Write 1.250 or 1250"),
        ("slider:Arms", 10**9, "50"),
        ("Every arm α", 0, "Should be at least 1e-06"),
        ("number:Runs", 1, "Should be at least 2"),
        ("upload:From CSV…", {"size": 10**9}, "too large"),
    ],
)
def test_bad_input_is_refused_beside_its_control(designer, key, value, words):
    designer.form.act(key, value)
    assert designer.store.scenario == DEFAULT
    assert {k for k, node in controls(designer).items() if "error" in node} == {key}
    assert words in controls(designer)[key]["error"]


def test_one_arm_and_the_true_trend_are_edited_apart(designer):
    gear = trends(designer)[0]
    choose(designer, "segments:Trend of", "Arm 2")
    choose(designer, "select:Family", "Constant")
    designer.form.act("switch:What if the trend is wrong?", True)
    designer.form.act("slider:Payout", 0.5)
    designer.form.act("slider:Arms", 3)
    half = tb.trends.Constant(0.5)
    one = tb.trends.Constant(1)
    assert trends(designer) == [gear, one, one]
    assert designer.store.scenario.true_trends == (gear, half, half)
    assert len(drawn.lines(designer.canvas.plot.chart)) == 6


@pytest.mark.parametrize("typed", ["1 0.5 0", "1, 0.5, 0", "1,0.5,0", "1; 0,5; 0"])
def test_a_table_is_read_however_it_is_typed(designer, typed):
    choose(designer, "select:Family", "Table of values")
    designer.form.act("entry:Values", typed)
    assert trends(designer)[0].values == (1, 0.5, 0)


def test_one_comma_in_a_table_is_unclear(designer):
    choose(designer, "select:Family", "Table of values")
    designer.form.act("entry:Values", "0,5")
    assert controls(designer)["entry:Values"]["error"] == "Write 0.5 for one value, or 0 5 for two"


def test_means_arms_and_true_trends_come_back_as_they_were(designer):
    act = designer.form.act
    store = designer.store
    act("slider:Arms", 3)
    for arm, mean in enumerate((0.5, 0.8, 0.65), start=1):
        act(f"slider:Mean of arm {arm}", mean)
    act("entry:Name of arm 3", "Blue")
    choose(designer, "segments:Trend of", "Blue")
    choose(designer, "select:Family", "Linear")
    act("switch:What if the trend is wrong?", True)
    choose(designer, "select:Family", "Hump")
    mine = store.scenario
    assert mine.true_trends[2] != trends(designer)[2] != trends(designer)[1]

    for key, away, back in (
        ("segments:Means", 1, 0),
        ("slider:Arms", 2, 3),
        ("switch:What if the trend is wrong?", False, True),
    ):
        act(key, away)
        assert store.scenario != mine
        act(key, back)
        assert store.scenario == mine


def test_an_arm_that_was_like_the_others_follows_their_edits(designer):
    for key, value in ("Arms", 3), ("Arms", 2), ("Length of the gap", 5), ("Arms", 3):
        designer.form.act(f"slider:{key}", value)
    assert trends(designer) == [tb.trends.Gear(15, 5)] * 3


def test_unlike_trends_are_made_alike_only_on_request(designer):
    choose(designer, "segments:Trend of", "Arm 2")
    designer.form.act("slider:Length of the gap", 5)
    choose(designer, "segments:Trend of", "All arms")
    assert "slider:Length of the gap" not in controls(designer)
    assert designer.canvas.points == ()
    designer.form.act("make alike")
    assert trends(designer) == [tb.trends.Gear(15, 20)] * 2


@pytest.mark.parametrize("kind", FAMILIES.values())
def test_a_trend_above_1_is_offered_rescaled_for_the_chance(designer, kind):
    high = divided(kind.for_horizon(60), 1 / 3.7)
    designer.store.update(
        problem=tb.Problem([tb.Arm(high)] * 2, 60), true_trends=[tb.trends.Constant()] * 2
    )
    choose(designer, "segments:Trend scales", "Chance")
    assert not designer.store.scenario.problem.on_chance
    designer.form.act("rescale")
    scenario = designer.store.scenario
    peak = high.payouts(60).max()
    assert scenario.problem.on_chance and type(trends(designer)[1]) is kind
    assert trends(designer)[1].payouts(60) == pytest.approx(high.payouts(60) / peak, rel=2e-3)
    assert scenario.true_trends[0].level == pytest.approx(1 / peak, rel=2e-3)
    assert "rescale" not in controls(designer)


def test_the_sliders_suit_a_chance_near_2_percent_and_a_long_horizon(designer):
    problem = tb.Problem([tb.Arm(prior=(2, 98))] * 2, 50_000, trend_scales="chance")
    designer.store.open(tb.Scenario(problem=problem))
    choose(designer, "segments:Means", "Fixed")
    shown = controls(designer)
    assert designer.store.scenario.means == (0.026, 0.018)
    assert (shown["slider:Mean of arm 1"]["high"], shown["slider:Level"]["high"]) == (0.1, 1)
    assert shown["slider:Horizon"]["high"] == 200_000
    designer.form.act("slider:Level", 1.5)
    assert "reaches 1.5" in controls(designer)["slider:Level"]["error"]
    assert designer.store.scenario.problem == problem


def on_the_chance(designer, trend):
    designer.store.open(tb.Scenario(problem=tb.Problem([tb.Arm(trend)] * 2, 4, "chance")))


@pytest.mark.parametrize(
    ("trend", "key", "typed", "rescaled"),
    [
        (tb.trends.Table([1]), "entry:Values", "1 2 4", [0.25, 0.5, 1, 1]),
        (tb.trends.Formula("1"), "entry:f(n) =", "n", [0.25, 0.5, 0.75, 1]),
        (tb.trends.Formula("n / 4"), "slider:Horizon", 5, [0.2, 0.4, 0.6, 0.8, 1]),
    ],
)
def test_an_edit_that_takes_a_chance_past_1_stays_in_its_box_above_divide(
    designer, trend, key, typed, rescaled
):
    on_the_chance(designer, trend)
    designer.form.act(key, typed)
    keys = list(controls(designer))
    assert "cannot pass 1" in controls(designer)[key]["error"]  # so the browser keeps the text
    assert keys[keys.index(key) + 1] == "rescale"
    designer.form.act("rescale")
    assert trends(designer)[0].payouts(len(rescaled)) == pytest.approx(rescaled)
    assert designer.store.scenario.problem.horizon == len(rescaled)
    assert "error" not in controls(designer)[key] and "rescale" not in controls(designer)


def test_a_point_that_is_dropped_past_1_snaps_back_and_offers_divide(designer):
    on_the_chance(designer, tb.trends.Drawn([(1, 1), (4, 1)]))
    designer.canvas.edit(((1, 1), (4, 2)))
    assert designer.canvas.points == ((1, 1), (4, 1))
    designer.form.act("rescale")
    assert trends(designer)[0].points == ((1, 0.5), (4, 1))
    assert "text:drag" not in controls(designer)


def test_undo_and_redo_leave_the_editor_on_its_trend(designer):
    store = designer.store
    choose(designer, "segments:Trend of", "Arm 2")
    designer.form.act("switch:What if the trend is wrong?", True)
    store.undo()
    store.redo()
    designer.form.act("switch:What if the trend is wrong?", False)
    store.undo()
    store.open(tb.presets["The slow starter wins"])
    assert designer.edited == (0, False)
    store.undo()
    designer.form.act("slider:Length of the gap", 5)
    assert store.scenario.true_trends == (tb.trends.Gear(15, 20), tb.trends.Gear(15, 5))
    assert store.scenario.problem == DEFAULT.problem


def test_two_settings_of_a_policy_are_compared():
    store = Store(DEFAULT.replace(policies=["epsilon-greedy"]))
    form = Form()
    store.subscribe(lambda _: form.show([policy_chips(store)]))
    form.show([policy_chips(store)])
    form.act("Compare another setting of ε-greedy")
    form.act("ε-greedy (2) epsilon", 0.3)
    form.act("switch:UCB1", True)
    assert store.scenario.policies == ("ucb1", "epsilon-greedy", "epsilon-greedy:epsilon=0.3")
    for typed, words in (0.3, "already shown"), (2, "from 0 to 1"), ("x", "a number"):
        form.act("ε-greedy epsilon", typed)
        assert words in form.tree
    form.act("switch:ε-greedy", False)
    assert store.scenario.policies == ("ucb1",)

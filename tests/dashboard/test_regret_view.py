import pytest

import drawn
import trendbandits as tb
from tabs import said, settled
from trendbandits.scenario.run import request_of
from trendbandits_app.views.regret.jobs import curve_job

BASE = tb.Scenario(
    problem=tb.Problem([tb.Arm()] * 2, 8), means=(0.3, 0.5), policies=["ucb1"], runs=20
)


def test_the_ranking_says_why_the_optimal_policy_is_not_first():
    problem = tb.Problem([tb.Arm(prior=(1, 9)), tb.Arm(prior=(9, 1))], 6)
    misled = tb.Scenario(problem=problem, means=(0.9, 0.1), policies=["optimal", "ucb1"])
    assert "not for these fixed means" in said(settled(misled).ranking)
    assert "not first" not in said(settled(misled.replace(means=None)).ranking)


@pytest.mark.parametrize(
    ("tab", "arms", "words"),
    [
        ("regret", 2, "FH-Gittins: the FH-Gittins table reaches"),
        ("errors", 2, "cannot be shown: the FH-Gittins table reaches"),
        ("states", 50, "There are more than 1e+280 states"),
    ],
)
def test_the_longest_horizon_is_refused_in_the_pages_words(tab, arms, words):
    problem = tb.Problem([tb.Arm()] * arms, 200_000)
    view = settled(tb.Scenario(problem=problem, policies=["fh-gittins"], tab=tab))
    assert words in view.problems()[0]


def test_curves_are_keyed_on_the_whole_request_and_on_nothing_that_only_the_page_reads():
    def key(scenario):
        return curve_job(scenario, ("ucb1",), spread=False).key

    assert request_of(BASE) in key(BASE)[1]
    assert key(BASE) != key(BASE.replace(seed=1))
    of_the_page = {"name": "B", "tab": "lab", "lab": {"rounds": 5}, "policies": ["ucb1", "greedy"]}
    assert key(BASE) == key(BASE.replace(**of_the_page))


def test_a_chip_the_ranking_and_the_plots_agree_on_each_policys_own_colour(open_page):
    page = open_page(BASE)
    chip = "switch:Sliding-window UCB"
    promised = page.controls()[chip]["color"]
    page.act(chip, True)
    page.act("Sliding-window UCB window", 4)
    page.act("Compare another setting of Sliding-window UCB")

    curves = drawn.colors(page.view.plots["regret"].chart)
    assert len(set(curves.values())) == 3
    rows = page.controls()["table:Ranking"]["rows"]
    assert {row[0]["text"]: row[0]["color"] for row in rows} == curves
    assert curves.items() <= drawn.colors(page.view.plots["greedy_gain"].chart).items()
    _, first, second = curves.values()
    assert page.controls()[chip]["color"] == promised == first
    assert page.controls()["text:Sliding-window UCB (2)"]["color"] == second


def test_a_setting_that_the_policy_chooses_itself_is_an_empty_box(open_page):
    page = open_page(BASE.replace(policies=["sliding-window-ucb:window=4", "explore-then-commit"]))
    assert page.controls()["Explore, then commit trial"]["zero"] == "auto"
    assert page.controls()["Sliding-window UCB window"]["zero"] == "auto"
    assert "zero" not in page.controls()["Sliding-window UCB c"]
    page.act("Sliding-window UCB window", "")
    assert "sliding-window-ucb" in page.store.scenario.policies


def rows_of(page):
    rows = page.controls()["table:Ranking"]["rows"]
    return {row[0]["text"]: row[1:] for row in rows}


def test_the_bound_stands_in_for_the_optimal_policy(open_page):
    drawn_means = BASE.replace(means=None, policies=["planner", "ucb1"])
    page = open_page(drawn_means)
    least = tb.bound(BASE.problem)
    assert rows_of(page)["Bound"][0].startswith(f"{least.regret:.3f} ±")
    assert "Bound" in drawn.colors(page.view.plots["regret"].chart)
    assert "Planner earns within" in said(page.view.ranking)
    export = page.view.export()
    assert "print(tb.bound(problem, seed=0))" in export.script()
    assert ",bound,bound_se," in export.csv()

    page.act("switch:Bayes-optimal", True)
    assert "Bound" not in rows_of(page)
    assert "Bound" not in rows_of(open_page(BASE))


def test_a_difference_within_its_margin_is_a_tie(open_page):
    policies = ["ucb1", "ucb1:c=1.99", "random"]
    scenario = BASE.replace(policies=policies, method="simulate", means=(0.1, 0.9), runs=200)
    behind = {name: cells[1] for name, cells in rows_of(open_page(scenario)).items()}
    assert behind["UCB1"]["text"] == behind["UCB1, c = 1.99"]["text"] == "tie"
    assert behind["Random"].startswith("+1.")

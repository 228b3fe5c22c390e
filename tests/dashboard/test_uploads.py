"""Logs in the Advice tab and payouts in the designer, from the upload to the scenario."""

import json
import threading
from base64 import b64encode
from pathlib import Path
from queue import SimpleQueue

import pytest

import trendbandits as tb
from tabs import result_of
from trendbandits.data import log_reader
from trendbandits.model.trend import Trend
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.state import Store
from trendbandits_app.views import base, upload
from trendbandits_app.views.advice.view import AdviceTab
from trendbandits_app.views.designer import measured
from trendbandits_app.views.designer.view import Designer

FLAT = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 9))
SHOP = "visitor,banner,bought\n71,red,yes\n15,blue,no\n92,red,yes\n33,blue,yes\n"
SAMPLES = Path(__file__).parents[1] / "samples"


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


class Page:
    """The Advice tab and the designer on one store. Each action runs the event loop until idle."""

    def __init__(self, scenario, posted):
        self.store, self._posted = Store(scenario), posted
        self.tab, self.designer = AdviceTab(self.store), Designer(self.store)
        for show in (self.tab.refresh, self.designer.show):
            self.store.subscribe(show)
            show(scenario)
        tab, payouts = self.tab, self.designer.measured
        self._runners = tab.runner, tab.file.runner, payouts.runner, payouts.file.runner
        self._forms = tab.toolbar, tab.status, tab.preview, tab.table, self.designer.form
        self._forms += tab.fit.form, tab.fit.tables
        self.settle()

    def settle(self):
        while any(runner.running for runner in self._runners):
            self._posted.get(timeout=120)()

    def find(self, key):
        def walk(nodes):
            return [found for node in nodes for found in (node, *walk(node["children"]))]

        every = ((form, node) for form in self._forms for node in walk(json.loads(form.tree)))
        return next((form, node) for form, node in every if node["key"] == key)

    def act(self, key, value=None):
        form, node = self.find(key)
        form.act(key, node["options"].index(value) if "options" in node else value)
        self.settle()

    def send(self, text, button="Upload a log…"):
        content = b64encode(text.encode()).decode()
        self.act(f"upload:{button}", {"size": len(text), "content": content})

    def says(self, words):
        return any(words in json.dumps(json.loads(f.tree), ensure_ascii=False) for f in self._forms)

    @property
    def trends(self):
        return [arm.trend for arm in self.store.scenario.problem.arms]


@pytest.fixture
def opened(monkeypatch):
    posted = SimpleQueue()
    for module in (base, upload, measured):
        monkeypatch.setattr(module, "poster", lambda: posted.put)
    return lambda scenario=FLAT: Page(scenario, posted)


def test_a_doubtful_log_changes_nothing_until_its_roles_are_confirmed(opened):
    page = opened()
    page.send(SHOP)
    assert page.says("2 arms, 4 pulls") and page.says("Check the roles")
    assert page.store.scenario == FLAT
    page.act("role 0", "Arm")
    assert page.says("4 arms, 4 pulls")
    page.act("role 2", "Not used")
    assert page.says("No column is known to hold the outcome.")
    assert page.find("button:Use this log")[1]["disabled"]
    page.act("role 2", "Outcome")
    page.act("role 1", "Arm")
    page.act("button:Use this log")
    assert page.store.scenario.problem.names == ("blue", "red")
    assert page.tab.advice().posteriors == ((2, 2), (3, 1))
    page.store.undo()
    assert page.store.scenario == FLAT


def test_a_plain_log_loads_by_itself_and_a_bad_one_leaves_the_counts(opened):
    page = opened()
    page.send("variant;converted\nred;yes\nblue;no\ngreen;no\nred;yes\n")
    assert page.says("Pull red next") and page.says("Added red.")
    before = page.store.scenario
    for text, fault in (("arm,outcome\n", "but no pulls"), ("arm,outcome\n1,1\n2,x\n", "Line 3")):
        page.send(text)
        assert page.says(fault) and page.store.scenario == before
    page.act("button:Clear")
    page.send("arm,outcome\nblue,0\ngreen,0\n")
    assert page.says("Pull blue or green next") and page.says("Dropped red.")


def test_nothing_that_grows_with_the_input_runs_on_the_event_loop(opened, monkeypatch):
    threads, read, at = set(), log_reader.read, Trend.values_at

    def spy(function, is_large):
        def spying(*arguments):
            if is_large(*arguments):
                threads.add(threading.current_thread())
            return function(*arguments)

        return spying

    monkeypatch.setattr(log_reader, "read", spy(read, lambda *_: True))
    monkeypatch.setattr(Trend, "values_at", spy(at, lambda _, n: n.max() > 1000))
    arms = [tb.Arm(tb.trends.Formula(f"1 + sin(n/{k + 1})**2")) for k in range(50)]
    past = AdviceView(arms=[History(successes=10**9, failures=10**6)] * 50, remaining=2)
    page = opened(tb.Scenario(problem=tb.Problem(arms, 5), advice=past))
    assert page.tab.advice()
    page.send(SHOP)
    assert threads and threading.current_thread() not in threads


def test_the_demos_trend_is_pointed_out_and_can_be_made_flat(opened):
    page = opened(DEFAULT)
    assert page.says("the demo's trend, “Gear”")
    page.act("button:Make it flat")
    assert set(page.trends) == {tb.trends.Constant()} and not page.says("should be flat")


def test_a_cost_that_is_only_rounding_is_a_tie(opened):
    nearly = tb.Arm(tb.trends.Constant(1 - 2e-10))
    page = opened(tb.Scenario(problem=tb.Problem([tb.Arm(), nearly], 3)))
    assert 0 < tb.advise(page.store.scenario.problem, (0, 0), (0, 0)).cost[1] < 1e-9
    assert page.says("Pull Arm 1 or Arm 2 next") and page.tab.advice().cost == (0, 0)


@pytest.mark.parametrize("remaining", [1, None])
def test_the_last_round_can_be_used_up(opened, remaining):
    page = opened(FLAT.replace(advice=AdviceView(arms=[History(failures=8)], remaining=remaining)))
    page.act("one more failures 1")
    assert page.says("No rounds left") and page.find("number:Rounds still to play")[1]["value"] == 0
    page.act("number:Rounds still to play", 4)
    assert page.tab.advice().remaining == 4


def test_advice_on_the_chance_knows_when_the_failures_came(opened):
    late = tb.Arm(tb.trends.Formula("0.05 if n <= 3 else 1"))
    page = opened(tb.Scenario(problem=tb.Problem([late] * 2, 20, trend_scales="chance")))
    page.send("arm,outcome\n" + "A,0\n" * 3 + "A,1\n" * 3 + "B,1\n" * 3 + "B,0\n" * 3)
    assert page.says("Pull A next") and page.tab.advice().chance_best[0] > 0.8
    page.act("one more failures 1")
    dates = [[(n, 1) for n in failed] for failed in ((1, 2, 3), (4, 5, 6, 7))]
    expected = tb.advise(page.store.scenario.problem, (3, 3), (3, 4), failed_at=dates)
    assert page.tab.advice().chance_best == pytest.approx(expected.chance_best)


def test_a_log_of_totals_says_why_it_has_no_trend(opened):
    page = opened()
    page.send("arm,successes,failures\nA,30,70\nB,5,95\n")
    page.act("button:Fit a trend")
    assert page.says("only each arm's totals")
    page.act("button:Back to advice")
    assert page.says("Pull A next")


def test_a_fit_exports_and_opens_in_regret(opened):
    page = opened()
    page.send("arm,outcome\n" + "A,1\nB,1\nA,1\nB,0\n" * 20 + "A,0\nB,0\nA,0\nB,0\nA,1\n" * 30)
    page.act("button:Fit a trend")
    page.act("fitted family", "Boredom")
    assert page.tab.export().csv().count("\nmean,") == 2
    page.act("button:Use in Regret")
    scenario = page.store.scenario
    assert (scenario.tab, scenario.problem.trend_scales) == ("regret", "chance")
    assert scenario.means[0] > scenario.means[1] and page.trends[0].end < 0.5


def test_columns_go_to_the_arms_of_their_names_and_survive_in_the_scenario(opened):
    page = opened()
    page.send("pull;a;b;c\n1;1;0,5;0\n2;2;0,5;3\n", "From CSV…")
    page.send("c,a\n7,8\n7,8\n", "From CSV…")
    assert page.store.scenario.problem.names == ("a", "b", "c")
    assert [trend.payouts(2).tolist() for trend in page.trends] == [[8, 8], [0.5, 0.5], [7, 7]]
    again = opened(tb.load_scenario(page.store.scenario.link()))
    assert [values for _, values in again.designer.measured.marks()] == [(8, 8), (), (7, 7)]


def test_fitting_one_arm_leaves_the_others_alone(opened):
    page = opened(tb.Scenario(problem=tb.Problem([tb.Arm(tb.trends.Gear())] * 3, 9)))
    page.send("Red,Blue\n0.1,0.9\n0.2,0.7\n0.3,0.5\n", "From CSV…")
    first, _, third = page.trends
    page.designer._edit_arm(1)
    page.act("select:Your data", "Fit Linear")
    assert page.trends == [first, tb.trends.Linear(0.9, -0.2), third]
    assert third == tb.trends.Gear() and page.says("Typical miss")


def test_doubtful_payouts_wait_for_an_answer(opened):
    page = opened()
    page.send("0\n0.2\n0.5\n", "From CSV…")
    assert page.says("could hold headings or payouts") and page.store.scenario == FLAT
    page.act("switch:It has headings", True)
    page.act("button:Use this file")
    assert page.trends == [tb.trends.Table([0.2, 0.5])] * 2
    page.send("pull,payout\n1,0.2\n1,0.4\n", "From CSV…")
    assert page.says("1 arm, 1 pull, each the mean of its rows")
    page.send("none", "From CSV…")
    assert page.says("No numbers found")


def test_a_question_waits_for_its_answer_which_can_be_changed(opened):
    page = opened()
    page.send(sample("running-totals.csv"))
    assert page.says("may be running totals") and page.store.scenario == FLAT
    page.act("answer cumulative", "Running totals")
    assert page.says("40,000 pulls so far")
    page.act("answer cumulative", "Each row's own counts")
    assert page.says("420,000 pulls so far")


def test_a_row_that_was_left_out_as_a_summary_can_be_kept(opened):
    page = opened()
    page.send("arm,pulls,clicks\ncontrol,1000,51\nB,500,22\nC,500,29\n")
    assert page.says("it is the sum of other rows") and page.says("1,000 pulls so far")
    page.act("answer summaries", "Every row as data")
    assert page.says("2,000 pulls so far")


def test_several_files_name_their_arms(opened):
    page = opened()
    red, blue = b"pulls,clicks\n100,4\n", b"pulls,clicks\n90,17\n"
    files = [{"name": "red.csv", "size": len(red)}, {"name": "blue.csv", "size": len(blue)}]
    sent = {"size": len(red + blue), "content": b64encode(red + blue).decode(), "files": files}
    page.act("upload:Upload a log…", sent)
    assert page.says("Pull blue next")


def test_undo_takes_back_the_word_loaded(opened):
    page = opened()
    for text, button in ("arm,outcome\nA,1\nB,0\n", "Upload a log…"), ("0.5\n1\n", "From CSV…"):
        page.send(text, button)
        assert page.says("Loaded.")
        page.store.undo()
        assert page.says("Not loaded.") and not page.says("Loaded.")


def test_one_arm_is_not_advised_against_one_that_does_not_exist(opened):
    page = opened()
    page.send("arm,pulls,clicks\nred,100,4\n")
    assert page.says("There is only one arm") and not page.says("Arm 2 next")


@pytest.mark.parametrize("typed", [3_000, 2_000])
def test_a_fit_goes_on_from_the_counts_that_were_typed_since(opened, typed):
    page = opened()
    page.send(sample("newest-first.csv"))
    page.act("successes 0", typed)
    page.act("one more failures 1")
    before = [(past.successes, past.failures) for past in page.store.scenario.advice.arms]
    page.act("button:Fit a trend")
    page.act("button:Use in Advice")
    assert [(past.successes, past.failures) for past in page.store.scenario.advice.arms] == before
    assert page.says("the fitted trend, “Boredom”") and page.says("from the calendar")


def test_a_second_log_does_not_inherit_the_fitted_trend(opened):
    page = opened()
    page.send(sample("newest-first.csv"))
    page.act("button:Fit a trend")
    page.act("button:Use in Advice")
    page.send("arm,pulls,clicks\ncat,90000,10710\ndog,1000,151\n")
    assert page.says("Pull dog next") and page.says("flat again")


def test_a_log_whose_fit_is_in_use_is_not_offered_again(opened):
    page = opened()
    page.send(sample("exposure.csv"))
    page.act("role 1", "Times seen")
    page.act("button:Fit a trend")
    page.act("button:Use in Advice")
    assert page.says("Loaded.") and not page.says("Use this log")
    assert page.tab.advice().chance_best[0] > 0.99


def test_a_trend_can_be_fitted_after_a_wrong_file_and_after_a_reload(opened, monkeypatch):
    page = opened()
    assert "Upload a log" in page.find("button:Fit a trend")[1]["help"]
    content = (SAMPLES / "newest-first.csv").read_bytes()
    files = [{"name": "newest-first.csv", "size": len(content)}]
    sent = {"size": len(content), "content": b64encode(content).decode(), "files": files}
    page.act("upload:Upload a log…", sent)
    page.send("no log")
    monkeypatch.chdir(SAMPLES)
    reloaded = tb.load_scenario(page.store.scenario.link())
    for visit in lambda: page, lambda: opened(reloaded):
        shown = visit()
        shown.act("button:Fit a trend")
        assert shown.says("“Boredom” fits best.")
        export = shown.tab.export()
        assert export.scenario.tab == "advice"
        assert result_of(export).trends == tuple(a.trend for a in export.scenario.problem.arms)
        shown.act("button:Use in Advice")
        assert result_of(shown.tab.export()).posteriors == shown.tab.advice().posteriors

"""What is refused, and in what words."""

import json
import threading
from xml.etree import ElementTree

import numpy as np
import pytest

import trendbandits as tb
from trendbandits.model.validation import fault
from trendbandits.runtime import memory
from trendbandits.scenario import files
from trendbandits.words import counted, ordinal, printable

SCENARIO = tb.Scenario(
    problem=tb.Problem([tb.Arm(tb.trends.Drawn([(1, 1)])), tb.Arm(tb.trends.Gear())], 9),
    means=(0.2, 0.4),
    advice={"arms": [{}], "remaining": 3},
    play={"moves": [0]},
    sweep={"axes": [{"parameter": "mean", "arm": 0, "first": 0, "last": 2}]},
)


def numbers(part):
    """Each number in a JSON value, as its container and its key."""
    for key, value in part.items() if isinstance(part, dict) else enumerate(part):
        if isinstance(value, dict | list):
            yield from numbers(value)
        elif type(value) in (int, float):
            yield part, key


def test_no_number_in_a_file_may_be_a_boolean():
    fields = json.loads(files.to_json(SCENARIO))
    places = list(numbers(fields))
    assert len(places) > 40
    for part, key in places:
        kept = part[key]
        part[key] = True
        with pytest.raises(ValueError, match=r"true or false|^version"):
            files.from_json(json.dumps(fields))
        part[key] = kept


def test_nor_in_python_except_as_a_table_of_paying_pulls():
    for wrong in (
        lambda: tb.Problem([tb.Arm()], np.True_),
        lambda: tb.evaluate(SCENARIO.problem, ["greedy"], seed=True),
        lambda: tb.evaluate(SCENARIO.problem, ["greedy"], means=(True, 0.5)),
    ):
        with pytest.raises(ValueError, match="cannot be true or false"):
            wrong()
    assert tb.trends.Table([n < 2 for n in range(3)]) == tb.trends.Table([1, 1, 0])


@pytest.mark.parametrize(
    ("changes", "place", "remedy"),
    [
        ({"means": (0.5, 2)}, "means, 2nd arm", "should be at most 1"),
        (
            {"problem": {"arms": [{"prior": (1, "x")}], "horizon": 3}},
            "problem, 1st arm, prior, 2nd entry",
            "should be a number",
        ),
        ({"method": "guess"}, "method", "should be 'auto', 'exact' or 'simulate'"),
        ({"colour": 1}, "colour", "is not a known field"),
    ],
)
def test_a_fault_says_where_and_what_in_words(changes, place, remedy):
    with pytest.raises(ValueError) as caught:
        SCENARIO.replace(**changes)
    assert (str(caught.value), fault(caught.value)) == (f"{place}: {remedy}", remedy)


def test_numbers_in_words():
    assert [counted(1, "pull"), counted(1200, "success")] == ["1 pull", "1,200 successes"]
    assert [ordinal(number) for number in (1, 3, 12, 22)] == ["1st", "3rd", "12th", "22nd"]
    assert memory.in_words(2.5e12) == "2.5 TB"
    assert memory.in_words(2.81e72) == "more than 1,000 TB"


def test_a_printable_name_is_one_line_that_xml_takes_and_ordinary_names_stay():
    everything = printable("".join(map(chr, range(0x10000))))
    assert len(everything.splitlines()) == 1
    ElementTree.fromstring(f"<name><![CDATA[{everything}]]></name>".encode())
    assert printable("a\x1b[2Jb\tc\u202e") == "a\ufffd[2Jb c\ufffd"
    ordinary = "Zoë's 👩\u200d🔬 «μ₁»\u00a0می\u200cخواهم"
    assert printable(ordinary) == ordinary


PROBLEM = SCENARIO.problem
WITH_A_CONTROL = {
    "solve": lambda **control: tb.solve(PROBLEM, **control),
    "evaluate": lambda **control: tb.evaluate(PROBLEM, ["greedy"], **control),
    "GittinsTable": lambda **control: tb.GittinsTable(tb.Arm(), 4, **control),
    "gittins_errors": lambda **control: tb.gittins_errors(PROBLEM, **control),
    "final_states": lambda **control: tb.final_states(PROBLEM, "greedy", **control),
    "advise": lambda **control: tb.advise(PROBLEM, (0, 0), (0, 0), **control),
    "run": lambda **control: tb.run(SCENARIO, **control),
    "sweep": lambda **control: tb.sweep(SCENARIO, "horizon=2:3:2", **control),
}


@pytest.mark.parametrize("name", WITH_A_CONTROL)
def test_a_bad_progress_or_cancel_is_named(name):
    for progress in True, "bar", lambda: None:
        with pytest.raises(ValueError, match=r"^progress: "):
            WITH_A_CONTROL[name](progress=progress)
    for cancel in False, lambda: False, threading.Event:
        with pytest.raises(ValueError, match=r"^cancel: "):
            WITH_A_CONTROL[name](cancel=cancel)
    WITH_A_CONTROL[name](progress=print, cancel=threading.Event())


@pytest.mark.parametrize("wrong", [None, "gear.json", {}])
def test_what_is_no_scenario_or_problem_is_named(wrong):
    for function in tb.run, tb.sweep:
        with pytest.raises(ValueError, match=r"^scenario: should be a Scenario"):
            function(wrong)
    for function in tb.solve, tb.estimate, tb.gittins_errors:
        with pytest.raises(ValueError, match=r"^problem: should be a Problem"):
            function(wrong)
    for function in tb.evaluate, tb.final_states:
        with pytest.raises(ValueError, match=r"^problem: should be a Problem"):
            function(wrong, "greedy")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("horizon", [20_000, 200_000])
def test_more_states_than_a_float_can_count_are_refused_for_their_memory(horizon):
    problem = tb.Problem([tb.Arm(prior=(1, 1 + arm)) for arm in range(50)], horizon)
    for keep_policy in False, True:
        needs = tb.estimate(problem, keep_policy)
        assert min(needs.states, needs.bytes, needs.seconds) > 1e200
    for job in (
        lambda: tb.solve(problem),
        lambda: tb.evaluate(problem, ["optimal"]),
        lambda: tb.evaluate(problem, ["ucb1"], method="exact"),
        lambda: tb.gittins_errors(problem, "ucb1"),
    ):
        with pytest.raises(ValueError, match="more than 1,000 TB"):
            job()


def test_names_change_no_number_and_no_folding():
    plain = tb.Problem([tb.Arm()] * 3, 12)
    named = tb.Problem([tb.Arm(name="Red"), tb.Arm(), tb.Arm(name="Blue")], 12)
    assert named.names == ("Red", "Arm 2", "Blue")
    assert tb.estimate(named).states == tb.estimate(plain).states
    assert tb.solve(named).value == tb.solve(plain).value

"""Payout tables, outcome logs and fits."""

import contextlib
import csv
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trendbandits as tb
from trendbandits import trends
from trendbandits.data.fit import fit
from trendbandits.data.outcomes import read_log, write_log
from trendbandits.data.payouts import read_payouts
from trendbandits.data.writing import as_typed, write_rows
from trendbandits.model.trend import FAMILIES, Knob
from trendbandits.model.validation import Payout, record
from trendbandits.runtime import limits
from trendbandits.scenario import files, results

ASSETS = Path(__file__).parents[2] / "assets"


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n1\n1.25\n",
        "payout\n0.5\n1\n1.25",
        "payout\n0,5\n1\n1,25\n",
        "0,5\n1\n1,25\n",
        'Wert\n"0,5"\n"1"\n"1,25"\n',
        "Trial of May, by pull\n\nvalue\n0.5\n1\n1.25\n",
        "1,0.5\n2,1\n3,1.25\n",
        "A title\n1,0.5\n2,1\n3,1.25\n",
        "\ufeffPULL;Payout\r\n1;0,5\r\n\r\n2;1\r\n;\r\n3;1,25\r\n",
        "sep=;\nZug;Wert\n1;0,5\n2;1\n3;1,25\n",
        "Exported;2026\n;;\n;pull;payout (€)\n;1;0,50 €\n;2;1,00 €\n;3;1,25 €\n",
        "pull\tpayout\r1\t50%\r2\t100%\r3\t125%\r",
        "payout, pull, note\n1.25, 3, late\n.5, 1,\n1e0, 2, x\n",
        ",payout\n0,0.5\n1,1\n2,1.25\n",
        ",pull,payout\n0,1,0.5\n1,2,1\n2,3,1.25\n",
    ],
)
def test_spreadsheet_habits_give_the_same_trend(text):
    (column,) = read_payouts(text.encode())
    assert column.trend() == trends.Table([0.5, 1, 1.25])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("pull;payout\n1;1.234,5\n2;1.500\n", (1234.5, 1500)),
        ('pull,payout\n1,"1,234.5"\n2,"1,500"\n', (1234.5, 1500)),
        ("pull;payout\n1;1,234\n2;1,500\n", (1.234, 1.5)),
        ("pull,payout\n1,1.234\n2,1.500\n", (1.234, 1.5)),
        ("1,5\n2,7\n", (5, 7)),
    ],
)
def test_the_rest_of_the_table_decides_the_decimal_mark(text, values):
    assert read_payouts(text.encode())[0].values == values


def test_a_column_an_arm_may_end_early_or_skip_pulls():
    red, blue = read_payouts(b"Red,Blue\n1,0.5\n0.5,0.25\n0.25,\n")
    assert (red.name, red.values) == ("Red", (1, 0.5, 0.25))
    assert (blue.name, blue.values) == ("Blue", (0.5, 0.25))
    first, second = read_payouts(b"pull,1,2\n1,0,3\n3,,2\n5,1,1\n")
    assert first.trend().payouts(6).tolist() == [0, 0.25, 0.5, 0.75, 1, 1]
    assert second.pulls == (1, 3, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("pull,payout\n", "no numbers"),
        ("0,5\n0,7\n", "line 1: '0,5' could be one number or two"),
        ("pull;payout\n1;1.234\n", "line 2: '1.234' could be 1.234 or 1234"),
        ("pull,payout\n1,0,5\n2,0,7\n", "line 2: a value has no heading"),
        ("payout\nabc\n0.5\n", "line 2: 'abc' is not a number"),
        ("Red\nn/a\n0.5\n", "line 2: 'n/a' is not a number"),
        ("0.5x\n0.5\n", "line 1: '0.5x' is not a number"),
        ("pull,payout\n1,0.5\nTotal,0.5\n", "line 3: 'Total' is not a number"),
        ("pull,payout\n1,-0.5\n", "line 2: the payout -0.5"),
        ("pull,payout\n1,1e999\n", "line 2: the payout inf"),
        ("pull,payout\n0,0.5\n1,1\n", "line 2: pull 0"),
        ("pull,payout\n1,0.5\n1,1\n", "line 3: pull 1 is listed twice"),
        ("arm,payout\n1,0.5\n2,1\n", "a column of its own"),
        ("a,b\n0.5,1\n0.5,\n0.5,1\n", "line 3: 'b' has no value"),
        ("a,b\n1,1\n5,1\n9,1\n", "could count pulls or hold payouts"),
        pytest.param("1\n" * 200_001, "200,000", id="too many pulls"),
        pytest.param("1" * (limits.MAX_UPLOAD_BYTES + 1), "larger than 2 MB", id="too large"),
    ],
)
def test_doubtful_payouts_are_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_payouts(text.encode())


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_with_the_remedy(encoding):
    with pytest.raises(ValueError, match="CSV UTF-8"):
        read_payouts("Prämie\n1\n".encode(encoding))


@pytest.mark.parametrize(
    "text",
    [
        "arm,outcome\n2,1\n1,0\n2,0\n",
        "2,1\n1,0\n2,0\n",
        "My log\nB,yes\nA,no\nb,NO\n",
        "\ufeffWeek 3\n\nRound;OUTCOME;Arm;payout\r\n1;Success;Arm 2;0,5\r\n2;failure;arm 1;0\r\n"
        "3;FAILURE;2;0\r\n",
        "variant\tsuccess\nv10\tTRUE\nv9\tFALSE\nv10\tfalse\n",
        "arm,reward,outcome\n2.0,0,1.0\n1.0,0,0.0\n2.0,0,0.0\n",
    ],
)
def test_logs_as_people_keep_them(text):
    log = read_log(text.encode())
    assert log.pulls == ((1, True), (0, False), (1, False))
    assert (log.successes, log.failures) == ((0, 1), (1, 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arm,outcome\n0,1\n", "line 2: there is no arm 0"),
        ("arm,outcome\n3,1\n", "line 2: there is no arm 3; arms count from 1 to 2"),
        ("arm,outcome\nred,1\nblue,0\nbleu,1\n", "line 4: 'bleu' makes more than 2 arms"),
        ("arm,outcome\n1,0.5\n", "line 2: the outcome is '0.5'"),
        ("arm,outcome\n1,\n", "line 2: the outcome is missing"),
        ("1,\n2,1\n", "line 1: the outcome is missing"),
        ("arm,outcome\n,1\n", "line 2: the arm is missing"),
        ("arm,failed\n1,1\n", "named 'arm' and 'outcome'"),
        ("arm,successes,failures\n1,1,0\n", "one row a pull"),
    ],
)
def test_doubtful_logs_are_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_log(text.encode(), arms=2)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=12))
def test_a_written_log_reads_back(pulls):
    log = read_log(write_log(pulls, [0.25] * len(pulls)).encode(), arms=4)
    assert log.pulls == tuple(pulls)
    assert log.names == ("Arm 1", "Arm 2", "Arm 3", "Arm 4")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*'012,,;\n\n\t".-e% ', "pull", "arm", "outcome", "x", "9" * 400])))
def test_any_text_is_read_or_refused_plainly(pieces):
    data, columns, log = "".join(pieces).encode(), [], None
    with contextlib.suppress(ValueError):
        columns = read_payouts(data)
    with contextlib.suppress(ValueError):
        log = read_log(data)
    assert all(np.isfinite(column.trend().payouts(5)).all() for column in columns)
    assert log is None or sum(log.successes + log.failures) == len(log.pulls)


def test_text_never_becomes_a_spreadsheet_formula():
    assert write_rows([["=1+1", " @x", "-a", -1.5, "a\nb"]]) == "'=1+1,' @x,'-a,-1.5,a b\n"
    scenario = tb.Scenario(name='x;=1+1; "@y\t=2', problem=tb.Problem([tb.Arm()], 1))
    text = results.to_csv(scenario, ["a"], [[1]])
    for separator in ",;\t":
        cells = [cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "@"))]
    (row,) = csv.DictReader(text.splitlines())
    assert as_typed(row["scenario"]) == scenario.name.replace("\t", " ")
    assert files.from_json(row["scenario_json"]) == scenario


@pytest.mark.parametrize("family", [name for name, kind in FAMILIES.items() if kind.knobs()])
@pytest.mark.parametrize(("horizon", "size"), [(37, 1), (610, 5000)])
def test_a_fit_is_at_least_as_close_as_the_truth(family, horizon, size):
    truth = size * FAMILIES[family].for_horizon(horizon).payouts(horizon)
    pulls = range(1, horizon + 1)
    assert fit(family, pulls, truth).error < 1e-4 * size
    noisy = np.abs(truth + np.random.default_rng(1).normal(0, 0.1 * size, horizon))
    assert fit(family, pulls, noisy).error <= np.sqrt(np.mean((noisy - truth) ** 2)) * 1.0001
    assert fit(family, pulls, 0 * truth).error < 1e-3


def test_a_family_with_a_length_and_two_payouts_fits():
    @record
    class Switch(trends.Trend, family="switch", title="Switch"):
        at: Annotated[int, Knob("At", 1, 80, pulls_power=1)] = 5
        before: Annotated[Payout, Knob("Before", 0, 2)] = 1.0
        after: Annotated[Payout, Knob("After", 0, 2)] = 0.5

        def _at(self, n):
            return np.where(n <= self.at, self.before, self.after)

    del FAMILIES["switch"]
    truth = Switch(17, 0.4, 1.3)
    assert fit(Switch, range(1, 51), truth.payouts(50)).trend == truth


def test_a_fit_needs_sliders_and_enough_points():
    with pytest.raises(ValueError, match="family: should be one of"):
        fit("table", [1], [1])
    with pytest.raises(ValueError, match="at least 4 points"):
        fit("s-curve", [1, 2], [1, 1])


def test_the_samples_read():
    (hump,) = read_payouts((ASSETS / "payouts-by-pull.csv").read_bytes())
    assert fit("hump", hump.pulls, hump.values).trend.peak == pytest.approx(15, abs=1)
    assert len(read_payouts((ASSETS / "payouts-one-column.csv").read_bytes())[0].values) == 40
    arms = read_payouts((ASSETS / "payouts-two-arms.csv").read_bytes())
    assert [arm.name for arm in arms] == ["Novelty", "Slow starter"]
    assert len(read_log((ASSETS / "outcomes.csv").read_bytes()).pulls) == 24

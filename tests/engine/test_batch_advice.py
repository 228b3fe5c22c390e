"""The split of the next batch, what it gains, and the daily job."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import trendbandits as tb
from trendbandits.advice import prospects
from trendbandits.cli import main

MAIL = tb.presets["A mail campaign with fatigue"]
FLAT = tb.Problem([tb.Arm(prior=(2, 98))] * 3, 600_000, batch=20_000)
CLOSE = {"successes": (200, 205, 120), "failures": (9_800, 9_795, 9_880)}


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(prospects, "_SECONDS_OF_RUNS", 0.4)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tb.save_scenario(MAIL, "mail.json")

    def run(line, status=0):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(line))
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def split(problem=FLAT, **arguments):
    return tb.advise(problem, **(CLOSE | arguments), gains=False).split


def test_the_split_is_whole_and_keeps_the_floor():
    assert sum(split()) == 20_000 and split()[2] == 0 and min(split()[:2]) > 0
    assert sum(split(floor=0.05)) == 20_000 and split(floor=0.05)[2] == 1000
    assert split(batch=3, remaining=90, floor=1 / 3) == (1, 1, 1)
    assert sum(split(batch=7, remaining=5)) == 5


def test_the_last_batch_explores_nothing_and_nor_does_one_that_is_seen_too_late():
    assert split(remaining=20_000) == (0, 20_000, 0)
    assert split(remaining=100_000, delay=4) == (0, 20_000, 0)


def test_pending_pulls_count_as_made_and_as_evidence_to_come():
    assert split(pending=(30_000, 0, 0))[0] < split()[0]
    assert tb.advise(FLAT, **CLOSE, pending=(5, 6, 0), gains=False).remaining == 570_000 - 11
    spent = replace(FLAT, arms=[tb.Arm(tb.trends.Budget(50_000), (2, 98))] * 3)
    assert split(spent, remaining=20_000)[1] == 20_000
    assert split(spent, remaining=20_000, pending=(0, 40_000, 0))[1] == 0


def test_a_small_trial_gets_the_exact_split():
    trial = tb.Problem([tb.Arm(), tb.Arm(tb.trends.Learning(0.5, 1, 5))], 40, batch=10)
    advice = tb.advise(trial, (3, 2), (2, 3))
    assert advice.method == "exact"
    assert advice.split in tb.solve(trial).best_splits((3, 2), (2, 3))

    fresh = tb.advise(trial, (0, 0), (0, 0)).prospects
    even = 0.5 * (20 + trial.arms[1].trend.payouts(20).sum())
    value, error = fresh.gain_over_even
    assert abs(value - (tb.solve(trial).value - even)) < 4 * error
    assert tb.advise(trial, (3, 2), (2, 3), pending=(1, 0), gains=False).method == "planner"


def test_the_stopping_loss_is_the_expected_lead_of_the_other_arm():
    problem = tb.Problem([tb.Arm()] * 2, 10**6, batch=10**5)
    found = tb.advise(problem, (30, 34), (70, 66), remaining=10**6).prospects
    first, second = stats.beta(31, 71), stats.beta(35, 67)
    x = np.linspace(0, 1, 20_001)
    expected = 10**6 * np.trapezoid(first.sf(x) * second.cdf(x), x)
    assert found.stopping_plan == (0, 10**6)
    assert abs(found.stopping_loss.value - expected) < 4 * found.stopping_loss.se


def test_what_is_worth_next_to_nothing_is_said_plainly():
    def findings(problem, successes, failures):
        return " ".join(
            tb.advise(problem, successes, failures, remaining=10**5).prospects.findings()
        )

    alike = findings(FLAT, [10**6] * 3, [49 * 10**6] * 3)
    assert "Adapting is worth next to nothing" in alike
    clear = findings(FLAT, (900, 200, 100), (9_100, 9_800, 9_900))
    assert "Planning ahead is worth next to nothing" in clear and "You can stop" in clear
    assert "Adapting" not in clear
    assert findings(MAIL.problem, [0] * 4, [0] * 4).count("Adapting") == 0


def test_the_same_input_gives_the_same_advice_on_any_threads(monkeypatch):
    first = tb.advise(FLAT, **CLOSE, remaining=10**5, delay=1, pending=(7, 8, 9))
    monkeypatch.setenv("TRENDBANDITS_THREADS", "1")
    assert tb.advise(FLAT, **CLOSE, remaining=10**5, delay=1, pending=(7, 8, 9)) == first


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"pending": (1, 2)}, "pending: give one count for each"),
        ({"pending": (1, 2, -1)}, "pending, 3rd arm: should be at least 0"),
        ({"pending": (10**9, 0, 0), "remaining": 9}, "pending: should be at most"),
        ({"floor": 0.5}, "floor: 3 arms"),
        ({"batch": 1}, "remaining: should be at most 200,000, unless"),
        ({"batch": 10}, "at least 57 pulls"),
        ({"batch": True}, "batch: cannot be true"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, why):
    with pytest.raises(ValueError, match=why):
        split(**arguments)


def test_thirty_days_through_the_command_come_near_the_oracle(command):
    """As the manual has it: each morning the log holds all days but yesterday."""
    generator = np.random.default_rng(0)
    names = MAIL.problem.names
    trend = MAIL.problem.arms[0].trend.payouts(600_000)
    made = np.zeros(4, int)
    rows = []
    for day in range(1, 31):
        line = f"advise mail.json --floor 0.01 --no-gains -o split-{day}.csv"
        if day > 1:
            line += f" --pending split-{day - 1}.csv"
        if day > 2:
            pd.DataFrame(rows[:-4]).to_csv("days.csv", index=False)
            line += " --log days.csv --no-cumulative"
        command(line)
        today = pd.read_csv(f"split-{day}.csv").set_index("arm")["pulls"]
        assert today.sum() == 20_000 and today.min() >= 200
        for arm, name in enumerate(names):
            chances = MAIL.means[arm] * trend[made[arm] : made[arm] + today[name]]
            clicks = (generator.random(chances.size) < chances).sum()
            rows.append({"date": f"2026-03-{day:02}", "variant": name, "pulls": chances.size})
            rows[-1]["clicks"] = clicks
            made[arm] += today[name]

    def reward(pulls):
        return sum(mean * trend[:n].sum() for mean, n in zip(MAIL.means, pulls, strict=True))

    best = reward(tb.run(MAIL, ["round-robin"])["oracle_pulls"].values[-1].astype(int))
    assert best - reward(made) < 0.05 * (best - reward([150_000] * 4))
    again = Path("split-30.csv").read_bytes()
    command(line)
    assert Path("split-30.csv").read_bytes() == again
    assert "use up all 600,000" in command(f"{line} --pending split-30.csv", status=1)


def test_the_command_prints_the_split_and_its_prospects(command):
    line = "advise --successes 200,215 --failures 9800,9785 --remaining 100000 --batch 20000"
    printed = json.loads(command(f"{line} --pending 10,20 --pending 1,2 --json"))
    expected = tb.advise(
        tb.Problem([tb.Arm()] * 2, 100_000, batch=20_000),
        successes=(200, 215),
        failures=(9800, 9785),
        remaining=100_000,
        pending=(11, 22),
    )
    assert printed["split"] == [arm["pulls"] for arm in printed["arms"]] == list(expected.split)
    assert printed["gain_over_even_se"] == expected.prospects.gain_over_even.se
    assert f"Loss from stopping now: {expected.prospects.stopping_loss}"[:26] in command(line)


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ("arm,pulls\nSail,5", "'Sail', which is not among the arms"),
        ("arm,pulls\nSale,5\nSale,6", "lists an arm twice"),
        ("arm,pulls\nSale,many", "should be a whole number"),
        ("day,sent\n1,5", "should have the columns arm and pulls"),
    ],
)
def test_a_bad_file_of_pending_pulls_is_refused(command, rows, why):
    Path("old.csv").write_text(rows)
    assert why in command("advise mail.json --pending old.csv", status=1)


def test_options_that_need_batches_say_so(command):
    line = "advise --successes 1,2 --failures 3,4 --remaining 9"
    assert "give --batch" in command(f"{line} --pending 1,1", status=1)
    assert "give --batch" in command(f"{line} -o split.csv", status=1)
    assert "cannot write" in command("advise mail.json -o mail.json", status=1)

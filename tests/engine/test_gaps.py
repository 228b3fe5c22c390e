import json

import numpy as np
import pytest
from typer.testing import CliRunner

import literal_runs
import trendbandits as tb
from cases import flat, random_case
from trendbandits.cli import app


def test_the_error_of_a_gap_is_found_run_by_run():
    problem, slow = random_case(1)
    means = (0.3, 0.6, 0.5, 0.4)[: slow.arms]
    names = ["random", "ucb1", "greedy"]
    result = tb.evaluate(problem, names, means, "simulate", runs=30, seed=3)
    rewards = np.array(
        [
            [literal_runs.play(slow, name, means, 3, run)[1][-1] for run in range(30)]
            for name in names
        ]
    )
    lost = rewards[rewards.mean(axis=1).argmax()] - rewards
    assert result["behind"].values == pytest.approx(lost.mean(axis=1))
    assert result["behind_se"].values == pytest.approx(lost.std(axis=1, ddof=1) / 30**0.5)
    assert "run" not in result.dims


def test_beside_an_exact_leader_it_is_the_policys_own():
    result = tb.evaluate(flat(2, 30), ["optimal", "sliding-window-ucb"], runs=200)
    assert result["method"].values.tolist() == ["exact", "simulate"]
    assert result["behind_se"].values == pytest.approx(result["regret_se"].values[:, -1])
    assert "behind" not in tb.evaluate(flat(2, 30), ["optimal", "ucb1"])


def test_the_run_command_gives_the_gaps_and_the_bound(tmp_path):
    scenario = tb.Scenario(problem=flat(6, 80), policies=("planner", "ucb1", "optimal"), runs=40)
    tb.save_scenario(scenario, tmp_path / "six.json")
    arguments = ["run", str(tmp_path / "six.json"), "--json", "-o", str(tmp_path / "six.csv")]
    printed = json.loads(CliRunner().invoke(app, arguments).stdout)
    together = tb.run(scenario, ["planner", "ucb1"]).sel(policy="ucb1")
    assert printed["policies"]["ucb1"]["behind_se"] == together["behind_se"]
    assert printed["bound"]["regret"] == tb.bound(scenario.problem).regret
    assert ",behind,behind_se,bound,bound_se," in (tmp_path / "six.csv").read_text()

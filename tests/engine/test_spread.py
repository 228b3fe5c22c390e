"""The law of a policy's endings, and the measures of their spread."""

import csv
import json

import numpy as np
import pytest

import literal
import trendbandits as tb
from cases import REFERENCE, chance_case, flat, random_case
from checks import close
from trendbandits.cli import main
from trendbandits.evaluation.spread import MEASURES, QUANTILES
from trendbandits.runtime import memory

MEANS = (0.55, 0.3, 0.55, 0.8)
GEAR = tb.Problem([tb.Arm(tb.trends.Gear(5, 5))] * 2, 20)


def as_states(frame):
    counts = frame.iloc[:, 2:].values.reshape(len(frame), -1, 2).tolist()
    return [tuple(map(tuple, state)) for state in counts]


def quantile(law, level):
    return min(x for x, _ in law if sum(p for y, p in law if y <= x + 1e-12) >= level - 1e-10)


def test_the_published_variance_of_the_successes():
    endings = tb.final_states(flat(2, 60), "optimal", (0.3, 0.5), method="exact")
    won = endings["successes_0"] + endings["successes_1"]
    variance = 23.650456467947016
    assert variance == REFERENCE["published"]["variance_2x60_at_means_0.3_0.5"]
    close(endings["probability"] @ (won - endings["probability"] @ won) ** 2, variance)
    close(
        tb.evaluate(flat(2, 60), ["optimal"], (0.3, 0.5), spread=True)["reward_sd"] ** 2,
        variance,
        1e-9,
    )


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("policy", ["optimal", "epsilon-greedy", "round-robin"])
def test_endings_match_the_literal_reference(seed, policy):
    for (problem, slow), drawn in (random_case(seed), seed % 2), (chance_case(seed), False):
        means = None if drawn else MEANS[: slow.arms]
        found = tb.final_states(problem, policy, means)
        expected = slow.evaluate(policy, means)["endings"]
        assert found.attrs["method"] == "exact"
        assert sorted(as_states(found)) == sorted(x for x, p in expected.items() if p > 1e-19)
        close(found["probability"], [expected[state] for state in as_states(found)])
        regret = tb.evaluate(problem, [policy], means)["regret"][0, -1]
        close(found["probability"] @ found["regret"], regret)


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("case", [random_case, chance_case])
def test_the_spread_matches_the_literal_reference(case, seed):
    problem, slow = case(seed)
    policy = ["optimal", "epsilon-greedy", "a-ucb"][seed % 3]
    means = MEANS[: slow.arms]
    arms = range(slow.arms)
    found = tb.evaluate(problem, [policy], means, spread=True).isel(policy=0)
    curves = slow.evaluate(policy, means)
    for t, (best, mass) in enumerate(
        zip(slow.oracle(means), [*curves["visits"][1:], curves["endings"]], strict=True)
    ):
        by_pulls = {}
        for state, p in mass.items():
            pulls = tuple(n for n, _ in state)
            by_pulls[pulls] = by_pulls.get(pulls, 0) + p
        law = [(best - slow.earned(means, pulls), p) for pulls, p in by_pulls.items()]
        close(found["regret_quantile"][t], [quantile(law, level) for level in QUANTILES])
    wrong = bias = 0
    for state, p in mass.items():
        rates = [s / e if (e := slow.evidence(a, n)) else -1 for a, (n, s) in enumerate(state)]
        for a in (picks := literal.tied_for_best(rates)):
            if means[a] < max(means):
                wrong += p / len(picks)
            if rates[a] >= 0:
                bias += p / len(picks) * (rates[a] - means[a])
    expected = slow.reward_sd(policy, means), quantile(law, 0.95), wrong, bias
    close([found[name] for name in MEASURES], expected, 1e-9)
    counts = range(slow.horizon + 1)
    close(
        found["pulls_mass"],
        [[sum(p for m, p in by_pulls.items() if m[a] == n) for n in counts] for a in arms],
    )
    bins = found["regret_bins"].values
    close(found["regret_mass"].sum(), 1)
    close(found["regret_mass"].values @ bins, found["regret"][-1], bins[1] - bins[0])


@pytest.mark.parametrize("scales", ["payout", "chance"])
@pytest.mark.slow
def test_simulation_agrees_with_the_exact_law(scales):
    problem = tb.Problem([tb.Arm(tb.trends.Hump(6))] * 2, 20, scales)
    names = ["optimal", "ucb1"]
    exact, simulated = (
        tb.evaluate(problem, names, (0.4, 0.6), method, runs=60_000, spread=True)
        for method in ("exact", "simulate")
    )
    assert [*exact["spread_method"].values, *simulated["spread_method"].values] == ["exact"] * 2 + [
        "simulate"
    ] * 2
    for name, tolerance in (
        ("reward_sd", 0.03),
        ("wrong_pick", 0.01),
        ("pick_bias", 0.005),
        ("pulls_mass", 0.01),
    ):
        close(simulated[name], exact[name], tolerance)
    assert (abs(simulated["regret_quantile"] - exact["regret_quantile"]) < 1e-9).mean() > 0.9
    tables = [
        tb.final_states(problem, "ucb1", (0.4, 0.6), method, runs=60_000).set_index(
            ["pulls_0", "successes_0", "successes_1"]
        )
        for method in ("exact", "simulate")
    ]
    close(tables[0]["probability"].sub(tables[1]["probability"], fill_value=0), 0, 0.004)
    close((tables[0]["regret"] - tables[1]["regret"]).dropna(), 0)


def test_with_drawn_means_each_run_is_judged_by_its_own():
    result = tb.evaluate(flat(2, 12), ["round-robin"], runs=40_000, spread=True).isel(policy=0)
    assert (result["method"].item(), result["spread_method"].item()) == ("exact", "simulate")
    # The regret is 6·|μ₁ − μ₂|, and the successes are two Beta-binomials with the variance 4.
    close(result["regret_quantile"][-1], 6 * (1 - np.sqrt(1 - np.array(QUANTILES))), 0.06)
    close(result["reward_sd"], 8**0.5, 0.03)


def test_equal_means_have_a_spread_but_no_regret():
    result = tb.evaluate(flat(2, 700), ["ucb1"], (0.5, 0.5), runs=3000, spread=True).isel(policy=0)
    close([result[name] for name in ("regret_p95", "wrong_pick")], 0, 1e-9)
    assert result["reward_sd"] == pytest.approx(175**0.5, rel=0.05)
    assert result["regret_quantile"].dropna("round").sizes["round"] == 500
    close(result["pulls_mass"] @ result["pulls_bin"], [350, 350], 8)


def test_too_many_endings_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "budget", lambda: 3e6)
    with pytest.raises(ValueError, match="the table of endings needs"):
        tb.final_states(flat(4, 16), "random")


def test_sweeps_and_the_commands_carry_the_measures(tmp_path, capsys):
    scenario = tb.Scenario(problem=GEAR, means=(0.4, 0.6), policies=["greedy"])
    expected = [tb.run(scenario, spread=True)[name].item() for name in MEASURES]
    swept = tb.sweep(scenario, "horizon=10:20:2", spread=True)
    close([swept[name][0, -1] for name in MEASURES], expected)
    tb.save_scenario(scenario, file := tmp_path / "gear.json")

    def printed(*arguments):
        with pytest.raises(SystemExit, match="0"):
            main([*arguments, str(file), "--json", "-o", str(tmp_path / f"{arguments[0]}.csv")])
        return json.loads(capsys.readouterr().out)

    close([printed("run", "--spread")["policies"]["greedy"][name] for name in MEASURES], expected)
    *_, last = csv.DictReader((tmp_path / "run.csv").read_text().splitlines())
    close([float(last[name]) for name in (*MEASURES, "regret_q95")], [*expected, expected[1]])
    for resumed in 0, 2:
        found = printed("sweep", "--vary", "horizon=10:20:2", "--measure", "wrong_pick")
        assert found["resumed"] == resumed
        close([found["results"][-1][name] for name in MEASURES], expected)

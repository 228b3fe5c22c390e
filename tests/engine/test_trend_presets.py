"""What the presets' notes say is what the engine computes.

Figure 1 takes too long for a test: benchmarks/claims_trends.py prints its numbers.
"""

from functools import cache

import pytest

import trendbandits as tb
from trendbandits.evaluation.plan import plan_of
from trendbandits.mistakes.block import open_block
from trendbandits.mistakes.survey import survey
from trendbandits.runtime.control import Control
from trendbandits.scenario.presets import known_trends as paper
from trendbandits.scenario.presets import lessons
from trendbandits.scenario.run import request_of, run

result = cache(run)


def regret(preset, policy, round_=None):
    return (
        result(preset)["regret"].sel(policy=policy, round=round_ or preset.problem.horizon).item()
    )


def pulls(preset, policy):
    return result(preset)["pulls"].sel(policy=policy).values[-1]


def oracle(preset, round_=None):
    return list(result(preset)["oracle_pulls"].sel(round=round_ or preset.problem.horizon).values)


def says(preset, *phrases):
    for phrase in phrases:
        assert phrase in preset.note


@pytest.mark.parametrize("preset", [*paper.PRESETS, *lessons.PRESETS], ids=lambda p: p.name)
def test_a_preset_fits_in_a_link_and_all_its_policies_are_within_reach(preset):
    assert tb.load_scenario(preset.link()) == preset
    for name in preset.policies:
        needs = plan_of(request_of(preset.replace(backend="cpu"), spread=False), name)
        assert needs.bytes < 2e9  # a small laptop's share


def test_figure_2():
    learning, hump, gear = paper.FIGURE_2.values()
    says(learning, f"regret of {regret(learning, 'ucb1'):.2f}.")
    says(learning, *(f"end at {regret(learning, name):.2f}." for name in ("optimal", "fh-gittins")))

    says(hump, f"worse one {oracle(hump)[0]:.0f} pulls", "below 0.2")
    modified = max(regret(hump, name) for name in ("modified-ucb", "modified-kl-ucb"))
    assert modified < 0.2 < regret(hump, "optimal")

    assert pulls(gear, "a-ucb") == pytest.approx([50, 50])
    says(gear, f"of {regret(gear, 'a-ucb'):.1f}.", f"at {regret(gear, 'optimal'):.1f}.")
    says(gear, f"{regret(gear, 'optimal', 50):.1f} behind by round 50")


def test_no_anytime_policy():
    preset = paper.NO_ANYTIME_POLICY
    assert (oracle(preset, 40), oracle(preset)) == ([20, 20], [60, 0])
    assert regret(preset, "a-ucb", 40) == pytest.approx(0, abs=1e-9)
    says(preset, f"{regret(preset, 'optimal', 40):.1f} behind in round 40")
    ranked = sorted(preset.policies, key=lambda name: regret(preset, name))
    assert (ranked[0], ranked[-1]) == ("optimal", "a-ucb")


def test_greedy_locks_in():
    preset = lessons.GREEDY
    says(preset, f"stalls at {result(preset)['greedy_gain'].sel(policy='greedy')[-1]:.2f}")
    says(preset, f"worse arm {pulls(preset, 'greedy')[1]:.0f} pulls")
    assert pulls(preset, "greedy")[1] / pulls(preset, "optimal")[1] == pytest.approx(2, abs=0.1)
    slopes = result(preset)["regret"].diff("round")
    slowing = slopes.sel(round=100) / slopes.sel(round=25)
    assert slowing.sel(policy="greedy") > 0.9 > 0.7 > slowing.drop_sel(policy="greedy").max()


def test_the_slow_starter_wins():
    preset = lessons.SLOW_STARTER
    says(preset, f"of {regret(preset, 'fh-gittins'):.1f}.", f"at {regret(preset, 'a-ucb'):.1f}.")
    assert regret(preset, "fh-gittins", 20) > regret(preset, "a-ucb", 20) + 3
    assert pulls(preset, "a-ucb")[1] == pytest.approx(1, abs=0.01)


def test_boredom():
    preset = lessons.BOREDOM
    says(preset, f"{oracle(preset)[1]:.0f} of the 80", f"of {regret(preset, 'kl-ucb'):.1f}.")
    assert pulls(preset, "kl-ucb")[0] > oracle(preset)[0] + 20
    assert max(regret(preset, name) for name in preset.policies if name != "kl-ucb") < 0.1


def test_mortal_arms():
    preset = lessons.MORTAL
    assert oracle(preset) == [20, 20, 5]
    assert pulls(preset, "blind-gittins")[0] > 30
    says(preset, f"of {regret(preset, 'blind-gittins'):.1f}.")
    says(preset, f"at {regret(preset, 'fh-gittins'):.1f}.")


def test_gittins_falls_for_the_gear():
    preset = lessons.GITTINS_FALLS
    found = survey(preset.problem, "fh-gittins", Control())
    assert found.costliest.pulls[0] == found.costliest.successes[0] == 27
    says(preset, f"{found.by_round('value_lost').sum() / found.value:.1%} of the value")
    block = open_block(preset.problem, "fh-gittins", found.costliest.pulls, Control())
    assert (
        block.optimal[found.costliest.successes][0]
        == block.policy[found.costliest.successes][1]
        == 1
    )
    reward = tb.evaluate(preset.problem, ["planner"])["reward"][0, -1]
    says(preset, f"which loses {1 - reward.item() / found.value:.2%}.")


def test_the_better_mean_with_the_worse_tail():
    preset = lessons.WORSE_TAIL
    optimal, ucb1 = result(preset)["regret_p95"].values
    assert regret(preset, "ucb1") == pytest.approx(2 * regret(preset, "optimal"), rel=0.02)
    says(preset, f"is {regret(preset, 'optimal'):.1f},", f"at {optimal:.1f} or", f"is {ucb1:.1f}.")


def test_the_winners_curse():
    preset = lessons.WINNERS_CURSE
    wrong, bias = (result(preset)[name].values for name in ("wrong_pick", "pick_bias"))
    says(preset, f"in {wrong[0]:.0%} of runs", f"{bias[0]:.2f} too high", f"to {bias[1]:.2f}.")

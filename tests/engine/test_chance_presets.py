"""What the notes of the presets on the chance of success say is what the engine computes."""

from dataclasses import replace

import pytest

import trendbandits as tb
from trendbandits.scenario.presets import chance


def regret(preset, policy):
    return tb.run(preset, [policy])["regret"][0, -1].item()


def test_ad_fatigue():
    preset = chance.AD_FATIGUE
    assert (
        f"weakest {tb.run(preset, ['round-robin'])['oracle_pulls'][-1, 2]:,.0f} of" in preset.note
    )
    assert f"loses {regret(preset, 'round-robin'):.1f} clicks" in preset.note
    assert f"fatigue, {regret(preset, 'planner'):.1f}." in preset.note


def test_without_feedback_regret_is_linear():
    preset = chance.NO_FEEDBACK
    late = tb.Arm(tb.trends.Formula("n >= 40"))
    assert f"loses {regret(preset, 'optimal'):.2f};" in preset.note
    doubled = preset.replace(problem=tb.Problem([late] * 2, 80, "chance"))
    assert regret(doubled, "optimal") == pytest.approx(2 * regret(preset, "optimal"), rel=0.03)
    seeing = preset.replace(problem=replace(preset.problem, trend_scales="payout"))
    assert regret(seeing, "optimal") < regret(preset, "optimal")


@pytest.mark.parametrize(
    ("preset", "policies"),
    [
        (chance.RISING_TWO, ["ucb1", "r-ed-ucb", "modified-ucb"]),
        (chance.RISING_FIFTEEN, ["ucb1", "r-ed-ucb", "planner"]),
    ],
    ids=["2 arms", "15 arms"],
)
def test_rising_bandits(preset, policies):
    assert tb.load_scenario(preset.link()) == preset
    for policy in policies:
        assert f"loses {float(f'{regret(preset, policy):.2g}'):,.0f}" in preset.note

"""What the notes of the presets on the chance and on amounts say is what the engine computes."""

from dataclasses import replace

import pytest

import trendbandits as tb
from trendbandits.scenario.presets import chance, revenue, rising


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
        (rising.TWO_AS_CLICKS, ["ucb1", "r-ed-ucb", "modified-ucb"]),
        (rising.FIFTEEN_AS_CLICKS, ["ucb1", "r-ed-ucb", "planner"]),
        (rising.TWO, ["ucb1", "r-ed-ucb", "planner"]),
        (rising.FIFTEEN, ["ucb1", "r-ed-ucb", "planner"]),
    ],
    ids=["2 arms", "15 arms", "2 Gaussian arms", "15 Gaussian arms"],
)
def test_rising_bandits(preset, policies):
    assert tb.load_scenario(preset.link()) == preset == tb.presets[preset.name]
    for policy in policies:
        assert f"loses {float(f'{regret(preset, policy):.2g}'):,.0f}" in preset.note


def test_revenue_per_mail():
    preset = revenue.PER_MAIL
    even, thompson, planner = (
        f"{float(f'{regret(preset, policy):.2g}'):,.0f}"
        for policy in ("round-robin", "thompson", "planner")
    )
    assert f"loses {even}, Thompson sampling {thompson}, and" in preset.note
    assert f"fatigue, {planner}." in preset.note

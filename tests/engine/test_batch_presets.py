"""What the notes of the presets in batches say is what the engine computes."""

from dataclasses import replace

import trendbandits as tb
from trendbandits.scenario.presets import batches


def test_the_mail_campaign():
    preset = batches.MAIL_CAMPAIGN
    regrets = tb.run(preset, ["round-robin", "thompson", "planner"])["regret"].values[:, -1]
    even, thompson, planner = regrets
    assert f"loses {even:.0f} clicks, Thompson sampling {thompson:.0f}," in preset.note
    assert f"fatigue, {planner:.0f}." in preset.note


def test_the_trial_in_blocks():
    preset = batches.TRIAL_IN_BLOCKS
    singly = preset.replace(problem=replace(preset.problem, batch=1))
    in_blocks, one_by_one = (
        tb.run(each, ["optimal"])["regret"][0, -1].item() for each in (preset, singly)
    )
    assert f"gives {tb.solve(preset.problem).first_split[1]} of the first 20" in preset.note
    assert f"loses {in_blocks:.1f} successes" in preset.note
    assert f"would lose {one_by_one:.1f}" in preset.note

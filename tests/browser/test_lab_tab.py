from math import isfinite

import pytest
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.strategies import curve_of
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.presets import DEFAULT
from trendbandits.scenario.presets.greedy_gain import CASES, GRIDS, STATE_SPACE

SMALL = DEFAULT.replace(tab="lab", seed=7, lab=Lab(rounds=20, runs=100))


def shows(app, source, label, values):
    def check():
        lines = app.data(source)
        drawn = dict(zip(lines.get("label", []), lines.get("ys", []), strict=True))
        assert drawn.get(label) == pytest.approx(list(values), abs=1e-12)

    app.until(check)


def test_editing_an_arm_redraws_the_engines_curves(app):
    page = app.open(SMALL)
    shows(app, "gain.lines", "Round-robin", curve_of(SMALL.lab, "round-robin").gain)
    expect(page.get_by_role("textbox", name="Arm 1 Mean")).to_be_in_viewport(timeout=5000)

    app.type("Arm 1 σ", 8)
    means = [0, 0.3, 0.6, 1]
    sds = [8, 3, 0.3, 4]
    best_only = [tb.greedy_gain(means, sds, [1, 1, 1, n]) for n in range(1, 22)]
    shows(app, "gain.lines", "Best arm only", best_only)
    app.until(lambda: [arm.sd for arm in app.scenario().lab.arms] == sds)
    lab = app.scenario().lab
    shows(app, "gain.lines", "ε-greedy", curve_of(lab, "epsilon-greedy", seed=7).gain)
    shows(app, "chances.lines", "Arm 1", curve_of(lab, "best-only").chances[:, 0])
    falls = [t for name in lab.strategies for t in curve_of(lab, name).falls]
    lines = app.data("gain.lines")
    ticks = [xs for xs, label in zip(lines["xs"], lines["label"], strict=True) if not label]
    assert [t for row in ticks for t in row[::3]] == falls != []

    app.type("Arm 2 σ", -1)
    expect(page.get_by_role("alert").filter(has_text="Should be at least 0")).to_be_visible()
    assert app.scenario().lab == lab

    app.click("gain", 9, 0.8)
    later = duel(lab.gaussians(), curve_of(lab, "best-only").counts[9])
    shows(app, "sample-means.lines", "Best arm", later.best)

    for left in (3, 2):
        page.get_by_role("button", name="×").first.click()
        app.until(lambda left=left: len(app.scenario().lab.arms) == left)
    shows(app, "gain.lines", "Theorem 4 bound", [tb.greedy_gain([0.6, 1], [0.3, 0], [1, 1])] * 2)


def test_a_grid_opens_its_cases_and_the_state_space_counts(app):
    page = app.open(GRIDS[1])
    for case in range(1, 7):
        gain = curve_of(CASES[2, case].lab, "best-only").gain
        shows(app, f"case-{case}.lines", "Best arm only", gain)
    app.type("Horizon", 5000)
    refusal = page.get_by_role("alert").filter(has_text="at most")
    expect(refusal).to_be_visible()
    app.until(lambda: all(map(isfinite, app.position("case-4", 100, 0.37))))  # laid out
    app.click("case-4", 100, 0.37)
    shows(app, "gain.lines", "Best arm only", curve_of(CASES[2, 4].lab, "best-only").gain)
    expect(page.get_by_text(CASES[2, 4].note)).to_be_visible()
    expect(refusal).to_be_hidden()
    expect(page.get_by_role("textbox", name="Horizon", exact=True)).to_have_value("199")

    page.get_by_role("button", name="Presets").click()
    page.get_by_role("button", name=STATE_SPACE.name).click()
    expect(page.get_by_role("table", name="State counts")).to_contain_text("1,916,797,311")
    app.type("Stage", 5)
    first_row = page.get_by_role("table", name="Stage code").get_by_role("row").nth(1)
    expect(first_row.get_by_role("cell")).to_have_text(["1", "5", "4", "3", "1"])

"""The index tab, with a pointer."""

import numpy as np
import pytest
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.plots.indices import INVEST, RETIRE

TEXTBOOK = tb.presets["What an arm is worth"]


def test_dragging_the_safe_arm_past_the_index_turns_the_choice(app):
    page = app.open(TEXTBOOK)

    def first_choice():
        return np.ravel(app.data("retirement.cells").get("value", [np.nan]))[0].item()

    expect(page.get_by_text("has the index 0.7029. It beats the safe arm")).to_be_visible()
    app.until(lambda: first_choice() == INVEST)
    box = page.get_by_role("slider", name="Safe arm pays").bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.6 * box["width"], middle)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.85 * box["width"], middle, steps=3)
    app.until(lambda: first_choice() == RETIRE)  # while it is still held
    page.mouse.up()
    expect(page.get_by_text("The safe arm beats it")).to_be_visible()

    app.click("retirement", 10, 9)
    index = tb.gittins_index(tb.Arm(), 9, 1, discount=0.9)
    expect(
        page.get_by_text(f"9 successes in 10, the arm has the index {index:.4g}")
    ).to_be_visible()
    app.press("Finite horizon", "radio")
    expect(page.get_by_role("figure", name="FH-Gittins index with 20 rounds left")).to_be_visible()
    ringed = page.get_by_role("table", name="Indices").locator(".ringed")
    expected = pytest.approx(tb.gittins_index(tb.Arm(), 9, 1, remaining=20), abs=5e-4)
    app.until(lambda: float(ringed.inner_text()) == expected)

"""The first visitor of a new server, for whom nothing is loaded or cached."""

import pytest
from playwright.sync_api import expect

import trendbandits as tb

SMALL = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 9))


@pytest.mark.parametrize("app", ["new_server"], indirect=True)
def test_tabs_work_when_first_opened_by_a_click(app):
    page = app.open(SMALL)
    page.get_by_role("tab", name="Play").click()
    page.get_by_role("button", name="Pull Arm 1").click()
    expect(page.get_by_text("Round 2 of 9")).to_be_visible()

    page.get_by_role("tab", name="State space").click()
    app.until(lambda: app.data("states.lines"))

    def curve_is_on_screen():
        curves = app.data("states.lines")
        x, y = app.position("states", curves["xs"][0][-1], curves["ys"][0][-1])
        assert 400 < x < 1366 and 0 < y < 200

    app.until(curve_is_on_screen)

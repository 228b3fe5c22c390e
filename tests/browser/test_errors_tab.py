import re
from functools import partial

import numpy as np
import pytest
from playwright.sync_api import expect

import literal
import trendbandits as tb
from trendbandits.plots.looks import COST
from trendbandits.scenario.model import Scenario

ARM = tb.Arm(tb.trends.Gear(on=4, off=5))
GEAR = Scenario(problem=tb.Problem([ARM] * 2, 14), tab="errors")
SLOW = literal.Bandit([ARM.trend.payouts(14).tolist()] * 2, [(1, 1)] * 2, 14)


def explains(app, state):
    """The table and the verdict are those of the literal reference in this state."""
    page = app.page
    left = 14 - sum(n for n, _ in state)
    for arm, (n, won) in enumerate(state):
        cells = (
            page.get_by_role("table", name="State").get_by_role("row").nth(arm + 1).locator("td")
        )
        expect(cells.nth(1)).to_have_text(f"{won} of {n}")
        posterior, mean, pays, index, q = cells.all_inner_texts()[2:]
        assert posterior == f"Beta({1 + won}, {1 + n - won})"
        assert float(mean) == pytest.approx((1 + won) / (2 + n), abs=0.006)
        assert float(pays) == (not 4 <= n < 9)
        assert float(index) == pytest.approx(tb.gittins_index(ARM, won, n - won, left), rel=1e-3)
        assert float(q) == pytest.approx(SLOW.q(state, arm), rel=1e-3)
    (best,) = SLOW.best_arms(state)
    (pick,) = np.flatnonzero(SLOW.chances("fh-gittins", state))
    choices = f"Bayes-optimal pulls arm {best + 1}. FH-Gittins pulls arm {pick + 1}."
    if best != pick:
        choices += f" That gives up {SLOW.shortfall('fh-gittins', state)[1]:.3g} "
    expect(page.get_by_text(choices)).to_be_in_viewport()


def painted_by_its_own_scale(app, plot):
    """The largest cell has the palette's last colour, and clearly smaller ones do not."""
    colors = app.page.evaluate(
        """name => {
            const figure = named(name)
            const cells = Bokeh.index.find_one(figure.renderers[0])?.glyph.image_data?.[0]
            if (!cells) return []
            const {data} = cells.getContext("2d").getImageData(0, 0, cells.width, cells.height)
            return Array.from(data)
        }""",
        plot,
    )
    colors = np.array(colors, np.uint8).reshape(-1, 4)
    values = np.nan_to_num(app.data(f"{plot}.cells")["value"][0])
    assert len(colors) == values.size
    darkest = (colors[:, :3] == list(bytes.fromhex(COST[-1][1:7]))).all(axis=1)
    assert darkest[values.argmax()]
    assert not darkest[values < 0.9 * np.quantile(values[values > 0], 0.9)].any()


def test_from_the_overview_down_to_a_state_and_back_to_the_costliest(app):
    page = app.open(GEAR)
    errors = tb.gittins_errors(GEAR.problem)
    expect(page.get_by_text(f"FH-Gittins loses {errors['value_lost']:.3g},")).to_be_visible()
    expect(page.get_by_text(f"{100 * errors['share_lost']:.3g}% of the Bayes")).to_be_visible()

    readout = page.get_by_role("tooltip")
    app.point_at("errors_overview", 8, 3)
    expect(readout).to_have_text(re.compile(r"Round8Pulls of arm 1 \(rest: arm 2\)3Value lost\d"))
    canvas = page.get_by_role("figure", name="errors by round and split").locator(".bk-events")
    expect(canvas).to_have_css("cursor", "pointer")
    app.point_at("errors_overview", 3, 10)  # more pulls than rounds
    expect(readout).to_be_hidden()
    expect(canvas).not_to_have_css("cursor", "pointer")

    app.click("errors_overview", 8, 3)
    expect(page.get_by_text("in round 8, with 7 left")).to_be_visible()
    app.until(lambda: app.scenario().errors.pulls == (3, 4))
    page.wait_for_function("named('errors_block').y_range.end == 4.5")
    for successes in ((3, 0), (1, 4)):
        app.click("errors_block", *successes)
        app.until(lambda at=successes: app.scenario().errors.successes == at)
        explains(app, ((3, successes[0]), (4, successes[1])))
    expect(page.get_by_text("3. An error")).to_be_visible()
    labels = app.data("errors_block.lines")["label"]
    assert labels == ["Bayes-optimal boundary", "FH-Gittins boundary"]

    for measure, unit in (("Share of states", "% of states"), ("Value lost", "Value lost")):
        page.get_by_role("radio", name=measure).click()
        app.until(lambda unit=unit: app.data("errors_by_round.lines").get("label") == [unit])
        for plot in ("errors_overview", "errors_block"):
            app.until(partial(painted_by_its_own_scale, app, plot))

    page.get_by_role("button", name="Go to a state").click()
    for won in (3, 4):  # the menu stays open for the next number
        app.type("Arm 2 successes", won)
        app.until(lambda won=won: app.scenario().errors.successes == (1, won))
    expect(page.get_by_role("textbox", name="Arm 1 pulls")).to_be_visible()

    page.reload()
    explains(app, ((3, 1), (4, 4)))

    page.get_by_role("button", name="Show the costliest error").click()
    expect(page.get_by_text("3. The costliest error")).to_be_visible()
    visits = SLOW.evaluate("fh-gittins")["visits"]
    costs = {s: p * SLOW.shortfall("fh-gittins", s)[1] for at in visits for s, p in at.items()}
    explains(app, tuple(sorted(max(costs, key=costs.get), reverse=True)))


def test_no_errors_are_said_in_words_and_the_tab_follows_the_trend(app):
    page = app.open(GEAR.replace(problem=tb.Problem([tb.Arm(tb.trends.Gear(14, 5))] * 2, 3)))
    expect(page.get_by_text("FH-Gittins makes no errors.")).to_be_visible()
    expect(page.get_by_text("In every one of the 15 states")).to_be_visible()
    assert not app.data("errors_overview.cells")

    page.get_by_role("combobox", name="Examine").select_option(label="UCB1")
    app.type("Horizon", 14)
    app.type("Pulls before the gap", 4)
    lost = tb.gittins_errors(GEAR.problem, "ucb1")["value_lost_by_round"].values
    app.until(lambda: app.data("errors_by_round.lines").get("ys", [])[:1] == [pytest.approx(lost)])
    app.click("errors_by_round", 7, 0.01)
    expect(page.get_by_text("in round 7, with 8 left")).to_be_visible()

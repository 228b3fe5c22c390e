"""From a raw log with its own headings to a fitted trend and advice."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import trendbandits as tb


def write_log(path):
    random = np.random.default_rng(1)
    layout = pd.Series(random.choice(["Große Anzeige", "<b>small</b>"], 20_000))
    tired = tb.trends.Boredom(1, 0.3, 1500).payouts(20_000)[layout.groupby(layout).cumcount()]
    chance = np.where(layout == "Große Anzeige", 0.5, 0.3) * tired
    came = np.where(random.random(20_000) < chance, "yes", "no")
    rows = pd.DataFrame({"Besucher": layout.index + 500, "Gestaltung": layout, "gekauft": came})
    rows.assign(mobil=layout.index % 2).to_csv(path, sep=";", index=False, encoding="cp1252")


def test_a_raw_log_becomes_a_fitted_trend_and_advice(app, tmp_path):
    write_log(path := tmp_path / "shop.csv")
    blank = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 20), tab="advice")
    page = app.open(blank)
    page.get_by_label("Upload a log…").set_input_files(path)
    expect(page.get_by_text("2 arms, 20,000 pulls.")).to_be_visible()
    expect(page.get_by_text("Check the roles")).to_be_visible()
    page.get_by_role("combobox", name="gekauft").select_option(label="Outcome")
    expect(page.get_by_text("Not loaded.")).to_be_visible()
    assert app.scenario() == blank

    app.press("Fit a trend")
    expect(page.get_by_text("“Boredom” fits best.")).to_be_visible()
    fit = tb.fit_trend(tb.read_log(path, arm="Gestaltung", outcome="gekauft"))
    assert app.until(lambda: app.data("fit.marks"))["y"] == pytest.approx(
        fit.rates["rate"].tolist()
    )

    page.get_by_role("button", name="Use in Advice").press("Enter")
    expect(page.get_by_text("Pull Große Anzeige next")).to_be_visible()
    app.until(lambda: app.scenario().problem == fit.problem(app.scenario().problem.horizon))
    app.until(lambda: app.data("trends_ahead.marks")["y"] == pytest.approx([0.3] * 2, abs=0.05))
    app.press("Undo")
    app.holds(blank)


def test_a_log_of_amounts_becomes_a_split(app, tmp_path):
    random = np.random.default_rng(2)
    offer = np.tile(["Bundle", "Discount"], 20_000)
    tired = tb.trends.Boredom(1, 0.3, 5000).payouts(20_000).repeat(2)
    sold = random.random(40_000) < np.where(offer == "Bundle", 0.12, 0.06) * tired
    revenue = (sold * random.lognormal(3, 0.5, 40_000)).round(2)
    rows = pd.DataFrame({"day": np.arange(40_000) // 2000, "variant": offer, "revenue": revenue})
    rows.to_csv(path := tmp_path / "revenue.csv", index=False)

    page = app.open(tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 20), tab="advice"))
    page.get_by_label("Upload a log…").set_input_files(path)
    expect(page.get_by_role("textbox", name="Pulls of Bundle")).to_have_value("20000")
    app.type("Rounds still to play", 6000)
    app.type("Pulls at a time", 2000)
    app.press("Fit a trend")
    app.press("Use in Advice")
    advice = tb.fit_trend(tb.read_log(path)).advise(remaining=6000, batch=2000, gains=False)
    assert advice.split == (2000, 0)
    expect(page.get_by_text("Give 2,000 to Bundle")).to_be_visible()
    expect(page.get_by_text("The plan that looks best now")).to_be_visible()
    app.is_laid_out()

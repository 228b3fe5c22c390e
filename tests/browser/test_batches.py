"""From a dated log to tomorrow's split."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import trendbandits as tb

SUBJECTS = {"Sale": 0.03, "News": 0.028, "Tips": 0.02}


def write_log(path):
    random = np.random.default_rng(3)
    tired = tb.trends.Boredom(1, 0.3, 25_000).payouts(60_000).reshape(12, -1).mean(axis=1)
    rows = [
        (f"2026-03-{day + 1:02}", subject, 5000, random.binomial(5000, mean * tired[day]))
        for day in range(12)
        for subject, mean in SUBJECTS.items()
    ]
    pd.DataFrame(rows, columns=["date", "variant", "impressions", "clicks"]).to_csv(
        path, index=False
    )


def test_a_dated_log_becomes_tomorrows_split(app, tmp_path):
    write_log(path := tmp_path / "days.csv")
    page = app.open(tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 20), tab="advice"))
    page.get_by_label("Upload a log…").set_input_files(path)
    expect(page.get_by_text("180,000 pulls so far.")).to_be_visible()
    app.type("Pulls at a time", "15,000")
    app.until(lambda: app.scenario().problem.batch == 15_000)
    app.type("Pulls still to make", "210,000")
    app.until(lambda: app.scenario().advice.remaining == 210_000)
    app.press("Fit a trend")
    app.press("Use in Advice")
    app.until(lambda: app.scenario().problem.on_chance)
    app.type("Pending of Sale", 15_000)

    pending = [15_000 if name == "Sale" else 0 for name in app.scenario().problem.names]
    fit = tb.fit_trend(tb.read_log(path))
    advice = fit.advise(210_000, batch=15_000, pending=pending)
    most = f"{max(advice.split):,} to {fit.names[advice.arm]}"
    expect(page.get_by_text(f"Give {most}")).to_be_visible()
    expect(page.get_by_text(str(advice.prospects.gain_over_even))).to_be_visible()
    app.until(lambda: app.is_laid_out("The split"))

    app.press("Play", "tab")
    expect(page.get_by_text("A game is played one pull at a time")).to_be_visible()
    app.press("Regret", "tab")
    expect(page.get_by_role("combobox", name="Pulls of")).to_be_visible()

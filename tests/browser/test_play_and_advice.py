from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.game.game import Game
from trendbandits.policies import POLICIES
from trendbandits.scenario.play import Play

PROBLEM = tb.Problem([tb.Arm(tb.trends.Table([1, 2, 0, 3]))] * 2, horizon=8)
SCENARIO = tb.Scenario(problem=PROBLEM, means=(0.7, 0.4), tab="play", play=Play(seed=5))
DEALT = Game.deal(PROBLEM, 5)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_game_is_played_to_its_end(app):
    page = app.open(SCENARIO)
    press(page, "Pull Arm 1")
    press(page, "Pull Arm 1")
    page.keyboard.press("2")
    game = DEALT.with_moves([0, 0, 1])
    expect(page.get_by_text("Round 4 of 8")).to_be_visible()
    expect(page.locator(".score")).to_have_text(f"Score {game.score:g}")
    news = page.locator(".news").inner_text()

    press(page, "Take back")
    expect(page.get_by_text("Round 3 of 8")).to_be_visible()
    press(page, "Pull Arm 2")
    expect(page.locator(".news")).to_have_text(news)

    press(page, "Hint")
    row = page.get_by_role("table", name="Hints").get_by_role("row", name="FH-Gittins")
    for arm, (won, pulls) in enumerate(zip(game.successes[-1], game.pulls[-1], strict=True)):
        index = tb.gittins_index(PROBLEM.arms[arm], won, pulls - won, remaining=5)
        expect(row.get_by_role("cell").nth(2 + arm)).to_have_text(f"{index:#.3g}")

    page.reload()
    expect(page.get_by_text("Round 4 of 8")).to_be_visible()
    expect(page.get_by_text("True mean")).to_have_count(0)
    page.get_by_role("combobox", name="Policy to autoplay").select_option("Round-robin")
    press(page, "Autoplay")
    expect(page.get_by_text("Game over")).to_be_visible()
    game = game.with_moves([0, 0, 1, 1, 0, 1, 0, 1])
    app.until(lambda: app.scenario().play.moves == game.moves)
    for arm, mean in enumerate(game.means, start=1):
        expect(page.get_by_role("button", name=f"Arm {arm}: true mean {mean:.2f}")).to_be_visible()
    expect(page.locator(".news")).to_contain_text(f"of {len(POLICIES)} policies")
    ranking = page.get_by_role("table", name="Final ranking")
    # The same pulls in another order meet the same draws.
    for player in ("You", "Round-robin"):
        score = ranking.get_by_role("row", name=player).get_by_role("cell").nth(1)
        expect(score).to_have_text(f"{game.score:g}")
    app.until(lambda: sorted(app.data("cost.marks").get("x", [])) == [*range(1, 9)])


def test_a_games_log_gets_advice(app, tmp_path):
    game = DEALT.with_moves([0, 1, 1, 0, 1])
    page = app.open(SCENARIO.replace(play=Play(seed=5, moves=game.moves)))
    page.get_by_role("button", name="More").click()
    with page.expect_download() as saved:
        press(page, "Export the log")
    saved.value.save_as(log := tmp_path / "game.csv")
    (bad := tmp_path / "bad.csv").write_text("arm,outcome\n1,maybe\n")
    won = game.successes[-1]
    lost = game.pulls[-1] - game.successes[-1]
    advice = tb.advise(PROBLEM, won, lost)
    assert advice.posteriors == tuple(map(tuple, game.ahead.priors))

    page.get_by_role("tab", name="Advice").click()
    upload = page.get_by_label("Upload a log…")
    for _ in "first", "again":
        app.type("Successes of Arm 2", 50)
        expect(page.get_by_text("use up the horizon")).to_be_visible()
        upload.set_input_files(log)
        expect(page.get_by_text("5 pulls so far.")).to_be_visible()
    upload.set_input_files(bad)
    expect(page.get_by_text("Line 2: the outcome is 'maybe'")).to_be_visible()

    expect(page.get_by_text(f"Pull Arm {advice.arm + 1} next")).to_be_visible()
    expect(page.get_by_role("textbox", name="Rounds still to play")).to_have_value("3")
    for arm in range(2):
        for label, counts in (("Successes", won), ("Failures", lost)):
            box = page.get_by_role("textbox", name=f"{label} of Arm {arm + 1}")
            expect(box).to_have_value(str(counts[arm]))
        expect(page.get_by_text(f"{advice.chance_best[arm]:.1%}")).to_be_visible()
    expect(page.get_by_text(f"{max(advice.cost):#.3g}", exact=True)).to_be_visible()

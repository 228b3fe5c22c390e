"""The play tab: the class plays the designed bandit with hidden means."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from trendbandits import plots
from trendbandits.game.game import Game
from trendbandits.plots.looks import caveat_of, policy_title
from trendbandits.policies import POLICIES
from trendbandits.scenario.model import Scenario
from trendbandits_app.export import content
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.rooms.opener import RoomOpener
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View
from trendbandits_app.views.designer.policies import policy_chips
from trendbandits_app.views.play import ending, jobs
from trendbandits_app.views.play.board import Board
from trendbandits_app.views.play.hints import hint_table
from trendbandits_app.views.play.moves import Moves
from trendbandits_app.views.play.toolbar import toolbar
from trendbandits_app.views.plot import Plot

Work = Callable[[Game, str], Job]

_TABLES = [Path(__file__).with_name("tables.css").read_text("utf-8")]
_TOOLBAR = """
:host(.bar) .autoplay { flex: 0 1 auto }
@container (width < 760px) {
  :host(.bar) .autoplay { flex: 1 1 5em }
  :host(.bar) .autoplay select { flex: 1 1 0; width: 0 }
  :host(.bar) .form { column-gap: 6px }
  .button > button { padding: 0 9px }
  .gap { flex: 0 0 0; margin-left: -6px }
}
"""
_UNCHOSEN_SECONDS = 0.3  # a slower policy plays only if it is chosen
_ENDING = {
    0: '"ranking" "plots" 1fr / 100%',
    layout.ROOMY: f'"ranking plots" / min(48%, {layout.side(390)}) 1fr',
}
_MEASURES = {"known": "On what you knew", "hindsight": "With hindsight"}
_MEASURES_HELP = (
    "On what you knew: the best pull's Q value minus yours, from the priors and the outcomes so "
    "far. With hindsight: the same given the true means; these add up to your regret."
)
_ROOM_HELP = "Let a class play this design on their phones, with the results on your screen."


class PlayView(View):
    has_script = False

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.moves = Moves(store, self.post, lambda: self.refresh(store.scenario))
        self.board = Board(self.moves.pull)
        self.toolbar = Form(css_classes=["bar"], stylesheets=[_TOOLBAR], margin=(0, 0, 4, 0))
        self._refused: dict[tuple[Work, str], str] = {}
        self._measure = "known"
        self.final: ui.Item | None = None  # the ranking at the end of a game
        self._hints = Form(css_classes=["hints"], stylesheets=_TABLES, margin=(6, 0, 4, 0))
        self._ranking = Form(css_classes=["scrolls"], stylesheets=_TABLES)
        self._judging = Form(css_classes=["bar"])
        self._ending = layout.stack()
        self._ending.styles = self._ending.styles | {"flex": "5 0 auto", "padding-top": "6px"}
        self._opener = RoomOpener()
        parts = self.toolbar, self.board, self._hints, self._ending, self.status, self._opener
        self.panel = layout.tab(*parts)

    def refresh(self, scenario: Scenario) -> None:
        self.moves.follow(scenario)
        game, play, wanted, self._refused = self.moves.game, scenario.play, {}, {}

        def want(work: Work, name: str, start: Game = game) -> bool:
            try:
                wanted[work, name] = work(start, name)
            except ValueError as error:
                self._refused[work, name] = str(error)
            return (work, name) in wanted

        if not game.remaining:
            for name in self._rivals():
                unchosen = want(jobs.record, name) and name not in self._chosen()
                if unchosen and wanted[jobs.record, name].seconds > _UNCHOSEN_SECONDS:
                    del wanted[jobs.record, name]
            want(jobs.oracle, "")
            self._measure = next(m for m in (play.cost, "hindsight") if want(jobs.cost, m))
        elif play.hint:
            for name in self._chosen():
                want(jobs.hint, name)
        if self.moves.taken_over and not want(jobs.script, play.autoplay, self.moves.taken_over):
            self.moves.stop()
        self.runner.request(wanted)

    def draw(self) -> None:
        game, play = self.moves.game, self.store.scenario.play
        script = self.runner.results.get((jobs.script, play.autoplay))
        if script and self.moves.taken_over:
            self.moves.run(script.moves)
        self.toolbar.show(toolbar(self.store, self.moves, self.toolbar))
        self._hints.visible = play.hint and game.remaining > 0
        self._ending.visible = not game.remaining
        verdict = "" if game.remaining else self._draw_ending(game)
        self.board.display(game, self.store.scenario.problem.names, verdict)
        if self._hints.visible:
            found = self._results(jobs.hint)
            hints = {n: found.get(n) or self._why_none(jobs.hint, n) for n in self._chosen()}
            self._hints.show([hint_table(self.store.scenario.problem, hints)])

    def hide(self) -> None:
        self.moves.stop()
        super().hide()

    def close(self) -> None:
        self.moves.stop()
        super().close()

    def on_show(self) -> list[Plot]:
        return [] if self.moves.game.remaining else super().on_show()

    def export(self) -> Export:
        game = self.moves.game
        if game.remaining or not self.final:
            raise ValueError("Finish the game first. More ▸ Export the log has the pulls so far.")
        scenario, charts = self.exported_scenario(f"Game {game.seed}"), self.charts()
        remarks = f"Game {game.seed}, in which you scored {game.score:g}.", *self.gaps()
        rounds, costs = range(len(game.moves) + 1), self._results(jobs.cost).get(self._measure)
        caveat = caveat_of(scenario.problem)
        series = [("race", ending.YOU, rounds, ending.record(game).scores)]
        series += [("race", policy_title(n, caveat), rounds, y) for n, y in self._scores().items()]
        series += [("cost", "Arm", rounds[1:], np.add(game.moves, 1))]
        series += [("cost", "Cost", rounds[1:], costs)] if costs is not None else []

        def csv() -> str:
            rows = (row for each in series for row in content.curve_rows(*each, "one game"))
            return content.series_csv(scenario, rows)

        setting = content.bandit(scenario, game.means.tolist())
        return Export(scenario, setting, [*map(content.remark, remarks), self.final], charts, csv)

    def stale(self) -> bool:
        return False  # every draw starts from the game as it stands

    def summary(self) -> str:
        scenario = self.store.scenario
        if not self.moves.game.remaining:
            if self._measure != scenario.play.cost:
                return "The optimal policy is out of reach, so choices are judged with hindsight."
            return "Luck decides much of one game; the Regret tab has the averages."
        if scenario.means is None:
            return "The hidden means are drawn from the priors."
        if scenario.play.means == "shuffled":
            return "The hidden means are the designed ones, shuffled among arms that are alike."
        return "The hidden means are drawn from the priors: they are not the designer's."

    def problems(self) -> list[str]:
        failed = [
            f"{policy_title(name)} cannot play this game: {why}."
            for (work, name), why in self._refused.items()
            if work is jobs.script
        ]
        return [*filter(None, [self.moves.notice]), *failed, *super().problems()]

    def actions(self) -> list[ui.Item | None]:
        room = ui.button(
            "Open a room", lambda: self._opener.open(self.store.scenario), help=_ROOM_HELP
        )
        if self.moves.game.remaining and not self.store.scenario.play.hint:
            return [room]
        return [ui.menu("Choose policies", [policy_chips(self.store)], style="link"), room]

    def _draw_ending(self, game: Game) -> str:
        if not self.plots:  # built late, so that a class starts its games quickly
            race = self.plot("race", "Race", keys=(), least_height=150)
            cost = self.plot("cost", "Cost", keys=(), least_height=150)
            right = layout.stack(race, cost, self._judging)
            self._ending[:] = [layout.grid(_ENDING, ranking=self._ranking, plots=right)]
        records = {ending.YOU: ending.record(game), **self._results(jobs.record)}
        missing = {n: self._why_none(jobs.record, n) for n in self._rivals() if n not in records}
        oracle = self._results(jobs.oracle).get("")
        self.final = ending.ranking(
            self.store.scenario.problem, game, records, oracle, missing, self._chosen()
        )
        self._ranking.show([self.final])
        caveat = caveat_of(self.store.scenario.problem)
        self.plots["race"].show(plots.race(records[ending.YOU].scores, self._scores(), caveat))

        measure, costs = self._measure, self._results(jobs.cost).get(self._measure)
        why_not = "Press Run below" if (jobs.cost, measure) in self.runner.waiting else "…"
        names = self.store.scenario.problem.names
        self.plots["cost"].show(
            plots.costs(game.moves, costs, ending.BASES[measure], why_not, names)
        )
        choose = self.moves.setter("cost")
        total = "" if costs is None else ending.cost_summary(costs)
        self._judging.show(
            [
                ui.select(
                    "Cost", measure, choose, _MEASURES, style="segments bare", help=_MEASURES_HELP
                ),
                ui.text("total", total, style="muted grow"),
            ]
        )
        return ending.verdict(records)

    def _scores(self) -> dict[str, Any]:
        records = self._results(jobs.record)
        return {name: records[name].scores for name in self._chosen() if name in records}

    def _chosen(self) -> tuple[str, ...]:
        return self.store.scenario.policies

    def _rivals(self) -> list[str]:
        return [*dict.fromkeys([*POLICIES, *self._chosen()])]

    def _results(self, work: Work) -> dict[str, Any]:
        return {name: value for (of, name), value in self.runner.results.items() if of is work}

    def _why_none(self, work: Work, name: str) -> dict[str, str]:
        """A table's cell."""
        if why := (self._refused | self.runner.errors).get((work, name)):
            return {"text": "out of reach", "help": why, "style": "muted"}
        if (work, name) not in self.runner.jobs:
            return {
                "text": "if chosen",
                "help": "It is slow here. Pick it under Choose policies.",
                "style": "muted",
            }
        return {"text": "on Run" if (work, name) in self.runner.waiting else "…", "style": "muted"}

"""The play tab: the class plays the designed bandit with hidden means."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from trendbandits import plots
from trendbandits.game.game import Game
from trendbandits.plots.looks import caveat_of, policy_title
from trendbandits.policies import POLICIES
from trendbandits.scenario.model import Scenario
from trendbandits_app.component import scripts
from trendbandits_app.export import content
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.rooms.opener import RoomOpener
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View
from trendbandits_app.views.designer.policies import chooser
from trendbandits_app.views.play import ending, jobs
from trendbandits_app.views.play.board import Board
from trendbandits_app.views.play.hints import hint_table
from trendbandits_app.views.play.moves import Moves
from trendbandits_app.views.play.toolbar import toolbar
from trendbandits_app.views.plot import Plot

JobMaker = Callable[[Game, str], Job]  # one of the functions in `jobs`

_TABLES = [scripts("views/play/tables.css")]
# Autoplay must not rewrap the bar, or the board would move. So Stop is as wide as Autoplay, and
# where room is short, Skip lies over the choice of policy.
_TOOLBAR = """
:host(.bar) .autoplay { flex: 0 1 auto; position: relative }
:host(.bar) .autoplay > .items { flex-wrap: nowrap }
.starts > button { width: 5.8em; padding: 0 !important }
@container (width < 1100px) {
  .skip, .skip > button { position: absolute; inset: 0 }
  .skip > button { padding: 0 !important; line-height: 1; white-space: normal }
  .autoplay:has(.skip) select { visibility: hidden }
}
@container (width < 760px) {
  :host(.bar) .autoplay { flex: 1 1 5em }
  :host(.bar) .autoplay .select { flex: 1 }
  :host(.bar) .autoplay select { flex: 1 1 0; width: 0 }
  :host(.bar) .form { column-gap: 6px }
  .button > button { padding: 0 9px }
  .gap { flex: 0 0 0; margin-left: -6px }
}
"""
_METHOD = "one game"  # in the CSV file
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
        self._refused: dict[tuple[JobMaker, str], str] = {}
        self._measure = "known"
        self.final: ui.FormItem | None = None  # the ranking at the end of a game
        self.hints = Form(css_classes=["hints"], stylesheets=_TABLES, margin=(6, 0, 4, 0))
        self.ranking = Form(css_classes=["scrolls"], stylesheets=_TABLES)
        self._judging = Form(css_classes=["bar"])
        self._ending = layout.stack()
        self._ending.styles = self._ending.styles | {"flex": "5 0 auto", "padding-top": "6px"}
        self._opener = RoomOpener()
        self.panel = layout.tab(
            self.toolbar, self.board, self.hints, self._ending, self.status, self._opener
        )

    def refresh(self, scenario: Scenario) -> None:
        self.moves.follow(scenario)
        game = self.moves.game
        play = scenario.play
        wanted: dict[tuple[JobMaker, str], Job] = {}
        self._refused = {}

        def want(maker: JobMaker, name: str, start: Game = game) -> Job | None:
            """Ask for a job, unless it is out of reach."""
            try:
                wanted[maker, name] = maker(start, name)
            except ValueError as error:
                self._refused[maker, name] = str(error)
            return wanted.get((maker, name))

        if not game.remaining:
            for name in self._rivals():
                job = want(jobs.record, name)
                if job and job.seconds > _UNCHOSEN_SECONDS and name not in self._chosen():
                    del wanted[jobs.record, name]
            want(jobs.oracle, "")
            self._measure = play.cost
            if not want(jobs.cost, self._measure):
                self._measure = "hindsight"
                want(jobs.cost, self._measure)
        elif play.hint:
            for name in self._chosen():
                want(jobs.hint, name)
        if self.moves.taken_over and not want(jobs.script, play.autoplay, self.moves.taken_over):
            self.moves.stop()
        self.request(wanted)

    def draw(self) -> None:
        problem = self.store.scenario.problem
        play = self.store.scenario.play
        game = self.moves.game
        script = self.runner.results.get((jobs.script, play.autoplay))
        if script and self.moves.taken_over:
            self.moves.run(script.moves)
        self.toolbar.show(toolbar(self.store, self.moves, self.toolbar))
        self.hints.visible = play.hint and game.remaining > 0
        self._ending.visible = not game.remaining
        verdict = "" if game.remaining else self._draw_ending(game)
        self.board.display(game, problem.names, verdict)
        if self.hints.visible:
            found = self._results(jobs.hint)
            hints = {
                name: found.get(name) or self._why_none(jobs.hint, name) for name in self._chosen()
            }
            self.hints.show([hint_table(problem, hints)])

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
        scenario = self.exported_scenario(f"Game {game.seed}")
        caveat = caveat_of(scenario.problem)
        rounds = range(len(game.moves) + 1)
        rows: list[content.CsvRow] = []
        rows += content.curve_rows("race", ending.YOU, rounds, ending.record(game).scores, _METHOD)
        for name, scores in self._scores().items():
            rows += content.curve_rows("race", policy_title(name, caveat), rounds, scores, _METHOD)
        rows += content.curve_rows("cost", "Arm", rounds[1:], np.add(game.moves, 1), _METHOD)
        if (costs := self._results(jobs.cost).get(self._measure)) is not None:
            rows += content.curve_rows("cost", "Cost", rounds[1:], costs, _METHOD)
        remarks = [f"Game {game.seed}, in which you scored {game.score:g}.", *self.gaps()]
        return Export(
            scenario,
            setting=content.bandit(scenario, game.means.tolist()),
            findings=[*content.remarks(remarks), self.final],
            charts=self.charts(),
            csv=partial(content.series_csv, scenario, rows),
        )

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
        problems = [self.moves.notice] if self.moves.notice else []
        for (maker, name), why in self._refused.items():
            if maker is jobs.script:
                problems.append(f"{policy_title(name)} cannot play this game: {why}.")
        return [*problems, *super().problems()]

    def actions(self) -> list[ui.FormItem | None]:
        room = ui.button(
            "Open a room", lambda: self._opener.open(self.store.scenario), help=_ROOM_HELP
        )
        if self.moves.game.remaining and not self.store.scenario.play.hint:
            return [room]
        return [chooser(self.store), room]

    def _draw_ending(self, game: Game) -> str:
        """Returns how the player did against the policies."""
        if not self.plots:  # built late, so that a class starts its games quickly
            race = self.plot("race", "Race", keys=(), least_height=150)
            cost = self.plot("cost", "Cost", keys=(), least_height=150)
            right = layout.stack(race, cost, self._judging)
            self._ending[:] = [layout.grid(_ENDING, ranking=self.ranking, plots=right)]
        problem = self.store.scenario.problem
        records = {ending.YOU: ending.record(game), **self._results(jobs.record)}
        unplayed = [name for name in self._rivals() if name not in records]
        self.final = ending.ranking(
            problem,
            game,
            records,
            oracle=self._results(jobs.oracle).get(""),
            missing={name: self._why_none(jobs.record, name) for name in unplayed},
            drawn=self._chosen(),
        )
        self.ranking.show([self.final])
        yours = records[ending.YOU].scores
        race = plots.race(yours, self._scores(), caveat_of(problem), among=self._chosen())
        self.plots["race"].show(race)
        self._draw_costs(game)
        return ending.verdict(records)

    def _draw_costs(self, game: Game) -> None:
        measure = self._measure
        costs = self._results(jobs.cost).get(measure)
        why_not = "Press Run below" if (jobs.cost, measure) in self.runner.waiting else "…"
        names = self.store.scenario.problem.names
        self.plots["cost"].show(
            plots.costs(game.moves, costs, ending.BASES[measure], why_not, names)
        )
        choose = self.moves.setter("cost")
        choice = ui.select(
            "Cost", measure, choose, _MEASURES, style="segments bare", help=_MEASURES_HELP
        )
        total = "" if costs is None else ending.cost_summary(costs)
        self._judging.show([choice, ui.text("total", total, style="muted grow")])

    def _scores(self) -> dict[str, Any]:
        records = self._results(jobs.record)
        return {name: records[name].scores for name in self._chosen() if name in records}

    def _chosen(self) -> tuple[str, ...]:
        return self.store.scenario.policies

    def _rivals(self) -> list[str]:
        return list(dict.fromkeys([*POLICIES, *self._chosen()]))

    def _results(self, wanted: JobMaker) -> dict[str, Any]:
        results = self.runner.results
        return {name: results[maker, name] for maker, name in results if maker is wanted}

    def _why_none(self, maker: JobMaker, name: str) -> dict[str, str]:
        """A table's cell that says why a policy has no result of this kind."""
        job = maker, name
        if why := self._refused.get(job) or self.runner.errors.get(job):
            return {"text": "out of reach", "help": why, "style": "muted"}
        if job not in self.runner.jobs:
            about = "It is slow here. Pick it under Choose policies."
            return {"text": "if chosen", "help": about, "style": "muted"}
        return {"text": "on Run" if job in self.runner.waiting else "…", "style": "muted"}

"""A game's results as charts, words and tables, for the projector and for its exports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trendbandits import plots, policies
from trendbandits.plots.elements import Chart
from trendbandits.rooms.mistake import ClassMistake
from trendbandits.rooms.results import Results
from trendbandits.rooms.room import Attempt, Player, Room
from trendbandits.scenario import encoding
from trendbandits.scenario.errors import ErrorView
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.results import to_csv
from trendbandits.words import counted, ordinal
from trendbandits_app.export import content
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.rooms.lobby import shown_name
from trendbandits_app.views.errors.focus import jobs
from trendbandits_app.views.play.board import amount

_COST_HELP = "What the choices gave up on average, on what the player knew when making them."


class Entrant(NamedTuple):
    """A player who pulled at least once in the game."""

    name: str  # as it is shown
    attempt: Attempt


def entrants_of(room: Room, players: Sequence[Player]) -> list[Entrant]:
    return [
        Entrant(shown_name(room, player), player.attempt)
        for player in players
        if player.attempt and player.attempt.moves
    ]


@dataclass(frozen=True)
class Findings:
    room: Room
    game: int
    entrants: list[Entrant]  # in the order of the results' games
    results: Results

    @property
    def revealed(self) -> bool:
        return self.room.phase_of(self.game) == "revealed"

    def charts(self) -> dict[str, Chart]:
        return {
            "scores": self._scores_chart(),
            "luck": self._luck_chart(),
            "shares": self._shares_chart(),
        }

    def ranking(self) -> ui.FormItem:
        """The best score first. Scores that differ only by rounding share a place."""
        scores = self.results.scores
        best_first = np.argsort(-scores, kind="stable").tolist()
        rows = []
        place = 0
        score_of_place = math.inf
        for rank, player in enumerate(best_first, 1):
            if not math.isclose(scores[player], score_of_place):
                place = rank
                score_of_place = scores[player]
            name = f"{place}. {self.entrants[player].name}"
            rows.append([name, amount(scores[player]), self._cost_cell(player)])
        return ui.table("Ranking", ["Player", "Score", {"text": "Cost", "help": _COST_HELP}], rows)

    def words(self) -> list[ui.FormItem]:
        found = self.results
        said = []
        if self.revealed:
            said.append(ui.text("means", self._means(), lead="True means"))
        if found.mistake:
            is_common = found.mistake.players > 1
            lead = "The costliest common mistake" if is_common else "The costliest mistake"
            said.append(ui.text("mistake", self._mistake(found.mistake), lead=lead))
        elif found.costs is not None:
            said.append(ui.text("mistake", "Every choice was the best one.", lead="No mistakes"))
        if caveat := policies.find("optimal").caveat(found.games[0].assumed):
            said.append(ui.text("caveat", caveat, style="muted"))
        for gap in found.gaps:
            said.append(ui.text(gap, gap, style="warning"))
        return said

    def mistake_link(self, page: str) -> str:
        """The address of the mistake's state in Errors. It is empty if Errors cannot show one."""
        mistake = self.results.mistake
        if mistake is None:
            return ""
        design = self.room.design
        view = ErrorView(
            pair=(min(mistake.pulled, mistake.best), max(mistake.pulled, mistake.best)),
            pulls=mistake.pulls,
            successes=mistake.successes,
            pulled=mistake.pulled,
        )
        try:
            jobs(design.problem, view, design.backend)
        except ValueError:
            return ""
        note = self._mistake(mistake)
        shown = design.replace(name="The class's mistake", note=note, tab="errors", errors=view)
        return f"{page}#{encoding.to_fragment(shown, longest=math.inf)}"

    def export(self) -> Export:
        found = self.results
        scenario = self.room.design.replace(name=f"Room {self.room.code}, game {self.game}")
        means = found.games[0].means.tolist() if self.revealed and found.same_draws else None
        rivals = [[rival.title, amount(rival.scores.mean())] for rival in found.rivals.values()]
        rivals_table = ui.table("Policies", ["Policy", "Mean score on the same draws"], rivals)
        return Export(
            scenario=scenario,
            setting=content.bandit(scenario, means),
            findings=[*self.words(), self.ranking(), rivals_table],
            charts=self.charts(),
            csv=partial(self._csv, scenario),
        )

    def _scores_chart(self) -> Chart:
        found = self.results
        rivals = {name: (rival.title, rival.scores) for name, rival in found.rivals.items()}
        return plots.class_scores(found.scores[found.finished], rivals)

    def _luck_chart(self) -> Chart:
        found = self.results
        if found.costs is None:
            return plots.luck_and_skill([], [], why_not="The costs are out of reach")
        return plots.luck_and_skill(found.costs[found.finished], found.scores[found.finished])

    def _shares_chart(self) -> Chart:
        found = self.results
        shares = {"Class": found.shares}
        if optimal := found.rivals.get("optimal"):
            shares[optimal.title] = optimal.shares
        names = list(self.room.design.problem.names)
        if found.by_rank:
            names = ["Best arm"] + [f"{ordinal(rank)} best" for rank in range(2, len(names) + 1)]
        return plots.arm_shares(names, shares)

    def _cost_cell(self, player: int) -> ui.Cell:
        """The player's cost or, for an unfinished game, how far it came."""
        game = self.results.games[player]
        if game.remaining:
            return {"text": counted(len(game.moves), "pull"), "style": "muted"}
        if self.results.costs is None:
            return ""
        return f"{self.results.costs[player]:,.2f}"

    def _csv(self, scenario: Scenario) -> str:
        rows = [self._csv_row(player) for player in range(len(self.entrants))]
        return to_csv(scenario, list(rows[0]), [list(row.values()) for row in rows])

    def _csv_row(self, player: int) -> dict[str, Any]:
        found = self.results
        entrant = self.entrants[player]
        game = found.games[player]
        return {
            "game": self.game,
            "player": entrant.name,
            "rounds": len(game.moves),
            "score": game.score,
            "regret": float(found.regrets[player]),
            "cost": None if found.costs is None else float(found.costs[player]),
            "hints": entrant.attempt.hints,
            "undos": entrant.attempt.undos,
            "autoplayed": entrant.attempt.autoplayed,
            # These have marks or spaces between their digits, or a spreadsheet would round them.
            "seed": f"{game.seed:_}" if self.revealed else "",
            "moves": " ".join(str(arm + 1) for arm in game.moves),
            "outcomes": " ".join(str(int(won)) for won in game.outcomes),
        }

    def _means(self) -> str:
        if not self.results.same_draws:
            return "Each player had their own."
        means = self.results.games[0].means
        parts = []
        for name, mean in zip(self.room.design.problem.names, means, strict=True):
            star = " ★" if mean == means.max() else ""
            parts.append(f"{name}: {mean:.2f}{star}")
        return " · ".join(parts)

    def _mistake(self, mistake: ClassMistake) -> str:
        cost = amount(mistake.cost)
        if mistake.players > 1:
            cost += " each"
        return (
            f"In round {mistake.round}, {counted(mistake.players, 'player')} pulled "
            f"{self._arm_in(mistake, mistake.pulled)}, "
            f"when {self._arm_in(mistake, mistake.best)} was the best choice. That cost {cost}."
        )

    def _arm_in(self, mistake: ClassMistake, arm: int) -> str:
        """Such as "Red with 1 success in 3". Like arms go unnamed: players had them either way."""
        kinds = self.results.games[0].assumed.kinds
        name = self.room.design.problem.names[arm]
        if mistake.players > 1 and kinds.count(kinds[arm]) > 1:
            name = "an arm"
        if not mistake.pulls[arm]:
            return f"{name} with no pulls yet"
        return f"{name} with {counted(mistake.successes[arm], 'success')} in {mistake.pulls[arm]}"

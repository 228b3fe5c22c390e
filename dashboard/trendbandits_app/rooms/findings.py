"""A game's results as charts, words and tables, for the projector and for its exports."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from trendbandits import plots, policies
from trendbandits.mistakes.plan import plan
from trendbandits.plots.elements import Chart
from trendbandits.rooms.mistake import ClassMistake
from trendbandits.rooms.results import Results
from trendbandits.rooms.room import Player, Room
from trendbandits.scenario import files
from trendbandits.scenario.errors import ErrorView
from trendbandits.scenario.results import to_csv
from trendbandits.words import counted, ordinal
from trendbandits_app.export import content
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.play.board import amount

_COST_HELP = "What the choices gave up on average, on what the player knew when making them."
_HEAD = ("game", "player", "rounds", "score", "regret", "cost", "hints", "undos", "autoplayed")


@dataclass(frozen=True)
class Findings:
    room: Room
    game: int
    names: list[str]  # as they are shown
    players: list[Player]
    results: Results

    @property
    def revealed(self) -> bool:
        return self.game < self.room.game or self.room.phase == "revealed"

    def charts(self) -> dict[str, Chart]:
        found, names = self.results, self.room.design.problem.names
        scores = found.scores[found.finished]
        rivals = {name: (rival.title, rival.scores) for name, rival in found.rivals.items()}
        shares = {"Class": found.shares}
        if optimal := found.rivals.get("optimal"):
            shares[optimal.title] = optimal.shares
        if found.by_rank:
            names = ("Best arm", *(f"{ordinal(k)} best" for k in range(2, len(names) + 1)))
        return {
            "scores": plots.class_scores(scores, rivals),
            "luck": plots.luck_and_skill([], [], "The costs are out of reach")
            if found.costs is None
            else plots.luck_and_skill(found.costs[found.finished], scores),
            "shares": plots.arm_shares(names, shares),
        }

    def ranking(self) -> ui.Item:
        found, rows, place, above = self.results, [], 0, math.inf
        scores = found.scores
        for rank, k in enumerate(np.argsort(-scores, kind="stable").tolist(), 1):
            if not math.isclose(scores[k], above):
                place, above = rank, scores[k]
            game, name = found.games[k], f"{place}. {self.names[k]}"
            cost: Any = "" if found.costs is None else f"{found.costs[k]:,.2f}"
            if game.remaining:
                cost = {"text": counted(len(game.moves), "pull"), "style": "muted"}
            rows.append([name, amount(scores[k]), cost])
        return ui.table("Ranking", ["Player", "Score", {"text": "Cost", "help": _COST_HELP}], rows)

    def words(self) -> list[ui.Item]:
        found, said = self.results, []
        if self.revealed:
            said.append(ui.text("means", self._means(), lead="True means"))
        if found.mistake:
            lead = f"The costliest {'common ' * (found.mistake.players > 1)}mistake"
            said.append(ui.text("mistake", self._mistake(found.mistake), lead=lead))
        elif found.costs is not None:
            said.append(ui.text("mistake", "Every choice was the best one.", lead="No mistakes"))
        if caveat := policies.find("optimal").caveat(found.games[0].assumed):
            said.append(ui.text("caveat", caveat, style="muted"))
        return [*said, *(ui.text(gap, gap, style="warning") for gap in found.gaps)]

    def mistake_link(self, page: str) -> str:
        """To its state in Errors, beside the one policy that reaches every state. May be empty."""
        if (mistake := self.results.mistake) is None:
            return ""
        design, policy = self.room.design, "random"
        try:
            plan(design.problem, policy)
        except ValueError:
            return ""
        low, high = sorted((mistake.pulled, mistake.best))
        view = ErrorView(
            policy=policy, pair=(low, high), pulls=mistake.pulls, successes=mistake.successes
        )
        note = self._mistake(mistake)
        shown = design.replace(name="The class's mistake", note=note, tab="errors", errors=view)
        return f"{page}#{files.to_fragment(shown, longest=math.inf)}"

    def export(self) -> Export:
        found, design = self.results, self.room.design
        scenario = design.replace(name=f"Room {self.room.code}, game {self.game}")
        known = self.revealed and found.same_draws
        setting = content.bandit(scenario, found.games[0].means.tolist() if known else None)
        rivals = [[rival.title, amount(rival.scores.mean())] for rival in found.rivals.values()]
        beside = ui.table("Policies", ["Policy", "Mean score on the same draws"], rivals)
        head = [*_HEAD, "seed", "moves", "outcomes"]
        findings = [*self.words(), self.ranking(), beside]
        return Export(
            scenario, setting, findings, self.charts(), lambda: to_csv(scenario, head, self._rows())
        )

    def _rows(self) -> list[list[Any]]:
        """Seeds, moves and outcomes are spaced or marked, or a spreadsheet would round them."""
        found = self.results
        return [
            [
                *(self.game, name, len(game.moves), game.score, float(found.regrets[k])),
                None if found.costs is None else float(found.costs[k]),
                *(attempt.hints, attempt.undos, attempt.autoplayed),
                f"{game.seed:_}" if self.revealed else "",
                " ".join(str(arm + 1) for arm in game.moves),
                " ".join(str(int(won)) for won in game.outcomes),
            ]
            for k, (name, game) in enumerate(zip(self.names, found.games, strict=True))
            if (attempt := self.players[k].attempt)
        ]

    def _means(self) -> str:
        if not self.results.same_draws:
            return "Each player had their own."
        means, names = self.results.games[0].means, self.room.design.problem.names
        stars = np.where(means == means.max(), " ★", "")
        return " · ".join(f"{n}: {m:.2f}{s}" for n, m, s in zip(names, means, stars, strict=True))

    def _mistake(self, mistake: ClassMistake) -> str:
        kinds = self.results.games[0].assumed.kinds

        def arm(k: int) -> str:
            alike = kinds.count(kinds[k]) > 1 and mistake.players > 1
            name = "an arm" if alike else self.room.design.problem.names[k]
            if not mistake.pulls[k]:
                return f"{name} with no pulls yet"
            return f"{name} with {counted(mistake.successes[k], 'success')} in {mistake.pulls[k]}"

        each = " each" * (mistake.players > 1)
        return (
            f"In round {mistake.round}, {counted(mistake.players, 'player')} pulled "
            f"{arm(mistake.pulled)}, when {arm(mistake.best)} was the best choice. "
            f"That cost {amount(mistake.cost)}{each}."
        )

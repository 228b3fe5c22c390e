"""The ending: the players against every policy on the same draws, and what each choice cost."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from trendbandits import policies
from trendbandits.game.autoplay import play_out
from trendbandits.game.game import Game
from trendbandits.model.problem import Problem
from trendbandits.model.rounding import ROUNDING, only_rounding
from trendbandits.plots.looks import Stroke, policy_strokes
from trendbandits.runtime.control import Control
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.play.board import amount
from trendbandits_app.views.regret.ranking import policy_cell

YOU = "You"
_HEAD = {
    "Score": "What the successes paid. An arm's n-th pull has the same outcome for everybody.",
    "Regret": "How much less these pulls earn on average than the oracle's, given the true means.",
    "Pulls": "Of each arm; with many arms, of the one with the best mean.",
}
_NO_CURVE = Stroke("transparent")  # keeps the names in line with those that have a key
BASES = {"known": "on what you knew", "hindsight": "given the true means"}


class Record(NamedTuple):
    scores: np.ndarray  # [rounds played]
    reward: float
    pulls: np.ndarray  # [arm]


def record(game: Game) -> Record:
    scores = np.cumulative_sum(game.paid, include_initial=True)
    return Record(scores, game.reward, game.pulls[-1])


def policy_record(game: Game, name: str, control: Control) -> Record:
    return record(play_out(game, policies.find(name), control))


def verdict(records: Mapping[str, Record]) -> str:
    yours = records[YOU].scores[-1]
    others = np.array([each.scores[-1] for name, each in records.items() if name != YOU])
    if not others.size:
        return ""
    tied = only_rounding(others - yours, yours)
    beaten = ~tied & (others < yours)
    words = f"You beat {beaten.sum()} of {others.size} policies"
    if tied.any():
        words += f" and tied with {tied.sum()}"
    return words


def ranking(
    problem: Problem,
    game: Game,
    records: Mapping[str, Record],
    oracle: float | None,
    missing: Mapping[str, Any],
    drawn: tuple[str, ...],
) -> ui.FormItem:
    """`missing` has a cell that says why for each policy without a record."""
    strokes = policy_strokes(drawn)
    few_arms = game.assumed.arms <= 3
    whole_scores = all(each.scores[-1] % 1 == 0 for each in records.values())

    def player(name: str) -> dict[str, Any]:
        if name == YOU:
            return {"text": YOU, "color": theme.GREY, "style": "you"}
        return policy_cell(name, problem, strokes.get(name, _NO_CURVE))

    def final_score(name: str) -> float:
        """Rounded, so that sums of the same payouts in another order are a tie."""
        return float(f"{records[name].scores[-1]:.9g}")

    rows: list[list[Any]] = []
    for name in sorted(records, key=final_score, reverse=True):
        scores, reward, pulls = records[name]
        score = amount(scores[-1]) if whole_scores else _figure(scores[-1])
        regret = "" if oracle is None else _figure(max(0.0, oracle - reward))
        shown_pulls = pulls if few_arms else [pulls[game.means.argmax()]]
        rows.append([player(name), score, regret, " / ".join(str(each) for each in shown_pulls)])
    rows += [[player(name), "", "", why] for name, why in missing.items()]
    head = [{"text": title, "help": about} for title, about in _HEAD.items()]
    if not few_arms:
        head[-1]["text"] = "★ pulls"
    return ui.table("Final ranking", ["Player", *head], rows)


def cost_summary(costs: np.ndarray) -> str:
    if not costs.any():
        return ""
    return f"{_figure(costs.sum())} in all, most in round {costs.argmax() + 1:,}"


def _figure(value: float) -> str:
    return f"{value:.2g}" if value >= 1e7 or ROUNDING < value < 0.01 else f"{value:,.2f}"

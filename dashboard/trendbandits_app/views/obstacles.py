"""Why a tab cannot show a scenario at all, and the change with which it could."""

import dataclasses
from functools import partial
from typing import NamedTuple

from trendbandits.model.problem import Problem
from trendbandits.runtime import limits
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store

# By tab.
_SINGLE_PULLS = {
    "errors": "Errors are counted",
    "play": "A game is played",
    "states": "States are counted",
}


class Obstacle(NamedTuple):
    why: str
    remedy: str  # a button's label
    suitable: Problem  # what that button makes of the problem

    def controls(self, store: Store) -> list[ui.FormItem]:
        use = partial(store.update, problem=self.suitable)
        return [
            ui.text("obstacle", self.why, style="title wide", role="status"),
            ui.button(self.remedy, use, key="remedy", style="primary wraps"),
        ]


def of(tab: str, problem: Problem) -> Obstacle | None:
    if not (problem.in_batches and tab in _SINGLE_PULLS):
        return None
    has = f"batches of {problem.batch:,}" if problem.batch > 1 else "a delay"
    remedy = "Go one pull at a time"
    if problem.horizon > limits.MAX_HORIZON:
        remedy += f", for {limits.MAX_HORIZON:,} rounds"
    horizon = min(problem.horizon, limits.MAX_HORIZON)
    return Obstacle(
        why=f"{_SINGLE_PULLS[tab]} one pull at a time, and this design has {has}.",
        remedy=remedy,
        suitable=dataclasses.replace(problem, horizon=horizon, batch=1, delay=0, floor=0.0),
    )

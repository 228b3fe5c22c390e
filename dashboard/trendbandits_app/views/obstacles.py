"""Why a tab cannot show a scenario at all, and the change with which it could."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from trendbandits.model.problem import Problem, outcome_of
from trendbandits.runtime import limits
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer.amounts import set_outcome

# By tab.
_SINGLE_PULLS = {
    "errors": "Errors are counted",
    "play": "A game is played",
    "states": "States are counted",
}
_SUCCESSES = {
    "errors": "Counting errors needs",
    "index": "The index needs",
    "play": "A game or a room needs",
    "states": "Counting states needs",
}


class Obstacle(NamedTuple):
    why: str
    remedy: str  # a button's label
    use: Callable[[Store], None]  # what that button does

    def controls(self, store: Store) -> list[ui.FormItem]:
        return [
            ui.text("obstacle", self.why, style="title wide", role="status"),
            ui.button(self.remedy, partial(self.use, store), key="remedy", style="primary wraps"),
        ]


def of(tab: str, problem: Problem) -> Obstacle | None:
    if tab in _SUCCESSES and not outcome_of(problem).has_states:
        why = f"{_SUCCESSES[tab]} successes and failures, and this design has amounts."
        return Obstacle(why, "Switch to successes", use=partial(set_outcome, gaussian=False))
    if not (problem.in_batches and tab in _SINGLE_PULLS):
        return None
    has = f"batches of {problem.batch:,}" if problem.batch > 1 else "a delay"
    remedy = "Go one pull at a time"
    if problem.horizon > limits.MAX_HORIZON:
        remedy += f", for {limits.MAX_HORIZON:,} rounds"
    horizon = min(problem.horizon, limits.MAX_HORIZON)
    singly = dataclasses.replace(problem, horizon=horizon, batch=1, delay=0, floor=0.0)
    return Obstacle(
        why=f"{_SINGLE_PULLS[tab]} one pull at a time, and this design has {has}.",
        remedy=remedy,
        use=lambda store: store.update(problem=singly),
    )

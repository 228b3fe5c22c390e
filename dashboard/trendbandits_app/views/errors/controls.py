"""The error tab's controls, and the moves from one state to another."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from trendbandits.mistakes.plan import why_not
from trendbandits.model.bandit import Bandit
from trendbandits.model.validation import checked
from trendbandits.policies import POLICIES, find
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.errors.focus import Counts, Focus

_MEASURES = {
    "value-lost": "Value lost",
    "visited-states": "Chance of erring",
    "all-states": "Share of states",
}
_MEASURE_HELP = (
    "An error is a pull that is not optimal; a tie never counts. Value lost: how much reward the "
    "errors cost. Chance of erring: how often they happen in play. Share of states: how many "
    "states have one, whether or not the policy ever gets there."
)
_COSTLIEST_HELP = "The state with the greatest chance of a visit times the reward given up there."


class Controls:
    def __init__(self, store: Store) -> None:
        self._store, self._problem = store, store.scenario.problem
        self.view = store.scenario.errors.within(self._problem)
        self._arms = dict(enumerate(self._problem.names))

    def choose(self, **changes: Any) -> None:
        self._store.update(errors=self._store.scenario.errors.replace(**changes))

    def open(self, pulls: Counts, successes: Sequence[int | None], round_: int, first: int) -> None:
        """Go to the block of a round in which the pair's first arm has had `first` pulls."""
        across, up = self.view.pair
        shared = max(round_ - 1 - sum(pulls) + pulls[across] + pulls[up], 0)
        first = min(first, shared)
        kept = [None if arm in self.view.pair else won for arm, won in enumerate(successes)]
        self.choose(pulls=put(put(pulls, across, first), up, shared - first), successes=kept)

    def bar(self) -> list[ui.Item]:
        view, horizon = self.view, self._problem.horizon
        pages = {"errors": "Errors", "index": "Index map"}
        page = self._select("Show", "page", pages, style="segments bare")
        if view.page == "index":
            arm = self._select("Index of", "index_arm", self._arms)
            left, move = view.remaining or 1, self._set_remaining
            return [page, arm, ui.slider("Rounds left", left, move, 1, horizon, 1, style="grow")]
        bandit = Bandit.of(self._problem)
        titles = {
            name: policy.title
            for name in (*POLICIES, *self._store.scenario.policies, view.policy)
            for policy in [find(name, self._problem)]
            if name == view.policy or not why_not(policy, bandit)
        }
        about = find(view.policy, self._problem).help
        return [
            page,
            self._select("Examine", "policy", titles, help=about),
            self._select("Measure", "measure", _MEASURES, style="segments", help=_MEASURE_HELP),
        ]

    def jumps(self, focus: Focus | None) -> list[ui.Item | None]:
        costliest = partial(self.choose, pulls=None, successes=())
        counts = self._counts(focus, [*self._arms], "") if focus else []
        return [
            ui.menu("Go to a state", counts, style="link") if counts else None,
            ui.button("Show the costliest error", costliest, style="primary", help=_COSTLIEST_HELP),
        ]

    def other_arms(self, focus: Focus) -> list[ui.Item]:
        """With three arms or more: which two are drawn, and where the rest stand."""
        rest = [arm for arm in self._arms if arm not in self.view.pair]
        pair = [
            ui.select(label, self.view.pair[side], partial(self._set_pair, side), self._arms)
            for side, label in enumerate(("Compare", "with"))
        ]
        return [*pair, *self._counts(focus, rest, " fixed at")] if rest else []

    def _counts(self, focus: Focus, arms: list[int], after: str) -> list[ui.Item]:
        rows = []
        for arm in arms:
            name = self._arms[arm]
            set_won, set_pulls = (partial(f, focus, arm) for f in (self._set_won, self._set_pulls))
            boxes = [
                ui.text(f"{name} counts", name + after, style="muted"),
                ui.number(f"{name} successes", focus.successes[arm], set_won, style="bare"),
                ui.text(f"{name} of", "won of", style="muted"),
                ui.number(f"{name} pulls", focus.pulls[arm], set_pulls, style="bare"),
            ]
            rows.append(ui.row(name, boxes))
        return rows

    def _select(self, label: str, field: str, options: dict[Any, str], **props: Any) -> ui.Item:
        value = getattr(self.view, field)
        return ui.select(label, value, lambda new: self.choose(**{field: new}), options, **props)

    def _set_remaining(self, remaining: Any) -> None:
        self.choose(remaining=_whole("rounds left", remaining, 1, self._problem.horizon))

    def _set_pair(self, side: int, arm: int) -> None:
        pair = self.view.pair
        self.choose(pair=pair[::-1] if arm == pair[1 - side] else put(pair, side, arm))

    def _set_won(self, focus: Focus, arm: int, won: Any) -> None:
        won = _whole("successes", won, 0, focus.pulls[arm])
        self.choose(pulls=focus.pulls, successes=put(focus.successes, arm, won))

    def _set_pulls(self, focus: Focus, arm: int, count: Any) -> None:
        most = focus.pulls[arm] + self._problem.horizon - focus.round
        pulls = put(focus.pulls, arm, _whole("pulls", count, 0, most))
        self.choose(pulls=pulls, successes=tuple(map(min, focus.successes, pulls)))


def put(counts: Counts, place: int, count: int) -> Counts:
    return (*counts[:place], count, *counts[place + 1 :])


def _whole(field: str, value: Any, least: int, most: int) -> int:
    return checked(field, Annotated[int, Field(ge=least, le=most)], value)

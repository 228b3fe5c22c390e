"""The error tab's controls, and the moves from one state to another."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from trendbandits.model.environment import Environment
from trendbandits.model.validation import checked
from trendbandits.policies import POLICIES, compatibility, find
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.errors.focus import ArmCounts, Focus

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
_CHOICE_HELP = "Choose a policy to see what it does in this state, and where it errs."
_COSTLIEST_HELP = "The state with the greatest chance of a visit times the reward given up there."


class ErrorControls:
    """The controls for the store's scenario as it is now."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._problem = store.scenario.problem
        self._arms = dict(enumerate(self._problem.names))
        self.view = store.scenario.errors.within(self._problem)

    def choose(self, **changes: Any) -> None:
        if changes.keys() & {"pulls", "successes", "policy"}:
            changes["pulled"] = None  # that choice was made in one state, and by no policy
        self._store.update(errors=self._store.scenario.errors.replace(**changes))

    def open_block(
        self, pulls: ArmCounts, successes: Sequence[int | None], round_: int, first_pulls: int
    ) -> None:
        """Go to the block of a round in which the pair's first arm has had `first_pulls`.

        The arms outside the pair keep their `pulls` and `successes`.
        """
        first, second = self.view.pair
        by_the_rest = sum(pulls) - pulls[first] - pulls[second]
        by_the_pair = max(round_ - 1 - by_the_rest, 0)
        first_pulls = min(first_pulls, by_the_pair)
        pulls = put(pulls, first, first_pulls)
        pulls = put(pulls, second, by_the_pair - first_pulls)
        kept = [None if arm in self.view.pair else won for arm, won in enumerate(successes)]
        self.choose(pulls=pulls, successes=kept)

    def bar(self) -> list[ui.FormItem]:
        view = self.view
        if view.pulled is not None:
            offered = {"": "The class's choice", **self._examinable()}
            return [ui.select("Examine", "", self._examine, offered, help=_CHOICE_HELP)]
        about = find(view.policy, self._problem).help
        return [
            self._select("Examine", "policy", self._examinable(), help=about),
            self._select("Measure", "measure", _MEASURES, style="segments", help=_MEASURE_HELP),
        ]

    def jumps(self, focus: Focus | None) -> list[ui.FormItem]:
        show = partial(self.choose, pulls=None, successes=())
        costliest = ui.button(
            "Show the costliest error", show, style="primary", help=_COSTLIEST_HELP
        )
        if focus is None:
            return [costliest]
        counts = [self._counts(focus, arm, name) for arm, name in self._arms.items()]
        return [ui.menu("Go to a state", counts, style="link"), costliest]

    def other_arms(self, focus: Focus) -> list[ui.FormItem]:
        """With three arms or more: which two are drawn, and where the rest stand."""
        fixed = [
            self._counts(focus, arm, f"{name} fixed at")
            for arm, name in self._arms.items()
            if arm not in self.view.pair
        ]
        pair = [
            ui.select(label, self.view.pair[side], partial(self._set_pair, side), self._arms)
            for side, label in enumerate(("Compare", "with"))
        ]
        return [*pair, *fixed] if fixed else []

    def _examine(self, policy: str) -> None:
        if policy:
            self.choose(policy=policy)

    def _examinable(self) -> dict[str, str]:
        """The titles of the policies that can be examined here, and of the chosen one."""
        environment = Environment.of(self._problem)
        titles = {}
        for name in (*POLICIES, *self._store.scenario.policies, self.view.policy):
            policy = find(name, self._problem)
            refusal = compatibility.why_not(policy, environment, "errors")
            if name == self.view.policy or refusal is None or refusal.field != "policy":
                titles[name] = policy.title
        return titles

    def _counts(self, focus: Focus, arm: int, words: str) -> ui.FormItem:
        name = self._arms[arm]
        set_won = partial(self._set_won, focus, arm)
        set_pulls = partial(self._set_pulls, focus, arm)
        boxes = [
            ui.text(f"{name} counts", words, style="muted"),
            ui.number(f"{name} successes", focus.successes[arm], set_won, style="bare"),
            ui.text(f"{name} of", "won of", style="muted"),
            ui.number(f"{name} pulls", focus.pulls[arm], set_pulls, style="bare"),
        ]
        return ui.row(name, boxes)

    def _select(self, label: str, field: str, options: dict[Any, str], **props: Any) -> ui.FormItem:
        value = getattr(self.view, field)
        return ui.select(label, value, lambda new: self.choose(**{field: new}), options, **props)

    def _set_pair(self, side: int, arm: int) -> None:
        pair = self.view.pair
        if arm == pair[1 - side]:
            self.choose(pair=pair[::-1])
        else:
            self.choose(pair=put(pair, side, arm))

    def _set_won(self, focus: Focus, arm: int, won: Any) -> None:
        won = _whole("successes", won, 0, focus.pulls[arm])
        self.choose(pulls=focus.pulls, successes=put(focus.successes, arm, won))

    def _set_pulls(self, focus: Focus, arm: int, count: Any) -> None:
        most = focus.pulls[arm] + self._problem.horizon - focus.round
        pulls = put(focus.pulls, arm, _whole("pulls", count, 0, most))
        successes = [min(won, pulled) for won, pulled in zip(focus.successes, pulls, strict=True)]
        self.choose(pulls=pulls, successes=successes)


def put(counts: ArmCounts, arm: int, count: int) -> ArmCounts:
    """The counts with one arm's replaced."""
    return (*counts[:arm], count, *counts[arm + 1 :])


def _whole(field: str, value: Any, least: int, most: int) -> int:
    return checked(field, Annotated[int, Field(ge=least, le=most)], value)

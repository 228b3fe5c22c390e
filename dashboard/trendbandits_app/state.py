"""What one visitor is looking at, and the steps that led there. No widgets here."""

from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import param

from trendbandits.scenario.files import from_address
from trendbandits.scenario.model import Scenario

STEPS_KEPT = 200


class Step(NamedTuple):
    scenario: Scenario
    pinned: Scenario | None
    opened: Scenario

    @classmethod
    def opening(cls, whole: Scenario) -> "Step":
        scenario = whole.model_copy(update={"pin": None})  # a new object each time it is opened
        return cls(scenario, whole.pin, scenario)


class Store(param.Parameterized):
    """Holds the current scenario, which is always valid, and one history of every change.

    Change it through the methods. Each of them triggers `scenario`, so that is all to watch.
    """

    scenario: Scenario = param.ClassSelector(  # type: ignore[assignment]
        class_=Scenario, doc="Without its pin."
    )
    pinned: Scenario | None = param.ClassSelector(  # type: ignore[assignment]
        class_=Scenario, doc="What the current scenario is compared with."
    )
    opened: Scenario = param.ClassSelector(  # type: ignore[assignment]
        class_=Scenario, doc="The last preset, file or link, before any edit."
    )
    position: int = param.Integer(0, doc="The number of the present step.")  # type: ignore[assignment]

    def __init__(self, scenario: Scenario) -> None:
        first = Step.opening(scenario)
        super().__init__(**first._asdict())
        self._steps: dict[int, Step | str] = {0: first}  # a link is read when it is reached

    @property
    def whole(self) -> Scenario:
        """The scenario with its pin, as a file or a link holds it."""
        return self.scenario.model_copy(update={"pin": self.pinned})

    @property
    def can_undo(self) -> bool:
        return self.position - 1 in self._steps

    @property
    def can_redo(self) -> bool:
        return self.position + 1 in self._steps

    def past(self) -> list[Scenario]:
        """The present scenario and its earlier forms, newest first, back to where it was opened."""
        steps = map(self._steps.get, range(self.position, -1, -1))
        same = takewhile(lambda step: getattr(step, "opened", None) is self.opened, steps)
        return [step.scenario for step in same if isinstance(step, Step)]

    def subscribe(self, listener: Callable[[Scenario], None]) -> None:
        self.param.watch(lambda *_: listener(self.scenario), "scenario", onlychanged=False)

    def update(self, **changes: Any) -> None:
        """Change some fields. Bad values raise ValueError and change nothing."""
        changed = self.scenario.replace(**changes)
        if changed != self.scenario:
            self._record(self.position + 1, Step(changed, self.pinned, self.opened))

    def amend(self, **changes: Any) -> None:
        """Like `update`, but as part of the last step, so that one Undo takes both back."""
        self._record(
            self.position, Step(self.scenario.replace(**changes), self.pinned, self.opened)
        )

    def open(self, scenario: Scenario) -> None:
        """Replace the scenario and the pin."""
        self._record(self.position + (scenario != self.whole), Step.opening(scenario))

    def pin(self, scenario: Scenario | None) -> None:
        if scenario != self.pinned:
            self._record(self.position + 1, Step(self.scenario, scenario, self.opened))

    def undo(self) -> None:
        self.go(self.position - 1)

    def redo(self) -> None:
        self.go(self.position + 1)

    def go(self, position: int) -> None:
        """Return to a step, if it is still kept."""
        if step := self._steps.get(position):
            if isinstance(step, str):
                step = self._steps[position] = Step.opening(from_address(step).scenario)
            self.param.update(position=position, **step._asdict())

    def start(self, scenario: Scenario) -> None:
        """Open a scenario with no history behind it."""
        self._record(0, Step.opening(scenario))

    def resume(self, links: Mapping[int, str], position: int) -> None:
        """Take over the history that a browser kept across a reload."""
        present = Step.opening(from_address(links[position]).scenario)
        self._steps = {n: link for n, link in links.items() if abs(n - position) <= STEPS_KEPT}
        self._steps[position] = present
        self.go(position)

    def _record(self, position: int, step: Step) -> None:
        kept = range(position - STEPS_KEPT, position)
        self._steps = {**{n: old for n, old in self._steps.items() if n in kept}, position: step}
        self.go(position)

"""What one visitor is looking at, and the steps that led there. No widgets here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import param
from param.parameterized import discard_events

from trendbandits.scenario.files import from_address
from trendbandits.scenario.model import Scenario

STEPS_KEPT = 200


class EditedTrend(NamedTuple):
    """The trend that the designer's points and sliders change."""

    arm: int | None  # None for all arms
    true: bool  # the trend that pays, and not the one that the policies assume


class Frame:
    """One position of a drag, which is drawn when every view that works on it has finished."""

    def __init__(self) -> None:
        self._working: set[object] = set()
        self._callback: Callable[[], None] | None = None

    def begin(self, view: object) -> None:
        self._working.add(view)

    def finish(self, view: object) -> None:
        self._working.discard(view)
        if self._callback and not self._working:
            callback = self._callback
            self._callback = None
            callback()

    def when_drawn(self, callback: Callable[[], None]) -> None:
        if self._working:
            self._callback = callback
        else:
            callback()


class _HistoryStep(NamedTuple):
    scenario: Scenario  # without its pin
    pinned: Scenario | None

    @classmethod
    def of(cls, whole: Scenario) -> "_HistoryStep":
        return cls(whole.model_copy(update={"pin": None}), whole.pin)


@dataclass
class _Opening:
    """A preset, a file or a link. The steps up to the next opening are edits of it."""

    edited: EditedTrend
    scenario: Scenario | None  # None after a reload, until its step is read

    @classmethod
    def of(cls, scenario: Scenario) -> "_Opening":
        alike = len({arm.trend for arm in scenario.problem.arms}) == 1
        return cls(EditedTrend(arm=None if alike else 0, true=False), scenario)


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
    edited: EditedTrend = param.ClassSelector(  # type: ignore[assignment]
        class_=EditedTrend, doc="As the user chose it, though an Undo may have taken it away."
    )
    position: int = param.Integer(0, doc="The number of the present step.")  # type: ignore[assignment]

    def __init__(self, scenario: Scenario) -> None:
        super().__init__()
        self.frame: Frame | None = None  # while a drag is previewed
        self._previewing = False
        self._steps: dict[int, _HistoryStep | str] = {}  # a link is read when it is reached
        self._openings: dict[int, _Opening] = {}  # by the position of their steps
        self.start(scenario)

    @property
    def whole(self) -> Scenario:
        """The scenario with its pin, as a file or a link holds it."""
        return self.scenario.model_copy(update={"pin": self.pinned})

    @property
    def dragging(self) -> bool:
        """Whether `scenario` is a preview, and not yet a step of the history."""
        return self.frame is not None

    @property
    def can_undo(self) -> bool:
        return self.position - 1 in self._steps

    @property
    def can_redo(self) -> bool:
        return self.position + 1 in self._steps

    @property
    def openings(self) -> dict[int, EditedTrend]:
        """The steps that opened a scenario, each with the trend that was last edited in it."""
        return {position: opening.edited for position, opening in self._openings.items()}

    def past(self) -> list[Scenario]:
        """The present scenario and its earlier forms, newest first, back to where it was opened."""
        positions = range(self.position, self._opened_at(self.position) - 1, -1)
        return [self._step(each).scenario for each in positions if each in self._steps]

    def subscribe(self, listener: Callable[[Scenario], None]) -> None:
        self.param.watch(lambda _: listener(self.scenario), "scenario", onlychanged=False)

    def update(self, **changes: Any) -> None:
        """Change some fields. Bad values raise ValueError and change nothing."""
        changed = self.scenario.replace(**changes)
        if self._previewing:
            self._set_unseen(changed)
        elif changed != self.scenario:
            self._record(self.position + 1, _HistoryStep(changed, self.pinned))

    def amend(self, **changes: Any) -> None:
        """Like `update`, but as part of the last step, so that one Undo takes both back."""
        self._record(self.position, _HistoryStep(self.scenario.replace(**changes), self.pinned))

    def preview(self, edit: Callable[[], object]) -> Frame:
        """Show what `edit` makes of the present step through `update`, and record nothing.

        If it is refused, the last preview stays.
        """
        shown = self.scenario
        self.frame = frame = Frame()
        self._set_unseen(self._step(self.position).scenario)
        self._previewing = True
        try:
            edit()
            previewed = self.scenario
        except ValueError:
            previewed = shown
        finally:
            self._previewing = False
            self._set_unseen(shown)
        if previewed != shown:
            self.scenario = previewed
        return frame

    def release(self, edit: Callable[[], object]) -> None:
        """Make an edit, which ends any drag. It applies to the scenario from before the drag."""
        if self.dragging:
            self._set_unseen(self._step(self.position).scenario)
        try:
            edit()
        finally:
            if self.dragging:  # the edit was refused or changed nothing
                self.go(self.position)

    def open(self, scenario: Scenario) -> None:
        """Replace the scenario and the pin."""
        position = self.position if scenario == self.whole else self.position + 1
        self._record(position, _HistoryStep.of(scenario), opens=True)

    def pin(self, scenario: Scenario | None) -> None:
        if scenario != self.pinned:
            self._record(self.position + 1, _HistoryStep(self.scenario, scenario))

    def edit_trend(self, edited: EditedTrend) -> None:
        """Choose the trend to edit. That is no step, so Undo and Redo leave it as it is."""
        self._openings[self._opened_at(self.position)].edited = edited
        self.edited = edited

    def undo(self) -> None:
        self.go(self.position - 1)

    def redo(self) -> None:
        self.go(self.position + 1)

    def go(self, position: int) -> None:
        """Return to a step, if it is still kept."""
        if position not in self._steps:
            return
        step = self._step(position)
        opened_at = self._opened_at(position)
        opening = self._openings[opened_at]
        if opening.scenario is None:
            opening.scenario = self._step(
                opened_at if opened_at in self._steps else position
            ).scenario
        self.frame = None
        self.param.update(
            position=position,
            scenario=step.scenario,
            pinned=step.pinned,
            opened=opening.scenario,
            edited=opening.edited,
        )

    def start(self, scenario: Scenario) -> None:
        """Open a scenario with no history behind it."""
        self._record(0, _HistoryStep.of(scenario), opens=True)

    def resume(
        self, links: Mapping[int, str], position: int, openings: Mapping[int, EditedTrend]
    ) -> None:
        """Take over the history that a browser kept across a reload."""
        present = _HistoryStep.of(from_address(links[position]).scenario)
        self._steps = {n: link for n, link in links.items() if abs(n - position) <= STEPS_KEPT}
        self._steps[position] = present
        self._openings = {n: _Opening(edited, scenario=None) for n, edited in openings.items()}
        if not any(n <= min(self._steps) for n in self._openings):
            self._openings[min(self._steps)] = _Opening.of(present.scenario)
        self.go(position)

    def _step(self, position: int) -> _HistoryStep:
        step = self._steps[position]
        if isinstance(step, str):
            step = self._steps[position] = _HistoryStep.of(from_address(step).scenario)
        return step

    def _opened_at(self, position: int) -> int:
        return max(each for each in self._openings if each <= position)

    def _set_unseen(self, scenario: Scenario) -> None:
        with discard_events(self):
            self.scenario = scenario

    def _record(self, position: int, step: _HistoryStep, opens: bool = False) -> None:
        """Make this the last step. Those after it are dropped, and so are the oldest."""
        oldest = position - STEPS_KEPT
        self._steps = {n: old for n, old in self._steps.items() if oldest <= n < position}
        self._steps[position] = step
        last_kept = min(position, self.position)
        self._openings = {n: old for n, old in self._openings.items() if n <= last_kept}
        if opens:
            self._openings[position] = _Opening.of(step.scenario)
        first_kept = self._opened_at(min(self._steps))
        self._openings = {n: old for n, old in self._openings.items() if n >= first_kept}
        self.go(position)

"""Trends from a file of payouts: used as they are, or through a fitted family."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

from trendbandits.data import payout_roles, payouts
from trendbandits.data.layout import Layout
from trendbandits.data.payout_fit import Fit, fit
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.scenario.measured import MeasuredPayouts
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.places import are_places, places_of
from trendbandits.words import counted
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import sentence
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits
from trendbandits_app.views.upload import (
    ACCEPTED,
    Answers,
    Files,
    Opened,
    Reader,
    Understood,
    Upload,
)

_AS_IT_IS = ""
_HELP = {
    "upload": (
        "A CSV, text or .xlsx file of payouts by pull: one column, the columns pull and payout, or "
        "a column for each arm. Use it as it is, or fit a family to it."
    ),
    "fit": "A fit is the family's closest member by least squares. It changes the edited trend.",
}


class Target(NamedTuple):
    """The trend that the designer edits."""

    arm: int | None  # None for all
    true: bool


def _open(files: Files, answers: Answers) -> Opened:
    sheet = payout_roles.open_payouts(files[0].content, answers.across)

    def read(layout: Layout, control: Control) -> Understood:
        averaged = bool(layout.doubt) or answers.roles is not None
        table = payouts.read(sheet, layout, control, percent=None, averaged=averaged)
        named = any(layout.headings) or layout.columns("arm")
        columns = []
        for k, name in enumerate(table):
            own = table.iloc[:, k].dropna()
            column = MeasuredPayouts(
                name=name if named else f"Arm {k + 1}",
                pulls=own.index.tolist(),
                values=own.tolist(),
            )
            columns.append((column, _trend(_AS_IT_IS, column).trend))
        return Understood(columns, payouts.summary(table))

    return Opened(sheet, payout_roles.suggest(sheet, answers.headed), read)


def _trend(family: str, column: MeasuredPayouts) -> Fit:
    if family == _AS_IT_IS:
        return Fit(payouts.as_trend(column.pulls, column.values), 0.0)
    return fit(family, column.pulls, column.values)


def _fit_each(
    family: str, columns: Mapping[int | None, MeasuredPayouts], **control: Any
) -> dict[int | None, Fit]:
    fits = {}
    for arm, column in columns.items():
        Control(**control).check()
        fits[arm] = _trend(family, column)
    return fits


_PAYOUTS = Reader(
    roles={"pull": "Pull", "payouts": "Payouts", "arm": "Arm"},
    open=_open,
    may_repeat=lambda _, role: role == "payouts",
    may_run_across=True,
)


class PayoutFile:
    """The points live in the scenario. `redraw` is called after any other change."""

    def __init__(
        self, store: Store, target: Callable[[], Target], redraw: Callable[[], None]
    ) -> None:
        self._store = store
        self._target = target
        self._redraw = redraw
        self._made: dict[Trend, tuple[str, float]] = {}  # by which family, and with what miss
        self._family = _AS_IT_IS
        self._true = False  # whether the fit that is running is of the true trend
        self._fault = ""
        self.file = Upload(_PAYOUTS, use=self._use_file, is_in_use=self._holds, redraw=redraw)
        self.runner = Runner(poster(), self._fitted)

    def upload(self) -> ui.FormItem:
        def receive(content: bytes) -> None:
            self.file.receive([ui.UploadedFile("", content)])

        return ui.upload("From CSV…", receive, ACCEPTED, help=_HELP["upload"], style="quiet")

    def controls(self, edited: Trend) -> list[ui.FormItem | None]:
        columns = self._edited_columns()
        if not columns:
            return [self.file.controls("file")]
        family, miss = self._made.get(edited, (None, 0.0))
        if self.runner.running:
            family = self._family
            words = "Fitting…"
        elif family:
            words = f"Typical miss: {miss:.2g} (RMS)."
        else:
            points = sum(len(column.pulls) for column in columns.values())
            words = f"{counted(points, 'measured payout')}."
        fits = {name: f"Fit {kind.title}" for name, kind in FAMILIES.items() if kind.knobs()}
        options = {_AS_IT_IS: "Use it as it is", **fits}
        style = "error grow" if self._fault else "muted grow"
        report = ui.text("fit", self._fault or words, style=style)
        return [
            ui.select("Your data", family, self._choose, options, help=_HELP["fit"]),
            ui.row("fit", [report, ui.button("Hide data", self._hide, style="quiet")]),
            self.file.controls("file"),
        ]

    def marks(self) -> list[tuple[Any, Any]]:
        """For all arms, or for each."""
        columns = self._columns()
        if not columns:
            return []
        arms = [None] if None in columns else range(len(self._store.scenario.problem.arms))
        shown = [columns.get(arm) for arm in arms]
        return [(column.pulls, column.values) if column else ((), ()) for column in shown]

    def forget(self) -> None:
        self._fault = ""
        self.file.forget()
        self.runner.request({})

    def _columns(self) -> dict[int | None, MeasuredPayouts]:
        """By arm. A file's only column is for whichever trend is edited."""
        scenario = self._store.scenario
        if len(scenario.measured) < 2:
            return {None: scenario.measured[0]} if scenario.measured else {}
        places = places_of([column.name for column in scenario.measured], scenario.problem.names)
        pairs = zip(places, scenario.measured, strict=True)
        return {k: column for k, column in pairs if k < len(scenario.problem.arms)}

    def _edited_columns(self) -> dict[int | None, MeasuredPayouts]:
        columns = self._columns()
        arm = self._target().arm
        if None in columns:
            return {arm: columns[None]}
        return {k: column for k, column in columns.items() if arm in (None, k)}

    def _hide(self) -> None:
        self.forget()
        self._store.update(measured=())

    def _holds(self, read: Sequence[tuple[MeasuredPayouts, Trend]]) -> bool:
        """A file's only column may be used again, for another arm."""
        if self._store.scenario.measured != tuple(column for column, _ in read):
            return False
        arm, true = self._target()
        trends = edits.trends(self._store.scenario, true)
        edited = trends if arm is None else [trends[arm]]
        return len(read) > 1 or all(trend in self._made for trend in edited)

    def _use_file(self, read: Sequence[tuple[MeasuredPayouts, Trend]]) -> None:
        """Several columns go to the arms of their names. Arms are added, but never removed."""
        scenario = self._store.scenario
        arm, true = self._target()
        columns, trends = zip(*read, strict=True)
        places: Sequence[int | None] = [arm]
        if len(read) > 1:
            scenario, places = _with_arms(scenario, [column.name for column in columns])
        self._made = dict.fromkeys(trends, (_AS_IT_IS, 0.0))
        self._fault = ""
        self.runner.request({})
        self._put(scenario.replace(measured=columns), dict(zip(places, trends, strict=True)), true)

    def _put(self, scenario: Scenario, trends: Mapping[int | None, Trend], true: bool) -> None:
        old = enumerate(edits.trends(scenario, true))
        new = [trends.get(k, trends.get(None, trend)) for k, trend in old]
        self._store.update(**dict(scenario) | edits.set_trends(scenario, new, true))

    def _choose(self, family: str) -> None:
        self._family = family
        self._true = self._target().true
        self._fault = ""
        columns = self._edited_columns()
        points = sum(len(column.pulls) for column in columns.values())
        seconds = (rates.FITTED_PAYOUT * points).seconds()
        self.runner.request({"fit": Job(uuid4(), partial(_fit_each, family, columns), seconds)})
        if self.runner.waiting:
            self.runner.run()

    def _fitted(self) -> None:
        if fits := self.runner.results.get("fit"):
            self._made |= {each.trend: (self._family, each.error) for each in fits.values()}
            try:
                self._put(self._store.scenario, {k: f.trend for k, f in fits.items()}, self._true)
            except ValueError as error:
                self._fault = sentence(error)
        elif self.runner.errors:
            self._fault = sentence(self.runner.errors["fit"])
        self._redraw()


def _with_arms(scenario: Scenario, names: list[str]) -> tuple[Scenario, list[int]]:
    """The scenario with an arm of each name, and their places."""
    known = scenario.problem.names
    places = places_of(names, known)
    scenario = scenario.replace(**edits.set_arm_count(scenario, max(len(known), max(places) + 1)))
    given = {} if are_places(names, known) else dict(zip(places, names, strict=True))
    arms = [
        dataclasses.replace(a, name=given.get(k, a.name))
        for k, a in enumerate(scenario.problem.arms)
    ]
    return scenario.replace(problem=dataclasses.replace(scenario.problem, arms=tuple(arms))), places

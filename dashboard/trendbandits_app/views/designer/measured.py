"""Trends from a file of payouts: used as they are, or through a fitted family."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

from trendbandits.data import payout_roles, payouts
from trendbandits.data.layout import Layout
from trendbandits.data.payout_fit import Fit, fit
from trendbandits.data.sheet import Sheet
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime.control import Control
from trendbandits.scenario.logs import are_places, places_of
from trendbandits.scenario.measured import MeasuredPayouts
from trendbandits.scenario.model import Scenario
from trendbandits.words import counted
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import sentence
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits
from trendbandits_app.views.upload import ACCEPTED, Answers, Reader, Upload

_AS_IT_IS = ""
_SECONDS_A_POINT = 2e-5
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


def _suggest(content: bytes, answers: Answers) -> tuple[Sheet, Layout]:
    sheet = payout_roles.open_payouts(content, answers.across)
    return sheet, payout_roles.suggest(sheet, answers.headed)


def _read(sheet: Sheet, layout: Layout, answers: Answers, control: Control) -> tuple[Any, str]:
    averaged = bool(layout.doubt) or answers.roles is not None
    table = payouts.read(sheet, layout, control, percent=None, averaged=averaged)
    named, columns = any(layout.headings) or layout.columns("arm"), []
    for k, name in enumerate(table):
        own = table.iloc[:, k].dropna()
        name = name if named else f"Arm {k + 1}"
        columns.append(MeasuredPayouts(name=name, pulls=own.index.tolist(), values=own.tolist()))
    return [(each, _trend(_AS_IT_IS, each).trend) for each in columns], payouts.summary(table)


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


_PAYOUTS = Reader({"pull": "Pull", "payouts": "Payouts", "arm": "Arm"}, _suggest, _read, True)


class PayoutFile:
    """The points live in the scenario. `redraw` is called after any other change."""

    def __init__(
        self, store: Store, target: Callable[[], Target], redraw: Callable[[], None]
    ) -> None:
        self._store, self._target, self._redraw = store, target, redraw
        self._made: dict[Trend, tuple[str, float]] = {}  # by which family, and with what miss
        self._family, self._true, self._fault = _AS_IT_IS, False, ""
        self.file = Upload(_PAYOUTS, self._use_file, redraw)
        self.runner = Runner(poster(), self._fitted)

    def upload(self) -> ui.Item:
        about = _HELP["upload"]
        return ui.upload("From CSV…", self.file.receive, ACCEPTED, help=about, style="quiet")

    def controls(self, edited: Trend) -> list[ui.Item | None]:
        columns = self._edited_columns()
        if not columns:
            return [self.file.controls("file")]
        family, miss = self._made.get(edited, (None, 0.0))
        words = f"{counted(sum(len(c.pulls) for c in columns.values()), 'measured payout')}."
        words = f"Typical miss: {miss:.2g} (RMS)." if family else words
        if self.runner.running:
            family, words = self._family, "Fitting…"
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
        columns, arms = self._columns(), len(self._store.scenario.problem.arms)
        shown = [columns.get(k) for k in ([None] if None in columns else range(arms))]
        return [(c.pulls, c.values) if c else ((), ()) for c in shown] if columns else []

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
        columns, arm = self._columns(), self._target().arm
        if None in columns:
            return {arm: columns[None]}
        return {k: column for k, column in columns.items() if arm in (None, k)}

    def _hide(self) -> None:
        self.forget()
        self._store.update(measured=())

    def _use_file(self, read: Sequence[tuple[MeasuredPayouts, Trend]]) -> None:
        """Several columns go to the arms of their names. Arms are added, but never removed."""
        scenario, (arm, true) = self._store.scenario, self._target()
        columns, trends = zip(*read, strict=True)
        places: Sequence[int | None] = [arm]
        if len(read) > 1:
            scenario, places = _with_arms(scenario, [column.name for column in columns])
        self._made, self._fault = dict.fromkeys(trends, (_AS_IT_IS, 0.0)), ""
        self.runner.request({})
        self._put(scenario.replace(measured=columns), dict(zip(places, trends, strict=True)), true)

    def _put(self, scenario: Scenario, trends: Mapping[int | None, Trend], true: bool) -> None:
        old = enumerate(edits.trends(scenario, true))
        new = [trends.get(k, trends.get(None, trend)) for k, trend in old]
        self._store.update(**dict(scenario) | edits.set_trends(scenario, new, true))

    def _choose(self, family: str) -> None:
        self._family, self._true, self._fault = family, self._target().true, ""
        columns = self._edited_columns()
        seconds = _SECONDS_A_POINT * sum(len(column.pulls) for column in columns.values())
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

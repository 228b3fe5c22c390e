"""Trends from a CSV file of payouts: used as they are, or through a fitted family."""

from collections.abc import Callable
from functools import partial
from typing import Any

from trendbandits.data.fit import fit
from trendbandits.data.payouts import Column, read_payouts
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster

_AS_IT_IS = ""


class PayoutFile:
    """`use` gets a trend for each column of the file. `redraw` is called after any change."""

    def __init__(self, use: Callable[[list[Trend]], None], redraw: Callable[[], None]) -> None:
        self._use, self._redraw = use, redraw
        self._columns: list[Column] = []
        self._used: list[Trend] = []
        self._family, self._report, self._failed = _AS_IT_IS, "", False
        self.runner = Runner(poster(), self._fitted)

    def upload(self) -> ui.Item:
        about = (
            "A CSV file of payouts by pull: one column, the columns pull and value, or a column "
            "for each arm. Use it as it is, or fit a family to it."
        )
        return ui.upload("From CSV…", self._read, ".csv,.tsv,.txt", help=about, style="quiet")

    def controls(self, edited: Trend) -> list[ui.Item]:
        if not self._columns:
            return []
        fits = {name: f"Fit {kind.title}" for name, kind in FAMILIES.items() if kind.knobs()}
        left = not self.runner.running and not self._failed and edited not in self._used
        words = "The trend no longer follows your data." if left else self._report
        choice = ui.select(
            "Your data",
            None if left else self._family,
            self._choose,
            {_AS_IT_IS: "Use it as it is", **fits},
            help="A fit is the family's closest member by least squares.",
        )
        report = ui.text("fit", words, style="error grow" if self._failed else "muted grow")
        return [choice, ui.row("fit", [report, ui.button("Hide data", self._hide, style="quiet")])]

    def marks(self) -> list[tuple[Any, Any]]:
        return [(column.pulls, column.values) for column in self._columns]

    def forget(self) -> None:
        self._columns = []
        self.runner.request({})

    def _hide(self) -> None:
        self.forget()
        self._redraw()

    def _read(self, content: bytes) -> None:
        self._columns = read_payouts(content)
        self._choose(_AS_IT_IS)

    def _choose(self, family: str) -> None:
        self._family, self._failed = family, False
        if family == _AS_IT_IS:
            self._report = _summary(self._columns)
            self.runner.request({})
            self._apply([column.trend() for column in self._columns])
        else:
            self._report, columns = "Fitting…", tuple(self._columns)
            self.runner.request({"fit": Job((family, columns), partial(_fit, family, columns))})
        self._redraw()

    def _apply(self, trends: list[Trend]) -> None:
        self._used = trends
        self._use(trends)

    def _fitted(self) -> None:
        if fits := self.runner.results.get("fit"):
            self._report = f"Typical miss: {max(each.error for each in fits):.2g} (RMS)."
            try:
                self._apply([each.trend for each in fits])
            except ValueError as error:
                self._report, self._failed = str(error), True
        elif self.runner.errors:
            self._report, self._failed = self.runner.errors["fit"], True
        else:
            return
        self._redraw()


def _summary(columns: list[Column]) -> str:
    if len(columns) == 1:
        return f"{len(columns[0].pulls):,} payouts read."
    named = (f"{theme.arm_name(arm)}: {column.name}" for arm, column in enumerate(columns))
    return f"{len(columns)} columns read. {', '.join(named)}."


def _fit(family: str, columns: tuple[Column, ...], **_control: Any) -> list[Any]:
    return [fit(family, column.pulls, column.values) for column in columns]

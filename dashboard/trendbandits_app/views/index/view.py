"""The index tab: one arm against a safe one, whose payout the user drags."""

import numpy as np

from trendbandits.model.validation import fault
from trendbandits.plots import indices as charts
from trendbandits.scenario import index_table
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export, remarks
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View, expected
from trendbandits_app.views.index import controls, export, words
from trendbandits_app.views.index.subject import Subject
from trendbandits_app.views.plot import Plot

_LAYOUT = {
    0: '"choices" "advantage" "table" "map" / 100%',
    620: '"choices advantage" 1.2fr "map table" 1fr / 1fr 1fr',
}
_JOB_OF = {"retirement": "choices", "advantage": "curve", "gittins_index": "map"}  # by plot
_BAR = """
:host(.bar) .form { column-gap: 18px; }
.slider { flex: 1 1 16em; }
@container (width < 620px) {
  :host(.bar) .slider > .label { flex-basis: 6.8em; }
  .segments { flex: 1 1 auto; }
}
"""
_TABLE = """
.form { gap: 2px; }
th, td { padding: 3px 4px; font-size: var(--text); white-space: nowrap; }
td:first-child, .retired { color: var(--muted); }
@container (width < 760px) { th, td { font-size: calc(.9 * var(--text)); padding-inline: 3px; } }
.kept { background: var(--tint); }
.ringed { font-weight: 700; outline: 2px solid #00A884; outline-offset: -2px; }
"""


class IndexTab(View):
    follows_drags = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.subject = _subject_of(store.scenario)
        self.bar = Form(store, css_classes=["bar"], stylesheets=[_BAR], margin=(0, 0, 6, 0))
        self.headline = Form(css_classes=["bar"], min_height=32)
        self.notes = Form(margin=(0, 0, 8, 0))
        self.table = Form(stylesheets=[_TABLE], margin=(4, 0, 8, 0))
        self._refusal = ""
        grid = layout.grid(
            _LAYOUT,
            choices=self.plot("retirement", "Go on or retire", self._step_to, least_height=200),
            advantage=self.plot("advantage", "Advantage", least_height=180),
            map=self.plot("gittins_index", "Index map", self._open_state, least_height=170),
            table=self.table,
        )
        self._pictures = layout.stack(grid)  # a grid itself cannot be hidden
        self.panel = layout.tab(self.bar, self.headline, self.status, self.notes, self._pictures)

    def refresh(self, scenario: Scenario) -> None:
        self.subject = _subject_of(scenario)
        if not self.store.dragging:
            self.bar.show(controls.bar(self.store, self.subject))
        self._refusal = ""
        wanted: dict[str, Job] = {}
        try:
            wanted = self.subject.jobs()
        except ValueError as error:
            self._refusal = f"This cannot be shown: {fault(error)}."
        self.request(wanted)

    def draw(self) -> None:
        subject = self.subject
        view = subject.view
        results = self.runner.results
        self._pictures.visible = not self._refusal
        if at_the_price := results.get("choices"):
            self.plots["retirement"].show(
                charts.retirement_map(
                    at_the_price.decisions, subject.price, view.pulls, view.successes
                )
            )
        if at_the_price and "curve" in results:
            chart = charts.advantage(results["curve"], subject.price, at_the_price.advantage)
            self.plots["advantage"].show(chart)
        title = index_table.title(subject.ahead)
        if "map" in results:
            ringed = view.successes, view.failures
            self.plots["gittins_index"].show(charts.index_map(results["map"], title, ringed))
        if "table" in results:
            key = ui.text("key", "· shaded: go on", lead="Indices near the ring")
            self.table.show([key, words.table(subject, results["table"])])
        self.table.styles = {"opacity": "1" if "table" in results else "0.3"}
        if not self.store.dragging:  # words of another length would shift the plots
            doubts = [ui.text(each, each, style="warning") for each in self._remarks()]
            self.notes.show([ui.text("about", words.ABOUT, style="muted"), *doubts])

    def export(self) -> Export:
        scenario = self.exported_scenario("The index")
        results = self.runner.results
        if not {"curve", "choices", "table"} <= results.keys():
            raise ValueError("The results are not there yet. Export them when they are drawn.")
        headline = words.headline(self.subject, results["curve"].root)
        return export.export(
            scenario,
            self.subject,
            findings=[headline, *remarks([*self._remarks(), *self.gaps()])],
            table=results["table"],
            whole_map=results.get("map"),
            charts=self.charts(),
        )

    def on_show(self) -> list[Plot]:
        if self._refusal:
            return []
        waiting = self.runner.waiting
        return [plot for plot in super().on_show() if _JOB_OF[plot.name] not in waiting]

    def is_faded(self, plot: Plot) -> bool:
        return _JOB_OF[plot.name] not in self.runner.results

    def problems(self) -> list[str]:
        return [self._refusal] if self._refusal else super().problems()

    def still_to_run(self) -> str:
        if self.runner.waiting != ["map"]:
            return super().still_to_run()
        return f"The map of all indices takes about {expected(self.runner.seconds(['map']))}."

    def show_status(self) -> None:
        """The headline comes as soon as it is known, though a slow map may still be to come."""
        runner = self.runner
        curve = runner.results.get("curve")
        menu = controls.state_menu(self.store, self.subject)
        self.headline.show([words.headline(self.subject, curve.root), menu] if curve else [])
        is_slow = runner.cancellable or runner.waiting or self.problems()
        self.headline.visible = curve is not None
        self.status.visible = curve is None or bool(is_slow)
        super().show_status()

    def _remarks(self) -> list[str]:
        results = self.runner.results
        grids = [results[name].indices for name in ("table", "map") if name in results]
        if not grids:
            return []
        return words.remarks(self.subject, min(np.nanmin(grid) for grid in grids))

    def _step_to(self, x: float, y: float) -> None:
        """Go to another state of the same game, which ends when it did before."""
        subject = self.subject
        pulls = min(max(round(x), 0), subject.game_length - 1, subject.rounds - 1)
        successes = min(max(round(y), 0), pulls)
        remaining = self.store.scenario.index.remaining
        if remaining and not subject.view.discounted:
            remaining = subject.game_length - pulls
        controls.choose(
            self.store, successes=successes, failures=pulls - successes, remaining=remaining
        )

    def _open_state(self, x: float, y: float) -> None:
        """Go to another state of the map, in all of which the same rounds are left."""
        view = self.subject.view
        remaining = self.store.scenario.index.remaining if view.discounted else view.remaining
        controls.choose(
            self.store, successes=max(round(x), 0), failures=max(round(y), 0), remaining=remaining
        )


def _subject_of(scenario: Scenario) -> Subject:
    return Subject(scenario.problem, scenario.index.within(scenario.problem))

"""The dashboard without a browser or threads: an inline pool, a page to act on, and exports.

`tests/dashboard/conftest.py` has the fixtures `inline_pool` and `open_page`.
"""

import csv
import json
from contextlib import contextmanager
from unittest import mock

from trendbandits_app.export.report import report as whole_report
from trendbandits_app.export.script import script
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs import pool as pools
from trendbandits_app.shell import Dashboard
from trendbandits_app.state import Store
from trendbandits_app.tabs import TABS


class InlinePool(pools.Pool):
    """Runs each job at once on the calling thread, so a view has drawn when its request returns.

    Within `paused()` jobs wait, for a test to see the page meanwhile. Timers wait for `tick()`.
    """

    def __init__(self):
        super().__init__(cache_bytes=100_000_000)
        self.computed = []  # the jobs that have run
        self._is_paused = False
        self._waiting = []
        self._timers = []

    def join(self, job, listener):
        return super().join(job, listener if self._is_paused else lambda: None)

    def start(self, job, task):
        self._waiting.append((job, task))
        if not self._is_paused:
            self.run_next()

    def later(self, seconds, callback):
        self._timers.append(callback)

    @contextmanager
    def paused(self):
        self._is_paused = True
        yield
        self._is_paused = False
        while self._waiting:
            self.run_next()

    def run_next(self):
        """Run the job that has waited longest."""
        job, task = self._waiting.pop(0)
        if not task.cancel.is_set():
            self.computed.append(job)
            self.run(job, task)

    def tick(self):
        """Let the time pass for which timers have been set so far."""
        due = self._timers
        self._timers = []
        for callback in due:
            callback()


def controls_of(form):
    """A form's controls by key, as the browser gets them."""

    def walk(nodes):
        for node in nodes:
            yield node["key"], node
            yield from walk(node["children"])

    return dict(walk(json.loads(form.tree)))


def said(form):
    """All of a form's text."""
    return json.dumps(json.loads(form.tree), ensure_ascii=False)


class Page:
    """A whole dashboard, to use as a visitor would. A control is found by its key."""

    def __init__(self, scenario, pool, sent):
        self.pool = pool
        self.sent = sent  # the messages of all components to the browser
        self.dashboard = Dashboard(scenario)
        self.store = self.dashboard.store

    @property
    def view(self):
        return self.dashboard.view

    @property
    def designer(self):
        return self.dashboard.designer

    def forms(self):
        hidden = [view for view in self.dashboard.views.values() if view is not self.view]
        out_of_sight = [form for view in hidden for form in view.panel.select(Form)]
        return [form for form in self.dashboard.panel.select(Form) if form not in out_of_sight]

    def controls(self):
        return {key: node for form in self.forms() for key, node in controls_of(form).items()}

    def says(self, words):
        return any(words in said(form) for form in self.forms())

    def act(self, key, value=None):
        """Use a control. For one with options, `value` is the label of one."""
        form, node = self._find(key)
        form.act(key, node["options"].index(value) if "options" in node else value)

    def hold(self, key, value):
        """Move a slider without letting go of it. `act` lets go."""
        form, _ = self._find(key)
        form.receive({"key": key, "value": value, "held": True})

    def answers(self):
        """The server's answers to held positions so far."""
        return [message for message in self.sent if "drawn" in message]

    def export(self, key):
        """Press a button of the Export menu. Returns what reaches the browser, or None."""
        before = len(self.sent)
        self.act(key)
        self.pool.tick()
        return next((each for each in self.sent[before:] if "filename" in each), None)

    def _find(self, key):
        # The open tab comes first, since the lab has a Horizon of its own.
        forms = [*self.view.panel.select(Form), *self.forms()]
        form = next(form for form in forms if key in controls_of(form))
        return form, controls_of(form)[key]


def settled(scenario, pinned=None):
    """One tab on its own, with all its work done, even what would wait for Run."""
    pool = pools.POOL if isinstance(pools.POOL, InlinePool) else InlinePool()
    with mock.patch.object(pools, "POOL", pool):
        view = TABS[scenario.tab].load()(Store(scenario.replace(pin=pinned)))
    view.store.subscribe(view.follow)
    view.follow(view.store.scenario)
    view.runner.run()
    return view


def finished(scenario, pinned=None):
    return settled(scenario, pinned).export()


def report(shown):
    return whole_report(shown, lambda *_: b"")


def variables_of(shown):
    """What the exported script leaves behind."""
    variables = {}
    exec(script(shown), variables)
    return variables


def result_of(shown):
    return variables_of(shown)["result"]


def column(shown, name, **where):
    rows = csv.DictReader(shown.csv().splitlines())
    return [float(row[name]) for row in rows if where.items() <= row.items()]

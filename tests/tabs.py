"""Opening a tab without a browser, and reading its exports."""

import csv
import time

from trendbandits_app.export.report import report as whole_report
from trendbandits_app.export.script import script
from trendbandits_app.state import Store
from trendbandits_app.views.tabs import TABS


def opened(scenario, pinned=None):
    view = TABS[scenario.tab].load()(Store(scenario))
    view.store.pinned = pinned
    view.refresh(scenario)
    wait(lambda: scenario.tab != "sweep" or view.runner.jobs or view.problems())
    view.runner.run()
    return view


def wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def settled(scenario, pinned=None):
    view = opened(scenario, pinned)
    wait(lambda: not view.runner.running)
    view.runner.stop()  # waits for a draw in progress
    return view


def finished(scenario, pinned=None):
    return settled(scenario, pinned).export()


def report(shown):
    return whole_report(shown, lambda *_: b"")


def result_of(shown):
    exec(script(shown), variables := {})
    return variables["result"]


def column(shown, name, **where):
    rows = csv.DictReader(shown.csv().splitlines())
    return [float(row[name]) for row in rows if where.items() <= row.items()]

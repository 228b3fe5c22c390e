"""A log as the Advice tab reads it."""

from typing import Any, NamedTuple

from trendbandits.data import log_reader, log_roles, log_sources
from trendbandits.data.layout import Layout, Question
from trendbandits.data.log import Log
from trendbandits.runtime.control import Control
from trendbandits.scenario.logs import Logged, StoredLog
from trendbandits.scenario.model import Scenario
from trendbandits_app.export import script
from trendbandits_app.views.upload import Answers, Files, Opened, Reader, Understood

_ROLES = {
    "arm": "Arm",
    "outcome": "Outcome",
    "count": "Count of pulls",
    "successes": "Successes",
    "failures": "Failures",
    "amount": "Amount",
    "mean": "Mean amount",
    "sd": "Standard deviation",
    "time": "Time",
    "user": "User",
    "exposure": "Times seen",
}
_SUMMARIES = Question(
    "summaries",
    "some rows are the sum or the mean of others",
    yes="summaries left out",
    no="every row as data",
    assumed=True,
)


class ReadLog(NamedTuple):
    log: Log
    logged: Logged  # what a scenario keeps of it
    lines: tuple[str, ...]  # of a script that reads it as `log`


def stored(scenario: Scenario) -> ReadLog:
    """What is left of a log when its file is gone, as after a reload."""
    table = StoredLog.of(scenario)
    columns = [f"{name!r}: {values!r}" for name, values in table.columns.items()]
    lines = (
        "import pandas as pd",
        script.call("rows = pd.DataFrame({", columns, "})"),
        _reading("rows", table.keywords),
    )
    names = scenario.advice.names(scenario.problem)
    every = zip(names, scenario.advice.histories(scenario.problem), strict=True)
    histories = {name: history for name, history in every if history.logged_pulls}
    return ReadLog(table.read(), Logged(histories, scenario.advice.exposure), lines)


def _reading(source: str, keywords: dict[str, Any]) -> str:
    named = [f"{name}={value!r}" for name, value in keywords.items()]
    return script.call("log = tb.read_log(", [source, *named])


def _keywords(layout: Layout, answers: Answers) -> dict[str, Any]:
    """What makes `read_log` take the roles and answers on show."""
    found: dict[str, Any] = {"count": "", "time": ""}
    for role in filter(None, layout.roles):
        names = [layout.names[k] for k in layout.columns(role)]
        found[role] = names[0] if len(names) == 1 else names
    if answers.headed is not None:
        found["header"] = answers.headed
    return found | dict(answers.replies)


def _open(files: Files, answers: Answers) -> Opened:
    by_name: dict[str, bytes] = {}
    for name, content in files:  # two folders may hold files of one name
        by_name[f"{len(by_name) + 1} {name}" if name in by_name else name] = content
    tables = log_sources.open_tables(by_name)
    leader, suggested = log_sources.leading(tables, {}, answers.headed)

    def read(layout: Layout, control: Control) -> Understood:
        choices = log_reader.Choices(**answers.replies)
        log = log_reader.read(tables, leader, layout, choices, control)
        keywords = _keywords(layout, answers)
        if keywords["time"] and log.time is None:  # named, an unreadable time would be refused
            del keywords["time"]
        paths = [file.name for file in files]
        lines = ("# Run this in the folder that holds the log.", _reading(repr(paths), keywords))
        value = ReadLog(log, Logged.of(log), lines)
        return Understood(value, log.summary(), log.notes, [_SUMMARIES] if log.summaries else [])

    return Opened(leader.sheet, suggested, read)


def _may_repeat(layout: Layout, role: str) -> bool:
    """Without a column for the arm, each arm may have columns of its own."""
    return role in log_roles.COUNTING and "arm" not in layout.roles


LOGS = Reader(_ROLES, _open, _may_repeat)

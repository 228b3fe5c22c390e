"""A log as the Advice tab reads it."""

from typing import NamedTuple

from trendbandits.data import log_reader, log_roles
from trendbandits.data.layout import Layout
from trendbandits.data.log import Log
from trendbandits.data.sheet import Sheet, open_sheet
from trendbandits.runtime.control import Control
from trendbandits.scenario.advice import History
from trendbandits.scenario.logs import histories
from trendbandits_app.views.upload import Answers, Reader

_ROLES = {
    "arm": "Arm",
    "outcome": "Outcome",
    "count": "Count of pulls",
    "successes": "Successes",
    "failures": "Failures",
    "exposure": "Times seen",
}


class ReadLog(NamedTuple):
    log: Log
    histories: dict[str, History]


def _suggest(content: bytes, answers: Answers) -> tuple[Sheet, Layout]:
    sheet = open_sheet(content)
    return sheet, log_roles.suggest(sheet, {}, answers.headed)


def _read(sheet: Sheet, layout: Layout, _: Answers, control: Control) -> tuple[ReadLog, str]:
    log = log_reader.read(sheet, layout, control)
    return ReadLog(log, histories(log)), log.summary()


LOGS = Reader(_ROLES, _suggest, _read)

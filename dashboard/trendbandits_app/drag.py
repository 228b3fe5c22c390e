"""Following a point or a slider while it is held.

The browser sends one position and waits for the answer before it sends its newest (see `drag.js`).
So positions never queue, and a busy server draws fewer of them, each as fresh as it can be.
"""

from collections.abc import Callable
from typing import TypedDict

from trendbandits_app.jobs import pool
from trendbandits_app.state import Store

_BUSY_SECONDS = 0.15  # with more work than this ahead of it, a position would be drawn too late
_LONGEST_PAUSE_SECONDS = 2.0


class DragAnswer(TypedDict):
    drawn: bool
    pause_seconds: float  # before the next position


def move(store: Store, edit: Callable[[], object], answer: Callable[[DragAnswer], None]) -> None:
    """Preview the edit for a held position, and answer once the open views have drawn it."""

    def answer_now(drawn: bool) -> None:
        # Everybody waits for the others' work, so that several who drag take turns.
        pause = min(pool.POOL.backlog_seconds(), _LONGEST_PAUSE_SECONDS)
        answer(DragAnswer(drawn=drawn, pause_seconds=pause))

    if pool.POOL.backlog_seconds() > _BUSY_SECONDS:
        answer_now(drawn=False)
    else:
        store.preview(edit).when_drawn(lambda: answer_now(drawn=True))

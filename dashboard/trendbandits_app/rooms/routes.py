"""The student's page and its messages. `panel serve --plugins` mounts `ROUTES`.

A student has no Bokeh session. Each request stands alone, so any process can answer it.
"""

import asyncio
from base64 import b64encode
from hashlib import sha256
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from tornado.web import RequestHandler

from trendbandits.rooms.room import NoRoom
from trendbandits.rooms.student import Student, TooFast, Turn
from trendbandits_app.frame.buttons import LOGO
from trendbandits_app.frame.look import TOKENS
from trendbandits_app.jobs.pool import POOL, Job
from trendbandits_app.rooms import student_state
from trendbandits_app.rooms.hosting import DATABASE, source
from trendbandits_app.views.play import jobs

_LONGEST_MESSAGE = 2_000
_SCRIPT = source("../views/play/board.js") + source("student.js")
_PAGE = source("student.html").format(
    logo=LOGO,
    style=TOKENS + source("student.css"),
    board_style=source("../views/play/board.css"),
    script=_SCRIPT,
)
_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; connect-src 'self'; "
    f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'"
)


class Message(BaseModel, strict=True):
    token: str
    do: Literal["look", "join", "pull", "undo", "hint", "autoplay"]
    seen: str = ""  # the version of the state that the page has
    name: str = ""
    game: int = 0
    step: int = 0
    arm: int = -1


class StudentHandler(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        """No cookie says who is asking, so another site has nothing to borrow."""

    def get(self, _code: str) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.write(_PAGE)

    async def post(self, code: str) -> None:
        try:
            message = Message.model_validate_json(self.request.body[:_LONGEST_MESSAGE])
            self.write(await answer(Student(DATABASE, code, message.token), message))
        except ValidationError:
            self._refuse(400, "The message was not understood. Reload the page.")
        except ValueError as error:
            self._refuse({NoRoom: 404, TooFast: 429}.get(type(error), 400), str(error))

    def _refuse(self, status: int, why: str) -> None:
        self.set_status(status)
        self.write({"refusal": why})


async def answer(student: Student, message: Message) -> dict[str, Any]:
    """Where the student stands afterwards, unless the page knows. It is stored by then."""
    reply: dict[str, Any] = {}
    if message.do == "join":
        student.join(message.name)
    elif message.do != "look" and (turn := student.turn(message.game, message.step)):
        reply = await _move(turn, message)
    seat = student.seat()
    if student_state.version(seat) != message.seen:
        reply["state"] = student_state.state(student, seat)
    return reply


async def _move(turn: Turn, message: Message) -> dict[str, Any]:
    helper = turn.room.rules.helper
    if message.do == "pull":
        turn.pull(message.arm)
    elif message.do == "undo":
        turn.undo()
    elif turn.game.remaining and message.do == "hint":
        turn.require("hints")
        hint = await _computed(jobs.hint(turn.game, helper))
        if turn.count_hint():
            return {"hint": student_state.hint(turn.room, hint)}
    elif turn.game.remaining:
        turn.require("autoplay")
        turn.autoplay((await _computed(jobs.script(turn.game, helper))).moves)
    return {}


async def _computed(job: Job) -> Any:
    loop, moved = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(moved.set)

    task = POOL.join(job, wake)
    while not task.done:
        await moved.wait()
        moved.clear()
    if task.error:
        raise ValueError(task.error)
    return task.value


ROUTES = [(r"/r/(\w+)/?", StudentHandler)]

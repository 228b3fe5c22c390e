"""What a student's page may ask, and the answers."""

import asyncio
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from trendbandits.rooms.student import Student, Turn
from trendbandits_app.jobs.pool import POOL, Job
from trendbandits_app.rooms import student_state
from trendbandits_app.rooms.storage import patiently
from trendbandits_app.views.play import jobs

Reply = dict[str, Any]


class Message(BaseModel, strict=True):
    token: str
    do: Literal["look", "join", "pull", "undo", "hint", "autoplay"]
    seen: str = ""  # the version of the state that the page has
    earlier: int | None = None  # a game to show in place of the present one
    name: str = ""  # to join with
    game: int = 0  # with `step`, the position in which a move was chosen
    step: int = 0
    arm: int = -1


async def answer(student: Student, message: Message) -> Reply:
    """Do what the message asks. Any change is stored by the time that this returns."""
    reply: Reply = {}
    if message.do == "join":
        await patiently(partial(student.join, message.name))
    elif message.do != "look":
        turn = await patiently(partial(student.turn, game=message.game, step=message.step))
        if turn is not None:
            reply = await _move(turn, message)
    return reply | await patiently(partial(_news, student, message))


def _news(student: Student, message: Message) -> Reply:
    """Where the student stands, unless their page knows that already."""
    seat = student.seat(message.earlier)
    if student_state.version(student, seat) == message.seen:
        return {}
    return {"state": student_state.state(student, seat)}


async def _move(turn: Turn, message: Message) -> Reply:
    if message.do == "pull":
        await patiently(partial(turn.pull, message.arm))
    elif message.do == "undo":
        await patiently(turn.undo)
    elif message.do == "hint" and turn.game.remaining:
        return await _hint(turn)
    elif message.do == "autoplay" and turn.game.remaining:
        await _autoplay(turn)
    return {}


async def _hint(turn: Turn) -> Reply:
    turn.require("hints")
    explanation = await _computed(jobs.hint(turn.game, turn.room.rules.helper))
    if await patiently(turn.count_hint):
        return {"hint": student_state.hint(turn.room, explanation)}
    return {}


async def _autoplay(turn: Turn) -> None:
    turn.require("autoplay")
    finished = await _computed(jobs.script(turn.game, turn.room.rules.helper))
    await patiently(partial(turn.autoplay, finished.moves))


async def _computed(job: Job) -> Any:
    """The result of a job, which the pool runs while the loop serves others."""
    loop = asyncio.get_running_loop()
    moved = asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(moved.set)

    task = POOL.join(job, wake)
    while not task.done:
        await moved.wait()
        moved.clear()
    if task.error:
        raise ValueError(task.error)
    return task.value

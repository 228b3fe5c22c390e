"""All that a student's browser is told.

Before a game's reveal it depends on that game's draws only through the student's own outcomes so
far. The scenario's name and note stay out, since they may tell of the means.
"""

import math
from typing import Any

import numpy as np

from trendbandits import policies
from trendbandits.game.game import Game
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.policies.base import Explanation
from trendbandits.rooms.room import Attempt, Player, Room
from trendbandits.rooms.student import Seat, Student
from trendbandits.scenario import encoding
from trendbandits.words import counted, listing, ordinal
from trendbandits_app import theme
from trendbandits_app.views.play import board

State = dict[str, Any]


def version(student: Student, seat: Seat) -> str:
    """A short text that changes whenever the state does."""
    parts: list[object] = [seat.room.revision, seat.game]
    if not seat.is_in_game:
        parts.append("barred" if student.why_barred(seat.room) else "outside")
    if seat.player:
        parts.append(seat.player.id)
    if seat.player and seat.player.attempt:
        parts.append(seat.player.attempt.step)
    return " ".join(str(part) for part in parts)


def state(student: Student, seat: Seat) -> State:
    room = seat.room
    told: State = {"version": version(student, seat), "code": room.code}
    if not seat.is_in_game and (why := student.why_barred(room)):
        told["barred"] = why
    if seat.player is None:
        return told
    told["present"] = {"game": room.game, "phase": room.phase}
    told["earlier"] = _earlier_games(student, room, seat.player)
    told["game"] = seat.game
    if not seat.is_in_game:
        told["removed"] = True
        return told
    told["name"] = seat.player.name
    told["phase"] = room.phase_of(seat.game)
    told["about"] = _about(room.design.problem)
    if seat.player.attempt is not None:
        told |= _progress(student, seat, seat.player.attempt)
    return told


def hint(room: Room, explanation: Explanation) -> str:
    problem = room.design.problem
    title = policies.find(room.rules.helper).suited_to(Bandit.of(problem)).title
    if explanation.likeliest.all():
        return f"{title} would pull any arm."
    arms = listing([problem.names[arm] for arm in np.flatnonzero(explanation.likeliest)], "or")
    if explanation.all_but_sure:
        return f"{title} would pull {arms}."
    return f"{title} would most likely pull {arms}."


def _earlier_games(student: Student, room: Room, player: Player) -> list[State]:
    scores = student.earlier_scores(room, player)
    return [{"game": game, "score": board.amount(score)} for game, score in scores.items()]


def _about(problem: Problem) -> str:
    words = (
        f"You will have {counted(problem.horizon, 'round')} and {len(problem.arms)} arms. "
        "Each arm has a hidden chance of success. Score all you can."
    )
    has_trend = np.ptp(Bandit.of(problem).trends, axis=1).any()
    if not has_trend:
        return words
    scaled = "chance of success" if problem.on_chance else "payout"
    return f"{words} Its {scaled} changes with its pulls, as its card shows."


def _progress(student: Student, seat: Seat, attempt: Attempt) -> State:
    """The student's own game: its board while they can pull, and its summary afterwards."""
    room = seat.room
    problem = room.design.problem
    game = attempt.replayed(room.design)
    phase = room.phase_of(seat.game)
    can_pull = phase == "playing" and game.remaining > 0
    told: State = {
        "step": attempt.step,
        "played": len(game.moves),
        "horizon": problem.horizon,
        "score": board.amount(game.score),
        "allowed": {
            "undo": phase == "playing" and room.rules.undo,
            "hint": can_pull and room.rules.hints,
            "autoplay": can_pull and room.rules.autoplay,
        },
    }
    if can_pull:  # the board of a finished game would have the means
        told["board"] = board.describe(game, problem.names, "")
        told["arm_names"] = list(problem.names)
        return told
    told["arms"] = _counts(problem, game)
    if phase == "playing":
        outcome = "success" if game.outcomes[-1] else "failure"
        told["last"] = f"Your last pull was a {outcome}."
    if phase == "revealed":
        told["revealed"] = _revealed(student, seat, game)
    return told


def _counts(problem: Problem, game: Game) -> list[State]:
    won = game.successes[-1].tolist()
    lost = (game.pulls[-1] - game.successes[-1]).tolist()
    return [
        {"name": name, "color": theme.arm_color(arm), "won": won[arm], "lost": lost[arm]}
        for arm, name in enumerate(problem.names)
    ]


def _revealed(student: Student, seat: Seat, game: Game) -> State:
    design = seat.room.design
    own = design.replace(play=design.play.replace(seed=game.seed, moves=game.moves))
    return {
        "means": game.means.tolist(),
        "standing": _standing(student, seat, game.score) if game.moves else "",
        "link": encoding.to_fragment(own, longest=math.inf),
    }


def _standing(student: Student, seat: Seat, score: float) -> str:
    standing = student.standing(seat.room, seat.game, score)
    place = f"{ordinal(standing.place)} of {standing.players}."
    if standing.mean_score is None:
        return place
    return f"{place} The class's mean is {board.amount(standing.mean_score)}."

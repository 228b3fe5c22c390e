"""All that a student's browser is told.

Before the reveal it depends on the draws only through that student's own outcomes so far. The
scenario's name and note stay out, since they may tell of the means.
"""

import math
from typing import Any

import numpy as np

from trendbandits import policies
from trendbandits.game.game import Game
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Explanation
from trendbandits.rooms.room import Room
from trendbandits.rooms.student import Seat, Student
from trendbandits.scenario import files
from trendbandits.words import counted, listing, ordinal
from trendbandits_app import theme
from trendbandits_app.views.play import board


def version(seat: Seat) -> str:
    room, player = seat
    return f"{room.revision} {player and (player.id, player.attempt and player.attempt.step)}"


def state(student: Student, seat: Seat) -> dict[str, Any]:
    room, player = seat
    problem, rules = room.design.problem, room.rules
    told: dict[str, Any] = {"version": version(seat), "code": room.code}
    if player is None:
        return told
    scaled = "chance of success" if problem.on_chance else "payout"
    told |= {
        "name": player.name,
        "phase": room.phase,
        "game": room.game,
        "about": f"You will have {counted(problem.horizon, 'round')} and {len(problem.arms)} arms. "
        "Each arm has a hidden chance of success. Score all you can."
        + f" Its {scaled} changes with its pulls, as its card shows."
        * _has_trend(room),
    }
    if player.attempt is None:
        return told
    game, playing = player.attempt.on(room.design), room.phase == "playing"
    told |= {"step": player.attempt.step, "played": len(game.moves), "horizon": problem.horizon}
    told["score"] = board.amount(game.score)
    told["allowed"] = {
        "undo": playing and rules.undo,
        "hint": playing and rules.hints and game.remaining > 0,
        "autoplay": playing and rules.autoplay and game.remaining > 0,
    }
    if playing and game.remaining:  # the board of a finished game has the means
        return told | {"board": board.describe(game, problem.names, "")}
    if playing:
        told["last"] = f"Your last pull was a {'success' if game.outcomes[-1] else 'failure'}."
    told["arms"] = [
        {"name": name, "color": theme.arm_color(arm), "won": int(won), "lost": int(pulls - won)}
        for arm, (name, pulls, won) in enumerate(
            zip(problem.names, game.pulls[-1], game.successes[-1], strict=True)
        )
    ]
    return told | ({"revealed": _revealed(student, room, game)} if room.phase == "revealed" else {})


def hint(room: Room, explanation: Explanation) -> str:
    problem, likeliest = room.design.problem, explanation.likeliest
    title = policies.find(room.rules.helper).suited_to(Bandit.of(problem)).title
    if likeliest.all():
        return f"{title} would pull any arm."
    likely = "" if explanation.all_but_sure else "most likely "
    names = [problem.names[arm] for arm in np.flatnonzero(likeliest)]
    return f"{title} would {likely}pull {listing(names, 'or')}."


def _revealed(student: Student, room: Room, game: Game) -> dict[str, Any]:
    place, players, mean_score = student.standing(room, game.score)
    standing = f"{ordinal(place)} of {players}."
    if mean_score is not None:
        standing += f" The class's mean is {board.amount(mean_score)}."
    own = room.design.replace(play=room.design.play.replace(seed=game.seed, moves=game.moves))
    return {
        "means": game.means.tolist(),
        "standing": standing if game.moves else "",
        "link": files.to_fragment(own, longest=math.inf),
    }


def _has_trend(room: Room) -> bool:
    return bool(np.ptp(Bandit.of(room.design.problem).payouts, axis=1).any())

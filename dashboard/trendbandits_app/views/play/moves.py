"""Every way in which the game moves on or back. No widgets here."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

from trendbandits.game.game import Game
from trendbandits.rooms.room import game_of
from trendbandits.runtime import limits
from trendbandits.scenario.model import Scenario
from trendbandits_app.jobs import pool
from trendbandits_app.session import Post
from trendbandits_app.state import Store

STEP_SECONDS = 0.45
_MOST_STEPS = 100  # longer games make several pulls a step


class Moves:
    """Keeps `game` on the scenario. A changed design replays the same pulls, if they fit it."""

    def __init__(self, store: Store, post: Post, redraw: Callable[[], None]) -> None:
        self._store = store
        self._post = post
        self._redraw = redraw
        self.game, self.notice = _replayed(store.scenario)
        self.taken_over: Game | None = None  # where the running autoplay began
        self._script: tuple[int, ...] = ()
        self._due: object = None  # stands for the next step of the running autoplay
        self._begun = False  # whether the running autoplay has pulled

    def follow(self, scenario: Scenario) -> None:
        old = self.game
        game, misfit = _replayed(scenario)
        if game.key != old.key:
            self.game = game
            self.notice = ""
            if game.moves and game.moves == old.moves and game.seed == old.seed:
                self.notice = "The design changed, and your pulls were replayed on it."
            self.stop()
        if misfit or not game.moves:
            self.notice = misfit

    def pull(self, arm: int) -> None:
        if self.game.remaining and 0 <= arm < self.game.assumed.arms:
            self.set(moves=(*self.game.moves, arm))

    def take_back(self) -> None:
        self.set(moves=self.game.moves[:-1])

    def new_game(self) -> None:
        self.set(seed=(self.game.seed + 1) % limits.MAX_SEED, moves=())

    def set(self, **changes: Any) -> None:
        self._store.update(play=self._store.scenario.play.replace(**changes))

    def setter(self, field: str) -> Callable[[Any], None]:
        return lambda value: self.set(**{field: value})

    def autoplay(self, wanted: bool) -> None:
        self.stop()
        self.taken_over = self.game if wanted else None
        self._redraw()

    def run(self, script: tuple[int, ...]) -> None:
        """Autoplay's moves have been computed."""
        if not self._script:
            self._script = script
            self._begun = False
            self._step_later(0)

    @property
    def scripted(self) -> bool:
        return bool(self._script)

    def skip(self) -> None:
        self._play_on(self._script)

    def stop(self) -> None:
        self.taken_over = None
        self._script = ()
        self._due = None

    def _step_later(self, seconds: float) -> None:
        self._due = object()
        step = partial(self._step, self._due)
        pool.POOL.later(seconds, partial(self._post, step))

    def _step(self, due: object) -> None:
        if due is not self._due:  # autoplay was stopped while this step waited
            return
        pulls_a_step = ceil(len(self._script) / _MOST_STEPS)
        moves = self._script[: len(self.game.moves) + pulls_a_step]
        self.game = self.game.with_moves(moves)  # ahead of the store, so that `follow` lets it run
        if self.game.remaining:
            self._step_later(STEP_SECONDS)
        else:
            self.stop()
        self._play_on(moves)

    def _play_on(self, moves: tuple[int, ...]) -> None:
        """A whole autoplay is one step of the history."""
        change = self._store.amend if self._begun else self._store.update
        self._begun = True
        change(play=self._store.scenario.play.replace(moves=moves))


def _replayed(scenario: Scenario) -> tuple[Game, str]:
    """The scenario's game or, if its pulls do not fit the design, a fresh one and the reason."""
    play = scenario.play
    game = game_of(scenario, play.seed, ())
    try:
        return game.with_moves(play.moves), ""
    except ValueError as error:
        return game, (
            f"Your game does not fit this design ({str(error).removeprefix('moves: ')}). Change "
            "the design back to go on with it, or pull an arm to start afresh."
        )

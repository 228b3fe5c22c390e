"""The wrong choice that cost a class the most."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.game.game import Game
from trendbandits.runtime.control import Control
from trendbandits.solver import q_values


class ClassMistake(NamedTuple):
    """As the first of the players made it. The others may have had like arms in another order."""

    pulls: tuple[int, ...]
    successes: tuple[int, ...]
    pulled: int
    best: int
    cost: float  # to each of them
    players: int

    @property
    def round(self) -> int:
        return sum(self.pulls) + 1


def costliest_mistake(
    games: Sequence[Game], costs: Sequence[np.ndarray], control: Control
) -> ClassMistake | None:
    """By the sum of its costs, among those that several players made, if there are any."""
    alike = defaultdict(list)
    for player, (game, by_round) in enumerate(zip(games, costs, strict=True)):
        pulls, successes = game.pulls.tolist(), game.successes.tolist()
        for played in np.flatnonzero(by_round).tolist():
            arms = list(zip(game.assumed.kinds, pulls[played], successes[played], strict=True))
            alike[arms[game.moves[played]], *sorted(arms)].append((player, played))
    if not alike:
        return None
    made = max(alike.values(), key=lambda at: (len(at) > 1, sum(costs[p][r] for p, r in at)))
    player, played = made[0]
    game = games[player]
    state = game.pulls[[played]], game.successes[[played]]
    best = int(q_values.along(game.assumed, *state, control)[0].argmax())
    counts = (tuple(by_arm[0].tolist()) for by_arm in state)
    cost = float(costs[player][played])
    return ClassMistake(next(counts), next(counts), game.moves[played], best, cost, len(made))

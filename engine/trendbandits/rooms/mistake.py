"""The wrong choice that cost a class the most."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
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


class _WrongChoice(NamedTuple):
    game: Game
    played: int  # how many rounds came before it
    cost: float


def costliest_mistake(
    games: Sequence[Game], costs: Sequence[np.ndarray], control: Control
) -> ClassMistake | None:
    """The mistake whose costs add up to the most. One that several made comes before any other.

    `costs` has the cost of each round of each game.
    """
    mistakes = _equal_wrong_choices(games, costs)
    if not mistakes:
        return None
    common = [choices for choices in mistakes if len(choices) > 1]
    costliest = max(common or mistakes, key=_total_cost)
    first = costliest[0]
    pulls = first.game.pulls[first.played]
    successes = first.game.successes[first.played]
    [values] = q_values.along(first.game.assumed, pulls[np.newaxis], successes[np.newaxis], control)
    return ClassMistake(
        pulls=tuple(pulls.tolist()),
        successes=tuple(successes.tolist()),
        pulled=first.game.moves[first.played],
        best=int(values.argmax()),
        cost=first.cost,
        players=len(costliest),
    )


def _equal_wrong_choices(
    games: Sequence[Game], costs: Sequence[np.ndarray]
) -> list[list[_WrongChoice]]:
    """Group the wrong choices. Two are equal if they differ only in the order of like arms."""
    groups: dict[Hashable, list[_WrongChoice]] = defaultdict(list)
    for game, cost_by_round in zip(games, costs, strict=True):
        pulls = game.pulls.tolist()
        successes = game.successes.tolist()
        for played in np.flatnonzero(cost_by_round).tolist():
            arms = list(zip(game.assumed.kinds, pulls[played], successes[played], strict=True))
            chosen = arms[game.moves[played]]
            state = tuple(sorted(arms))
            groups[chosen, state].append(_WrongChoice(game, played, float(cost_by_round[played])))
    return list(groups.values())


def _total_cost(choices: Sequence[_WrongChoice]) -> float:
    return sum(choice.cost for choice in choices)

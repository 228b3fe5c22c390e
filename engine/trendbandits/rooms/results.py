"""How a class did in one game, beside the policies on the same draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trendbandits import policies
from trendbandits.game import autoplay, costs
from trendbandits.game.game import Game
from trendbandits.rooms.mistake import ClassMistake, costliest_mistake
from trendbandits.rooms.room import Attempt
from trendbandits.runtime.control import Control
from trendbandits.scenario.model import Scenario
from trendbandits.solver import q_values

MOST_SECONDS = 30.0  # for the costs, and for each policy; what would take longer is left out


class Rival(NamedTuple):
    """A policy's games: one for each set of draws."""

    title: str
    scores: np.ndarray
    shares: np.ndarray  # [round, arm]


@dataclass(frozen=True)
class Results:
    games: Sequence[Game]  # one a player, finished or not
    regrets: np.ndarray  # [player]; NaN for an unfinished game
    costs: np.ndarray | None  # [player]: of all their choices, on what was known
    mistake: ClassMistake | None
    shares: np.ndarray  # [round, arm]: of the players who got that far
    by_rank: bool  # whether the arms of `shares` go by their true means, the best first
    rivals: dict[str, Rival]
    gaps: list[str]  # what is left out, and why

    @property
    def same_draws(self) -> bool:
        return len({game.seed for game in self.games}) == 1

    @property
    def finished(self) -> np.ndarray:
        return np.array([not game.remaining for game in self.games])

    @property
    def scores(self) -> np.ndarray:
        return np.array([game.score for game in self.games])


def results(design: Scenario, attempts: Sequence[Attempt], control: Control) -> Results:
    """Each attempt must have a pull."""
    games = [attempt.on(design) for attempt in attempts]
    bandit, gaps = games[0].assumed, []
    draws = list({game.seed: game.with_moves(()) for game in games}.values())
    # With draws of their own, one player's first arm is as good as another's second.
    by_rank = len(draws) > 1 and len({*bandit.kinds}) == len({*games[0].paying.kinds}) == 1
    names = list(dict.fromkeys(["optimal", *design.policies]))
    pricing, *playing = control.side_by_side([1.0] * (1 + len(names)))

    totals, mistake, rivals = None, None, {}
    try:
        _afford(2 * q_values.seconds(bandit))
        by_round = costs.all_as_known(games, pricing.part(0, 0.5))
        totals = np.array([each.sum() for each in by_round])
        mistake = costliest_mistake(games, by_round, pricing.part(0.5, 1))
    except ValueError as error:
        gaps.append(f"The costs of the choices are left out: {error}.")
    for name, part in zip(names, playing, strict=True):
        policy = policies.find(name).suited_to(bandit)
        try:
            preparing = policy.cost(bandit).seconds
            _afford(preparing + len(draws) * (autoplay.seconds(draws[0], policy) - preparing))
            each = part.side_by_side([1.0] * len(draws))
            played = [autoplay.play_out(g, policy, c) for g, c in zip(draws, each, strict=True)]
        except ValueError as error:
            gaps.append(f"{policy.title} is left out: {error}.")
        else:
            scores = np.array([game.score for game in played])
            rivals[name] = Rival(policy.title, scores, _shares(played, by_rank))

    oracles = {game.seed: costs.oracle_reward(game.paying, game.means) for game in draws}
    regrets = [np.nan if g.remaining else max(0.0, oracles[g.seed] - g.reward) for g in games]
    shares = _shares(games, by_rank)
    return Results(games, np.array(regrets), totals, mistake, shares, by_rank, rivals, gaps)


def _afford(seconds: float) -> None:
    if seconds > MOST_SECONDS:
        raise ValueError(f"that would take more than {MOST_SECONDS:g} seconds")


def _shares(games: Sequence[Game], by_rank: bool) -> np.ndarray:
    counts = np.zeros(games[0].assumed.payouts.shape[::-1])
    for game in games:
        arms = np.array(game.moves)
        if by_rank:
            arms = (-game.means).argsort(kind="stable").argsort()[arms]
        counts[np.arange(arms.size), arms] += 1
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

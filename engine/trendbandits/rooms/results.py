"""How a class did in one game, beside the policies on the same draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trendbandits import policies
from trendbandits.game import autoplay, costs
from trendbandits.game.game import Game
from trendbandits.policies.base import Policy
from trendbandits.rooms.mistake import ClassMistake, costliest_mistake
from trendbandits.rooms.room import Attempt
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work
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
    """Price the players' choices, and let the policies play their draws.

    There must be an attempt, and each must have a pull.
    """
    games = [attempt.replayed(design) for attempt in attempts]
    unplayed_by_seed = {game.seed: game.with_moves(()) for game in games}
    draws = list(unplayed_by_seed.values())
    # With draws of their own, one player's first arm is as good as another's second.
    by_rank = len(draws) > 1 and _arms_are_alike(games[0])
    names = list(dict.fromkeys(["optimal", *design.policies]))
    pricing, *playing = control.side_by_side([1.0] * (1 + len(names)))
    gaps = []

    total_costs = None
    mistake = None
    try:
        _check_time(q_values.work(games[0].assumed) * 2)
        costs_by_round = costs.all_as_known(games, pricing.part(0, 0.5))
        total_costs = np.array([each.sum() for each in costs_by_round])
        mistake = costliest_mistake(games, costs_by_round, pricing.part(0.5, 1))
    except ValueError as error:
        gaps.append(f"The costs of the choices are left out: {error}.")

    rivals = {}
    for name, part in zip(names, playing, strict=True):
        policy = policies.find(name).suited_to(games[0].assumed)
        try:
            rivals[name] = _rival(policy, draws, by_rank, part)
        except ValueError as error:
            gaps.append(f"{policy.title} is left out: {error}.")

    return Results(
        games=games,
        regrets=_regrets(games, draws),
        costs=total_costs,
        mistake=mistake,
        shares=_shares(games, by_rank),
        by_rank=by_rank,
        rivals=rivals,
        gaps=gaps,
    )


def _arms_are_alike(game: Game) -> bool:
    return len(set(game.assumed.kinds)) == 1 and len(set(game.paying.kinds)) == 1


def _rival(policy: Policy, draws: Sequence[Game], by_rank: bool, control: Control) -> Rival:
    """Let the policy play each of the unplayed games in `draws`."""
    _check_time(autoplay.work(draws[0], policy, games=len(draws)))
    parts = control.side_by_side([1.0] * len(draws))
    played = [
        autoplay.play_out(game, policy, part) for game, part in zip(draws, parts, strict=True)
    ]
    scores = np.array([game.score for game in played])
    return Rival(title=policy.title, scores=scores, shares=_shares(played, by_rank))


def _check_time(work: Work) -> None:
    if work.seconds() > MOST_SECONDS:
        raise ValueError(f"that would take more than {MOST_SECONDS:g} seconds")


def _regrets(games: Sequence[Game], draws: Sequence[Game]) -> np.ndarray:
    oracle_rewards = {game.seed: costs.oracle_reward(game.paying, game.means) for game in draws}
    regrets = np.full(len(games), np.nan)
    for player, game in enumerate(games):
        if not game.remaining:
            regrets[player] = max(0.0, oracle_rewards[game.seed] - game.reward)
    return regrets


def _shares(games: Sequence[Game], by_rank: bool) -> np.ndarray:
    """[round, arm]: the share of these games that pulled the arm, of those that got that far."""
    bandit = games[0].assumed
    counts = np.zeros((bandit.horizon, bandit.arms))
    for game in games:
        arms = np.array(game.moves)
        if by_rank:
            best_first = np.argsort(-game.means, kind="stable")
            rank_of_arm = np.argsort(best_first)
            arms = rank_of_arm[arms]
        counts[np.arange(arms.size), arms] += 1
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

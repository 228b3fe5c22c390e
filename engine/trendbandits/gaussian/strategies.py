"""The lab's strategies by name, and the curve of each."""

from typing import Literal, Protocol, get_args

import numpy as np

from trendbandits.gaussian import estimators, players, schedules
from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.players import Sampler
from trendbandits.gaussian.samples import SamplesInDetail
from trendbandits.runtime.control import Control

OracleName = Literal["best-only", "one-arm", "round-robin", "optik"]
PlayerName = Literal["greedy", "epsilon-greedy", "epsilon-decreasing", "estimated-optik"]
Strategy = Literal[OracleName, PlayerName]
ORACLES: tuple[Strategy, ...] = get_args(OracleName)
PLAYERS: tuple[Strategy, ...] = get_args(PlayerName)


class Experiment(Protocol):
    """What a curve depends on. A scenario's `lab` has all of it."""

    @property
    def rounds(self) -> int: ...
    @property
    def one_arm(self) -> int: ...
    @property
    def epsilon(self) -> float: ...
    @property
    def epsilon_scale(self) -> float: ...
    @property
    def runs(self) -> int: ...
    def gaussians(self) -> Arms: ...


def curve_of(
    lab: Experiment, strategy: Strategy, seed: int = 0, control: Control | None = None
) -> schedules.Curve:
    """μ_g and each P_k by round: exact for an oracle, simulated from `seed` for a player."""
    if strategy in PLAYERS:
        player = _player(lab, strategy)
        return players.simulate(lab.gaussians(), player, lab.runs, seed, control or Control())
    schedule: schedules.Schedule = {
        "best-only": schedules.best_only,
        "one-arm": schedules.only(lab.one_arm),
        "round-robin": schedules.round_robin,
        "optik": schedules.optik,
    }[strategy]
    return schedules.follow(lab.gaussians(), schedule, lab.rounds)


def estimates_of(
    lab: Experiment, strategy: Strategy, seed: int = 0, control: Control | None = None
) -> estimators.Estimates:
    """What the estimators of μ_g make of the samples that a strategy takes."""
    player = _player(lab, strategy)
    return estimators.follow(lab.gaussians(), player, lab.runs, seed, control or Control())


def _player(lab: Experiment, strategy: Strategy) -> Sampler:
    never, rounds = np.zeros(lab.rounds), np.arange(1, lab.rounds + 1)
    if strategy in ORACLES:
        sampled = np.diff(curve_of(lab, strategy).counts, axis=0).argmax(axis=1)
        return Sampler(never, lambda _, t: sampled[t])
    return {
        "greedy": Sampler(never, players.leader),
        "epsilon-greedy": Sampler(never + lab.epsilon, players.leader),
        "epsilon-decreasing": Sampler(np.minimum(1, lab.epsilon_scale / rounds), players.leader),
        "estimated-optik": Sampler(never, players.estimated_optik, SamplesInDetail),
    }[strategy]

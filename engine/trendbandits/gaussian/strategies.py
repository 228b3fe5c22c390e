"""The lab's strategies by name, and the curve of each."""

from typing import Literal, Protocol, get_args

import numpy as np

from trendbandits.gaussian import players, schedules
from trendbandits.gaussian.gain import Arms
from trendbandits.runtime.control import Control

OracleName = Literal["best-only", "one-arm", "round-robin", "optik"]
PlayerName = Literal["greedy", "epsilon-greedy", "epsilon-decreasing"]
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
        exploration = {
            "greedy": np.zeros(lab.rounds),
            "epsilon-greedy": np.full(lab.rounds, lab.epsilon),
            "epsilon-decreasing": np.minimum(1, lab.epsilon_scale / np.arange(1, lab.rounds + 1)),
        }[strategy]
        return players.simulate(lab.gaussians(), exploration, lab.runs, seed, control)
    schedule: schedules.Schedule = {
        "best-only": schedules.best_only,
        "one-arm": schedules.only(lab.one_arm),
        "round-robin": schedules.round_robin,
        "optik": schedules.optik,
    }[strategy]
    return schedules.follow(lab.gaussians(), schedule, lab.rounds)

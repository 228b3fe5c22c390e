"""Policies that the kernels score in runs only: by draws, or by the history of rewards."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trendbandits.backends.choosers import CardRule
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import arms, formulas, simulation
from trendbandits.kernels.formulas import Formula
from trendbandits.kernels.scores import split_ties
from trendbandits.kernels.simulation import RunStates
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import (
    Agent,
    Agents,
    Policy,
)
from trendbandits.runtime.control import Control


@dataclass(frozen=True, kw_only=True)
class SimulatedPolicy(Policy):
    define: Callable[[Policy, Bandit], Formula]

    def formula(self, bandit: Bandit) -> Formula:
        return formulas.typed(self.define(self, bandit))

    def agents(self, bandit: Bandit, control: Control, seed: int) -> Agents:
        """Only for a game: in a simulation the kernels play the whole runs."""

        def agent(runs: RunStates, _: int) -> Agent:
            scores = self.scorer(bandit, runs, seed)
            return lambda round_: split_ties(scores(round_)[None])

        return agent

    def scorer(self, bandit: Bandit, runs: RunStates, seed: int) -> Callable[[int], np.ndarray]:
        given = self.formula(bandit), arms.known(bandit), runs, seed
        work = simulation.workspace(bandit.arms)
        return lambda round_: simulation.first_scores(*given, round_, work)

    def runs_on_card(self, method: str) -> bool:
        return method == "simulate"

    def on_card(self, bandit: Bandit, card: Gpu, control: Control) -> CardRule:
        return self.formula(bandit)

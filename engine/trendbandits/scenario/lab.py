"""The part of a scenario that describes the μ_g lab."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from trendbandits.gaussian import cases, gain
from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy
from trendbandits.model.outcomes import NOISE
from trendbandits.model.problem import Problem, law_of
from trendbandits.scenario.settings import Settings

MAX_LAB_ARMS = 20
MAX_LAB_ROUNDS = 1_000
MAX_LAB_RUNS = 10_000
MAX_CODE_STAGE = 12


class GaussianArm(Settings):
    mean: Annotated[float, Field(ge=-gain.MAX_SIZE, le=gain.MAX_SIZE)] = 0.0
    sd: Annotated[float, Field(ge=0, le=gain.MAX_SIZE)] = 1.0
    samples: Annotated[int, Field(ge=1, le=gain.MAX_COUNT)] = 1

    @field_validator("sd")
    @classmethod
    def _zero_or_not_tiny(cls, sd: float) -> float:
        if 0 < sd < gain.MIN_SD:
            raise ValueError(f"give 0 in place of a value below {gain.MIN_SD:g}")
        return sd


class Lab(Settings):
    arms: Annotated[tuple[GaussianArm, ...], Field(min_length=2, max_length=MAX_LAB_ARMS)] = (
        GaussianArm(mean=0, sd=5),
        GaussianArm(mean=0.3, sd=3),
        GaussianArm(mean=0.6, sd=0.3),
        GaussianArm(mean=1, sd=4),
    )
    rounds: Annotated[int, Field(ge=1, le=MAX_LAB_ROUNDS)] = 200
    strategies: tuple[Strategy, ...] = ("best-only", "round-robin", "optik", "epsilon-greedy")
    one_arm: Annotated[int, Field(ge=0)] = 0  # the arm that "one-arm" samples
    epsilon: Annotated[float, Field(ge=0, le=1)] = 0.1
    epsilon_scale: Annotated[float, Field(ge=0, le=MAX_LAB_ROUNDS)] = 20.0  # ε = min(1, this / t)
    runs: Annotated[int, Field(ge=2, le=MAX_LAB_RUNS)] = 2_000
    focus: Strategy = "best-only"  # whose P_k and densities are shown
    round: Annotated[int, Field(ge=0)] = 0  # of the densities
    estimators: bool = False  # whether to estimate μ_g from the samples that `focus` takes
    table: Literal[1, 2, 3] | None = None  # show this table's six cases in place of `arms`
    stage: Annotated[int, Field(ge=1, le=MAX_CODE_STAGE)] = 4  # encoded in the state space tab

    @field_validator("strategies")
    @classmethod
    def _each_once_in_order(cls, chosen: tuple[Strategy, ...]) -> tuple[Strategy, ...]:
        return tuple(name for name in (*ORACLES, *PLAYERS) if name in chosen)

    @model_validator(mode="after")
    def _choices_exist(self) -> Self:
        if self.one_arm >= len(self.arms):
            raise ValueError(f"one_arm: choose an arm from 0 to {len(self.arms) - 1}")
        if self.round > self.rounds:
            raise ValueError(f"round: choose a round from 0 to {self.rounds}")
        return self

    def with_arms(self, arms: Sequence[GaussianArm]) -> Self:
        return self.replace(arms=arms, one_arm=min(self.one_arm, len(arms) - 1), table=None)

    def with_arms_of(self, problem: Problem, means: Sequence[float]) -> Self:
        """These settings on a Gaussian problem's arms, as they are at f = 1."""
        pairs = zip(problem.arms, means, strict=True)
        arms = [
            GaussianArm(mean=float(f"{mean:.6g}"), sd=law_of(arm)[NOISE]) for arm, mean in pairs
        ]
        return self.with_arms(arms)

    def with_case(self, table: int, case: int) -> Self:
        """These settings on the arms of one of the paper's cases, counted from 1."""
        arms = cases.TABLES[table][case - 1]
        pairs = zip(arms.means, arms.sds, strict=True)
        return self.with_arms([GaussianArm(mean=mean, sd=sd) for mean, sd in pairs])

    def gaussians(self) -> gain.Arms:
        return gain.Arms.checked(*np.transpose([(a.mean, a.sd, a.samples) for a in self.arms]))

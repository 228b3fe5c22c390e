"""The lab's strategies by name, the curve of each, and the work that it takes."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self, get_args

import numpy as np

from trendbandits.gaussian import estimators, exact, players
from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.players import Sampler
from trendbandits.gaussian.samples import SamplesInDetail
from trendbandits.runtime import rates, threads
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

OracleName = Literal["best-only", "one-arm", "round-robin", "optik"]
PlayerName = Literal["greedy", "epsilon-greedy", "epsilon-decreasing", "estimated-optik"]
Strategy = Literal[OracleName, PlayerName]
ORACLES: tuple[Strategy, ...] = get_args(OracleName)
PLAYERS: tuple[Strategy, ...] = get_args(PlayerName)


class Experiment(Protocol):
    """The settings of all strategies. A scenario's `lab` has them."""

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


@dataclass(frozen=True)
class LabRequest:
    """All that one strategy's results depend on, and so the key for a cache of them."""

    strategy: Strategy
    means: tuple[float, ...]
    sds: tuple[float, ...]
    counts: tuple[float, ...]
    rounds: int
    setting: float  # the strategy's own: its arm, its ε, or the scale of its ε
    runs: int
    seed: int

    @classmethod
    def for_curve(cls, lab: Experiment, strategy: Strategy, seed: int) -> Self:
        """An oracle's curve is exact, so its request leaves out the runs and the seed."""
        request = cls.for_estimates(lab, strategy, seed)
        return replace(request, runs=0, seed=0) if strategy in ORACLES else request

    @classmethod
    def for_estimates(cls, lab: Experiment, strategy: Strategy, seed: int) -> Self:
        arms = lab.gaussians()
        settings = {
            "one-arm": lab.one_arm,
            "epsilon-greedy": lab.epsilon,
            "epsilon-decreasing": lab.epsilon_scale,
        }
        return cls(
            strategy,
            means=tuple(arms.means.tolist()),
            sds=tuple(arms.sds.tolist()),
            counts=tuple(arms.counts.tolist()),
            rounds=lab.rounds,
            setting=settings.get(strategy, 0),
            runs=lab.runs,
            seed=seed,
        )

    @property
    def arms(self) -> Arms:
        return Arms(np.array(self.means), np.array(self.sds), np.array(self.counts))

    def curve(self, control: Control) -> exact.Curve:
        """μ_g and each P_k by round: exact for an oracle, and simulated for a player."""
        if self.strategy in ORACLES:
            return self._exact_curve()
        return players.simulate(self.arms, self._sampler(), self.runs, self.seed, control)

    def estimates(self, control: Control) -> estimators.Estimates:
        """What the estimators of μ_g make of the samples that the strategy takes."""
        return estimators.follow(self.arms, self._sampler(), self.runs, self.seed, control)

    def curve_work(self) -> Work:
        arms = len(self.means)
        if self.strategy in ORACLES:
            cell = rates.LAB_OPTIK_CELL if self.strategy == "optik" else rates.LAB_EXACT_CELL
            return cell * (self.rounds * arms)
        one_round = rates.LAB_ROUND + (rates.LAB_SAMPLE + rates.LAB_CELL * arms) * self.runs
        if self.strategy == "estimated-optik" and arms > 2:
            one_round += self._integrating() * 2  # for the chances, and for their rises
        return one_round * self.rounds

    def estimates_work(self) -> Work:
        sampling = self.curve_work() + rates.LAB_SAMPLE_IN_DETAIL * (self.rounds * self.runs)
        return sampling + self._integrating() * estimators.MOST_ROUNDS

    def duel_work(self) -> Work:
        """The work of the curve, and of `densities.duel` at one of its rounds."""
        return self.curve_work() + rates.LAB_DUEL_ARM * len(self.means)

    def _integrating(self) -> Work:
        """The work of the chances P_k in every run."""
        return (rates.LAB_INTEGRAL * (self.runs * len(self.means))).shared_among(threads.count())

    def _exact_curve(self) -> exact.Curve:
        next_arms: dict[str, exact.NextArm] = {
            "best-only": exact.best_only,
            "one-arm": exact.only(int(self.setting)),
            "round-robin": exact.round_robin,
            "optik": exact.optik,
        }
        return exact.follow(self.arms, next_arms[self.strategy], self.rounds)

    def _sampler(self) -> Sampler:
        never = np.zeros(self.rounds)
        match self.strategy:
            case "greedy":
                return Sampler(never, players.leader)
            case "epsilon-greedy":
                return Sampler(np.full(self.rounds, self.setting), players.leader)
            case "epsilon-decreasing":
                rounds = np.arange(1, self.rounds + 1)
                return Sampler(np.minimum(1, self.setting / rounds), players.leader)
            case "estimated-optik":
                return Sampler(never, players.estimated_optik, SamplesInDetail)
        sampled = np.diff(self._exact_curve().counts, axis=0).argmax(axis=1)
        return Sampler(never, lambda _samples, played: sampled[played])


def curve_of(
    lab: Experiment, strategy: Strategy, seed: int = 0, control: Control | None = None
) -> exact.Curve:
    return LabRequest.for_curve(lab, strategy, seed).curve(control or Control())


def estimates_of(
    lab: Experiment, strategy: Strategy, seed: int = 0, control: Control | None = None
) -> estimators.Estimates:
    return LabRequest.for_estimates(lab, strategy, seed).estimates(control or Control())

"""Tiny jobs of every sort, whose results on a card must be those of the CPU.

The CUDA kernels are compiled anew for each number of arms, so each number is checked by itself.
Between them the jobs launch every kernel that a result can depend on.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from trendbandits.backends import induction, jobs, segments
from trendbandits.backends.base import Backend
from trendbandits.choosers import ByIndex, ByOptimum, ByScore, Chooser
from trendbandits.kernels import blocks, cuda, gittins, scores
from trendbandits.kernels.scores import Score
from trendbandits.model.bandit import Bandit, States
from trendbandits.model.environment import Environment
from trendbandits.model.problem import Arm, Problem, TrendScales
from trendbandits.model.trends import Table
from trendbandits.runtime.control import Control

_TOLERANCE = 1e-9
_TITLE = "the self-check"
# Arms of two kinds, so that some states are folded and some are not.
_ARMS = (Arm(Table((0.5, 1, 0.25, 0.75)), (2, 1.5)), Arm(Table((0.875, 0.625, 1)), (1, 1)))
_MEANS = (0.6, 0.45)
_HORIZONS = {1: 12, 2: 14, 3: 9, 4: 7, 5: 6, 6: 5}  # by arms, for a few thousand states
_HORIZON_OF_MANY = 3
_RUNS = 40  # more than the threads of one warp

Results = Iterator[np.ndarray]


class Check(NamedTuple):
    name: str
    results: Callable[[Backend, Control], Results]

    def numbers(self, on: Backend, control: Control) -> np.ndarray:
        return np.concatenate([np.ravel(each) for each in self.results(on, control)], dtype=float)


def checks(arms: int) -> list[Check]:
    return [
        Check("solve", partial(_solved, arms)),
        Check("index table", _indices),
        Check("walk", partial(_walked, arms)),
        Check("error tally", partial(_tallied, arms)),
        Check("simulation", partial(_simulated, arms)),
    ]


def agree(found: np.ndarray, expected: np.ndarray) -> bool:
    """A NaN agrees with nothing."""
    if found.shape != expected.shape:
        return False
    return np.allclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE)


def _environment(
    arms: int,
    *,
    horizon: int | None = None,
    scales: TrendScales = "payout",
    fixed_means: bool = False,
) -> Environment:
    horizon = horizon or _HORIZONS.get(arms, _HORIZON_OF_MANY)
    problem = Problem(tuple(_ARMS[arm % 2] for arm in range(arms)), horizon, scales)
    means = [_MEANS[arm % 2] for arm in range(arms)] if fixed_means else None
    return Environment.of(problem, means)


def _by_score(bandit: Bandit, code: int, weight: int = scores.UNWEIGHTED) -> ByScore:
    """Every setting has a value, so that this serves any code."""
    score = Score(
        code, weight, width=0.7, trial_pulls=2.0, window_rounds=9.0, window_share=0.5, epsilon=0.125
    )
    return ByScore(bandit=bandit, score=score)


def _solved(arms: int, on: Backend, control: Control) -> Results:
    for environment in _environment(arms), _environment(arms, scales="chance"):
        for keep_policy in False, True:
            optimum = on.solve(jobs.Solving(environment.assumed, keep_policy), control)
            yield np.array(optimum.value)
            for stage in optimum.policy:
                # Masks of many arms are too large to compare within a tolerance.
                yield from (stage.first, stage.starts, np.unpackbits(stage.masks.view(np.uint8)))


def _indices(on: Backend, control: Control) -> Results:
    """The exact indices within their bounds, which two devices may round differently."""
    bandit = _environment(arms=1).assumed
    (table,) = on.bracket(jobs.Bracketing(bandit), control)
    for remaining in 1, bandit.horizon // 2, bandit.horizon:
        bounds = table[gittins.entries_with(bandit.horizon, remaining)]
        exact = on.settle(jobs.Settling(bandit, remaining), bounds, control)
        yield np.clip(exact, bounds[:, gittins.LOW], bounds[:, gittins.HIGH])


def _walked(arms: int, on: Backend, control: Control) -> Results:
    for environment in _environment(arms), _environment(arms, scales="chance", fixed_means=True):
        bandit = environment.assumed
        choosers = [
            ByOptimum(bandit=bandit),
            ByIndex(bandit=bandit),
            _by_score(bandit, scores.UCB, scores.NEXT_PAYOUT),
            _by_score(bandit, scores.KL, scores.PAYOUT_AHEAD),
        ]
        for sums in on.walk([jobs.Walking(_TITLE, environment, c) for c in choosers], control):
            yield from sums


def _tallied(arms: int, on: Backend, control: Control) -> Results:
    """The tallies of all stages, and the choice in the first state."""
    environment = _environment(arms)
    bandit = environment.assumed
    job = jobs.Surveying(_TITLE, environment, ByIndex(bandit=bandit))
    examiner = on.examiner(job, preparing=control, control=control)
    device = examiner.device
    masses = [device.xp.zeros(int(length)) for length in segments.stage_lengths(bandit)]
    masses[0][:1] = 1
    for transition in device.ahead(blocks.transitions(bandit.kinds, range(bandit.horizon - 1))):
        pulls = transition.on_host.pulls
        examiner.walker.push(transition, masses[pulls], masses[pulls + 1])
    for stage in induction.stages(bandit, device, control, tables=examiner.tables):
        device.induct(stage)
        examiner.tally(stage, masses[stage.pulls])
    yield from examiner.tallies()
    untried = np.zeros((1, arms), np.int32)
    yield examiner.choose(States(round=1, pulls=untried, successes=untried))


def _simulated(arms: int, on: Backend, control: Control) -> Results:
    short = _environment(arms, fixed_means=True)
    yield from _played(short, ByOptimum(bandit=short.assumed), on, control)
    yield from _played(short, ByIndex(bandit=short.assumed), on, control)
    # A score decides only once every arm has had its first pulls.
    long = _environment(arms, horizon=3 * arms + 10, fixed_means=True)
    for code in sorted(cuda.SCORES):
        yield from _played(long, _by_score(long.assumed, code), on, control)


def _played(environment: Environment, chooser: Chooser, on: Backend, control: Control) -> Results:
    """Sums over all the runs, whichever groups a device plays them in."""
    job = jobs.Simulating(_TITLE, environment, chooser, runs=_RUNS, seed=1)
    oracle = np.ones((job.bandit.horizon, 1))
    groups = list(on.simulate(job, lambda _cohort, _means: oracle, control))
    yield np.sum([group.pulled for group in groups], axis=0)
    yield np.sum([group.sums + group.runs * group.origins for group in groups], axis=0)
    squares = [
        group.squares + group.origins * (2 * group.sums + group.runs * group.origins)
        for group in groups
    ]
    yield np.sum(squares, axis=0)

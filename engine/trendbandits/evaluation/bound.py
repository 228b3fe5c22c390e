"""`bound`: a regret that no policy can beat on average. `kernels/foresight.py` has the proof."""

import math
from collections.abc import Container
from dataclasses import dataclass
from threading import Event

import numpy as np

from trendbandits.evaluation.request import Request
from trendbandits.kernels import allocation, draws, foresight
from trendbandits.kernels.allocation import Knapsack
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.runtime import limits, memory, rates, threads
from trendbandits.runtime.control import Control, Progress
from trendbandits.runtime.work import Work

# Results rest on these, so they count cells and not seconds.
_CELLS_IN_ALL = 1e8  # draws × arms × rounds
_FEWEST_DRAWS = 64
_MOST_DRAWS = 6000
_DRAWS_A_TRIAL_DRAW = 8
# Charging most of a move's worth is best as a rule, but not where the best plan can change
# altogether, as it can on gears.
_SHARES_CHARGED = (0.8, 0.25)
_CELLS_A_TASK = 1e6
_SAMPLING_POWER = 14  # the oracle's reward is averaged over 2 to this power vectors of means
_TABLES_A_THREAD = 4  # of a number for each arm and round


@dataclass(frozen=True)
class Bound:
    """A limit on how well any policy can do, as `bound` returns it.

    No policy's expected regret is below `regret`, and no policy's expected reward is above `value`.
    Both are estimated from a number of random `draws`, and `se` is the standard error of `regret`.

    >>> import trendbandits as tb
    >>> found = tb.bound(tb.Problem([tb.Arm(), tb.Arm()], horizon=6))
    >>> found.share_short(regret=0.6) < 0.1  # such a policy is within 10% of the best
    True
    """

    regret: float  # no policy's expected regret is lower
    value: float  # and no policy's expected reward is higher
    se: float  # the standard error of `regret`
    draws: int

    def share_short(self, regret: float) -> float:
        """At most this share of the best possible reward is lost by a policy with this `regret`.

        It is infinite if something is lost and the best possible reward is 0 or less.
        """
        lost = max(0.0, regret - self.regret)
        if self.value > 0:
            return lost / self.value
        return math.inf if lost else 0.0


def bound(
    problem: Problem,
    seed: int = 0,
    *,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Bound:
    """A regret that no policy can beat on a `problem`, on average over means drawn from the priors.

    It reaches sizes that `solve` does not. The optimal policy's regret lies above it, often by a
    quarter or more. It is estimated from random draws, which follow the `seed`. `progress` is
    called with the share done, from any thread. `cancel` is a `threading.Event`, and setting it
    raises `Cancelled`.

    The result is a `Bound`. It has that `regret` with its standard error `se`, the highest possible
    expected reward as `value`, and the number of `draws`.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> 0 < tb.bound(problem).regret < tb.evaluate(problem, ["optimal"])["regret"].max().item()
    True
    """
    return for_request(Request(problem, seed=seed), Control(progress, cancel))


def stands_in(request: Request, evaluated: Container[str]) -> bool:
    """Whether the bound takes the optimal policy's place beside these policies.

    With fixed means there is no bound, since a policy can be lucky in its first choice.
    It holds in batches too, which help no policy, but it follows every pull.
    """
    is_in_reach = request.problem.horizon <= limits.MAX_HORIZON
    return request.means is None and "optimal" not in evaluated and is_in_reach


def for_request(request: Request, control: Control) -> Bound:
    """On the trends that really hold. A policy that assumes others can only do worse."""
    return _of(request.environment().paying, request.seed, control)


def _of(bandit: Bandit, seed: int, control: Control) -> Bound:
    if bandit.spacing > 1:
        limits.require_reach(f"the bound reaches {limits.MAX_HORIZON:,} pulls")
    if bandit.arms == 1:
        mean = bandit.outcome.means_of(bandit.priors[0])
        return Bound(regret=0.0, value=float(mean * bandit.cumulative[0, -1]), se=0.0, draws=0)
    count = _draw_count(bandit)
    trial_count = _trial_count(count)
    means = bandit.outcome.draw_means(bandit.priors, runs=count + trial_count, seed=seed)
    keys = draws.run_keys(seed, 0, count + trial_count)
    final, *trials = control.side_by_side([count] + [trial_count] * len(_SHARES_CHARGED))

    # The share is chosen on other draws, or its luck would count.
    promise = {}
    for share, trial in zip(_SHARES_CHARGED, trials, strict=True):
        gap, error = _mean_gap(_play(bandit, share, means[count:], keys[count:], trial))
        promise[share] = gap - error
    best_share = max(promise, key=lambda share: promise[share])

    found = _play(bandit, best_share, means[:count], keys[:count], final)
    gap, error = _mean_gap(found)
    regret = max(gap, 0.0)
    value = _oracles_reward(bandit, means[:count], found.oracle) - regret
    return Bound(regret=regret, value=value, se=error, draws=count)


def work(request: Request) -> Work:
    bandit = request.environment().paying
    cells = bandit.arms * bandit.horizon
    one_draw = rates.FORESEEN_ARM * bandit.arms + rates.FORESEEN_PULL * cells
    if Knapsack.of(bandit).shape == allocation.ANY_SHAPE:
        one_draw += rates.FORESEEN_PAIR * (cells * bandit.horizon)
    sampling = rates.ROUGH_ORACLE_ARM * (bandit.arms * 2**_SAMPLING_POWER)
    count = _draw_count(bandit)
    count += len(_SHARES_CHARGED) * _trial_count(count)
    return (one_draw * count).shared_among(threads.count()) + sampling


def _draw_count(bandit: Bandit) -> int:
    affordable = _CELLS_IN_ALL / (bandit.arms * bandit.horizon)
    return int(np.clip(affordable, _FEWEST_DRAWS, _MOST_DRAWS))


def _trial_count(draw_count: int) -> int:
    return max(_FEWEST_DRAWS // 2, draw_count // _DRAWS_A_TRIAL_DRAW)


def _play(
    bandit: Bandit, share_charged: float, means: np.ndarray, keys: np.ndarray, control: Control
) -> foresight.Draws:
    arms = foresight.Arms(
        bandit.trends, bandit.cumulative, bandit.priors, bandit.on_chance, share_charged
    )
    cells = bandit.arms * bandit.horizon
    size = int(np.clip(_CELLS_A_TASK / cells, 1, len(keys) / 16))
    firsts = range(0, len(keys), size)
    controls = dict(zip(firsts, control.side_by_side([1] * len(firsts)), strict=True))

    def play_some(first: int) -> foresight.Draws:
        controls[first].check()
        found = foresight.play(arms, means[first : first + size], keys[first : first + size])
        controls[first].report(1)
        return found

    with memory.reserve(8 * cells * _TABLES_A_THREAD * threads.count(), "the bound", control):
        parts = threads.parallel(play_some, firsts)
    return foresight.Draws._make(np.concatenate(field) for field in zip(*parts, strict=True))


def _mean_gap(found: foresight.Draws) -> tuple[float, float]:
    """The oracle's mean lead and its standard error, less what the controls explain.

    Each half of the draws takes its weights from the other half, so that the mean has no bias.
    """
    samples = found.oracle - found.credited
    controls = found.controls
    halves = np.array_split(np.arange(len(samples)), 2)
    rests = np.empty(len(samples))
    for own, other in halves, halves[::-1]:
        centred = controls[other] - controls[other].mean(axis=0)
        weights = np.linalg.lstsq(centred, samples[other] - samples[other].mean())[0]
        rests[own] = samples[own] - controls[own] @ weights
    return float(rests.mean()), float(rests.std(ddof=1) / np.sqrt(len(rests)))


def _oracles_reward(bandit: Bandit, means: np.ndarray, rewards: np.ndarray) -> float:
    """Its expectation: that of a rough oracle at many points, and the draws' correction to it."""
    from scipy.stats import qmc

    levels = qmc.Sobol(bandit.arms, rng=0).random_base2(_SAMPLING_POWER)
    points = np.ascontiguousarray(bandit.outcome.quantiles(bandit.priors, levels))
    rough = foresight.rough_oracles(bandit.cumulative, points).mean()
    return float(rough + (rewards - foresight.rough_oracles(bandit.cumulative, means)).mean())

"""Beyond the average: how far single runs stray, and whether what they show can be believed.

A run's regret is the oracle's reward less Σ μ·f over its pulls. With fixed means that depends on
the pull counts alone, so the walk gives its law exactly. With drawn means it is simulated.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends.base import PlacedStep
from trendbandits.backends.cpu import CPU, rows_of
from trendbandits.evaluation import endings, exact
from trendbandits.evaluation.environment import Environment, even_out
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.plan import Plan
from trendbandits.evaluation.walkers import CpuWalker, decided
from trendbandits.kernels import counting, forward
from trendbandits.kernels.arms import NO_EVIDENCE
from trendbandits.kernels.scores import split_ties
from trendbandits.kernels.simulation import RunStates
from trendbandits.kernels.tolerances import TIE
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Policy, Rules
from trendbandits.runtime.control import Control

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MEASURES = {
    "reward_sd": "Standard deviation of the reward",
    "regret_p95": "95th percentile of regret",
    "wrong_pick": "Chance that the arm which looks best is not",
    "pick_bias": "Bias of that arm's observed rate",
}
_REGRET_BINS, _PULLS_BINS = 40, 101
_SHOWN = (1e-4, 1 - 1e-4)  # rarer regrets count in the outermost bins
_MOST_MARKS, _MOST_SAMPLES = 500, 1e7


class Spread(NamedTuple):
    method: str
    regret_quantile: np.ndarray  # [round, quantile]; NaN in rounds that a simulation passes over
    regret_bins: np.ndarray  # [bin]: its centre
    regret_mass: np.ndarray  # [bin]
    pulls_mass: np.ndarray  # [arm, bin of `pulls_bins`]
    reward_sd: float
    regret_p95: float
    wrong_pick: float
    pick_bias: float


def pulls_bins(horizon: int) -> np.ndarray:
    """The centres."""
    width = _pulls_a_bin(horizon)
    firsts = np.arange(0, horizon + 1, width)
    return (firsts + np.minimum(firsts + width - 1, horizon)) / 2


def _pulls_a_bin(horizon: int) -> int:
    return -(-(horizon + 1) // _PULLS_BINS)


def of(
    environment: Environment,
    policy: Policy,
    plan: Plan,
    runs: int,
    seed: int,
    best: Oracle,
    control: Control,
) -> Spread:
    """`plan` is from `plan.for_spread`."""
    parts = control.part(0, plan.preparing), control.part(plan.preparing, 1)
    if plan.method == "exact":
        return _exact(environment, policy, best, *parts)
    horizon = environment.assumed.horizon
    count = int(min(horizon, _MOST_MARKS, _MOST_SAMPLES / runs))
    marks = np.unique(np.linspace(horizon, 1, count).round().astype(int))
    regrets, received = np.empty((marks.size, runs)), np.empty(runs)

    def watch(own: range, round_: int, regret: np.ndarray, states: RunStates) -> None:
        regrets[marks.searchsorted(round_), own.start : own.stop] = regret
        received[own.start : own.stop] = states.received

    batches = endings.simulated(
        environment, policy, runs, seed, best, *parts, marks.tolist(), watch
    )
    pulls_mass, *picks = _tally(environment.paying, batches)
    bands = np.full((horizon, len(QUANTILES)), np.nan)
    bands[marks - 1] = np.quantile(regrets, QUANTILES, axis=1, method="inverted_cdf").T
    histogram = _histogram(regrets[-1], np.full(runs, 1 / runs))
    return Spread(
        "simulate", bands, *histogram, pulls_mass, received.std(ddof=1), bands[-1, -1], *picks
    )


class _RewardWalker(CpuWalker):
    """Also carries, in each state, the reward received on the way there times its chance."""

    def __init__(
        self, environment: Environment, rules: Rules, best: Oracle, length: int, control: Control
    ) -> None:
        super().__init__(environment.exact_truth, rules, control, gain=False)
        self._paying, self._oracle = environment.paying, np.append(0, best.reward)
        self._carried = [np.zeros(length), np.zeros(length)]
        self.square, self.bands = 0.0, list[np.ndarray]()  # E[reward²], and quantiles by stage

    def push(self, step: PlacedStep, mass: Any, next_mass: Any, *, clear: bool = False) -> None:
        here, (pulled, reward, _) = step.on_host, self.sums()
        pulls, by_arm = (
            here.pulls,
            self._paying.cumulative[np.arange(self._paying.arms), here.counts],
        )
        self.regrets = np.maximum(0, self._oracle[pulls] - by_arm @ self.truth.means)
        self.chances = np.add.reduceat(mass[: here.offsets[-1]], here.offsets[:-1])
        self.bands.append(_quantiles(self.regrets, self.chances, QUANTILES))
        if next_mass is None:
            return
        rule, (carried, next_carried) = self.rules(pulls + 1), self._carried
        for rows in rows_of(here.stage, mass):
            self.control.check()
            moving = here, *decided(rule, rows, mass, pulls + 1), self.truth, mass
            self.square += forward.carry_reward(*moving, carried, next_carried)
            reward[0, pulls] += forward.push(*moving, next_mass, clear, pulled[0, pulls])
        carried[: here.offsets[-1]] = 0
        self._carried.reverse()


def _exact(
    environment: Environment, policy: Policy, best: Oracle, preparing: Control, control: Control
) -> Spread:
    bandit, kinds = environment.assumed, environment.kinds_under(policy)
    rules, length = (
        policy.rules(bandit, preparing),
        counting.stage_lengths(kinds, bandit.horizon)[-1],
    )
    with CPU.reserve(2 * counting.two_stages_bytes(kinds, bandit.horizon), exact.JOB, control):
        walker = _RewardWalker(environment, rules, best, int(length), control)
        mass = exact.walk(walker, CPU, kinds, bandit.horizon, control)
        pulls_mass, *picks = _tally(
            environment.paying, endings.walked(environment, kinds, mass, best)
        )
    variance = walker.square - walker.sums().reward.sum() ** 2
    return Spread(
        "exact",
        np.array(walker.bands[1:]),
        *_histogram(walker.regrets, walker.chances),
        even_out(pulls_mass.T, kinds).T,
        float(np.sqrt(variance)) if variance > TIE * walker.square else 0.0,
        walker.bands[-1][-1],
        *picks,
    )


def _tally(paying: Bandit, batches: Iterable[endings.Endings]) -> tuple[np.ndarray, float, float]:
    """The law of each arm's pulls, `wrong_pick` and `pick_bias`."""
    each_arm, width = np.arange(paying.arms), _pulls_a_bin(paying.horizon)
    pulls_mass, wrong, bias = np.zeros((paying.arms, paying.horizon // width + 1)), 0.0, 0.0
    for probability, _, pulls, successes, means in batches:
        for arm in each_arm:
            pulls_mass[arm] += np.bincount(pulls[:, arm] // width, probability, pulls_mass.shape[1])
        seen = paying.cumulative[each_arm, pulls] if paying.on_chance else pulls
        rates = np.divide(successes, seen, out=np.full(seen.shape, NO_EVIDENCE), where=seen > 0)
        picked = probability[:, None] * split_ties(rates.copy())
        wrong += picked[means < means.max(axis=1, keepdims=True)].sum()
        bias += (picked * (rates - means))[seen > 0].sum()
    return pulls_mass, float(wrong), float(bias)


def _quantiles(values: np.ndarray, chances: np.ndarray, levels: Iterable[float]) -> np.ndarray:
    """The least values that are not exceeded with these chances, whatever their rounding."""
    order = np.argsort(values)
    return values[order[np.searchsorted(chances[order].cumsum(), np.array(levels) - 1e-11)]]


def _histogram(regrets: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = _quantiles(regrets, chances, _SHOWN)
    high = high if high - low > 1e-9 * max(high, 1) else low + 1
    centres = np.linspace(low, high, _REGRET_BINS)
    nearest = ((regrets - low) / (centres[1] - centres[0])).round().clip(0, _REGRET_BINS - 1)
    return centres, np.bincount(nearest.astype(int), chances, _REGRET_BINS)

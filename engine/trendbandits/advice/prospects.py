"""What the rest of an experiment in batches is worth, with means drawn from the beliefs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trendbandits.backends.cpu import needs, simulation
from trendbandits.backends.jobs import Simulating
from trendbandits.choosers import Chooser
from trendbandits.kernels import batch_allocation
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.policies import POLICIES, compatibility
from trendbandits.policies.planner import PLANNER
from trendbandits.policies.splitting import Pace
from trendbandits.runtime import rates, threads
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

# Results rest on these. The seconds are nominal, so that every machine gives the same numbers.
_SECONDS_OF_RUNS = 3.0
_FEWEST_RUNS = 32
_MOST_RUNS = 1000
_SECONDS_OF_DRAWS = 0.5
_FEWEST_DRAWS = 200
_MOST_DRAWS = 4000
_DRAWS_A_TASK = 50
_MOST_ROUNDS = 200  # more are merged
_PACE = Pace(growth=4, fewest_plans=20)
_SEED = 0
# Shares of the reward that is still to come.
_NEXT_TO_NO_GAIN = 0.005
_NEXT_TO_NO_LOSS = 0.001


class Estimated(NamedTuple):
    value: float
    se: float

    @classmethod
    def mean_of(cls, samples: np.ndarray) -> "Estimated":
        return cls(float(samples.mean()), float(samples.std(ddof=1) / math.sqrt(samples.size)))

    def __str__(self) -> str:
        """To the first digit of the error, or to the second if the first is a 1."""
        scale = max(self.se / 2, abs(self.value) / 1e4, 1e-4)
        places = max(0, -math.floor(math.log10(scale)))
        return f"{self.value:z,.{places}f} ± {self.se:,.{places}f}"


@dataclass(frozen=True)
class Prospects:
    """What the rest of an experiment in batches is worth, as in `Advice.prospects`.

    - `reward` is the expected reward of following the advice to the end.
    - `gain_over_even` is what that adds to an even split, and `gain_over_thompson` is what it adds
      to Thompson sampling that ignores the trend. They come from so many simulated `runs`.
    - `stopping_plan` has each arm's pulls if you stopped testing and trusted the means as they look
      now. `stopping_loss` is that plan's expected loss against knowing the true means, so no more
      testing can win back more.
    - `has_trend` is false if all arms have the same flat trend from here on.
    - `is_early` says that a log has too few pulls to trust the beliefs, so it is too soon to stop.

    The gains and the loss each have a `value` and its standard error `se`. They hold if the trend
    is right and the means stay put. `findings` puts into words what is worth next to nothing.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=20, batch=5)
    >>> prospects = tb.advise(problem, successes=(4, 1), failures=(1, 4)).prospects
    >>> prospects.stopping_plan
    (10, 0)
    >>> prospects.gain_over_even.value > 2 * prospects.gain_over_even.se
    True
    """

    reward: float  # of following the advice to the end
    gain_over_even: Estimated
    gain_over_thompson: Estimated  # which ignores the trend
    stopping_loss: Estimated  # of keeping to `stopping_plan`, against knowing the means
    stopping_plan: tuple[int, ...]  # by arm: the pulls that are best for the means as they look
    runs: int  # simulated for the gains
    has_trend: bool
    is_early: bool = False  # whether the pulls so far are too few for the beliefs to be trusted

    def share(self, amount: Estimated) -> float:
        """An amount as a share of the `reward`."""
        return amount.value / self.reward if self.reward > 0 else 0.0

    @property
    def has_shares(self) -> bool:
        """Whether the `reward` is large enough for shares of it to mean anything."""
        amounts = (self.gain_over_even, self.gain_over_thompson, self.stopping_loss)
        return self.reward > max(0, *(amount.value for amount in amounts)) * (1 - 1e-9)

    def in_figures(self, amount: Estimated, places: int) -> str:
        """With its share of the `reward` in per cent, to so many decimal places."""
        if not self.has_shares:
            return str(amount)
        return f"{amount} ({self.share(amount):z.{places}%})"

    def findings(self) -> list[str]:
        """What is worth next to nothing, or cannot be told, in plain words."""
        found = []
        within = f"within {_NEXT_TO_NO_GAIN:.1%} of the advice"
        if self._is_below(self.gain_over_even, _NEXT_TO_NO_GAIN):
            found.append(f"Adapting is worth next to nothing here: an even split comes {within}.")
        elif self.gain_over_even.value < 2 * self.gain_over_even.se:
            found.append(self._untold("an even split"))
        if self._is_below(self.gain_over_thompson, _NEXT_TO_NO_GAIN):
            what = "Knowing the trend" if self.has_trend else "Planning ahead"
            found.append(
                f"{what} is worth next to nothing here: plain Thompson sampling comes {within}."
            )
        elif self.gain_over_thompson.value < 2 * self.gain_over_thompson.se:
            found.append(self._untold("Thompson sampling"))
        if self._is_below(self.stopping_loss, _NEXT_TO_NO_LOSS) and not self.is_early:
            found.append(
                f"You can stop testing: all that is left to learn is worth under "
                f"{_NEXT_TO_NO_LOSS:.1%} of the reward to come."
            )
        return found

    def plan_in_words(self, names: Sequence[str]) -> str:
        """The `stopping_plan`, such as "70% Sale, 30% News"."""
        total = sum(self.stopping_plan)
        shares = sorted(zip(self.stopping_plan, names, strict=True), key=lambda each: -each[0])
        shown = [f"{pulls / total:.0%} {name}" for pulls, name in shares if pulls >= total / 200]
        return ", ".join(shown)

    def _is_below(self, amount: Estimated, share: float) -> bool:
        return amount.value + 2 * amount.se <= share * abs(self.reward)

    def _untold(self, rival: str) -> str:
        return f"The gain over {rival} cannot be told from the noise of {self.runs:,} runs."


def of(
    rest: Bandit, ahead: Bandit, blind_beliefs: np.ndarray, best: Chooser | None, control: Control
) -> Prospects:
    """Three policies play the `rest` on the same draws. Without the `best`, the planner is ours.

    `ahead` has the trends from beyond the pending pulls, and one batch. Thompson sampling starts
    from the `blind_beliefs`.
    """
    if best is None:
        rest = _with_fewer_rounds(rest)
    choosers = [
        best or PLANNER.in_batches(rest, _PACE),
        compatibility.in_runs(POLICIES["round-robin"], rest),
        compatibility.in_runs(POLICIES["thompson"], replace(rest, priors=blind_beliefs)),
    ]
    one_round = sum((each.effort.in_a_run for each in choosers), rates.BATCH_CELL * (3 * rest.arms))
    affordable = _SECONDS_OF_RUNS / (one_round * len(rest.schedule.rounds)).seconds()
    runs = int(np.clip(affordable, _FEWEST_RUNS, _MOST_RUNS))
    environment = Environment(assumed=rest, paying=rest, means=None)
    jobs = [Simulating("advice", environment, each, runs=runs, seed=_SEED) for each in choosers]
    weights = [needs.of(job).work.seconds() for job in jobs]
    stopping, *playing = control.side_by_side([_SECONDS_OF_DRAWS, *weights])
    own, even, thompson = map(_rewards, jobs, playing)
    plan, losses = _stopping(ahead, stopping)
    return Prospects(
        reward=float(own.mean()),
        gain_over_even=Estimated.mean_of(own - even),
        gain_over_thompson=Estimated.mean_of(own - thompson),
        stopping_loss=Estimated.mean_of(losses),
        stopping_plan=tuple(plan.tolist()),
        runs=runs,
        has_trend=bool(np.ptp(ahead.trends) > 0),
    )


def most_work(arms: int, rounds: int) -> Work:
    """About what `of` takes, without reading any trend."""
    plans = min(rounds, 2 * _PACE.fewest_plans)
    one_run = rates.PLANNED_ARM * (arms * plans * max(20, 2 * arms))
    runs = np.clip(_SECONDS_OF_RUNS / one_run.seconds(), _FEWEST_RUNS, _MOST_RUNS)
    return (one_run * runs).shared_among(threads.count())


def _with_fewer_rounds(rest: Bandit) -> Bandit:
    """Merging rounds makes every policy adapt later, and so the gains a little smaller."""
    schedule = rest.schedule
    merged = math.ceil(len(schedule.rounds) / _MOST_ROUNDS)
    if merged == 1:
        return rest
    fewer = replace(schedule, batch=schedule.batch * merged, delay=schedule.delay // merged)
    return replace(rest, batches=fewer)


def _rewards(job: Simulating, control: Control) -> np.ndarray:
    """[run]."""
    rounds = len(job.bandit.schedule.rounds)
    arenas = simulation.play(job, lambda cohort, _means: np.zeros((rounds, len(cohort))), control)
    return np.concatenate([arena.runs.reward for arena in arenas])


def _stopping(ahead: Bandit, control: Control) -> tuple[np.ndarray, np.ndarray]:
    """The best plan [arm] for the expected means, and its loss [draw] against each oracle."""
    pulls = np.zeros((1, ahead.arms))
    batch_allocation.allocate(ahead, ahead.outcome.means_of(ahead.priors)[None], pulls)
    plan = pulls[0].astype(int)

    affordable = (
        _SECONDS_OF_DRAWS / (rates.ALLOCATION_STEP * batch_allocation.steps(ahead)).seconds()
    )
    count = int(np.clip(affordable, _FEWEST_DRAWS, _MOST_DRAWS))
    means = ahead.outcome.draw_means(ahead.priors, runs=count, seed=_SEED)

    def oracles(first: int) -> np.ndarray:
        control.check()
        some = means[first : first + _DRAWS_A_TASK]
        return batch_allocation.allocate(ahead, some, np.empty((0, 0)))[0]

    best = np.concatenate(threads.parallel(oracles, range(0, count, _DRAWS_A_TASK)))
    control.report(1)
    return plan, np.maximum(best - (means * ahead.trend_sums(plan)).sum(axis=1), 0)

"""`evaluate`: runs each policy by its plan and gathers the curves in one dataset."""

from collections.abc import Sequence
from threading import Event
from typing import TYPE_CHECKING

from trendbandits.backends.base import Backend
from trendbandits.backends.choice import Ran
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.jobs import Simulating, Walking
from trendbandits.evaluation import curves, datasets, oracle
from trendbandits.evaluation import spread as spreads
from trendbandits.evaluation.curves import Curves
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.plan import Plan, RequestPlanner
from trendbandits.evaluation.request import Request
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.policies import AnyPolicy, find, listed_once
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import xarray as xr


def evaluate(
    problem: Problem,
    policies: Sequence[AnyPolicy],
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    seed: int = 0,
    backend: str = "auto",
    true_trends: Trend | Sequence[Trend] | None = None,
    spread: bool = False,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """The regret, reward, μ_g and pulls of each of the `policies` on a `problem`, by round.

    `means` has each arm's true mean, and None draws them from the priors. The policies plan with
    the problem's trends, but `true_trends` pay if they are given: one for all arms, or one for
    each. `method` is "exact", "simulate", or "auto" for exact where that is affordable. A
    simulation has so many `runs`, and the same `seed` gives the same numbers. `backend` is "cpu",
    "gpu", or "auto" to let the size of the job decide. `progress` is called with the share done,
    from any thread. `cancel` is a `threading.Event`, and setting it raises `Cancelled`.

    A policy is one of three things:

    - The name of a built-in policy, such as "optimal", "fh-gittins", "planner" or "thompson".
      Settings follow the name, as in "ucb1:c=1". An unknown name is refused with the list of all.
    - A function that takes `arms` and returns their scores, of which the highest is pulled. `arms`
      holds many states at once, in the arrays `pulls`, `successes`, `failures`, `alpha`, `beta`,
      `posterior_mean`, `next_payout` and `payout_ahead` (the trend's sum over the rounds left). It
      also has the numbers `round`, `remaining` and `arm_count`, and a seeded generator `rng`. An
      untried arm that scores NaN is pulled first. In batches, `pending` counts the pulls whose
      outcomes have not come. Gaussian arms have no `successes`, `failures`, `alpha` or `beta`, so
      use `totals`, `noise` and `posterior_sd`.
    - An object with a memory, which is always simulated. It has the methods `start(arms)`,
      `score(arms)` and `observe(pulled, rewards)`, whose arrays go by [run, arm] or by [run]. In
      batches it needs `observe_batch(pulls, rewards)`, which gets sums by [run, arm].

    The result is an `xarray.Dataset`. In batches it has a `round` at the end of each `batch`.

    - `reward`, by policy and round, is the expected total so far. `regret` is how far that falls
      short of an oracle that knows the means.
    - `greedy_gain` is μ_g: the expected true mean of the arm that looks best after the round.
    - `pulls`, by policy, round and arm, are the expected pulls so far. `oracle_pulls`, by round and
      arm, are the oracle's.
    - `regret_se`, `reward_se` and `greedy_gain_se` are standard errors. `behind` is each policy's
      final regret less the leader's, and `behind_se` is its standard error, paired run by run.
      These five appear only if a policy is simulated.
    - `method` and `oracle` say how each policy's curve and its oracle were found. `device` says
      what ran it, and `device_note` why the GPU did not. `caveat` is empty unless "optimal" is only
      near the optimum.

    `spread=True` adds how single runs vary, and `spread_method` says how that was found:

    - `reward_sd` is the standard deviation of the final reward, and `regret_p95` is the 95th
      percentile of the final regret.
    - `wrong_pick` is the chance that the arm which looks best at the end is not the best.
      `pick_bias` is how far that arm's observed rate lies above its true mean, on average.
    - `regret_quantile` has five quantiles of the regret by round.
    - `regret_mass` is the chance of each final regret in `regret_bins`, and `pulls_mass` is the
      chance of each arm's final pulls in `pulls_bin`.

    >>> import trendbandits as tb
    >>> gear = tb.Problem([tb.Arm(tb.trends.Gear(on=6, off=6))] * 2, horizon=18)
    >>> result = tb.evaluate(gear, ["optimal", "fh-gittins"], means=(0.45, 0.6))
    >>> result["regret"].sel(round=18).values.round(4).tolist()
    [0.6662, 0.8801]
    >>> def farsighted(arms):
    ...     return arms.posterior_mean * arms.payout_ahead
    >>> tb.evaluate(gear, [farsighted])["method"].sel(policy="farsighted").item()
    'exact'
    """
    request = Request(
        problem=problem,
        means=means,
        method=method,
        runs=runs,
        seed=seed,
        backend=backend,
        true_trends=true_trends,
        spread=spread,
    )
    return answer(request, policies, Control(progress, cancel))


def answer(request: Request, policies: Sequence[AnyPolicy], control: Control) -> "xr.Dataset":
    """What `evaluate` returns for a request."""
    return datasets.with_gaps(answer_by_run(request, policies, control))


def answer_by_run(
    request: Request, policies: Sequence[AnyPolicy], control: Control
) -> "xr.Dataset":
    """With each simulated run's final regret, so that `gaps` can compare separate answers."""
    planner = RequestPlanner(request)
    chosen = [find(policy) for policy in listed_once(policies)]
    plans = planner.together(chosen)
    spread_plans = [planner.for_spread(policy) for policy in chosen] if request.spread else []
    groups = _groups(plans)

    group_seconds = [sum(plans[number].seconds for number in group) for group in groups]
    spread_seconds = [plan.seconds for plan in spread_plans]
    oracle_control, curves_control, spread_control = control.side_by_side(
        [plans[0].oracle_seconds, sum(group_seconds), sum(spread_seconds)]
    )
    group_controls = curves_control.side_by_side(group_seconds)
    spread_controls = spread_control.side_by_side(spread_seconds)

    best = oracle.oracle(planner.environment, oracle_control)
    oracle_control.report(1)
    found: dict[int, Ran[Curves]] = {}

    def run_group(place: int) -> None:
        group = groups[place]
        own_control = group_controls[place]

        def on(backend: Backend) -> list[Curves]:
            return _curves([plans[number].job for number in group], backend, best, own_control)

        def without_the_card() -> list[Curves]:
            """Walks that only a card affords are planned again, and so are simulated."""
            jobs = [planner.one(chosen[number]).job for number in group]
            return _curves(jobs, CPU, best, own_control)

        placement = plans[group[0]].placement
        results, device, note = placement.run(on, instead=without_the_card, control=own_control)
        for number, result in zip(group, results, strict=True):
            found[number] = Ran(result, device, note)

    def run_spread(number: int) -> spreads.Spread:
        return spreads.of(spread_plans[number].job, best, spread_controls[number])

    longest_first = sorted(range(len(groups)), key=lambda place: -group_seconds[place])
    threads.parallel(run_group, longest_first)
    ran = [found[number] for number in range(len(chosen))]
    result = datasets.of_curves(chosen, ran, planner.environment.assumed, best)
    if not request.spread:
        return result
    return datasets.with_spread(result, threads.parallel(run_spread, range(len(chosen))))


def _groups(plans: Sequence[Plan]) -> list[list[int]]:
    """The numbers of the policies that go to their back end together."""
    sharing = [number for number, plan in enumerate(plans) if plan.shares_a_walk]
    groups = [[number] for number in range(len(plans)) if number not in sharing]
    if sharing:
        groups.append(sharing)
    return groups


def _curves(
    jobs: Sequence[Walking | Simulating], backend: Backend, best: Oracle, control: Control
) -> list[Curves]:
    walkings = [job for job in jobs if isinstance(job, Walking)]
    if len(walkings) == len(jobs):
        sums = backend.walk(walkings, control)
        return [curves.of_walk(job, own, best) for job, own in zip(walkings, sums, strict=True)]

    found = []
    for job, part in zip(jobs, control.side_by_side([1] * len(jobs)), strict=True):
        if isinstance(job, Walking):
            found += _curves([job], backend, best, part)
        else:
            groups = backend.simulate(job, oracle.for_runs(job, best, part), part)
            found.append(curves.of_runs(job, groups, best))
    return found

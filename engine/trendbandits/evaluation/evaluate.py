"""`evaluate`: runs each policy by its plan and gathers the curves in one dataset."""

from collections.abc import Sequence
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from trendbandits import backends
from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.evaluation import exact, simulation
from trendbandits.evaluation.environment import Curves, Environment
from trendbandits.evaluation.oracle import Oracle, oracle
from trendbandits.evaluation.plan import Plan, plan_in
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import RunCount, Seed, checked
from trendbandits.policies import find
from trendbandits.policies.base import Policy
from trendbandits.policies.scoring import ScoreFunction
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import xarray as xr


def evaluate(
    problem: Problem,
    policies: Sequence[str | ScoreFunction],
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    seed: int = 0,
    backend: str = "auto",
    true_trends: Trend | Sequence[Trend] | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """Regret, reward, μ_g and pulls of each policy, by round.

    A policy is a built-in's name or a function that scores `ArmStates`. `means=None` draws the
    means from the priors. `true_trends`, one for all arms or one each, pay in place of the trends
    that the policies assume. `method` is "exact", "simulate", or "auto" for exact where affordable.
    """
    environment = Environment.of(problem, means, true_trends)
    chosen = _choose(policies)
    runs, seed = checked("runs", RunCount, runs), checked("seed", Seed, seed)
    backend = checked("backend", backends.Choice, backend)
    if backend == "gpu":
        backends.require_gpu()
    plans = [plan_in(environment, policy, method, runs) for policy in chosen]
    control = Control(progress, cancel)
    controls = control.side_by_side([plan.seconds for plan in plans])
    best = oracle(environment, control.silent())

    def run(number: int) -> tuple[Curves, str, str]:
        policy, plan = chosen[number], plans[number]

        def job(device: Backend) -> Curves:
            return _curves(environment, policy, plan, runs, seed, best, device, controls[number])

        if policy.on_gpu:
            return backends.run_on(backend, job, plan.seconds, plan.bytes, problem.horizon)
        return job(CPU), CPU.name, "" if backend == "cpu" else f"{policy.title} has no GPU version"

    longest_first = sorted(range(len(chosen)), key=lambda number: -plans[number].seconds)
    done = dict(zip(longest_first, threads.parallel(run, longest_first), strict=True))
    curves, devices, notes = zip(*(done[number] for number in range(len(chosen))), strict=True)
    labels = {
        "method": [plan.method for plan in plans],
        "oracle": [curve.oracle for curve in curves],
        "device": list(devices),
        "device_note": list(notes),
    }
    return _dataset([policy.name for policy in chosen], curves, labels, best)


def _choose(policies: Sequence[str | ScoreFunction]) -> list[Policy]:
    listed = [policies] if isinstance(policies, str) or callable(policies) else policies
    chosen = [find(policy) for policy in listed]
    if not chosen:
        raise ValueError("policies: choose at least one")
    if len({policy.name for policy in chosen}) < len(chosen):
        raise ValueError(
            "policies: two have the same name; list each once, and name functions apart"
        )
    return chosen


def _curves(
    environment: Environment,
    policy: Policy,
    plan: Plan,
    runs: int,
    seed: int,
    best: Oracle,
    backend: Backend,
    control: Control,
) -> Curves:
    bandit = environment.assumed
    preparing, playing = control.part(0, plan.preparing), control.part(plan.preparing, 1)
    if plan.method == "exact":
        player = policy.player(bandit, backend, preparing)
        return exact.curves(
            environment, environment.kinds_under(policy), player, best, backend, playing
        )
    player_for = policy.simulated(bandit, backend, preparing, seed)
    return simulation.curves(environment, player_for, runs, seed, best, backend, playing)


def _dataset(
    names: list[str], curves: Sequence[Curves], labels: dict[str, list[str]], best: Oracle
) -> "xr.Dataset":
    import xarray as xr

    horizon, arms = best.pulls.shape
    variables: dict[str, Any] = {}
    for name, first in curves[0].values.items():
        dimensions = ("policy", "round", "arm")[: first.ndim + 1]
        variables[name] = dimensions, np.array([curve.values[name] for curve in curves])
    for name in dict.fromkeys(name for curve in curves for name in curve.standard_errors):
        errors = [curve.standard_errors.get(name, np.zeros(horizon)) for curve in curves]
        variables[f"{name}_se"] = ("policy", "round"), np.array(errors)
    variables["oracle_pulls"] = ("round", "arm"), best.pulls.copy()
    coordinates = {"policy": names, "round": np.arange(1, horizon + 1), "arm": np.arange(arms)}
    by_policy = {name: ("policy", values) for name, values in labels.items()}
    return xr.Dataset(variables, {**coordinates, **by_policy})

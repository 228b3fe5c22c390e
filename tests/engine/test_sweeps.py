"""Sweeps, here and on worker processes."""

import socket
from contextlib import suppress
from threading import Event

import numpy as np
import psutil
import pytest

import trendbandits as tb
from cases import plan
from trendbandits.runtime.control import Control
from trendbandits.sweeps import cluster
from trendbandits.sweeps.axes import with_axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.journal import sweep_csv
from trendbandits.sweeps.points import run_point
from trendbandits.sweeps.run import dataset, stream

GEAR = tb.Arm(tb.trends.Gear(2, 2))
FLAT = tb.Arm(tb.trends.Constant(0.7))
BASE = tb.Scenario(
    problem=tb.Problem([GEAR, FLAT], 8),
    means=(0.4, 0.6),
    policies=("optimal", "greedy", "thompson"),
    runs=50,
    seed=3,
)


@pytest.mark.parametrize("method", ["auto", "simulate"])
def test_each_point_equals_its_standalone_run(method):
    result = tb.sweep(BASE.replace(method=method), "off=0:4:2", "mean@2=0.1:0.5:3")
    assert result["regret"].dims == ("policy", "off", "mean@2")
    for off in (0, 4):
        for mean in (0.1, 0.3, 0.5):
            problem = tb.Problem([tb.Arm(tb.trends.Gear(2, off)), FLAT], 8)
            alone = tb.evaluate(problem, BASE.policies, (0.4, mean), method, runs=50, seed=3)
            last = alone.sel(round=8)
            point = result.sel({"off": off, "mean@2": mean})
            assert point["regret"].values.tolist() == last["regret"].values.tolist()
            assert point["method"].values.tolist() == last["method"].values.tolist()
            np.testing.assert_allclose(
                point["loss"], last["regret"] - last["regret"][0], atol=1e-12
            )
            assert last["regret"].idxmin().item() in point["winner"].item().split(" = ")


def test_the_loss_of_a_simulated_policy_is_not_its_luck():
    problem = tb.Problem([tb.Arm(prior=(0.5, 0.5))] * 2, 60)
    scenario = tb.Scenario(problem=problem, policies=["optimal", "thompson"], seed=1)
    point = tb.sweep(scenario, "horizon=2:60:2").sel(horizon=60)
    loss = point["loss"].values
    error = point["loss_se"].values
    assert (loss[0], error[0]) == (0, 0)
    assert abs(loss[1] - 0.73) < 2 * error[1] < 0.11


@pytest.mark.parametrize(
    ("policies", "axes"),
    [
        (["fh-gittins"], ["horizon=10:10000:200"]),
        (["optimal", "ucb1"], ["mean@1=0.1:0.9:2", "horizon=5:600:40"]),
        (["optimal", "thompson"], ["off=0:4:5"]),
    ],
)
def test_the_estimate_is_near_the_sum_over_all_points(policies, axes):
    grid = Grid(with_axes(BASE.replace(policies=policies), axes))
    total = 0
    for s in map(grid.at, range(grid.size)):
        plans = []
        for name in policies:
            with suppress(ValueError):
                plans.append(plan(s.problem, name, s.means, runs=s.runs))
        total += sum(p.seconds for p in plans) + max((p.oracle_seconds for p in plans), default=0)
    assert 0.8 * total < grid.seconds() < 2 * total


def test_points_that_have_not_run_say_so():
    grid = Grid(with_axes(BASE, ["off=0:4:2"]))
    found = {1: run_point(grid, 1)}
    result = dataset(grid, found).sel(policy="greedy")
    assert result["note"].values.tolist() == ["not run", ""]
    assert np.isnan(result["loss"].values).tolist() == [True, False]
    assert result["off"].attrs["long_name"] == "Length of the gap"
    assert sweep_csv(grid, found).count("not run") == len(grid.policies)


def test_horizon_and_priors_vary():
    grid = Grid(with_axes(BASE, ["horizon=1:3:9", "Beta@1 = 2:4:2"]))
    assert grid.values == ((1, 2, 3), (2, 4))
    assert grid.at(3).problem == tb.Problem([tb.Arm(GEAR.trend, (1, 4)), FLAT], 2)
    assert [arm.prior for arm in Grid(with_axes(BASE, ["alpha=3:4"])).at(0).problem.arms] == [
        (3, 1)
    ] * 2


def test_equal_policies_tie():
    result = tb.sweep(BASE.replace(policies=["greedy", "ucb1"]), "horizon=1:2:2")
    assert set(result["winner"].values) == {"greedy = ucb1"}


def test_a_point_out_of_reach_is_reported_and_the_rest_go_on():
    crowd = tb.Scenario(problem=tb.Problem([FLAT] * 6, 2), means=[0.5] * 6, runs=2)
    result = tb.sweep(crowd.replace(policies=["optimal", "greedy"]), "horizon=2:400:2")
    assert np.isnan(result["regret"].values).tolist() == [[False, True], [False, False]]
    assert "memory" in result["note"].sel(policy="optimal", horizon=400).item()
    assert result["winner"].sel(horizon=400) == "greedy"


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ([], "nothing to vary"),
        (["scale=1:2"], "no “Pulls to learn” .scale. to vary; choose “Pulls before the gap”"),
        (["on@2=1:2"], "arm 2 has no “Pulls before the gap”"),
        (["mean@3=0:1"], "only 2 arms"),
        (["mean@0=0:1"], "arms count from 1"),
        (["mean=0:1.5"], "mean cannot be 1.5"),
        (["horizon=5:1"], "above the first"),
        (["horizon=1:x"], "horizon.last"),
        (["on=1:9:51", "off=1:9:50"], "2,550 points are more than 2,500"),
        (["mean=0:1", "mean@1=0:1"], "both vary mean"),
    ],
)
def test_bad_axes_are_refused(axes, message):
    with pytest.raises(ValueError, match=message):
        tb.sweep(BASE, *axes)


def test_a_sweep_reports_progress_and_can_be_cancelled():
    cancel = Event()
    shares = []

    def progress(share):
        shares.append(share)
        if share >= 0.5:
            cancel.set()

    with pytest.raises(tb.Cancelled):
        tb.sweep(BASE, "horizon=1:4:4", progress=progress, cancel=cancel)
    assert shares == [0, 0.25, 0.5]


@pytest.mark.slow
def test_a_cluster_gives_the_same_points_though_a_worker_is_killed():
    dask = pytest.importorskip("dask")
    distributed = pytest.importorskip("distributed")
    grid = Grid(with_axes(BASE.replace(policies=["greedy"]), ["mean@1=0:1:60"]))
    expected = list(stream(grid, control=Control()))
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "2s"})  # with the dead
    options["memory_limit"] = 1e9
    with impatient, distributed.LocalCluster(host="127.0.0.1", **options) as workers:
        large = BASE.replace(policies=["optimal"], method="exact")
        result = tb.sweep(large, "horizon=2:900:2", scheduler=workers.scheduler_address)
        assert "630 MB is at hand" in result["note"].values[0, 1]  # refused, not killed by Dask

        class Hopeful:  # defined here, so that the workers can only have it by value
            start = observe = lambda *_: None

            def score(self, arms):
                return arms.rng.beta(arms.alpha + 1, arms.beta)

        own = {"policies": [Hopeful(), lambda arms: arms.posterior_mean]}
        result = tb.sweep(BASE, "horizon=4:8:2", scheduler=workers.scheduler_address, **own)
        assert result.equals(tb.sweep(BASE, "horizon=4:8:2", **own))
        assert result["method"].values.tolist() == [["simulate"] * 2, ["exact"] * 2]
        found = []
        victim = None
        for point in stream(grid, control=Control(), scheduler=workers.scheduler_address):
            found.append(point)
            if victim is None:
                busy = max(workers.scheduler.workers.values(), key=lambda w: len(w.processing))
                assert busy.processing
                victim = psutil.Process(busy.pid)
                victim.kill()
        assert not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE
    assert sorted(found, key=lambda point: point.number) == expected


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ValueError, match="no Dask scheduler answers"):
            tb.sweep(BASE, "horizon=1:2", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")

"""Choosing the device, falling back, the pipeline, and the stand-in's own strictness."""

import runpy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import trendbandits as tb
from cases import flat
from gpu import device, stand_in
from trendbandits import backends
from trendbandits.backends import gpu
from trendbandits.policies import POLICIES
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control

PROBLEM = flat(2, 12)


@pytest.fixture
def eager(card, monkeypatch):
    """Makes "auto" find every job large enough."""
    for name in "_SECONDS_TO_OPEN", "_SECONDS_A_JOB", "_SECONDS_A_ROUND":
        monkeypatch.setattr(backends, name, 0)
    return card


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_auto_opens_the_card_only_for_a_job_that_gains(card):
    def device_for(seconds, rounds=0):
        return backends.run_on("auto", lambda _: None, seconds, 0, rounds)[1]

    solution = tb.solve(PROBLEM)
    assert (solution.device, backends._gpu) == ("cpu", None)
    assert "too small" in solution.device_note
    assert [device_for(1), device_for(5, rounds=10_000), backends._gpu] == ["cpu", "cpu", None]
    assert [device_for(5), device_for(1), device_for(0.01)] == [stand_in.NAME] * 2 + ["cpu"]
    assert tb.solve(PROBLEM, "cpu").device_note == ""


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("cupy", "CuPy is not installed"),
        ("driver", "cudaErrorInsufficientDriver"),
        ("memory", "optimal policy needs .* of memory and Pretend H100 has"),
        ("memory midway", "ran out of memory"),
        ("compiler", r"failed \(no such architecture\)"),
    ],
)
def test_auto_falls_back_and_gpu_refuses_with_the_reason(eager, monkeypatch, fault, reason):
    def progress(share):
        if fault == "memory midway" and share < 1:
            eager.capacity = 0 if share else device.CAPACITY
        else:
            eager.capacity = device.CAPACITY

    if fault == "cupy":
        monkeypatch.setitem(sys.modules, "cupy", None)
    elif fault == "driver":
        error = stand_in.CUDARuntimeError("cudaErrorInsufficientDriver: CUDA driver version")
        monkeypatch.setattr(stand_in.cuda.runtime, "getDeviceProperties", raising(error))
    elif fault == "memory":
        monkeypatch.setattr(stand_in.cuda.runtime, "memGetInfo", lambda: (1000, eager.capacity))
    elif fault == "compiler":
        error = stand_in.CompileException("no such architecture\nand more")
        monkeypatch.setattr(stand_in.RawModule, "get_function", raising(error))
    solution = tb.solve(PROBLEM, progress=progress)
    assert (solution.device, solution.value) == ("cpu", tb.solve(PROBLEM, "cpu").value)
    with pytest.raises(ValueError, match=f"backend: .*{reason}.*'cpu'") as refusal:
        tb.solve(PROBLEM, "gpu", progress=progress)
    assert solution.device_note
    assert solution.device_note in str(refusal.value)


def test_a_policy_without_a_gpu_version_says_so_and_still_needs_the_gpu(card, monkeypatch):
    result = tb.evaluate(PROBLEM, ["thompson", "greedy"], backend="gpu")
    assert result["device"].values.tolist() == ["cpu", stand_in.NAME]
    assert result["device_note"].values.tolist() == ["Thompson sampling has no GPU version", ""]
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(backends, "_gpu", None)
    with pytest.raises(ValueError, match="CuPy is not installed"):
        tb.evaluate(PROBLEM, ["thompson"], backend="gpu")


def test_the_card_solves_what_the_host_cannot_hold_unless_the_policy_is_kept(card, monkeypatch):
    expected = tb.solve(PROBLEM, "cpu").value
    monkeypatch.setattr(memory, "budget", lambda: 1000)
    solution = tb.solve(PROBLEM, keep_policy=False)
    assert (solution.device, solution.value) == (stand_in.NAME, pytest.approx(expected))
    with pytest.raises(ValueError, match="keeping the optimal policy needs"):
        tb.solve(PROBLEM, "gpu")


def test_jobs_that_do_not_fit_together_take_turns_and_can_stop_waiting(card):
    on_card, cancel = backends.open_gpu(), threading.Event()

    def large_job(control):
        with on_card.reserve(0.6 * card.capacity, "a job", control):
            return True

    cancel.set()
    with ThreadPoolExecutor(1) as pool:
        with on_card.reserve(0.6 * card.capacity, "a job", Control()):
            with pytest.raises(tb.Cancelled):
                large_job(Control(cancel=cancel))
            waiting = pool.submit(large_job, Control())
        assert waiting.result()


@pytest.mark.parametrize(("idle_bytes", "given_back"), [(1e8, False), (2e9, True)])
def test_a_large_pool_is_given_back_after_the_job(card, monkeypatch, idle_bytes, given_back):
    pool = Mock(["free_bytes", "free_all_blocks"], **{"free_bytes.return_value": idle_bytes})
    monkeypatch.setattr(stand_in, "get_default_memory_pool", lambda: pool)
    tb.solve(flat(2, 2), "gpu")
    assert pool.free_all_blocks.called == given_back


def test_a_stage_is_queued_before_the_policy_of_the_last_is_copied_out_on_another_stream(card):
    tb.solve(flat(2, 3), "gpu")
    order = [(what, on.non_blocking) for on, what in card.log if what[:3] in ("ind", "wri")]
    stage, copy = ("induct_and_keep", False), ("write_runs", True)
    assert order == [stage, stage, copy, stage, copy, copy]
    on_main_stream = [what for on, what in card.log if on is device.NULL and "get" in what]
    assert on_main_stream == ["get 8"] * 2  # the probe and the value


def test_simulation_copies_nothing_back_between_rounds(card):
    def copies(horizon):
        card.log.clear()
        names = [name for name, policy in POLICIES.items() if policy.on_gpu]
        tb.evaluate(flat(2, horizon), names, (0.4, 0.6), "simulate", runs=3, backend="gpu")
        return sum(on is device.NULL and "get" in what for on, what in card.log)

    backends.open_gpu()
    assert copies(2) == copies(6) > 0


@pytest.mark.parametrize(
    "job",
    [
        lambda **options: tb.solve(PROBLEM, "gpu", **options),
        lambda **options: tb.GittinsTable(tb.Arm(), 6, "gpu", **options),
        lambda **options: tb.evaluate(PROBLEM, ["ucb1"], None, "exact", backend="gpu", **options),
        lambda **options: tb.evaluate(
            PROBLEM, ["ucb1"], None, "simulate", backend="gpu", **options
        ),
    ],
)
def test_progress_rises_to_one_and_cancel_stops(card, job):
    shares, cancel = [], threading.Event()
    with pytest.raises(tb.Cancelled):
        job(progress=lambda _: cancel.set(), cancel=cancel)
    assert backends.open_gpu()._reserved == []
    job(progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


def test_the_benchmark_checks_and_then_times(card, monkeypatch, capsys):
    main = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gpu.py"))["main"]
    monkeypatch.setitem(main.__globals__, "POLICIES", {"ucb1": POLICIES["ucb1"]})
    card.capacity = 1e7
    assert main(["2x20", "4x100", "--check-horizon=4"]) == 0
    *_, timed, too_large = capsys.readouterr().out.splitlines()
    assert timed.endswith(f"{tb.solve(flat(2, 20)).value:.10f}  agrees")
    assert "of memory" in too_large
    monkeypatch.setattr(gpu.Gpu, "split_ties", lambda self, scores: self.xp.full(scores.shape, 0.3))
    assert main(["--check-horizon=4"]) == 1
    assert "WRONG" in capsys.readouterr().out


def test_the_stand_in_refuses_what_would_fail_on_a_card(card):
    on_card, scores = backends.open_gpu(), stand_in.zeros((4, 2))
    for mistake in (
        lambda: np.asarray(scores),
        lambda: np.maximum(np.ones(2), scores),
        lambda: scores * np.ones(2),
        lambda: on_card.launch("split_ties", 2, 4, np.zeros((4, 2)), 4),
        lambda: on_card.launch("split_ties", 2, 4, scores, np.int32(4)),
        lambda: on_card.launch("split_ties", 2, 4, scores, 4.0),
        lambda: on_card.launch("split_ties", 2, 4, scores.astype(np.float32), 4),
        lambda: on_card.launch("split_ties", 2, 2, scores[::2], 2),
        lambda: on_card.launch("split_ties", 2, 4, scores),
    ):
        with pytest.raises(TypeError):
            mistake()
    with pytest.raises(stand_in.CUDADriverError):
        on_card.launch("split_ties", 2, 2**38, scores, 4)
    with on_card.copying, pytest.raises(AssertionError, match="races"):
        scores.get()

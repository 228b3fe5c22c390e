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
from cases import flat, plan
from gpu import device, stand_in
from trendbandits.backends import choice
from trendbandits.backends.base import Optimum
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.gpu import card as card_module
from trendbandits.backends.gpu import device as card_device
from trendbandits.backends.gpu import sliding
from trendbandits.backends.gpu.backend import Gpu
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.jobs import Needs, Solving
from trendbandits.kernels import counting, cuda, scores
from trendbandits.mistakes import plan as mistakes_plan
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import cache, memory, pace
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Unit, Work

PROBLEM = flat(2, 12)
PAPER = ["optimal", "fh-gittins", "ucb1", "kl-ucb", "a-ucb", "modified-ucb", "modified-kl-ucb"]


@pytest.fixture
def measured_machine(card, monkeypatch):
    """As in docs/gpu.md: an H100 that is open, beside 16 cores."""
    monkeypatch.setenv("TRENDBANDITS_THREADS", "16")
    monkeypatch.setattr(pace, "slowness", lambda: 1.0)
    choice.open_ahead()
    for arms in 3, 4, 10:
        choice.open_gpu()._trusted.add(arms)


def traffic(card, job):
    """The launches, and the copies and waits."""
    choice.open_gpu()
    cache.clear()
    card.log.clear()
    job()
    copies = sum(what.split()[0] in ("put", "get", "wait") for _, what in card.log)
    return len(card.log) - copies, copies


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_auto_opens_the_card_only_for_a_job_that_gains(card, monkeypatch):
    second = Work({Unit("second", seconds=1): 1})

    def device_for(seconds, card_seconds=0.05):
        with monkeypatch.context() as patch:
            patch.setattr(CPU, "needs", lambda _job: Needs(second * seconds))
            patch.setattr(Gpu, "needs", lambda _self, _job: Needs(second * card_seconds))
            placement = choice.place(Solving(Bandit.of(PROBLEM), keep_policy=False), "auto")
        return placement.run(lambda _backend: None).device

    found = tb.solve(PROBLEM)
    assert (found.device, choice._gpu) == ("cpu", None)
    assert "too small" in found.device_note
    assert [device_for(1), choice._gpu] == ["cpu", None]
    assert [device_for(5), device_for(1), device_for(0.01)] == [stand_in.NAME] * 2 + ["cpu"]
    assert device_for(5, card_seconds=100) == "cpu"
    assert tb.solve(PROBLEM, "cpu").device_note == ""


@pytest.mark.usefixtures("measured_machine")
def test_auto_picks_the_device_that_measured_faster_and_allows_for_a_weak_card(monkeypatch):
    def on_card(arms, horizon, keep_policy=False):
        return tb.solve(flat(arms, horizon), keep_policy=keep_policy).device != "cpu"

    for backend in type(CPU), Gpu:
        monkeypatch.setattr(backend, "solve", lambda *_: Optimum(0.0, policy=[]))
    assert not on_card(2, 100)
    assert all([on_card(2, 400), on_card(3, 100), on_card(4, 50), on_card(2, 400, True)])
    assert plan(flat(2, 200), "ucb1", (0.4, 0.6), backend="auto").on_card
    assert plan(flat(10, 1000), "kl-ucb", runs=100_000, backend="auto").on_card
    choice.open_gpu().slowness = 60.0
    assert not on_card(2, 400)


@pytest.mark.usefixtures("measured_machine")
@pytest.mark.parametrize(("arms", "horizon"), [(2, 1000), (3, 150), (4, 60)])
def test_reach_follows_the_device(arms, horizon, monkeypatch):
    problem = flat(arms, horizon)
    means = np.linspace(0.4, 0.6, arms).tolist()
    monkeypatch.setattr(memory, "budget", lambda: 8e9)
    for name in PAPER:
        found = plan(problem, name, means, backend="auto")
        assert (found.method, found.on_card) == ("exact", True)
        assert found.seconds < 5
    assert plan(problem, "ucb1", means, backend="cpu").method == "simulate"
    assert mistakes_plan.plan(problem, backend="auto").on_card
    choice.open_gpu().device.capacity = 1e8
    assert plan(problem, "ucb1", means, backend="auto").method == "simulate"


def test_two_arms_and_4000_rounds_fit_a_card_of_80_gb(card, monkeypatch):
    bandit = Bandit.of(flat(2, 4000))
    on_card = choice.open_gpu().device
    assert 8 * sliding.length(bandit) < on_card.capacity < 2 * 8 * sliding.length(bandit) / 1.07
    on_card.capacity = 1.5 * 8 * counting.stage_lengths((0, 0), 139)[-1]
    card.peak = card.used
    assert tb.solve(flat(2, 140), "gpu", False).value == pytest.approx(
        tb.solve(flat(2, 140), "cpu").value
    )
    assert card.peak - card.used < on_card.capacity


def test_seven_policies_take_few_launches_and_hardly_a_copy_or_wait(card):
    problem = tb.Problem([tb.Arm(tb.trends.Learning())] * 2, 100)
    launches, copies = traffic(card, lambda: tb.evaluate(problem, PAPER, backend="gpu"))
    assert 100 < launches <= 8 * 100
    assert copies <= 100 / 10


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "thompson:parallel=1", "r-ed-ucb"])
def test_a_simulations_launches_do_not_grow_with_the_rounds(card, name):
    def simulate(horizon):
        tb.evaluate(flat(2, horizon), [name], (0.4, 0.6), "simulate", runs=20, backend="gpu")

    assert traffic(card, lambda: simulate(5)) == traffic(card, lambda: simulate(500)) == (2, 3)


def test_no_launch_outlasts_a_watchdog_and_a_long_job_waits_now_and_then(card, monkeypatch):
    monkeypatch.setattr(card_device, "LAUNCH_WORK", 1000)
    monkeypatch.setattr(card_module, "_WORK_BETWEEN_WAITS", 8000)
    states = tb.estimate(flat(2, 30)).states
    launches, waits = traffic(card, lambda: tb.solve(flat(2, 30), "gpu", False))
    assert launches >= states / 1000
    assert waits - 3 == states // 8000  # besides the arms, the tables and the value


def test_a_job_takes_the_room_of_cached_tables(card):
    on_card = choice.open_gpu().device
    tb.GittinsTable(tb.Arm(), 30, "gpu")
    assert card.used > 30_000
    with on_card.reserve(card.capacity - on_card.scratch - 10_000, "a job", Control()):
        assert card.used < 10_000


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("cupy", "CuPy is not installed"),
        ("driver", "cudaErrorInsufficientDriver"),
        ("memory", "optimal policy needs .* of memory and Pretend H100 has"),
        ("memory midway", "ran out of memory"),
        ("compiler", "no such architecture"),
        ("no compiler", "cannot compile .*libnvrtc"),
    ],
)
def test_auto_falls_back_and_gpu_refuses_with_the_reason(eager, monkeypatch, fault, reason):
    def progress(share):
        if fault == "memory midway" and share < 1:
            eager.capacity = 0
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
    elif fault == "no compiler":
        error = RuntimeError("Failure finding libnvrtc.so")
        monkeypatch.setattr(stand_in.RawModule, "get_function", raising(error))
    found = tb.solve(PROBLEM, progress=progress)
    assert (found.device, found.value) == ("cpu", tb.solve(PROBLEM, "cpu").value)
    eager.capacity = device.CAPACITY
    with pytest.raises(ValueError, match=f"backend: .*{reason}.*'cpu'") as refusal:
        tb.solve(PROBLEM, "gpu", progress=progress)
    assert found.device_note
    assert found.device_note in str(refusal.value)


def test_a_policy_without_a_gpu_version_says_so_and_still_needs_the_gpu(card, monkeypatch):
    result = tb.evaluate(PROBLEM, ["thompson", "greedy"], backend="gpu")
    assert result["device"].values.tolist() == ["cpu", stand_in.NAME]
    assert result["device_note"].values.tolist() == ["Thompson sampling has no GPU version", ""]
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(choice, "_gpu", None)
    with pytest.raises(ValueError, match="CuPy is not installed"):
        tb.evaluate(PROBLEM, ["thompson"], backend="gpu")


@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_a_score_that_cuda_does_not_know_stays_on_the_cpu(card, monkeypatch, method):
    monkeypatch.setattr(cuda, "SCORES", cuda.SCORES - {scores.KL})
    result = tb.evaluate(PROBLEM, ["kl-ucb", "ucb1"], method=method, backend="gpu")
    assert result["device"].values.tolist() == ["cpu", stand_in.NAME]
    assert result["device_note"].values.tolist() == ["KL-UCB has no GPU version", ""]


def test_a_policy_that_does_not_fit_the_card_runs_on_the_cpu_and_says_so(card):
    choice.open_gpu().device.capacity = 100
    result = tb.evaluate(PROBLEM, ["ucb1"], backend="gpu")
    assert (result["method"].item(), result["device"].item()) == ("exact", "cpu")
    assert result["device_note"].item() == "UCB1 does not fit the GPU's memory"
    errors = tb.gittins_errors(PROBLEM, backend="gpu")
    assert errors.attrs["device_note"] == "the map of errors does not fit the GPU's memory"


def test_walks_that_do_not_fit_together_take_turns(card):
    together = tb.evaluate(PROBLEM, PAPER[2:], backend="gpu")
    pushes = sum(what == "push" for _, what in card.log)
    one_walk = plan(PROBLEM, "ucb1", backend="gpu").bytes
    choice.open_gpu().device.capacity = 2.5 * one_walk
    card.log.clear()
    in_pairs = tb.evaluate(PROBLEM, PAPER[2:], backend="gpu")
    assert sum(what == "push" for _, what in card.log) == 3 * pushes
    assert in_pairs["regret"].values == pytest.approx(together["regret"].values)


def test_a_walk_that_only_a_card_affords_is_simulated_if_the_card_fails(eager, monkeypatch):
    monkeypatch.setattr("trendbandits.evaluation.plan._AFFORDABLE_STATES", 10)
    assert tb.evaluate(PROBLEM, ["ucb1", "greedy"])["method"].values.tolist() == ["exact"] * 2
    monkeypatch.setattr(CardDevice, "launch_tiles", raising(device.OutOfMemoryError()))
    result = tb.evaluate(PROBLEM, ["ucb1", "greedy"])
    assert result["method"].values.tolist() == ["simulate"] * 2
    assert set(result["device"].values) == {"cpu"}


def test_the_card_solves_what_the_host_cannot_hold_unless_the_policy_is_kept(card, monkeypatch):
    expected = tb.solve(PROBLEM, "cpu").value
    monkeypatch.setattr(memory, "budget", lambda: 1000)
    found = tb.solve(PROBLEM, keep_policy=False)
    assert (found.device, found.value) == (stand_in.NAME, pytest.approx(expected))
    with pytest.raises(ValueError, match="keeping the optimal policy needs"):
        tb.solve(PROBLEM, "gpu")


def test_jobs_that_do_not_fit_together_take_turns_and_can_stop_waiting(card):
    on_card = choice.open_gpu().device
    cancel = threading.Event()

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
    stage = ("induct_and_keep", False)
    copy = ("write_spans", True)
    assert order == [stage, stage, copy, stage, copy, copy]
    on_main_stream = [what for on, what in card.log if on is device.NULL and "get" in what]
    assert on_main_stream == ["get 16", "get 8"]  # the probe and the value


def test_a_walk_that_fails_on_the_card_is_done_again_on_the_cpu(eager, monkeypatch):
    expected = tb.evaluate(PROBLEM, PAPER, backend="cpu")
    monkeypatch.setattr(CardDevice, "launch_tiles", raising(device.OutOfMemoryError()))
    result = tb.evaluate(PROBLEM, PAPER)
    assert (result["regret"].values == expected["regret"].values).all()
    assert set(result["device_note"].values) == {"Pretend H100 ran out of memory"}


@pytest.mark.parametrize(
    "job",
    [
        lambda **options: tb.solve(PROBLEM, "gpu", **options),
        lambda **options: tb.gittins_errors(PROBLEM, backend="gpu", **options),
        lambda **options: tb.GittinsTable(tb.Arm(), 6, "gpu", **options),
        lambda **options: tb.evaluate(PROBLEM, ["ucb1"], None, "exact", backend="gpu", **options),
        lambda **options: tb.evaluate(
            PROBLEM, ["ucb1"], None, "simulate", backend="gpu", **options
        ),
    ],
)
def test_progress_rises_to_one_and_cancel_stops(card, job):
    shares = []
    cancel = threading.Event()
    with pytest.raises(tb.Cancelled):
        job(progress=lambda _: cancel.set(), cancel=cancel)
    assert choice.open_gpu().device._reservations.held == []
    job(progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(1)


def test_the_benchmark_checks_and_then_times(card, monkeypatch, capsys):
    main = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gpu.py"))["main"]
    card.capacity = 1e7
    assert main(["2x20", "4x100", "--check-horizon=4", "--shrink=50"]) == 0
    printed = capsys.readouterr().out
    assert f"{tb.solve(flat(2, 20)).value:.10f}  agrees" in printed
    assert "of memory" in printed
    assert printed.count(" met") + printed.count(" MISSED") >= 5
    monkeypatch.setattr(Gpu, "settle", lambda _self, _job, bounds, _control: np.zeros(len(bounds)))
    assert main(["--check-horizon=4"]) == 1
    assert "WRONG" in capsys.readouterr().out


def test_the_stand_in_refuses_what_would_fail_on_a_card(card):
    on_card = choice.open_gpu().device
    numbers = stand_in.zeros((4, 2))

    def probe(threads=4, **changes):
        arguments = {"numbers": numbers, "size": 4, "steps": 1} | changes
        on_card.launch("probe", arms=2, threads=threads, **arguments)

    probe()
    for mistake in (
        lambda: np.asarray(numbers),
        lambda: np.maximum(np.ones(2), numbers),
        lambda: numbers * np.ones(2),
        lambda: probe(numbers=np.zeros((4, 2))),
        lambda: probe(size=np.int32(4)),
        lambda: probe(size=4.0),
        lambda: probe(numbers=numbers.view(np.float32)),
        lambda: probe(numbers=numbers[::2], size=2),
        lambda: probe(misspelt=1),
        lambda: on_card.launch("probe", arms=2, threads=4, numbers=numbers),
    ):
        with pytest.raises(TypeError):
            mistake()
    with pytest.raises(stand_in.CUDADriverError):
        probe(threads=2**38)
    with on_card.copying, pytest.raises(AssertionError, match="races"):
        numbers.get()

"""A card that is wrong, slow, full or broken may cost time, but never a number."""

import threading
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import count

import pytest

import trendbandits as tb
from cases import flat, plan
from gpu import device, stand_in
from trendbandits.backends import choice
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.gpu import needs
from trendbandits.backends.gpu.backend import Gpu
from trendbandits.backends.jobs import Needs, Solving
from trendbandits.evaluation.plan import RequestPlanner
from trendbandits.evaluation.request import Request
from trendbandits.kernels import cuda
from trendbandits.mistakes import plan as mistakes_plan
from trendbandits.model.bandit import Bandit
from trendbandits.policies import find
from trendbandits.runtime import memory, rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Unit, Work

PROBLEM = flat(2, 12)
SECOND = Work({Unit("second", seconds=1): 1})
PATIENCE = 120  # seconds, after which a thread counts as stuck
ILLEGAL_ADDRESS = stand_in.CUDADriverError("CUDA_ERROR_ILLEGAL_ADDRESS: an illegal access", 700)


def launched(card):
    return {what for _, what in card.log} & set(cuda.kernel_names())


def fail_launches(monkeypatch, error):
    def fail(*_):
        raise copy(error)  # since the traceback of a shared error would keep the card's arrays

    monkeypatch.setattr(stand_in.Kernel, "__call__", fail)


@pytest.mark.parametrize("arms", [1, 2, 3, 4, 35])
def test_a_sound_card_is_checked_once_with_every_kernel(checked, arms):
    gpu = choice.open_gpu()
    gpu.make_ready(2, Control())
    if arms != 2:
        checked.log.clear()
        gpu.make_ready(arms, Control())
    assert set(cuda.kernel_names()) - launched(checked) <= {"probe", "bracket"}
    checked.log.clear()
    assert tb.solve(flat(arms, 2), "gpu", keep_policy=False).device == stand_in.NAME
    assert launched(checked) == {"induct"}


def test_with_kernels_that_do_nothing_auto_uses_the_cpu_and_gpu_refuses(checked, eager):
    checked.idle_kernels = cuda.kernel_names()
    found = tb.solve(PROBLEM, keep_policy=False)
    assert (found.device, found.value) == ("cpu", tb.solve(PROBLEM, "cpu").value)
    assert "failed its self-check: its solve for 2 arms" in found.device_note
    with pytest.raises(ValueError, match=r"backend: .*self-check.*restart.*'cpu'"):
        tb.solve(PROBLEM, "gpu")


@pytest.mark.parametrize("name", [name for name in cuda.kernel_names() if name != "probe"])
def test_the_self_check_notices_any_one_kernel_that_does_nothing(checked, name):
    checked.idle_kernels = (name,)
    with pytest.raises(ValueError, match="failed its self-check"):
        tb.solve(PROBLEM, "gpu")


@pytest.mark.parametrize(
    "job",
    [
        lambda: tb.solve(PROBLEM).device_note,
        lambda: tb.GittinsTable(tb.Arm(), 6).device_note,
        lambda: tb.gittins_errors(PROBLEM).attrs["device_note"],
        lambda: tb.evaluate(PROBLEM, ["ucb1"], method="exact")["device_note"].item(),
        lambda: tb.evaluate(PROBLEM, ["ucb1"], method="simulate", runs=5)["device_note"].item(),
    ],
)
def test_every_sort_of_job_waits_for_the_check(checked, eager, job):
    checked.idle_kernels = ("induct",)
    assert "failed its self-check" in job()


def test_a_small_error_in_the_kernels_for_three_arms_is_noticed(checked, eager, monkeypatch):
    source = cuda.source

    def miscompiled(arms):
        right = "#define TIE (1e-12)"
        assert right in source(arms)
        return source(arms).replace(right, "#define TIE (1e-3)" if arms == 3 else right)

    monkeypatch.setattr(cuda, "source", miscompiled)
    assert tb.solve(PROBLEM).device == stand_in.NAME
    assert "for 3 arms differs from the CPU's" in tb.solve(flat(3, 4)).device_note
    assert tb.solve(PROBLEM).device == "cpu"


def test_a_check_that_is_cancelled_or_short_of_memory_is_tried_again(checked):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(tb.Cancelled):
        tb.solve(PROBLEM, "gpu", cancel=cancel)
    checked.capacity = 1000
    with pytest.raises(ValueError, match="of memory"):
        tb.solve(PROBLEM, "gpu")
    checked.capacity = device.CAPACITY
    assert tb.solve(PROBLEM, "gpu").device == stand_in.NAME
    assert "sum_runs" in launched(checked)


def pretend_speed(monkeypatch, *, memory_slowness=1, arithmetic_slowness=1, host_delay=1e-5):
    """Two in three of the large launches are held up, as if by another program."""
    turns = count()

    def launch_seconds(name, arguments):
        if name != "probe":
            return 0.0
        _, size, steps = arguments
        if size == 1:
            return 4e-9 * steps
        copying = memory_slowness * rates.CARD_COPIED_NUMBER.seconds()
        computing = arithmetic_slowness * steps * rates.CARD_MULTIPLY_ADD.seconds()
        return size * max(copying, computing) * (5 if next(turns) % 3 else 1)

    monkeypatch.setattr(device.Card, "launch_seconds", launch_seconds)
    monkeypatch.setattr(device.Card, "host_delay", host_delay)


@pytest.mark.parametrize("host_delay", [1e-5, 5e-3, 1e-2])
@pytest.mark.parametrize(("in_memory", "in_arithmetic"), [(1, 1), (8, 2), (3, 40)])
def test_the_probe_times_the_card_however_busy_the_host(
    probed, monkeypatch, host_delay, in_memory, in_arithmetic
):
    pretend_speed(
        monkeypatch,
        memory_slowness=in_memory,
        arithmetic_slowness=in_arithmetic,
        host_delay=host_delay,
    )
    assert choice.offer("gpu").gpu.slowness == pytest.approx(max(in_memory, in_arithmetic), 1e-3)


def test_a_host_too_busy_for_any_timing_leaves_the_rates_as_they_are(probed, monkeypatch):
    pretend_speed(monkeypatch, host_delay=1.0)
    assert choice.offer("gpu").gpu.slowness == 1


def test_on_a_nearly_full_card_auto_falls_back_and_probes_later(probed, eager, monkeypatch):
    pretend_speed(monkeypatch, memory_slowness=4)
    gpu = choice.open_gpu()
    others = device.Memory(device.free() - 1e6)
    choice.open_ahead()
    found = tb.solve(PROBLEM)
    assert (found.device, gpu.slowness) == ("cpu", None)
    assert "of memory" in found.device_note
    assert plan(flat(2, 1000), "ucb1", (0.4, 0.6), backend="auto").method == "simulate"
    del others
    assert tb.solve(PROBLEM).device == stand_in.NAME
    assert gpu.slowness == pytest.approx(4, 1e-3)


def test_a_fault_in_the_probe_falls_back_too(probed, eager, monkeypatch):
    choice.open_gpu()
    fail_launches(monkeypatch, ILLEGAL_ADDRESS)
    assert "ILLEGAL_ADDRESS" in tb.solve(PROBLEM).device_note


def test_a_card_that_has_faulted_is_promised_to_no_later_job(eager, monkeypatch):
    large = flat(2, 1000)
    monkeypatch.setattr(memory, "budget", lambda: 8e9)
    tb.GittinsTable(tb.Arm(), 30, "gpu")
    assert plan(large, "ucb1", (0.4, 0.6), backend="auto").method == "exact"
    placed_before = choice.place(Solving(Bandit.of(PROBLEM), keep_policy=False), "auto")
    assert choice._gpu.device.cache._values
    with monkeypatch.context() as patch:
        fail_launches(patch, ILLEGAL_ADDRESS)
        note = tb.solve(PROBLEM).device_note
    assert "ILLEGAL_ADDRESS" in note
    assert "until a restart" in note
    assert not choice._gpu.device.cache._values

    eager.log.clear()
    later = plan(large, "ucb1", (0.4, 0.6), backend="auto")
    assert (later.method, later.on_card, later.placement.note) == ("simulate", False, note)
    assert placed_before.run(lambda on: on.name) == ("cpu", "cpu", note)
    with pytest.raises(ValueError, match="until a restart"):
        tb.solve(PROBLEM, "gpu")
    assert eager.log == []


@pytest.mark.parametrize(
    "error",
    [
        device.OutOfMemoryError(),
        stand_in.CUDARuntimeError("cudaErrorMemoryAllocation", status=2),
        stand_in.CUDADriverError("CUDA_ERROR_OUT_OF_MEMORY", status=2),
    ],
)
def test_a_lack_of_memory_does_not_retire_the_card(eager, monkeypatch, error):
    choice.open_gpu()
    with monkeypatch.context() as patch:
        fail_launches(patch, error)
        assert tb.solve(PROBLEM).device_note == "Pretend H100 ran out of memory"
    assert tb.solve(PROBLEM).device == stand_in.NAME


def test_while_a_module_compiles_other_jobs_run_and_its_own_can_stop_waiting(card, monkeypatch):
    compiling = threading.Event()
    go_on = threading.Event()
    cancel = threading.Event()
    cancel.set()
    compiled = []
    source = cuda.source

    def slow_source(arms):
        compiled.append(arms)
        if arms == 3:
            compiling.set()
            assert go_on.wait(PATIENCE)
        return source(arms)

    monkeypatch.setattr(cuda, "source", slow_source)
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(tb.solve, flat(3, 4), "gpu") for _ in range(2)]
        try:
            assert compiling.wait(PATIENCE)
            assert tb.solve(PROBLEM, "gpu").device == stand_in.NAME
            with pytest.raises(tb.Cancelled):
                tb.solve(flat(3, 4), "gpu", cancel=cancel)
            assert not any(job.done() for job in waiting)
        finally:
            go_on.set()
    assert [job.result().device for job in waiting] == [stand_in.NAME] * 2
    assert compiled == [2, 3]


def test_a_module_that_does_not_compile_is_not_tried_again(eager, monkeypatch):
    choice.open_gpu()
    tries = []

    def refuse(_module, name):
        tries.append(name)
        raise stand_in.CompileException("too many registers")

    monkeypatch.setattr(stand_in.RawModule, "get_function", refuse)
    notes = {tb.solve(flat(3, 4)).device_note for _ in range(2)}
    assert (len(tries), len(notes)) == (1, 1)
    assert "too many registers" in notes.pop()


def test_estimates_count_the_setup_once_and_only_until_it_is_done(card):
    def waits():
        curves = plan(flat(3, 4), "ucb1", backend="gpu")
        errors = mistakes_plan.plan(flat(3, 4), backend="gpu")
        assert curves.seconds < 0.1
        return [curves.shared_seconds, errors.seconds]

    choice.open_ahead()
    assert waits() == pytest.approx([needs.setup(3).seconds()] * 2, abs=0.1)
    assert min(waits()) > 3
    tb.solve(flat(3, 2), "gpu")
    assert max(waits()) < 0.1


@pytest.fixture
def jobs_of_two_seconds(card, monkeypatch):
    """Each would gain two seconds on the card, and the setup for three arms takes over four."""
    choice.open_ahead()
    monkeypatch.setattr(CPU, "needs", lambda _job: Needs(SECOND * 2))
    monkeypatch.setattr(Gpu, "seconds", lambda *_: 1e-9)
    assert 4 < needs.setup(3).seconds() < 6


@pytest.mark.usefixtures("jobs_of_two_seconds")
def test_auto_compiles_once_small_jobs_have_lost_as_much_time_as_that_takes():
    job = Solving(Bandit.of(flat(3, 4)), keep_policy=False)
    estimates = [choice.place(job, "auto") for _ in range(5)]
    assert not any(placement.on_card for placement in estimates)
    assert "repay compiling" in estimates[0].note
    devices = [tb.solve(flat(3, 4)).device for _ in range(4)]
    assert devices == ["cpu", "cpu", stand_in.NAME, stand_in.NAME]


@pytest.mark.usefixtures("jobs_of_two_seconds")
def test_the_policies_of_one_request_repay_the_setup_together():
    planner = RequestPlanner(Request(flat(3, 4)))
    policies = [find(name) for name in ("ucb1", "kl-ucb", "greedy")]
    assert not any(each.on_card for each in planner.together(policies[:2]))
    assert all(each.on_card for each in planner.together(policies))


def test_the_stack_of_many_arms_is_set_aside_and_no_job_is_promised_it(eager, monkeypatch):
    on_card = choice.open_gpu().device
    capacity = on_card.capacity
    stacks = (4096 - device.FIRST_STACK) * device.RESIDENT_THREADS
    monkeypatch.setattr(stand_in.Kernel, "local_size_bytes", 4096)

    others = device.Memory(device.free() - on_card.scratch - stacks / 2)
    assert "the stack for 2 arms needs" in tb.solve(PROBLEM).device_note
    del others
    assert tb.solve(PROBLEM).device == stand_in.NAME
    assert (eager.stack, on_card.capacity) == (4096, capacity - stacks)

    # Neither job has allocated anything yet, so only the reservations can keep them apart.
    half = (eager.capacity - stacks / 2) / 2 - on_card.scratch
    cancel = threading.Event()
    cancel.set()
    with on_card.reserve(half, "a job", Control()), pytest.raises(tb.Cancelled):
        on_card.reserve(half, "another", Control(cancel=cancel)).__enter__()

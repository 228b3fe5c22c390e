"""What `trendbandits doctor` says of the devices: whether there is a sound card, and how fast."""

from time import perf_counter

from trendbandits.backends import choice, self_check
from trendbandits.backends.base import Backend
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.gpu.backend import Gpu
from trendbandits.backends.gpu.card import Unavailable
from trendbandits.backends.jobs import Solving
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Arm, Problem
from trendbandits.runtime.control import Control
from trendbandits.words import listing

_CHECKED_ARMS = (2, 3)
_TIMED_HORIZON = 300
_TIMINGS = 3


def facts() -> dict[str, str]:
    """Lines of text by name. A card's fault is one of them, and is not raised."""
    found = {"cpu_timing": _timing(CPU)}
    try:
        gpu = choice.open_gpu()
    except Unavailable as error:
        return found | {"gpu": f"none: {error}"}
    found["gpu"] = gpu.device.description
    try:
        with gpu.device.in_use():
            found["self_check"] = _checked(gpu)
            gpu.time_once()
            found["gpu_timing"] = f"{_timing(gpu)}; {gpu.slowness:.3g} times an H100's by the probe"
    except Unavailable as error:
        found["gpu_timing" if "self_check" in found else "self_check"] = f"FAILED: {error}"
    finally:
        gpu.device.tidy()
    return found


def _checked(gpu: Gpu) -> str:
    for arms in _CHECKED_ARMS:
        gpu.make_ready(arms, Control())
    names = [check.name for check in self_check.checks(arms=2)]
    return f"passed: {listing(names)}, with {listing([str(arms) for arms in _CHECKED_ARMS])} arms"


def _timing(backend: Backend) -> str:
    """The best of several, since the first may load or compile the kernels."""
    job = Solving(Bandit.of(Problem((Arm(), Arm()), _TIMED_HORIZON)), keep_policy=False)
    seconds = []
    for _ in range(_TIMINGS):
        start = perf_counter()
        try:
            value = backend.solve(job, Control()).value
        except ValueError as error:  # too little memory, which is worth reporting too
            return f"FAILED: {error}"
        seconds.append(perf_counter() - start)
    return f"{min(seconds):.3g} s for the value {value:.9f} of 2 × {_TIMED_HORIZON}"

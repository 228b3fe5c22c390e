"""Choosing the device that a job runs on."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from threading import Lock
from typing import Literal, TypeVar

from trendbandits.backends.base import Backend
from trendbandits.backends.card import Unavailable, first_line
from trendbandits.backends.cpu import CPU
from trendbandits.backends.gpu import Gpu
from trendbandits.model.validation import checked
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control

Choice = Literal["auto", "cpu", "gpu"]
Result = TypeVar("Result")

# What the GPU is thought to take whatever the job's size. None of these is measured on a card.
_SECONDS_TO_OPEN = 3.0  # importing CuPy, starting CUDA and loading the kernels
_SECONDS_A_JOB = 0.1
_SECONDS_A_ROUND = 1e-3

_NO_CUPY = "CuPy is not installed (it comes with the extras cuda12 and cuda13)"
_opening = Lock()
_gpu: Gpu | None = None


def open_gpu() -> Gpu:
    """The process's GPU back end. Raises `Unavailable`."""
    global _gpu
    with _opening:
        if _gpu is None:
            if find_spec("cupy") is None:
                raise Unavailable(_NO_CUPY)
            try:
                _gpu = Gpu()
            except Exception as error:  # a missing driver, card or library: each has its own type
                raise Unavailable(f"CuPy finds no usable GPU ({first_line(error)})") from error
        return _gpu


def run_on(
    choice: str, job: Callable[[Backend], Result], cpu_seconds: float, size: float, rounds: int = 0
) -> tuple[Result, str, str]:
    """The job's result, the name of the device that ran it, and why that was not the GPU.

    `rounds` is how many rounds the job plays, each of which costs the GPU a few dozen launches.
    """
    if checked("backend", Choice, choice) == "cpu":
        return job(CPU), CPU.name, ""
    overhead = (_SECONDS_A_JOB if _gpu else _SECONDS_TO_OPEN) + _SECONDS_A_ROUND * rounds
    if choice == "auto" and cpu_seconds < overhead and size <= memory.budget():
        note = "the job is too small to gain from a GPU" if find_spec("cupy") else _NO_CUPY
        return job(CPU), CPU.name, note
    try:
        card = open_gpu()
        with card.in_use():
            return job(card), card.name, ""
    except Unavailable as error:
        note = str(error)
    finally:
        if _gpu:
            _gpu.tidy()
    if choice == "gpu":
        raise _refusal(note)
    return job(CPU), CPU.name, note


def require_gpu() -> None:
    try:
        open_gpu()
    except Unavailable as error:
        raise _refusal(str(error)) from None


def _refusal(reason: str) -> ValueError:
    return ValueError(f"backend: {reason}; choose 'auto' or 'cpu'")


def reserve_on_host(
    backend: Backend, size: float, job: str, control: Control
) -> AbstractContextManager[None]:
    """The part of a job that a GPU leaves on the host. The CPU's own reservation includes it."""
    return memory.reserve(size, job, control) if size and backend is not CPU else nullcontext()

"""Choosing the device that a job runs on."""

from collections.abc import Callable
from typing import Literal, TypeVar

from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.model.validation import checked

Choice = Literal["auto", "cpu", "gpu"]
Result = TypeVar("Result")


def run_on(
    choice: str, job: Callable[[Backend], Result], cpu_seconds: float, size: float
) -> tuple[Result, str, str]:
    """The job's result, the name of the device that ran it, and why that was not the GPU."""
    if checked("backend", Choice, choice) == "gpu":
        raise ValueError("backend: no GPU back end is installed; choose 'auto' or 'cpu'")
    return job(CPU), CPU.name, ""

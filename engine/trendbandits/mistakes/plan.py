"""The job of finding a policy's errors: where it is placed, and running it there."""

from collections.abc import Callable
from typing import TypeVar

from trendbandits import policies
from trendbandits.backends import choice, segments
from trendbandits.backends.base import Backend, Examiner
from trendbandits.backends.choice import Placement, Ran
from trendbandits.backends.jobs import Surveying
from trendbandits.model.environment import Environment
from trendbandits.model.problem import Problem
from trendbandits.policies import compatibility
from trendbandits.runtime.control import Control

Found = TypeVar("Found")


def plan(
    problem: Problem, policy: policies.AnyPolicy = "fh-gittins", backend: str = "cpu"
) -> Placement:
    """Raises ValueError, with the reason, if the survey is out of reach. "auto" opens no card."""
    return choice.offer(backend).place(_job(problem, policy))


def examine(
    problem: Problem,
    policy: policies.AnyPolicy,
    backend: str,
    control: Control,
    task: Callable[[Examiner, Control], Found],
) -> Ran[Found]:
    """Do a task on the device that suits a survey, with the memory for one."""
    job = _job(problem, policy)

    def run(on: Backend) -> Found:
        preparing, running = control.split(on.needs(job).preparing_share)
        examiner = on.examiner(job, preparing, running)
        with examiner.device.reserve(segments.working_bytes(job.bandit), job.name, control):
            return task(examiner, running)

    return choice.place(job, backend).run(run, control=control)


def _job(problem: Problem, policy: policies.AnyPolicy) -> Surveying:
    environment = Environment.of(problem)
    examined = policies.find(policy)
    compatibility.require(examined, environment, "errors")
    chooser = compatibility.by_state(examined, environment.assumed)
    return Surveying(examined.title, environment, chooser)

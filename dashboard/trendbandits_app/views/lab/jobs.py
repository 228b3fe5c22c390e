"""The lab's background work."""

from functools import partial

from trendbandits.gaussian.densities import Duel, duel
from trendbandits.gaussian.strategies import LabRequest, Strategy
from trendbandits.runtime.control import Control
from trendbandits.scenario.lab import Lab
from trendbandits_app.jobs.pool import Job


def curve_job(lab: Lab, name: Strategy, seed: int) -> Job:
    request = LabRequest.for_curve(lab, name, seed)
    return Job.of(partial(LabRequest.curve, request), request.curve_work().seconds())


def estimates_job(lab: Lab, name: Strategy, seed: int) -> Job:
    request = LabRequest.for_estimates(lab, name, seed)
    return Job.of(partial(LabRequest.estimates, request), request.estimates_work().seconds())


def duel_job(lab: Lab, name: Strategy) -> Job:
    """The densities in `lab.round`, under an oracle."""
    request = LabRequest.for_curve(lab, name, seed=0)
    return Job.of(partial(_duel, request, lab.round), request.duel_work().seconds())


def _duel(request: LabRequest, round_: int, control: Control) -> Duel:
    return duel(request.arms, request.curve(control).counts[round_])

"""The lab's background work."""

from functools import partial

from trendbandits.gaussian.densities import Duel, duel
from trendbandits.gaussian.estimators import MOST_ROUNDS
from trendbandits.gaussian.strategies import PLAYERS, Strategy, curve_of, estimates_of
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control
from trendbandits.scenario.lab import Lab
from trendbandits_app.jobs.pool import Job

_SECONDS_AN_ARM = 5e-6
_CHOICES_OF_THE_PAGE = ("strategies", "focus", "round", "estimators", "table", "stage")
_READ_ONLY_BY: dict[str, Strategy] = {
    "one_arm": "one-arm",
    "epsilon": "epsilon-greedy",
    "epsilon_scale": "epsilon-decreasing",
}


def curve_job(lab: Lab, name: Strategy, seed: int) -> Job:
    if name not in PLAYERS:
        seconds = lab.rounds * len(lab.arms) * (4e-5 if name == "optik" else 1e-5)
        return Job.of(partial(curve_of, _experiment(lab, name, simulated=False), name), seconds)
    seconds = lab.rounds * (5e-5 + lab.runs * (len(lab.arms) + 4) * 1.2e-8)
    if name == "estimated-optik" and len(lab.arms) > 2:
        seconds += 2 * lab.rounds * _integrating_seconds(lab)
    return Job.of(partial(curve_of, _experiment(lab, name, simulated=True), name, seed), seconds)


def estimates_job(lab: Lab, name: Strategy, seed: int) -> Job:
    seconds = curve_job(lab, name, seed).seconds + lab.rounds * lab.runs * 2e-7
    seconds += MOST_ROUNDS * _integrating_seconds(lab)
    return Job.of(
        partial(estimates_of, _experiment(lab, name, simulated=True), name, seed), seconds
    )


def duel_job(lab: Lab, name: Strategy) -> Job:
    """The densities in `lab.round`, under an oracle."""
    seconds = curve_job(lab, name, seed=0).seconds + 4e-3 * len(lab.arms)
    return Job.of(partial(_duel, _experiment(lab, name, simulated=False), name, lab.round), seconds)


def _duel(lab: Lab, name: Strategy, round_: int, control: Control) -> Duel:
    return duel(lab.gaussians(), curve_of(lab, name, control=control).counts[round_])


def _experiment(lab: Lab, name: Strategy, simulated: bool) -> Lab:
    """The lab with defaults for all that this strategy does not read, as its job's key."""
    unread = list(_CHOICES_OF_THE_PAGE)
    unread += [field for field, reader in _READ_ONLY_BY.items() if reader != name]
    if not simulated:
        unread.append("runs")
    return lab.model_copy(update={field: Lab.model_fields[field].default for field in unread})


def _integrating_seconds(lab: Lab) -> float:
    """For the chances P_k in every run."""
    return lab.runs * len(lab.arms) * _SECONDS_AN_ARM / threads.count()

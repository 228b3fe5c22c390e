"""Runs every kernel against the literal reference. test_compile.py starts this under sanitizers."""

import sys

import numpy as np
from numpy.testing import assert_allclose

import literal_runs
import trendbandits as tb
from cases import chance_case, plan, random_case
from gpu import device, stand_in
from trendbandits.backends import choice, segments
from trendbandits.backends.gpu import indices, sliding
from trendbandits.backends.gpu.card import Card
from trendbandits.kernels import cuda
from trendbandits.mistakes.survey import survey
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control

WALKED = ["optimal", "fh-gittins", "modified-kl-ucb"]
SIMULATED = [*WALKED, "thompson:parallel=1", "sliding-window-ucb:window=3", "raw-ucb", "r-ed-ucb"]

sys.modules["cupy"] = stand_in
gpu = choice.open_gpu()
card = gpu.device
gpu.slowness = 1.0  # since the probe is far too large for the host
# Many launches, and each table in an allocation of its own, so that each end is guarded.
card.scratch = 30_000
indices._SETTLING_BLOCKS = 3
segments._SMALLEST_SEGMENT = 1
card.put = lambda arrays, **options: [Card.put(card, [array], **options)[0] for array in arrays]


def check_exact_jobs(problem, slow, means):
    """This goes below `evaluate`, whose imports are slow under the sanitizer."""
    value = slow.value(slow.start)
    assert_allclose([tb.solve(problem, "gpu", keep).value for keep in (False, True)], value)
    jobs = [plan(problem, name, means, method="exact").job for name in WALKED]
    for name, sums in zip(WALKED, gpu.walk(jobs, Control()), strict=True):
        assert_allclose(sums.reward[:-1].cumsum(), slow.evaluate(name, means)["reward"])
    lost = survey(problem, "fh-gittins", Control(), "gpu").by_round("value_lost").sum()
    assert_allclose(value - lost, slow.evaluate("fh-gittins")["reward"][-1])


def check_runs(problem, slow, means):
    no_oracle = np.zeros((slow.horizon, 1))
    for name in SIMULATED:
        job = plan(problem, name, means, method="simulate", runs=3).job
        groups = gpu.simulate(job, lambda _cohort, _means: no_oracle, Control())
        pulled = sum(moments.pulled for moments in groups)
        runs = [literal_runs.play(slow, name, means, 0, run)[0] for run in range(3)]
        assert_allclose(pulled.cumsum(axis=0), np.sum(runs, axis=0))


problem, slow = random_case(1)
check_exact_jobs(problem, slow, means=None)
problem, slow = chance_case(7)
check_exact_jobs(problem, slow, means=(0.5, 0.3, 0.5))
check_runs(problem, slow, means=(0.5, 0.3, 0.5))

several_tiles = tb.Problem([tb.Arm(tb.trends.Gear(3, 2))] * 3, 22)
assert survey(several_tiles, "ucb1", Control(), "gpu").costliest
assert np.isfinite(tb.GittinsTable(tb.Arm(), 9, "gpu").exact(4)[0]).all()
assert sliding.value(Bandit.of(tb.Problem([tb.Arm()] * 2, 30)), card, Control()) > 15

assert {what for _, what in device.Card.log} >= set(stand_in.kernels_in(cuda.source(3)))
print("every kernel ran", flush=True)
card.launch("probe", arms=3, threads=500, numbers=card.xp.zeros(499), size=500, steps=1)

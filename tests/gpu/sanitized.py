"""Runs every kernel against the literal reference. test_compile.py starts this under sanitizers."""

import sys

import numpy as np
from numpy.testing import assert_allclose

import literal_runs
import trendbandits as tb
from cases import chance_case, random_case
from gpu import device, stand_in
from trendbandits import backends, policies
from trendbandits.backends import choosers
from trendbandits.evaluation import card_simulation, exact
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.oracle import Oracle
from trendbandits.kernels import cuda
from trendbandits.mistakes import segments
from trendbandits.mistakes.survey import survey
from trendbandits.runtime.control import Control
from trendbandits.solver import sliding

sys.modules["cupy"] = stand_in
card, put = backends.open_gpu(), backends.Gpu.put
# Many batches, and each table in an allocation of its own, so that each end is guarded.
card.scratch, choosers.SETTLING_BLOCKS, segments._SMALLEST_SEGMENT = 30_000, 3, 1
card.put = lambda arrays, **options: [put(card, [array], **options)[0] for array in arrays]
controls = Control(), Control()

# Below `evaluate`, whose imports are slow under the sanitizer.
for (problem, slow), means in (random_case(1), None), (chance_case(7), (0.5, 0.3, 0.5)):
    environment, names = (
        Environment.of(problem, means),
        ["optimal", "fh-gittins", "modified-kl-ucb"],
    )
    best, value = Oracle("exact", np.zeros(slow.horizon), np.empty(0)), slow.value(slow.start)
    assert_allclose([tb.solve(problem, "gpu", keep).value for keep in (False, True)], value)
    walked = exact.on_card(environment, [*map(policies.find, names)], best, card, *controls)
    for name, curves in zip(names, walked, strict=True):
        assert_allclose(curves.values["reward"], slow.evaluate(name, means)["reward"])
    lost = survey(problem, "fh-gittins", Control(), "gpu").by_round("value_lost").sum()
    assert_allclose(value - lost, slow.evaluate("fh-gittins")["reward"][-1])
    simulated = [
        *names,
        "thompson:parallel=1",
        "sliding-window-ucb:window=3",
        "raw-ucb",
        "r-ed-ucb",
    ]
    for name in simulated if means else ():
        policy = policies.find(name)
        groups = card_simulation.played(environment, policy, 3, 0, best, card, *controls)
        pulled = sum(moments.pulled for _, moments in groups)
        runs = [literal_runs.play(slow, name, means, 0, run)[0] for run in range(3)]
        assert_allclose(pulled.cumsum(axis=0), np.sum(runs, axis=0))

several_tiles = tb.Problem([tb.Arm(tb.trends.Gear(3, 2))] * 3, 22)
assert survey(several_tiles, "ucb1", Control(), "gpu").costliest
assert np.isfinite(tb.GittinsTable(tb.Arm(), 9, "gpu").exact(4)[0]).all()
two_arms = Environment.of(tb.Problem([tb.Arm()] * 2, 30)).assumed
assert sliding.value(two_arms, card, Control()) > 15

assert {what for _, what in device.Card.log} >= set(stand_in.kernels_in(cuda.source(3)))
print("every kernel ran", flush=True)
card.launch("probe", 3, 500, card.xp.zeros(499), 500, 1)

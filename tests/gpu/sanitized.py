"""Runs every kernel against the literal reference. test_compile.py starts this under sanitizers."""

import sys

import numpy as np
from numpy.testing import assert_allclose

import trendbandits as tb
from cases import random_case
from gpu import device, stand_in
from trendbandits import backends
from trendbandits.backends import gpu
from trendbandits.evaluation import exact, simulation
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.oracle import Oracle
from trendbandits.kernels import cuda
from trendbandits.policies import POLICIES
from trendbandits.runtime.control import Control

sys.modules["cupy"] = stand_in
card = backends.open_gpu()
# Many batches and lanes, and each table in an allocation of its own, so that each end is guarded.
card.cells, gpu._SUMMING_LANES, gpu._SETTLING_BLOCKS = 300, 16, 3
card.put_together = lambda arrays: [card.put(array) for array in arrays]


def walk(environment, name):
    # Below `evaluate`, whose imports are slow under the sanitizer.
    player = POLICIES[name].player(environment.assumed, card, Control())
    return exact.walk(environment, environment.kinds, player, card, Control())


for seed, means in (1, None), (7, (0.5, 0.3, 0.5)):
    problem, slow = random_case(seed)
    assert_allclose(tb.solve(problem, "gpu", keep_policy=False).value, slow.value(slow.start))
    for name in "optimal", "fh-gittins", "kl-ucb":
        environment = Environment.of(problem, means)
        sums = walk(environment, name)
        expected = slow.evaluate(name, means)["reward"]
        assert_allclose(sums[:, -2].cumsum(), expected)
        if means:
            best = Oracle("exact", np.zeros(slow.horizon), np.empty(0))
            player_for = POLICIES[name].simulated(environment.assumed, card, Control(), 0)
            curves = simulation.curves(environment, player_for, 130, 0, best, card, Control())
            assert_allclose(curves.values["reward"], expected, rtol=0.2)

several_tiles = Environment.of(tb.Problem([tb.Arm(tb.trends.Gear(3, 2))] * 3, 24))
assert_allclose(walk(several_tiles, "optimal")[:, :-2].sum(axis=1), 1)

assert {what for _, what in device.Card.log} >= set(stand_in.kernels_in(cuda.source(3)))
print("every kernel ran", flush=True)
card.launch("split_ties", 3, 500, card.xp.zeros((499, 3)), 500)

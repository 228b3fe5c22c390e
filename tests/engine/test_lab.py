import random
from statistics import fmean, stdev
from threading import Event

import numpy as np
import pytest

import trendbandits as tb
from trendbandits.gaussian.strategies import ORACLES, PLAYERS, curve_of
from trendbandits.runtime.control import Control
from trendbandits.scenario.lab import GaussianArm, Lab

ARMS = [(0, 1, 1), (0.5, 2, 3), (1, 1.5, 1)]
LAB = Lab(
    arms=[GaussianArm(mean=mean, sd=sd, samples=n) for mean, sd, n in ARMS],
    rounds=12,
    epsilon=0.5,
    epsilon_scale=3,
    runs=10_000,
)


def literal_game(epsilon, draw):
    """The true mean of the leader at the end of one game, keeping every sample."""
    samples = [[draw.gauss(mean, sd) for _ in range(n)] for mean, sd, n in ARMS]

    def leader():
        return max(range(3), key=lambda k: fmean(samples[k]))

    for t in range(1, 13):
        arm = draw.randrange(3) if draw.random() < epsilon(t) else leader()
        mean, sd, _ = ARMS[arm]
        samples[arm].append(draw.gauss(mean, sd))
    return ARMS[leader()][0]


@pytest.mark.parametrize(
    ("player", "epsilon"),
    [
        ("greedy", lambda t: 0),
        ("epsilon-greedy", lambda t: 0.5),
        ("epsilon-decreasing", lambda t: 3 / t),
    ],
)
def test_players_match_a_literal_game(player, epsilon):
    draw = random.Random(0)
    games = [literal_game(epsilon, draw) for _ in range(10_000)]
    curve = curve_of(LAB, player)
    error = stdev(games) / 100
    assert curve.gain[-1] == pytest.approx(fmean(games), abs=4 * error)
    assert curve.gain_se[-1] == pytest.approx(error, rel=0.05)
    assert curve.counts[-1].sum() == pytest.approx(5 + 12)


def test_players_start_from_the_exact_chances():
    curve = curve_of(LAB, "greedy")
    means, sds, counts = np.transpose(ARMS)
    exact = tb.selection_probabilities(means, sds, counts)
    assert np.all(abs(curve.chances[0] - exact) < 4 * curve.chances_se[0])


def test_the_seed_decides_a_simulation():
    first, again, other = (curve_of(LAB, "epsilon-greedy", seed).gain for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


def test_a_simulation_can_be_cancelled():
    cancel = Event()
    with pytest.raises(tb.Cancelled):
        curve_of(LAB, "greedy", control=Control(lambda share: cancel.set(), cancel))


@pytest.mark.parametrize("strategy", [*ORACLES, *PLAYERS])
def test_tied_point_masses_share_evenly(strategy):
    arms = [GaussianArm(mean=mean, sd=0) for mean in (0.3, 0.3, 0.1)]
    curve = curve_of(Lab(arms=arms, rounds=5, runs=10), strategy)
    assert curve.chances == pytest.approx(np.tile([0.5, 0.5, 0], (6, 1)))
    assert set(curve.gain) == {0.3}
    assert not curve.falls.size


def test_each_oracle_samples_what_its_name_says():
    lab = LAB.replace(one_arm=1)
    added = {name: (curve_of(lab, name).counts[-1] - [1, 3, 1]).tolist() for name in ORACLES[:3]}
    assert added == {"best-only": [0, 0, 12], "one-arm": [0, 12, 0], "round-robin": [4, 4, 4]}


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"arms": [{}]}, "arms"),
        ({"arms": [{}] * 21}, "arms"),
        ({"arms": [{}, {"sd": -1}]}, "2nd arm, sd"),
        ({"arms": [{}, {"sd": 1e-200}]}, "2nd arm, sd"),
        ({"arms": [{}, {"mean": float("nan")}]}, "2nd arm, mean"),
        ({"arms": [{}, {"samples": 0}]}, "2nd arm, samples"),
        ({"rounds": 1001}, "rounds"),
        ({"runs": 10_001}, "runs"),
        ({"one_arm": 3}, "one_arm"),
        ({"round": 13}, "round"),
        ({"strategies": ["psychic"]}, "strategies, 1st entry"),
    ],
)
def test_bad_settings_name_their_field(changes, field):
    with pytest.raises(ValueError, match=f"^{field}: "):
        LAB.replace(**changes)

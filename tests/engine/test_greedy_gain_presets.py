"""What the presets' notes say is what the engine computes."""

import re

import numpy as np
import pytest

from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.strategies import curve_of
from trendbandits.scenario.presets.greedy_gain import CASES, GRIDS, STATE_SPACE
from trendbandits.stage_encoding import normalised_states


def curve(table, case, strategy=None):
    lab = CASES[table, case].lab
    return curve_of(lab, strategy or lab.focus)


def steps(table, case, arm):
    """The changes of μ_g in the rounds that sample `arm`."""
    found = curve(table, case)
    return np.diff(found.gain)[np.diff(found.counts[:, arm]) > 0]


@pytest.mark.parametrize("preset", [*GRIDS, *CASES.values(), STATE_SPACE], ids=lambda p: p.name)
def test_a_note_has_two_or_three_sentences(preset):
    assert len(re.findall(r"\.(?: |$)", preset.note)) in (2, 3)


@pytest.mark.parametrize("preset", CASES.values(), ids=lambda preset: preset.name)
def test_every_decimal_in_a_note_is_measured(preset):
    lab = preset.lab
    arms = preset.lab.gaussians()
    facts = [arms.limit(arms.best), duel(arms, arms.counts).rival_mean, *arms.means]
    for strategy in lab.strategies:
        gain = curve_of(lab, strategy).gain
        facts += [gain[0], gain.min(), gain[-1]]
    for number in re.findall(r"\d\.\d+", preset.note):
        assert number in {f"{fact:.{len(number) - 2}f}" for fact in facts}


def test_what_the_notes_say_of_table_1():
    counts = [curve(1, case).counts[-1].tolist() for case in (2, 3, 4, 5)]
    assert counts == [[17, 35], [39, 13], [51, 1], [1, 51]]
    assert curve(1, 1).gain == pytest.approx(curve(1, 1, "round-robin").gain)
    assert curve(1, 5).gain == pytest.approx(curve(1, 5, "best-only").gain)
    assert set(curve(1, 6).gain) == {1}


def test_what_the_notes_say_of_table_2():
    for case, falling in enumerate([0, 199, 7, 37, 0, 22], 1):
        assert curve(2, case).falls.tolist() == list(range(1, falling + 1))
    assert curve(2, 5).chances[:, :2].max() < 1e-12


def test_what_the_notes_say_of_table_3():
    assert curve(3, 1).gain[30] > 0.999
    assert np.all(curve(3, 2).chances[30:, 1] < 0.01 * curve(3, 2).chances[30:, 0])
    assert curve(3, 3).falls.tolist() == [3]
    assert steps(3, 4, arm=1).sum() < 0.001
    assert set((curve(3, 5).falls - 1) % 4) == {2, 3}
    assert not curve(3, 6).falls.size
    assert steps(3, 6, arm=2).sum() + steps(3, 6, arm=3).sum() < 0.01


def test_what_the_note_says_of_the_state_space():
    distinct, alike, one_apart = (normalised_states(k, 50).sum() for k in ("abcd", "aaaa", "aaab"))
    assert round(distinct / 1e9, 1) == 1.9
    assert 23 < distinct / alike < 24
    assert distinct / one_apart < 6

"""Families fitted to measured payouts."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import trendbandits as tb
from trendbandits import trends
from trendbandits.data.payout_fit import fit
from trendbandits.model.trend import FAMILIES, Knob
from trendbandits.model.validation import Payout, record


@pytest.mark.parametrize("family", [name for name, kind in FAMILIES.items() if kind.knobs()])
@pytest.mark.parametrize(("horizon", "size"), [(37, 1), (610, 5000)])
def test_a_fit_is_at_least_as_close_as_the_truth(family, horizon, size):
    truth = size * FAMILIES[family].for_horizon(horizon).payouts(horizon)
    pulls = range(1, horizon + 1)
    assert fit(family, pulls, truth).error < 1e-4 * size
    noisy = np.abs(truth + np.random.default_rng(1).normal(0, 0.1 * size, horizon))
    assert fit(family, pulls, noisy).error <= np.sqrt(np.mean((noisy - truth) ** 2)) * 1.0001
    assert fit(family, pulls, 0 * truth).error < 1e-3


def test_a_family_with_a_length_and_two_payouts_fits():
    @record
    class Switch(trends.Trend, family="switch", title="Switch"):
        at: Annotated[int, Knob("At", 1, 80, pulls_power=1)] = 5
        before: Annotated[Payout, Knob("Before", 0, 2)] = 1.0
        after: Annotated[Payout, Knob("After", 0, 2)] = 0.5

        def _at(self, n):
            return np.where(n <= self.at, self.before, self.after)

    del FAMILIES["switch"]
    truth = Switch(17, 0.4, 1.3)
    assert fit(Switch, range(1, 51), truth.payouts(50)).trend == truth


def test_a_fit_needs_sliders_and_enough_points():
    with pytest.raises(ValueError, match="family: should be one of"):
        fit("table", [1], [1])
    with pytest.raises(ValueError, match="at least 4 points"):
        fit("s-curve", [1, 2], [1, 1])


def test_the_sample_is_a_hump():
    hump = tb.read_payouts(Path(__file__).parents[2] / "assets/payouts-by-pull.csv")["payout"]
    assert fit("hump", hump.index, hump.to_numpy()).trend.peak == pytest.approx(15, abs=1)

import numpy as np
import pytest

import literal
import trendbandits as tb
from cases import REFERENCE, random_case


def test_reference_indices():
    for remaining, index in REFERENCE["small"]["index_uniform_prior_by_remaining"].items():
        assert tb.gittins_index(tb.Arm(), 0, 0, int(remaining)) == pytest.approx(index, abs=1e-12)
    tripled = tb.gittins_index(tb.Arm(tb.trends.Constant(3)), successes=0, failures=0, remaining=2)
    assert tripled == pytest.approx(REFERENCE["small"]["index_constant_trend_3_remaining_2"])


@pytest.mark.parametrize("seed", range(0, 24, 3))
def test_table_and_single_values_match_the_literal_index(seed):
    problem, slow = random_case(seed)
    arm = problem.arms[0]
    alpha, beta = slow.priors[0]
    table = tb.GittinsTable(arm, slow.horizon)
    for remaining in range(1, slow.horizon + 1):
        exact = table.exact(remaining)
        for (won, lost), index in np.ndenumerate(exact):
            if won + lost + remaining > slow.horizon:
                assert np.isnan(index)
                continue
            ahead = slow.trends[0][won + lost :][:remaining]
            expected = pytest.approx(literal.index(ahead, alpha + won, beta + lost), abs=1e-13)
            assert index == expected
            assert tb.gittins_index(arm, won, lost, remaining) == expected


@pytest.mark.parametrize("prior", [(1, 1), (0.01, 0.01), (1e6, 1e6), (0.01, 1e6)])
@pytest.mark.parametrize(
    "trend",
    [
        tb.trends.Constant(0),
        tb.trends.Constant(1e12),
        tb.trends.Boredom(scale=0.3),
        tb.trends.Gear(9, 9),
        tb.trends.SCurve(midpoint=25, width=0.2),
    ],
)
@pytest.mark.slow
def test_brackets_hold_the_index_at_any_scale(trend, prior):
    arm = tb.Arm(trend, prior)
    table = tb.GittinsTable(arm, 36)
    for remaining in 1, 2, 11, 24:
        low, high = table.bounds(remaining)
        for won, lost in np.argwhere(~np.isnan(low))[::3]:
            index = tb.gittins_index(arm, won, lost, remaining)
            assert float(low[won, lost]) <= index <= float(high[won, lost])


def test_limits():
    with pytest.raises(ValueError, match="horizon"):
        tb.GittinsTable(tb.Arm(), 1001)
    with pytest.raises(ValueError, match="remaining"):
        tb.gittins_index(tb.Arm(), 0, 0, 0)
    with pytest.raises(ValueError, match="remaining"):
        tb.GittinsTable(tb.Arm(), 5).exact(6)

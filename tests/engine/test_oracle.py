import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal
import trendbandits as tb
from cases import REFERENCE, flat, problem_of, random_case
from trendbandits.model.beliefs import best_of


def oracle_of(problem, means=None):
    result = tb.evaluate(problem, ["random"], means, "exact").sel(policy="random")
    return result["regret"] + result["reward"], result["oracle_pulls"], result["oracle"].item()


def test_reference_oracle():
    reward, pulls, _ = oracle_of(problem_of([[1, 0, 1, 1]] * 2, [(1, 1)] * 2, 4), (0.6, 0.45))
    assert_allclose(reward, REFERENCE["small"]["oracle_trend_1011_means_0.6_0.45"])
    assert pulls[[1, 3]].values.tolist() == [[1, 1], [4, 0]]


@pytest.mark.parametrize("seed", range(36))
def test_the_allocation_earns_the_best_of_all_splits(seed):
    problem, slow = random_case(seed)
    means = np.random.default_rng(seed).random(slow.arms).tolist()
    reward, pulls, _ = oracle_of(problem, means)
    assert_allclose(reward, slow.oracle(means), atol=1e-12)
    assert_allclose([slow.earned(means, split) for split in pulls.values.astype(int)], reward)
    assert_allclose(pulls.sum("arm"), pulls["round"])


@pytest.mark.parametrize("uniform", [True, False])
@pytest.mark.parametrize("seed", range(0, 24, 3))
def test_two_arms_under_the_prior_match_a_fine_grid(seed, uniform):
    _, slow = random_case(seed)
    priors = [(1, 1)] * 2 if uniform else [(2, 3), (1, 2)]
    reward, pulls, method = oracle_of(problem_of(slow.trends, priors, slow.horizon))
    x = (np.arange(600) + 0.5) / 600
    densities = [x ** (a - 1) * (1 - x) ** (b - 1) for a, b in priors]
    weights = np.outer(densities[0], densities[1])
    for t in 1, slow.horizon // 2, slow.horizon:
        options = np.array([slow.earned((x[:, None], x), m) for m in literal.splits(t, 2)])
        assert reward[t - 1] == pytest.approx(np.average(options.max(0), weights=weights), abs=1e-4)
        if seed % 4 != 1:  # gaps in the trend leave several allocations tied
            first = np.average(options.argmax(0), weights=weights)
            assert pulls[t - 1, 0] == pytest.approx(first, abs=0.02)
    assert (method == "exact") == uniform


def test_flat_trends_under_the_prior():
    reward, _, method = oracle_of(flat(4, 5))
    assert_allclose(reward, 0.8 * np.arange(1, 6))
    assert method == "exact"
    reward, _, method = oracle_of(tb.Problem([tb.Arm(prior=(2, 1))] * 3, 2))
    assert_allclose(reward, [6 / 7, 12 / 7], rtol=1e-11)
    assert method == "quadrature"


@pytest.mark.parametrize("posteriors", [((1, 1), (30, 20), (2.5, 1.5)), ((120, 90), (3, 9))])
def test_chance_of_the_highest_mean(posteriors):
    expected = [literal.chance_highest(posteriors, arm) for arm in range(len(posteriors))]
    assert_allclose(best_of(np.array(posteriors, float))[0], expected, atol=1e-9)


def test_chance_of_the_highest_mean_at_extremes():
    # The highest of Beta(a, 1) and Beta(b, 1) is Beta(a + b, 1), and is the first a/(a + b) often.
    for a, b in (0.01, 0.03), (1e6, 3e6), (0.01, 1e6):
        chances, highest = best_of(np.array([[a, 1], [b, 1]]))
        assert chances[0] == pytest.approx(a / (a + b), abs=1e-7)
        assert highest == pytest.approx((a + b) / (a + b + 1), abs=1e-7)

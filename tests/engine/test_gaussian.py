import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import ndtr
from scipy.stats import multivariate_normal, norm

import trendbandits as tb
from trendbandits.gaussian import exact
from trendbandits.gaussian.cases import ROUNDS, TABLES
from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.exact import follow
from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.quadrature import ABSOLUTE_ERROR, RELATIVE_ERROR

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())["greedy_gain"]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
scales = st.floats(-4, 6).map(lambda power: 10**power)


def cases(table):
    pairs = list(zip(TABLES[table], REFERENCE[f"table_{table}"], strict=True))
    return pytest.mark.parametrize(("arms", "expected"), pairs)


def random_arms(means, sds, least=2, most=6):
    arm = st.tuples(means, sds, st.integers(1, 30))
    rows = st.lists(arm, min_size=least, max_size=most)
    return rows.map(arms_of)


def arms_of(rows):
    means, sds, counts = np.transpose(rows)
    return Arms.checked(means, sds, counts)


# Two arms far enough from certainty, and from a tie, for strict inequalities to survive rounding.
two_arms = random_arms(st.integers(-10, 10).map(lambda m: m / 10), st.floats(2, 10), most=2).filter(
    lambda arms: arms.gaps.max() > 0
)


def literal_chances(means, spreads):
    """Each arm's own integral, in its own standard units, split wherever another CDF steps."""
    nodes, weights = np.polynomial.legendre.leggauss(24)
    chances = []
    for k in range(len(means)):
        steps = (means - means[k] + np.outer(np.linspace(-10, 10, 21), spreads)) / spreads[k]
        edges = np.unique(np.append(steps.clip(-12, 12), np.linspace(-12, 12, 49)))
        half = np.diff(edges)[:, None] / 2
        z = edges[:-1, None] + half * (1 + nodes)
        integrand = norm.pdf(z)
        for j in set(range(len(means))) - {k}:
            integrand *= ndtr((means[k] - means[j] + spreads[k] * z) / spreads[j])
        chances.append((integrand * half * weights).sum())
    return np.array(chances)


@pytest.mark.parametrize("table", TABLES)
def test_the_cases_are_the_papers(table):
    found = [(arms.means.tolist(), arms.sds.tolist()) for arms in TABLES[table]]
    assert found == [(case["means"], case["sds"]) for case in REFERENCE[f"table_{table}"]]


@cases(1)
def test_table_1(arms, expected):
    curve = follow(arms, exact.optik, 50)
    assert curve.gain[0] == pytest.approx(expected["gain_at_start"], abs=1e-11)
    assert curve.gain[50] == pytest.approx(expected["optik2_gain_after_50"], abs=1e-11)
    assert curve.counts[50].tolist() == expected["optik2_counts_after_50"]
    assert arms.limit(arms.best) == pytest.approx(expected["bound_sampling_only_best"], abs=1e-11)


@cases(2)
def test_table_2(arms, expected):
    curve = follow(arms, exact.best_only, ROUNDS[2])
    for samples, gain in expected["gain_by_samples_of_best"].items():
        assert curve.gain[int(samples) - 1] == pytest.approx(gain, abs=1e-9)


@cases(3)
def test_table_3(arms, expected):
    curve = follow(arms, exact.round_robin, ROUNDS[3])
    for samples, gain in expected["gain_by_samples_of_each"].items():
        counts = [int(samples)] * len(arms)
        assert tb.greedy_gain(arms.means, arms.sds, counts) == pytest.approx(gain, abs=1e-9)
        assert curve.gain[(int(samples) - 1) * len(arms)] == pytest.approx(gain, abs=1e-9)


def test_round_robin_falls_within_a_cycle_but_not_over_one():
    curves = [follow(arms, exact.round_robin, 200) for arms in TABLES[3]]
    assert [len(curve.falls) for curve in curves] == [0, 0, 1, 0, 38, 0]
    for arms, curve in zip(TABLES[3], curves, strict=True):
        assert np.diff(curve.gain[:: len(arms)]).min() > -1e-15
        assert np.all(curve.gain[curve.falls] < curve.gain[curve.falls - 1])


@settings(seeded, max_examples=15)
@given(random_arms(st.floats(-1, 1), st.floats(0.5, 4), most=4))
def test_theorem_1_orthant_of_a_multivariate_normal(arms):
    variances = arms.sds**2 / arms.counts
    for k, chance in enumerate(tb.selection_probabilities(arms.means, arms.sds, arms.counts)):
        gamma = arms.means[k] - np.delete(arms.means, k)
        sigma = variances[k] + np.diag(np.delete(variances, k))
        orthant = multivariate_normal(cov=sigma, seed=0).cdf(gamma)
        assert chance == pytest.approx(orthant, abs=1e-4)


@seeded
@given(two_arms, st.integers(0, 1))
def test_theorem_2_any_sample_of_two_arms_helps(arms, arm):
    assert np.all(np.diff(follow(arms, exact.only(arm), 5).gain) > 0)


@seeded
@given(two_arms)
def test_theorem_3_optik2_beats_every_other_split(arms):
    splits = [arms.counts + np.array([m, 12 - m]) for m in range(13)]
    best = max(tb.greedy_gain(arms.means, arms.sds, counts) for counts in splits)
    for schedule in (exact.optik2, exact.largest_rise):
        assert follow(arms, schedule, 12).gain[-1] == pytest.approx(best, abs=1e-12)


@seeded
@given(two_arms, st.integers(0, 1))
def test_theorem_4_one_arm_stays_below_its_bound(arms, arm):
    other = 1 - arm
    gap = arms.means[arm] - arms.means[other]
    bound = gap * norm.sf(0, gap, arms.sds[other] / arms.counts[other] ** 0.5) + arms.means[other]
    assert arms.limit(arm) == pytest.approx(bound, abs=1e-12)
    assert follow(arms, exact.only(arm), 40).gain.max() < bound < arms.means.max()


@seeded
@given(random_arms(st.floats(-2, 2), st.just(0.0) | scales | st.floats(0.1, 5), least=3))
def test_the_extension_takes_the_largest_next_gain(arms):
    curve = follow(arms, exact.optik, 3)
    for counts, gain in zip(curve.counts, curve.gain[1:], strict=False):
        options = [tb.greedy_gain(arms.means, arms.sds, counts + one) for one in np.eye(len(arms))]
        assert gain == pytest.approx(max(options), abs=1e-11)


@seeded
@given(random_arms(st.floats(-3, 3) | scales, scales | st.floats(0.5, 2)))
def test_unlike_scales_stay_within_the_stated_error(arms):
    expected = literal_chances(arms.means, arms.spreads(arms.counts))
    assert np.allclose(arms.chances(arms.counts), expected, RELATIVE_ERROR, ABSOLUTE_ERROR)


def test_many_like_arms_stay_within_the_stated_error():
    means = np.linspace(0, 1, 20)
    ones = np.ones(20)
    found = tb.selection_probabilities(means, ones, ones)
    assert np.allclose(found, literal_chances(means, ones), RELATIVE_ERROR, ABSOLUTE_ERROR)


@pytest.mark.parametrize(
    ("means", "sds", "expected"),
    [
        ([3], [2], [1]),
        ([0, 1], [0, 0], [0, 1]),
        ([1, 1, 1, 0], [0, 0, 0, 0], [1 / 3, 1 / 3, 1 / 3, 0]),
        ([1, 1, 0], [0, 0, 1], [ndtr(1) / 2, ndtr(1) / 2, ndtr(-1)]),
        ([0, 0, 0], [0, 1, 1e6], [1 / 4, 1 / 4, 1 / 2]),
        ([1e12, 1e12, 1e12], [1e-90, 1e-90, 0], [3 / 8, 3 / 8, 1 / 4]),
        ([1e6, 1e6 + 2**-20], [0, 2**-20], [ndtr(-1), ndtr(1)]),
        ([-1e12, 1e12], [1e12, 0], [ndtr(-2), ndtr(2)]),
    ],
)
def test_point_masses_and_extremes(means, sds, expected):
    found = tb.selection_probabilities(means, sds, [1] * len(means))
    assert found == pytest.approx(expected, abs=1e-6 if 1e6 in sds else 1e-13)


@seeded
@given(random_arms(st.floats(-1e6, 1e6) | st.floats(-1, 1), st.just(0.0) | scales, most=2))
def test_noise_is_never_a_fall(arms):
    for schedule in (exact.only(0), exact.round_robin, exact.optik):
        assert not follow(arms, schedule, 30).falls.size  # Theorem 2


def test_equal_means_give_a_flat_curve():
    arms = Arms.checked([0.1] * 4, [0, 1e-4, 3, 1e6], [1] * 4)
    for schedule in (exact.round_robin, exact.optik):
        curve = follow(arms, schedule, 40)
        assert set(curve.gain) == {0.1}
        assert not curve.falls.size


@pytest.mark.parametrize(
    ("means", "sds", "counts", "field"),
    [
        ([0, np.nan], [1, 1], [1, 1], "means"),
        ([], [], [], "means"),
        (["a", 1], [1, 1], [1, 1], "means"),
        ([0] * 51, [1] * 51, [1] * 51, "means"),
        ([0, 1], [1, -1], [1, 1], "sds"),
        ([0, 1], [1, 1e-200], [1, 1], "sds"),
        ([0, 1], [1], [1, 1], "sds"),
        ([0, 1], [1, 1], [1, 0], "counts"),
        ([0, 1], [1, 1], [1, 1.5], "counts"),
    ],
)
def test_bad_input_names_its_field(means, sds, counts, field):
    with pytest.raises(ValueError, match=f"^{field}: "):
        tb.greedy_gain(means, sds, counts)


def test_densities_match_their_formulas():
    arms = Arms.checked([2, 2, 3], [5, 5, 10], [1, 1, 1])
    found = duel(arms, np.array([1, 1, 4]))
    rival = norm(2, 5)
    lead = quad(
        lambda x: norm.pdf(x + found.margin[150], 3, 5) * 2 * rival.pdf(x) * rival.cdf(x), -50, 50
    )
    assert found.best == pytest.approx(norm.pdf(found.x, 3, 5), abs=1e-5)
    assert found.rival == pytest.approx(2 * rival.pdf(found.x) * rival.cdf(found.x), abs=1e-5)
    assert found.lead[150] == pytest.approx(lead[0], abs=1e-5)
    assert found.rival_mean == pytest.approx(2 + 5 / np.sqrt(np.pi), abs=1e-4)


@pytest.mark.parametrize("arms", [*TABLES[2], Arms.checked([0, 1], [0, 0], [1, 1])])
def test_densities_keep_their_area_even_as_spikes(arms):
    found = duel(arms, arms.counts)
    width = found.x[1] - found.x[0]
    margin_width = found.margin[1] - found.margin[0]
    assert [found.best.sum() * width, found.rival.sum() * width] == pytest.approx([1, 1], abs=2e-3)
    wins = found.lead[found.margin > 0].sum() * margin_width
    assert wins == pytest.approx(arms.chances(arms.counts)[arms.best], abs=1e-3)

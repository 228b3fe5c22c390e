"""The estimators of μ_g, against a literal version that keeps every sample."""

import numpy as np
import pytest

import trendbandits as tb
from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.estimators import estimate
from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.players import estimated_optik
from trendbandits.gaussian.samples import SamplesInDetail
from trendbandits.gaussian.strategies import curve_of, estimates_of
from trendbandits.scenario.lab import Lab

MEANS = np.array([0, 0.5, 1])
SDS = np.array([3, 1, 2])


def lab_of(counts, **settings):
    arms = [{"mean": m, "sd": s, "samples": n} for m, s, n in zip(MEANS, SDS, counts, strict=False)]
    return Lab(arms=arms, **settings)


def literal(kept):
    """From one run's list of samples for each arm."""
    means = [np.mean(x) for x in kept]
    sds = [np.std(x, ddof=1) for x in kept]
    picked = np.argmax([np.mean(x[::2]) for x in kept])
    plug_in = tb.greedy_gain(means, sds, [len(x) for x in kept])
    return {"highest": max(means), "plug-in": plug_in, "split": np.mean(kept[picked][1::2])}


def test_running_sums_give_what_the_kept_samples_give_and_optik_chooses_by_them():
    arms = Arms.checked(MEANS, SDS, [1, 1, 1])
    runs = 12
    samples = SamplesInDetail(arms, runs, np.random.default_rng(1))
    twin = np.random.default_rng(1)
    first = MEANS[:, None] + SDS[:, None] * twin.standard_normal((3, runs))
    kept = [[[x] for x in run] for run in first.T]
    for t in range(15):
        chosen = estimated_optik(samples, t)
        for run, arm, z in zip(kept, chosen, twin.standard_normal(runs), strict=True):
            counts = np.array([len(x) for x in run])
            if t >= 3:
                means = [np.mean(x) for x in run]
                sds = [np.std(x, ddof=1) for x in run]
                gains = [tb.greedy_gain(means, sds, counts + more) for more in np.eye(3)]
                assert gains[arm] == pytest.approx(max(gains), abs=1e-9)
            run[arm].append(MEANS[arm] + SDS[arm] * z)
        samples.draw(chosen)
    for name, values in estimate(samples).items():
        assert values + 1 == pytest.approx([literal(run)[name] for run in kept], abs=1e-9)


@pytest.mark.slow
def test_samples_from_before_the_start_are_drawn_as_if_one_by_one():
    counts = (2, 5, 8)
    runs = 4000
    random = np.random.default_rng(0)
    found = estimates_of(lab_of(counts, rounds=1, runs=10_000), "round-robin")
    arms = list(zip(MEANS, SDS, counts, strict=True))
    slow = [literal([random.normal(mean, sd, n) for mean, sd, n in arms]) for _ in range(runs)]
    for name in found.means:
        values = [each[name] for each in slow]
        assert found.means[name][0] == pytest.approx(np.mean(values), abs=0.07)
        assert found.sds[name][0] == pytest.approx(np.std(values), rel=0.06)


@pytest.mark.slow
def test_the_highest_mean_is_cursed_and_the_split_is_unbiased_for_half_the_samples():
    lab = lab_of((1, 1, 1), rounds=15, runs=10_000)
    found = estimates_of(lab, "round-robin")
    truth = curve_of(lab, "round-robin").gain[-1]
    assert np.isnan(found.means["split"][found.rounds < 3]).all()
    assert found.means["highest"][-1] > found.means["plug-in"][-1] > truth + 0.1
    error = found.sds["split"][-1] / 100
    assert found.means["split"][-1] == pytest.approx(
        tb.greedy_gain(MEANS, SDS, [3] * 3), abs=4 * error
    )


def test_with_many_samples_estimated_optik_is_optik():
    lab = lab_of((400, 400), rounds=30, runs=200)
    known, estimated = (curve_of(lab, name).counts[-1] for name in ("optik", "estimated-optik"))
    assert estimated == pytest.approx(known, abs=0.5)


def test_the_best_of_two_like_rivals_has_the_known_standard_deviation():
    arms = Arms.checked([0, 0, 1], [5, 5, 10], [1, 1, 1])
    assert duel(arms, arms.counts).rival_sd == pytest.approx(5 * np.sqrt(1 - 1 / np.pi), rel=1e-4)

import threading
import tracemalloc

import numpy as np
import pytest

import literal
import trendbandits as tb
from cases import REFERENCE, best_arms_in, flat, problem_of, random_case
from trendbandits.backends import induction
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.jobs import Solving
from trendbandits.kernels import blocks, counting
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control

VALUES = {"value_2x60": REFERENCE["published"]["value_2x60"], **REFERENCE["peer_runs"]}


@pytest.mark.parametrize("name", [name for name in VALUES if name.startswith("value")])
@pytest.mark.slow
def test_value_matches_peers(name):
    arms, horizon = map(int, name.removeprefix("value_").split("x"))
    assert tb.solve(flat(arms, horizon), keep_policy=False).value == pytest.approx(
        VALUES[name], abs=1e-9
    )


def test_small_and_trend_values():
    values = [tb.solve(flat(2, horizon)).value for horizon in (1, 2, 3, 4)]
    assert values == pytest.approx(REFERENCE["small"]["value_2_arms_horizons_1_to_4"], abs=1e-12)
    for case in REFERENCE["trend_cases"]:
        assert tb.solve(problem_of(**case)).value == pytest.approx(case["value"], abs=1e-9)


@pytest.mark.parametrize("seed", range(18))
def test_value_and_every_choice_match_the_literal_recursion(seed):
    problem, slow = random_case(seed)
    solution = tb.solve(problem)
    assert solution.value == pytest.approx(slow.value(slow.start), abs=1e-12)
    assert tb.solve(problem, keep_policy=False).value == pytest.approx(solution.value, abs=1e-12)
    for pulls in range(slow.horizon):
        for state in literal.states_after(pulls, slow.arms):
            assert best_arms_in(solution, state) == slow.best_arms(state)


@pytest.mark.parametrize(("arms", "horizon"), [(1, 9), (6, 4), (10, 3), (50, 2)])
def test_any_number_of_arms(arms, horizon):
    trends = [[2 if arm == arms - 1 else 1, 0.5, 1, 1, 0, 2, 1, 1, 1] for arm in range(arms)]
    priors = [(1, 1 + arm % 2) for arm in range(arms)]
    solution = tb.solve(problem_of(trends, priors, horizon))
    slow = literal.Bandit(trends, priors, horizon)
    assert solution.value == pytest.approx(slow.value(slow.start), abs=1e-12)
    for arm in range(arms):
        state = literal.after(slow.start, arm, arm % 2)
        assert best_arms_in(solution, state) == slow.best_arms(state)


@pytest.mark.parametrize("kinds", [(0,), (0, 0), (0, 1), (0, 1, 0), (0, 0, 0, 0), (0, 1, 1, 0, 2)])
def test_counting_agrees_with_the_tables(kinds):
    stages = [blocks.stage(kinds, pulls) for pulls in range(10)]
    assert counting.blocks_per_stage(kinds, 9).tolist() == [len(s.counts) for s in stages]
    sizes = [(stage.counts + 1).prod(axis=1).sum() for stage in stages]
    assert counting.states_per_stage(kinds, 9).tolist() == sizes


@pytest.mark.parametrize("horizon", [1, 2, 13, 24, 25, 97])
@pytest.mark.parametrize("alike", [True, False])
def test_two_arms_in_place_agree_with_whole_stages_across_tiles(horizon, alike):
    trends = np.random.default_rng(horizon).random((2, horizon)).tolist()
    problem = problem_of(
        [trends[0], trends[1 - alike]], [(1, 2), (1, 2 if alike else 0.5)], horizon
    )
    job = Solving(Bandit.of(problem), keep_policy=True)
    by_stages = induction.solve(job, HOST, Control())
    in_place = CPU.solve(job, Control())
    assert in_place.value == pytest.approx(by_stages.value, abs=1e-12)
    assert in_place.value == tb.solve(problem, keep_policy=False).value
    for found, expected in zip(in_place.policy, by_stages.policy, strict=True):
        for own, other in zip(found, expected, strict=True):
            np.testing.assert_array_equal(own, other)


def test_threads_change_nothing(monkeypatch):
    values = set()
    for threads in "1", "3":
        monkeypatch.setenv("TRENDBANDITS_THREADS", threads)
        values |= {tb.solve(flat(3, 50)).value, tb.solve(flat(2, 170), keep_policy=False).value}
    assert len(values) == 2


@pytest.mark.parametrize("keep_policy", [True, False])
@pytest.mark.parametrize("problem", [flat(2, 200), flat(3, 40)])
def test_progress_rises_to_one_and_cancel_stops(problem, keep_policy):
    shares = []
    cancel = threading.Event()
    tb.solve(problem, keep_policy=keep_policy, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.5
    assert shares[-1] == 1
    with pytest.raises(tb.Cancelled):
        tb.solve(problem, keep_policy=keep_policy, progress=lambda _: cancel.set(), cancel=cancel)


@pytest.mark.parametrize("problem", [flat(4, 2000), flat(50, 10_000), flat(2, 10_000)])
def test_too_large_is_refused_before_anything_is_allocated(problem):
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"needs .* of memory"):
        tb.solve(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert np.isfinite(tb.estimate(problem).seconds)


@pytest.mark.parametrize(
    ("successes", "failures", "field"),
    [((1,), (0, 0), "successes"), ((0, 0), (-1, 0), "failures"), ((2, 1), (1, 0), "horizon")],
)
def test_best_arms_names_the_bad_field(successes, failures, field):
    with pytest.raises(ValueError, match=field):
        tb.solve(flat(2, 4)).best_arms(successes, failures)


def test_best_arms_needs_the_policy():
    with pytest.raises(ValueError, match="keep_policy"):
        tb.solve(flat(2, 4), keep_policy=False).best_arms((0, 0), (0, 0))


def test_the_estimate_allows_for_this_machines_speed(monkeypatch):
    estimates = []
    for slowness in 1, 3:
        monkeypatch.setattr("trendbandits.runtime.pace.slowness", lambda factor=slowness: factor)
        estimates.append(tb.estimate(flat(3, 50)))
    assert estimates[1].seconds == pytest.approx(3 * estimates[0].seconds)
    assert estimates[1].bytes == estimates[0].bytes

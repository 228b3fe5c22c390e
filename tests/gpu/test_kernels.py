"""The CUDA kernels on the host, through the product's launch code."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import literal
import trendbandits as tb
from cases import counts, flat, problem_of, random_case
from gpu import stand_in
from trendbandits import backends
from trendbandits.backends import gpu
from trendbandits.backends.cpu import CPU
from trendbandits.evaluation import simulation
from trendbandits.kernels import blocks, gittins
from trendbandits.kernels.blocks import PADDING
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies import POLICIES
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control
from trendbandits.solver import index, induction

pytestmark = pytest.mark.usefixtures("card")

ON_GPU = [name for name, policy in POLICIES.items() if policy.on_gpu]
UNLIKE = tb.Arm(tb.trends.Gear(5, 5), (2, 1.5))


def close(actual, expected, tolerance=1e-11):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


def same_on_both(*arguments, **options):
    result = tb.evaluate(*arguments, **options, backend="gpu")
    assert set(result["device"].values) == {stand_in.NAME}
    cache.clear()
    for name, expected in tb.evaluate(*arguments, **options, backend="cpu").items():
        close(result[name], expected)


@pytest.mark.parametrize("seed", range(9))
def test_value_and_every_choice_match_the_literal_recursion(seed):
    problem, slow = random_case(seed)
    solution = tb.solve(problem, "gpu")
    assert (solution.device, solution.device_note) == (stand_in.NAME, "")
    close([solution.value, tb.solve(problem, "gpu", False).value], slow.value(slow.start), 1e-12)
    for pulls in range(slow.horizon):
        for state in literal.states_after(pulls, slow.arms):
            assert solution.best_arms(*counts(state)) == slow.best_arms(state)


@pytest.mark.parametrize("seed", [0, 3, 7, 8])
def test_exact_curves_match_the_literal_reference(seed):
    problem, slow = random_case(seed)
    for means in None, [0.55, 0.3, 0.55, 1][: slow.arms]:
        result = tb.evaluate(problem, ON_GPU, means, "exact", backend="gpu")
        for name in ON_GPU:
            expected = slow.evaluate(name, means)
            for variable in "reward", "greedy_gain", "pulls":
                close(result[variable].sel(policy=name), expected[variable])


@pytest.mark.parametrize(("arms", "horizon"), [(1, 5), (35, 2)])
def test_one_arm_and_masks_of_more_than_32_bits(arms, horizon):
    trends = [[1 + (arm == arms - 1), 0.5, 1, 0, 2] for arm in range(arms)]
    priors = [(1, 1 + arm % 2) for arm in range(arms)]
    problem, slow = problem_of(trends, priors, horizon), literal.Bandit(trends, priors, horizon)
    assert tb.solve(problem, "gpu").best_arms(*counts(slow.start)) == slow.best_arms(slow.start)
    result = tb.evaluate(problem, ["optimal", "fh-gittins"], None, "exact", backend="gpu")
    for name in "optimal", "fh-gittins":
        close(result["pulls"].sel(policy=name), slow.evaluate(name)["pulls"])


@pytest.mark.parametrize("tiles", [1, 4096])
@pytest.mark.parametrize(
    "problem", [tb.Problem([tb.Arm(), UNLIKE], 56), tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 26)]
)
def test_blocks_of_many_tiles_give_the_runs_of_the_cpu(problem, tiles, monkeypatch):
    monkeypatch.setattr(gpu, "_TILES_TO_FILL_A_CARD", tiles)
    (value, policy), (expected, on_cpu) = (
        induction.induct(Bandit.of(problem), backend, True, Control())
        for backend in (backends.open_gpu(), CPU)
    )
    close(value, expected)
    for ours, theirs in zip(policy, on_cpu, strict=True):
        for array, wanted in zip(ours, theirs, strict=True):
            assert_array_equal(array, wanted, strict=True)


def test_a_stage_in_many_batches(monkeypatch):
    monkeypatch.setattr(gpu, "_SUMMING_LANES", 16)
    backends.open_gpu().cells = 9000
    problem = tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 23)
    true_trends = tb.trends.Gear(3, 2)
    same_on_both(problem, ["optimal", "random"], (0.6, 0.3, 0.5), "exact", true_trends=true_trends)


@pytest.mark.parametrize(("means", "runs"), [(None, 5), ((0.6, 0.3, 0.5), 300)])
def test_simulation_makes_the_very_draws_of_the_cpu(means, runs):
    # One different draw would move `pulls` by 1 / runs.
    problem = tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 9)
    same_on_both(problem, ON_GPU, means, "simulate", runs=runs, seed=2**53 - 1)


def test_simulation_in_several_teams_and_with_a_score_written_for_numpy(monkeypatch):
    def mine(arms):
        return np.array([float(x) for x in arms.posterior_mean])

    monkeypatch.setattr(simulation, "_BATCH_CELLS", 10)
    monkeypatch.setattr(gpu, "_SUMMING_LANES", 4)
    backends.open_gpu().cells = 70
    same_on_both(tb.Problem([UNLIKE] * 2, 12), [mine, "ucb1"], None, "simulate", runs=33)


@pytest.mark.parametrize("prior", [(1, 1), (0.01, 0.01), (0.01, 1e6)])
@pytest.mark.parametrize("payouts", [[0], [1e12], [1e-41], [1, 1, 0, 0, 0, 2], [1, 1e-9, 1e-20]])
def test_brackets_hold_the_literal_index(payouts, prior):
    backends.open_gpu().cells = 200  # a few diagonals at once
    horizon, trend = 7, tb.trends.Table(payouts)
    table = tb.GittinsTable(tb.Arm(trend, prior), horizon, "gpu")
    for remaining in range(1, horizon + 1):
        low, high = table.bounds(remaining)
        # A card flushes subnormal floats to zero.
        assert not ((high > 0) & (high < np.finfo(np.float32).tiny)).any()
        for won, lost in np.argwhere(~np.isnan(low)):
            ahead = tuple(trend.payouts(horizon)[won + lost :][:remaining])
            exact = literal.index(ahead, prior[0] + won, prior[1] + lost)
            assert low[won, lost] <= exact <= high[won, lost]


def test_brackets_are_as_narrow_as_the_cpus():
    ours, theirs = (tb.GittinsTable(UNLIKE, 40, backend) for backend in ("gpu", "cpu"))
    for remaining in 1, 7, 30:
        assert_allclose(ours.bounds(remaining), theirs.bounds(remaining), rtol=3e-7)


@pytest.mark.parametrize("remaining", [1, 2, 150])
def test_brackets_that_say_nothing_leave_every_choice_to_the_exact_index(remaining, monkeypatch):
    monkeypatch.setattr(gpu, "_SETTLING_BLOCKS", 2)
    card, bandit = backends.open_gpu(), Bandit.of(tb.Problem([tb.Arm(), UNLIKE], remaining + 1))
    wide = np.tile(np.float32([0, 9]), (2, 4, 1))
    states = States(2, np.int32([[1, 0], [1, 0], [0, 1]]), np.int32([[0, 0], [1, 0], [0, 1]]))
    table, kinds = index.slice_of(bandit, card.put(wide), remaining, card.xp), np.arange(2)
    chances = card.choose_by_index(table, card.put(kinds), States(2, *map(card.put, states[1:])))
    on_cpu = index.slice_of(bandit, wide, remaining, np)
    assert_array_equal(chances.get(), gittins.choose(on_cpu, kinds, *states[1:]))
    assert np.isfinite(on_cpu.exact).sum() == 5
    assert_allclose(table.exact.get(), on_cpu.exact, rtol=1e-14)


def test_offsets_past_32_bits():
    """The same stage at the start of its array and 2³² places on, in memory that stays virtual."""
    card, bandit = backends.open_gpu(), Bandit.of(flat(2, 9))
    truth, kinds = card.put(induction.beliefs(bandit)), card.put(np.array(bandit.kinds))
    near = blocks.step(bandit.kinds, *(blocks.stage(bandit.kinds, pulls) for pulls in (6, 7)))
    size, next_size = near.offsets[-1] + PADDING, near.next_offsets[-1]
    filling = np.random.default_rng(0).random((2, next_size + size))

    def results(shift):
        step = near._replace(offsets=near.offsets + shift, next_offsets=near.next_offsets + shift)
        here, following = (card.xp.zeros(shift + next_size + size) for _ in range(2))
        following[shift:] = card.put(filling[0])
        runs = card.induct(step, truth, following, here, keep_policy=True)()
        values = here[shift:].get()
        here[shift:] = card.put(filling[1])
        (visits,) = card.collect(step.stage, here)
        chances = card.optimal_rule(step.stage, runs, kinds)(States(7, *visits[1:3]))
        sums = card.push(card.put(step), visits, chances, truth, following)
        return *runs, values, sums.get(), following[shift:].get()

    for far, expected in zip(results(2**32 + 5), results(0), strict=True):
        assert expected.any()
        close(far, expected)

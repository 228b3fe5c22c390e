"""The CUDA kernels on the host, through the product's launch code."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import literal
import trendbandits as tb
from cases import (
    BY_COUNTS,
    WITH_MEMORY,
    best_arms_in,
    chance_case,
    flat,
    plan,
    problem_of,
    random_case,
)
from checks import check_curves, check_errors, check_runs, close
from gpu import stand_in
from trendbandits.backends import choice, cohorts, induction, segments
from trendbandits.backends.base import ValueStage
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.gpu import choices, indices, sliding, solving
from trendbandits.backends.gpu import device as card_device
from trendbandits.backends.gpu.walks import CardWalker
from trendbandits.backends.jobs import Solving
from trendbandits.kernels import blocks, outcomes
from trendbandits.kernels.blocks import PADDING
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control

pytestmark = pytest.mark.usefixtures("card")

# A new score may come before its CUDA version.
WALKED = [name for name in BY_COUNTS if choice.has_gpu_version(plan(flat(2, 2), name).job)]
SIMULATED = [*WALKED, *WITH_MEMORY, "thompson:parallel=1"]
UNLIKE = tb.Arm(tb.trends.Gear(5, 5), (2, 1.5))


def same_on_both(problem, policies, means, method="auto", **options):
    result = tb.evaluate(problem, policies, means, method, **options, backend="gpu")
    assert set(result["device"].values) == {stand_in.NAME}
    cache.clear()
    for name, expected in tb.evaluate(
        problem, policies, means, method, **options, backend="cpu"
    ).items():
        close(result[name], expected)


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("case", [random_case, chance_case])
def test_value_and_every_choice_match_the_literal_recursion(case, seed):
    problem, slow = case(seed)
    solution = tb.solve(problem, "gpu")
    assert (solution.device, solution.device_note) == (stand_in.NAME, "")
    close([solution.value, tb.solve(problem, "gpu", False).value], slow.value(slow.start), 1e-12)
    for pulls in range(slow.horizon):
        for state in filter(slow.possible, literal.states_after(pulls, slow.arms)):
            assert best_arms_in(solution, state) == slow.best_arms(state)


@pytest.mark.parametrize("seed", [0, 3, 7, 8])
def test_exact_curves_match_the_literal_reference(seed):
    assert len(WALKED) >= 19
    means = [0.55, 0.3, 0.55, 1][: 2 + seed % 3]
    for (problem, slow), given in (
        (random_case(seed), None),
        (random_case(seed), means),
        (chance_case(seed), means),
        (chance_case(seed, two_levels=True), None),
    ):
        result = check_curves(problem, slow, WALKED, given, "gpu")
        assert set(result["device"].values) == {stand_in.NAME}


@pytest.mark.parametrize("seed", [0, 1, 2, 7, 8])
@pytest.mark.parametrize(("case", "policy"), [(random_case, "a-ucb"), (chance_case, "fh-gittins")])
def test_errors_and_blocks_match_the_literal_reference(case, policy, seed, monkeypatch):
    monkeypatch.setattr(segments, "_SMALLEST_SEGMENT", 1)
    problem, slow = case(seed)
    assert check_errors(problem, slow, policy, "gpu").attrs["device"] == stand_in.NAME


@pytest.mark.parametrize("case", [random_case, chance_case])
def test_every_run_is_the_literal_one(case):
    problem, slow = case(1)
    result = check_runs(problem, slow, SIMULATED, (0.55, 0.3, 0.8), "gpu")
    assert set(result["device"].values) == {stand_in.NAME}


@pytest.mark.parametrize("arms", [[UNLIKE] * 2, [tb.Arm(), UNLIKE]])
@pytest.mark.parametrize("horizon", [1, 2, 70, 71])
def test_two_arms_in_the_room_of_one_stage(arms, horizon):
    problem = tb.Problem(arms, horizon)
    found = sliding.value(Bandit.of(problem), choice.open_gpu().device, Control())
    close(found, tb.solve(problem, "cpu").value)


@pytest.mark.parametrize(("arms", "horizon"), [(1, 5), (35, 2)])
def test_one_arm_and_masks_of_more_than_32_bits(arms, horizon):
    trends = [[2 if arm == arms - 1 else 1, 0.5, 1, 0, 2] for arm in range(arms)]
    priors = [(1, 1 + arm % 2) for arm in range(arms)]
    problem = problem_of(trends, priors, horizon)
    slow = literal.Bandit(trends, priors, horizon)
    assert best_arms_in(tb.solve(problem, "gpu"), slow.start) == slow.best_arms(slow.start)
    result = tb.evaluate(problem, ["optimal", "fh-gittins"], None, "exact", backend="gpu")
    for name in "optimal", "fh-gittins":
        close(result["pulls"].sel(policy=name), slow.evaluate(name)["pulls"])


@pytest.mark.parametrize("tiles", [1, 4096])
@pytest.mark.parametrize(
    "problem", [tb.Problem([tb.Arm(), UNLIKE], 56), tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 26)]
)
def test_blocks_of_many_tiles_give_the_spans_of_the_cpu(problem, tiles, monkeypatch):
    monkeypatch.setattr(card_device, "_TILES_TO_FILL_A_CARD", tiles)
    job = Solving(Bandit.of(problem), keep_policy=True)
    value, policy = induction.solve(job, choice.open_gpu().device, Control())
    expected, on_cpu = induction.solve(job, HOST, Control())
    close(value, expected)
    for ours, theirs in zip(policy, on_cpu, strict=True):
        for array, wanted in zip(ours, theirs, strict=True):
            assert_array_equal(array, wanted, strict=True)


def test_a_stage_in_many_launches_and_tables_in_many_copies(monkeypatch):
    monkeypatch.setattr(card_device, "LAUNCH_WORK", 9000)
    monkeypatch.setattr(card_device, "_MOST_AHEAD", 5)
    problem = tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 21)
    names = ["optimal", "fh-gittins", "random"]
    same_on_both(problem, names, (0.6, 0.3, 0.5), "exact", true_trends=tb.trends.Gear(3, 2))
    ours, theirs = (tb.gittins_errors(problem, backend=backend) for backend in ("gpu", "cpu"))
    for name, expected in theirs.items():
        close(ours[name], expected)


@pytest.mark.parametrize(("means", "runs"), [(None, 5), ((0.6, 0.3, 0.5), 300)])
def test_simulation_makes_the_very_draws_of_the_cpu(means, runs):
    # One different draw would move `pulls` by 1 / runs.
    problem = tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 19)
    same_on_both(problem, SIMULATED, means, "simulate", runs=runs, seed=2**53 - 1)


@pytest.mark.parametrize("means", [None, (0.4, 0.6)])
def test_simulation_in_several_groups_and_launches(means, monkeypatch):
    monkeypatch.setattr(cohorts, "_MOST_CELLS", 10)
    choice.open_gpu().device.scratch = 3000
    names = ["ucb1", "fh-gittins", "r-ed-ucb", "thompson:parallel=1"]
    same_on_both(tb.Problem([UNLIKE] * 2, 22), names, means, "simulate", runs=33)


def test_histories_of_many_pages():
    same_on_both(tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 700), WITH_MEMORY, (0.6, 0.3, 0.5), runs=3)


def test_hulls_of_many_corners():
    arms = [tb.Arm(tb.trends.Boredom(1, 0.3, half_life)) for half_life in (60, 200)]
    same_on_both(tb.Problem(arms, 500), ["raw-ucb", "raw-ucb:sigma=0.05"], (1, 1), runs=2)


def test_a_score_written_for_numpy():
    def mine(arms):
        return np.array([float(x) for x in arms.posterior_mean])

    same_on_both(tb.Problem([UNLIKE, tb.Arm(), UNLIKE], 9), ["ucb1", mine], None, "exact")


@pytest.mark.parametrize("prior", [(1, 1), (0.01, 0.01), (0.01, 1e6)])
@pytest.mark.parametrize("payouts", [[0], [1e12], [1e-41], [1, 1, 0, 0, 0, 2], [1, 1e-9, 1e-20]])
def test_brackets_hold_the_literal_index(payouts, prior):
    choice.open_gpu().device.scratch = 25_000  # a few diagonals at once
    horizon = 7
    trend = tb.trends.Table(payouts)
    table = tb.GittinsTable(tb.Arm(trend, prior), horizon, "gpu")
    for remaining in range(1, horizon + 1):
        low, high = table.bounds(remaining)
        settled = table.exact(remaining)
        # A card flushes subnormal floats to zero.
        assert not ((high > 0) & (high < np.finfo(np.float32).tiny)).any()
        for won, lost in np.argwhere(~np.isnan(low)):
            ahead = tuple(trend.payouts(horizon)[won + lost :][:remaining])
            exact = literal.index(ahead, prior[0] + won, prior[1] + lost)
            assert low[won, lost] <= exact <= high[won, lost]
            assert settled[won, lost] == pytest.approx(exact, rel=1e-12, abs=1e-23 * max(payouts))


def test_brackets_are_as_narrow_as_the_cpus():
    ours, theirs = (tb.GittinsTable(UNLIKE, 40, backend) for backend in ("gpu", "cpu"))
    for remaining in 1, 7, 30:
        assert_allclose(ours.bounds(remaining), theirs.bounds(remaining), rtol=3e-7)


@pytest.mark.parametrize("remaining", [1, 2, 150])
def test_brackets_that_say_nothing_leave_every_choice_to_the_exact_index(remaining, monkeypatch):
    monkeypatch.setattr(indices, "_SETTLING_BLOCKS", 2)
    card = choice.open_gpu().device
    bandit = Bandit.of(tb.Problem([tb.Arm(), UNLIKE], remaining + 1))
    (wide,) = card.put([np.tile(np.float32([0, 9]), (2, 4, 1))])
    policy = choices.IndexBrackets(bandit, wide.reshape(2, 4, 2))
    maker = choices.TableMaker(card, bandit, [policy], tabulate_scores=False)
    pulls = np.int32([[1, 1, 0], [0, 0, 1]])
    successes = np.int32([[0, 1, 0], [0, 0, 1]])
    sent_pulls, sent_successes = card.put([pulls, successes])
    tables = maker.for_runs(2, choices.RunCounts(sent_pulls, sent_successes, runs=3))
    found = tables.scores.get().reshape(2, -1)
    for arm, (own, n, s) in enumerate(zip([tb.Arm(), UNLIKE], pulls, successes, strict=True)):
        expected = [tb.gittins_index(own, i, j - i, remaining) for j, i in zip(n, s, strict=True)]
        assert_allclose(found[arm, n + s], expected, rtol=1e-13)


def test_offsets_past_32_bits():
    """The same stage at the start of its array and 2³² places on, in memory that stays virtual."""
    card = choice.open_gpu().device
    environment = Environment.of(flat(2, 9))
    bandit = environment.assumed
    tables = card.place(outcomes.believed(bandit))
    optimal = solving.best_arms(bandit, card, Control())
    (near,) = blocks.transitions(bandit.kinds, range(6, 7))
    size = near.offsets[-1] + PADDING + near.next_offsets[-1]
    filling = card.put(np.random.default_rng(0).random((2, size)))

    def results(shift):
        moved = near._replace(offsets=near.offsets + shift, next_offsets=near.next_offsets + shift)
        (transition,) = card.ahead([moved])
        here = card.xp.zeros(shift + size)
        following = card.xp.zeros(shift + size)
        following[shift:] = filling[0]
        stage = ValueStage(transition, tables, next_values=following, values=here)
        spans = card.induct_and_keep(stage)()
        values = here[shift:].get()
        here[shift:] = filling[1]
        walker = CardWalker(card, environment, [optimal])
        walker.push(transition, here, following)
        (sums,) = walker.sums()
        return *spans, values, *sums, following[shift:].get()

    for far, expected in zip(results(2**32 + 5), results(0), strict=True):
        assert expected.any()
        close(far, expected)

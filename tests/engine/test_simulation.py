"""Whole runs in kernels, policies with settings, draws or a memory, and long horizons."""

import json
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import literal
import literal_runs
import trendbandits as tb
from cases import BY_COUNTS, WITH_MEMORY, chance_case, flat, plan, problem_of, random_case
from checks import check_runs, close
from trendbandits import policies
from trendbandits.backends.cpu import pieces
from trendbandits.evaluation import oracle
from trendbandits.game import autoplay, hints
from trendbandits.game.game import Game
from trendbandits.kernels import histories, outcomes, run_scores, scores, simulation
from trendbandits.kernels.runs import new_runs
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control

GEAR = tb.Problem([tb.Arm(tb.trends.Gear(5, 5))] * 2, 20)
MEANS = (0.55, 0.3, 0.8, 0.55)


def long_case(scales, shape="any"):
    drawn = np.random.default_rng(0).random((3, 260))
    shapes = {"any": drawn, "rising": np.sort(drawn), "falling": -np.sort(-drawn)}
    trends = shapes[shape].tolist()
    priors = [(1, 1), (0.4, 0.7), (2.5, 1)]
    slow = literal.Bandit(trends, priors, 260, on_chance=scales == "chance")
    return problem_of(trends, priors, 260, scales), slow


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", [random_case, chance_case])
def test_every_run_is_the_literal_one(case, seed):
    problem, slow = case(seed)
    check_runs(problem, slow, BY_COUNTS, MEANS[: slow.arms], "cpu")


@pytest.mark.parametrize("scales", ["payout", "chance"])
def test_policies_with_a_memory_or_draws_match_their_literal_versions(scales, monkeypatch):
    monkeypatch.setattr(pieces, "_HISTORY_BYTES", 1e4)
    problem, slow = long_case(scales)
    check_runs(problem, slow, [*WITH_MEMORY, "thompson:parallel=1"], MEANS[:3], "cpu", runs=2)


@pytest.mark.parametrize("shape", ["any", "rising", "falling"])
def test_planning_thompson_follows_the_best_of_all_plans(shape):
    problem, slow = long_case("chance" if shape == "any" else "payout", shape)
    slow.horizon = 22
    problem = tb.Problem(problem.arms, 22, problem.trend_scales)
    check_runs(problem, slow, ["planning-thompson"], MEANS[:3], "cpu")


def test_runs_in_many_tiles_and_pieces_are_the_literal_ones(monkeypatch):
    monkeypatch.setattr(pieces, "_SCORES_A_PIECE", 1)
    problem, slow = random_case(3)
    check_runs(problem, slow, ["ucb1", "kl-ucb", "optimal"], MEANS[:2], "cpu", runs=601)


@pytest.mark.parametrize("scales", ["payout", "chance"])
def test_runs_of_many_arms_that_end_within_a_vector_are_the_literal_ones(scales):
    trends = np.random.default_rng(0).choice([0, 0.5, 1], (7, 30)).tolist()
    priors = [(1, 1)] * 7
    means = np.linspace(0.2, 0.8, 7).tolist()
    slow = literal.Bandit(trends, priors, 30, on_chance=scales == "chance")
    names = ["ucb1", "a-ucb", "epsilon-greedy"]
    check_runs(problem_of(trends, priors, 30, scales), slow, names, means, "cpu", runs=11)


def rewards_of(shape, rng):
    pulls = np.arange(600)
    falling = np.exp(-pulls / 300)
    return {
        "noisy": falling * (rng.random(600) < 0.5),
        "nearly sure": falling * (rng.random(600) < 0.99),
        "sure": falling,
        # Their bounds have several local minima.
        "terraces": np.sort(rng.choice(rng.random(5), 600))[::-1] + 1e-3 * falling,
        "rising": falling[::-1].copy(),
        "level": np.ones(600),
        "nothing": np.zeros(600),
    }[shape]


@pytest.mark.parametrize("width", [0.0, 0.001, 0.05, 0.5])
@pytest.mark.parametrize(
    "shape", ["noisy", "nearly sure", "sure", "terraces", "rising", "level", "nothing"]
)
def test_the_hull_finds_the_least_bound_of_all_windows(shape, width):
    rewards = rewards_of(shape, np.random.default_rng(0))
    for n in range(1, len(rewards), 7):
        runs = new_runs(0, first=0, means=np.zeros((1, 1)), history_rounds=n)
        runs.pulls[:] = n
        histories.replay(runs.histories, np.zeros(n, int), rewards[:n])
        sizes = np.arange(1, n + 1)
        bounds = rewards[:n][::-1].cumsum() / sizes + np.sqrt(width * np.log(n + 1) / sizes)
        close(scores_of(scores.Score(scores.RAW, width=width), runs, n + 1), [[bounds.min()]])


@pytest.mark.parametrize("width", [0.0, 1e-3, 1.0, 50.0])
@pytest.mark.parametrize("scales", ["payout", "chance"])
def test_a_table_of_kl_bounds_is_the_literal_one(scales, width):
    bandit = Bandit.of(problem_of([[0.7] * 200], [(1, 1)], 200, scales))
    score = scores.Score(scores.KL, scores.NEXT_PAYOUT, width=width)
    (table,) = scores.table(score, outcomes.known(bandit), 200, np.array([0]))
    for n in 1, 2, 9, 64, 199:
        seen = 0.7 * n if scales == "chance" else n
        expected = [literal.kl_bound(seen, s, width * np.log(200)) for s in range(n + 1)]
        first = n * (n + 1) // 2
        close(table[first : first + n + 1], 0.7 * np.array(expected), 1e-7 if width == 0 else 1e-12)


def test_released_seeds_keep_their_numbers():
    stored = json.loads((Path(__file__).parents[1] / "formats/seeds-0.1.0.json").read_text())
    arms = [tb.Arm(tb.trends.Gear(3, 2), prior) for prior in stored["priors"]]
    for seed, expected in stored["final_pulls"].items():
        problem = tb.Problem(arms, stored["horizon"])
        options = {"runs": 1001, "seed": int(seed)}
        result = tb.evaluate(problem, list(expected), None, "simulate", **options)
        close(1001 * result["pulls"].isel(round=-1), list(expected.values()), 1e-9)


def test_beta_draws_are_numpys_in_the_tails_too():
    beliefs = np.random.default_rng(1).choice([1e-6, 0.3, 1, 1.5, 40, 1e12], (1, 200_000, 2))
    alpha, beta = beliefs[0].T
    expected = literal_runs.generator(7, 3).beta(alpha, beta)
    close(outcomes.draw_means(np.uint64([7]), 3, beliefs)[0], expected, 1e-9)


def scores_of(score, runs, round_):
    scorer = run_scores.new_scorer(score, outcomes.known(Bandit.of(flat(len(runs.pulls), 5))))
    return simulation.scores_now(scorer, runs, round_)


@pytest.mark.parametrize("seed", [0, 2**32 - 1, 2**32, 2**53 - 1])
def test_serial_draws_are_those_of_numpys_own_seeding(seed):
    runs = new_runs(seed, first=17, means=np.zeros((40, 3)))
    runs.pulls[:] = np.random.default_rng(0).integers(9, size=(3, 40))
    runs.totals[:] = runs.pulls // 3
    generator = np.random.default_rng((seed, 17, 25))
    expected = generator.beta(1 + runs.totals.T, 1 + (runs.pulls - runs.totals).T)
    close(scores_of(scores.Score(scores.SERIAL_DRAW), runs, round_=25).T, expected)


def test_the_memo_of_kl_bounds_tells_apart_counts_of_any_size():
    # These differ only in high bits, and some of them have one hash.
    states = [(n, s) for n in (2**18 + 1, 2**21 + 1, 2**21) for s in (3, 2**18 + 3, 2**20 + 3)]
    states = [(n, s) for n, s in states if s <= n]
    runs = new_runs(0, first=0, means=np.zeros((len(states), 1)))
    runs.pulls[0], runs.totals[0] = np.transpose(states)
    found = scores_of(scores.Score(scores.KL, width=1.0), runs, round_=2**22)
    close(found[0], [scores.kl_bound.py_func(s / n, np.log(2**22) / n) for n, s in states])


class SlidingWindow:
    def __init__(self, window):
        self.window = window
        self.name = f"window {window}"

    def start(self, arms):
        self.pulled, self.paid = np.zeros((2, self.window, *arms.pulls.shape))
        self.rounds = 0

    def observe(self, pulled, rewards):
        place = self.rounds % self.window
        self.rounds = self.rounds + 1
        self.pulled[place] = pulled[:, None] == np.arange(self.pulled.shape[2])
        self.paid[place] = self.pulled[place] * rewards[:, None]

    def score(self, arms):
        pulls = self.pulled.sum(axis=0)
        level = 0.6 * np.log(min(arms.round, self.window))
        return np.where(pulls, self.paid.sum(axis=0) / pulls + np.sqrt(level / pulls), np.inf)


def test_a_users_policy_with_a_memory_gives_the_curves_of_its_built_in_twin():
    result = tb.evaluate(GEAR, [SlidingWindow(6), "sliding-window-ucb:window=6"], runs=1500)
    assert result["policy"].values.tolist() == ["window 6", "sliding-window-ucb:window=6"]
    assert result["method"].values.tolist() == ["simulate"] * 2
    close(result["regret"][0], result["regret"][1])


def seeded(arms):
    return arms.rng.beta(arms.alpha, arms.beta)


def unseeded(arms, rng=np.random.default_rng(0)):  # noqa: B008
    return rng.beta(arms.alpha, arms.beta)


@pytest.mark.parametrize("score", [seeded, unseeded])
@pytest.mark.slow
def test_a_random_score_is_simulated_with_honest_errors(score):
    results = [tb.evaluate(GEAR, [score], (0.4, 0.6), runs=400, seed=s) for s in range(60)]
    assert {result["method"].item() for result in results} == {"simulate"}
    regrets, errors = np.array([[r[n][0, -1] for r in results] for n in ("regret", "regret_se")])
    assert regrets.std() / errors.mean() == pytest.approx(1, abs=0.3)
    exact = tb.evaluate(GEAR, ["thompson"], (0.4, 0.6))["regret"][0, -1]
    assert abs(regrets.mean() - exact) < 4 * errors.mean() / 60**0.5
    again = tb.evaluate(GEAR, [score], (0.4, 0.6), runs=400, seed=0)
    assert again.equals(results[0]) == (score is seeded)
    with pytest.raises(ValueError, match="draws random numbers; choose 'simulate'"):
        tb.evaluate(GEAR, [score], method="exact")


def test_draws_that_the_probe_misses_still_never_pass_for_exact():
    def rarely(arms):
        return unseeded(arms) if arms.round == 17 else arms.posterior_mean

    with pytest.raises(ValueError, match="draws random numbers in round 17"):
        tb.evaluate(GEAR, [rarely])


def test_settings_are_named_checked_and_listed():
    assert policies.find("raw-ucb:confidence=2,sigma=1").title == "RAW-UCB, α = 2, σ = 1"
    assert (
        policies.with_settings("raw-ucb:confidence=2", {"sigma": 0.25})
        == "raw-ucb:sigma=0.25,confidence=2"
    )
    assert policies.with_settings("ucb1:c=1", {"c": 2}) == "ucb1"
    listed = policies.split("ucb1, raw-ucb:sigma=1, confidence=2 greedy")
    assert listed == ["ucb1", "raw-ucb:sigma=1, confidence=2", "greedy"]
    for name, words in {
        "ucb1:epsilon=1": "has c, but no 'epsilon'",
        "greedy:c=1": "has no settings",
        "ucb1:c=1,c=2": "twice",
        "ucb1:c=nan": "a number from 0 to 1,000",
        "sliding-window-ucb:window=2.5": "a whole number",
    }.items():
        with pytest.raises(ValueError, match=words):
            tb.Scenario(problem=GEAR, policies=[name])


@pytest.mark.parametrize("scales", ["payout", "chance"])
@pytest.mark.parametrize("name", policies.POLICIES)
def test_autoplay_can_take_over_anywhere_and_hints_agree_with_it(name, scales):
    problem = tb.Problem([tb.Arm(tb.trends.Hump(6)), tb.Arm(tb.trends.Gear(3, 2))], 24, scales)
    policy = policies.find(name)
    fresh = Game.deal(problem, 4)
    whole = autoplay.play_out(fresh, policy, Control())
    for played in 1, 11, 19:
        game = fresh.with_moves(whole.moves[:played])
        assert autoplay.play_out(game, policy, Control()).moves == whole.moves
        chances = hints.hint(game, policy, Control()).chances
        assert chances.sum() == pytest.approx(1)
        assert chances[whole.moves[played]] > 0


@pytest.mark.slow
def test_the_longest_horizon_needs_no_memory_for_runs_times_rounds():
    problem = tb.Problem([tb.Arm(tb.trends.Learning(0.2, 1, 9000))] * 2, 200_000)
    tb.evaluate(flat(2, 3), ["ucb1"], (0.4, 0.6), "simulate")
    tracemalloc.start()
    result = tb.evaluate(problem, ["ucb1"], (0.4, 0.6), runs=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 200 * 200_000 / 2
    assert result["pulls"][0, -1].sum() == pytest.approx(200_000)
    assert 0 < result["regret"][0, -1] < 1000
    assert tb.advise(problem, (1, 90), (90, 1)).arm == 1


def test_a_slow_oracle_is_in_the_plan_and_can_be_cancelled():
    problem = tb.Problem([tb.Arm(tb.trends.Hump(9000))] * 3, 200_000)
    cancel = threading.Event()
    assert plan(problem, "ucb1", (0.3, 0.5, 0.6)).oracle_seconds > 5
    assert plan(problem, "ucb1").oracle_seconds > 1000
    with pytest.raises(tb.Cancelled):
        options = {"progress": lambda share: share and cancel.set(), "cancel": cancel}
        tb.evaluate(problem, ["ucb1"], (0.3, 0.5, 0.6), **options)


@pytest.mark.parametrize("seed", range(12))
def test_the_oracle_in_parts_is_the_oracle(seed, monkeypatch):
    monkeypatch.setattr(oracle, "_STEPS_BETWEEN_CHECKS", 10)
    cache.clear()
    problem, slow = random_case(seed)
    result = tb.evaluate(problem, ["greedy"], MEANS[: slow.arms])
    close((result["regret"] + result["reward"])[0], slow.oracle(MEANS[: slow.arms]))
    earned = [slow.earned(MEANS[: slow.arms], m) for m in result["oracle_pulls"].values.astype(int)]
    close(earned, slow.oracle(MEANS[: slow.arms]))


def test_sweeps_vary_settings_and_take_users_policies():
    scenario = tb.Scenario(problem=GEAR, means=(0.4, 0.6), policies=["epsilon-greedy", "greedy"])
    regret = tb.sweep(scenario, "epsilon=0:1:3")["regret"]
    random = tb.evaluate(GEAR, ["random"], (0.4, 0.6))["regret"][0, -1]
    close(regret.sel(policy="epsilon-greedy", epsilon=[0, 1]), [regret[1, 0], random])
    with pytest.raises(ValueError, match="epsilon of epsilon-greedy should be"):
        tb.sweep(scenario, "epsilon=0:2:3")
    twins = [SlidingWindow(4), "sliding-window-ucb", seeded]
    regret = tb.sweep(scenario, "window=2:6:3", policies=twins)["regret"]
    assert regret["policy"].values.tolist() == ["window 4", "sliding-window-ucb", "seeded"]
    assert (abs(regret[0] - regret[1]) < 1e-12).values.tolist() == [False, True, False]

"""The planner on its trees. Where it goes by the counts, test_planning.py has it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal_runs
import literal_tree
import trendbandits as tb
from cases import flat
from trendbandits.game import autoplay, hints
from trendbandits.game.game import Game
from trendbandits.kernels import tree_choice, tree_runs
from trendbandits.model.bandit import Bandit
from trendbandits.policies.planner import PLANNER
from trendbandits.runtime.control import Control


def curved(rng, arms, horizon, trend_scales="payout"):
    places = np.linspace(1, horizon, 6)
    trends = [tb.trends.Drawn(np.column_stack([places, rng.random(6)])) for _ in range(arms)]
    priors = rng.uniform(0.5, 4, (arms, 2))
    made = [tb.Arm(trend, prior=tuple(prior)) for trend, prior in zip(trends, priors, strict=True)]
    return tb.Problem(made, horizon, trend_scales)


def plan(bandit, pulls, totals, in_full):
    knowledge = PLANNER.in_runs(bandit).knowledge
    now = tree_runs.standing(knowledge, np.array(pulls, np.int32), np.array(totals, float))
    remaining = float(bandit.horizon - sum(pulls))
    return now, tree_choice.weigh(knowledge.curves, now, remaining, PLANNER.margin, in_full)


@pytest.mark.parametrize("seed", range(8))
def test_a_plan_matches_the_literal_trees(seed):
    rng = np.random.default_rng(seed)
    arms = rng.integers(2, 6)
    bandit = Bandit.of(curved(rng, arms, horizon=int(rng.integers(400, 3000))))
    pulls = rng.integers(0, 60, arms)
    totals = rng.binomial(pulls, 0.4)
    now, verdict = plan(bandit, pulls, totals, in_full=True)

    alpha, beta = (bandit.priors + np.column_stack([totals, pulls - totals])).T
    means = alpha / (alpha + beta)
    variances = means * (1 - means) / (alpha + beta + 1)
    remaining = bandit.horizon - pulls.sum()
    sums = [
        np.cumsum([0, *f[n : n + remaining]]) for f, n in zip(bandit.trends, pulls, strict=True)
    ]
    indices, allowed = literal_tree.weigh(means, variances, sums, now.stints.astype(int), 0.015)
    assert_allclose(verdict.indices, indices, atol=1e-7)
    chosen = np.where(allowed, indices, -np.inf).argmax()
    assert verdict.chances[chosen] == 1
    assert plan(bandit, pulls, totals, in_full=False)[1].chances[chosen] == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_for_amounts_matches_the_literal_trees(seed):
    rng = np.random.default_rng(seed)
    levels = rng.uniform(0.5, 2, 3)
    arms = [tb.GaussianArm(tb.trends.Constant(level), prior=(-1, 2), noise=3) for level in levels]
    pulls = rng.integers(0, 30, 3)
    weighted = rng.normal(0, 3 * levels * pulls**0.5)
    now, verdict = plan(Bandit.of(tb.Problem(arms, 900)), pulls, weighted, in_full=True)

    variances = 1 / (1 / 4 + pulls * levels**2 / 9)
    means = variances * (-1 / 4 + weighted / 9)
    sums = np.outer(levels, np.arange(901 - pulls.sum()))
    stints = now.stints.astype(int)
    indices, allowed = literal_tree.weigh(means, variances, sums, stints, 0.015, noise=3)
    assert_allclose(verdict.indices, indices, atol=1e-7)
    assert verdict.chances[np.where(allowed, indices, -np.inf).argmax()] == 1


@pytest.mark.parametrize("trend_scales", ["payout", "chance"])
def test_a_run_keeps_to_each_plan_for_its_stint(trend_scales):
    problem = curved(np.random.default_rng(1), 3, 700, trend_scales)
    bandit = Bandit.of(problem)
    means = (0.3, 0.6, 0.5)
    ends = []
    for run in range(2):
        key = literal_runs.mix(literal_runs.mix(4, 1), run + 1)
        pulls = [0, 0, 0]
        totals = [0, 0, 0]
        while sum(pulls) < 700:
            now, verdict = plan(bandit, pulls, totals, in_full=True)
            arm = verdict.chances.argmax()
            assert now.stints[arm] <= min(1 + pulls[arm] / 16, 8)
            for _ in range(min(int(now.stints[arm]), 700 - sum(pulls))):
                scale = bandit.trends[arm, pulls[arm]] if trend_scales == "chance" else 1
                totals[arm] += literal_runs.uniform(key, int(arm), pulls[arm]) < means[arm] * scale
                pulls[arm] += 1
        ends.append(pulls)
    result = tb.evaluate(problem, ["planner"], means, runs=2, seed=4)
    assert_allclose(result["pulls"][0, -1], np.mean(ends, axis=0))


@pytest.mark.parametrize(("level", "mean"), [(0.1, 0.9), (0.5, 0.4), (0.9, 0.05)])
def test_on_the_chance_its_belief_has_the_posteriors_moments(level, mean):
    problem = tb.Problem([tb.Arm(tb.trends.Constant(level))] * 2, 2000, "chance")
    won = round(600 * level * mean)
    now, _ = plan(Bandit.of(problem), [600, 0], [won, 0], in_full=False)
    grid = np.linspace(0, 1, 20_001)[1:-1]
    logs = won * np.log(grid) + (600 - won) * np.log1p(-level * grid)
    weights = np.exp(logs - logs.max())
    true_mean = np.average(grid, weights=weights)
    true_sd = np.average((grid - true_mean) ** 2, weights=weights) ** 0.5
    assert abs(now.means[0] - true_mean) < 0.4 * true_sd
    assert now.variances[0] ** 0.5 == pytest.approx(true_sd, rel=0.2)


def test_hope_for_one_rival_crosses_the_gears_of_many_arms():
    problem = tb.Problem([tb.Arm(tb.trends.Gear(40, 60))] * 10, 300)
    assert tb.evaluate(problem, ["planner"], runs=60)["regret"][0, -1] < 16


@pytest.mark.parametrize("trend_scales", ["payout", "chance"])
@pytest.mark.parametrize("prior", [(1e-6, 1e-6), (1e12, 1e-6), (1e-6, 1e12), (1, 1)])
@pytest.mark.parametrize("trend", ["0", "n > 400", "n < 3", "n % 2"])
def test_it_plays_out_odd_bandits(trend, prior, trend_scales):
    arms = [tb.Arm(tb.trends.Formula(trend), prior), tb.Arm(tb.trends.Formula(trend))]
    result = tb.evaluate(tb.Problem(arms, 500, trend_scales), ["planner"], (1, 0), runs=3)
    assert np.isfinite(result["regret"]).all()
    assert result["pulls"][0, -1].sum() == pytest.approx(500)


def test_it_reaches_the_longest_horizon_and_the_most_arms():
    long = tb.evaluate(flat(3, 200_000), ["planner"], (0.5, 0.4, 0.3), runs=2)
    assert long["regret"][0, -1] < 100
    assert tb.advise(flat(50, 200_000), [9] + [1] * 49, [1] + [400] * 49).arm == 0


def test_beyond_the_counts_it_says_why_it_is_not_exact():
    with pytest.raises(ValueError, match="needs whole runs, where arms × rounds is over 400"):
        tb.evaluate(flat(2, 201), ["planner"], method="exact")


def test_a_game_follows_its_hint():
    problem = curved(np.random.default_rng(2), 3, 200)
    game = Game.deal(problem, seed=1).with_moves([0, 1, 2, 2])
    hint = hints.hint(game, PLANNER, Control())
    played = autoplay.play_out(game, PLANNER, Control())
    assert len(played.moves) == 200
    assert hint.chances[played.moves[4]] == 1

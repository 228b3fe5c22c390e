"""The trend on the chance of success."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from scipy import integrate, special

import literal
import trendbandits as tb
from cases import BY_COUNTS, REFERENCE, advice_in, best_arms_in, chance_case, problem_of
from checks import check_curves, close
from trendbandits import policies
from trendbandits.kernels import posteriors
from trendbandits.model.bandit import Bandit

LEARNING = "1 - 0.8*exp(-n/5)"
FORMULAS = [["0.5"] * 2, ["n <= 4 or n > 8"] * 2, [LEARNING] * 2, ["exp(-n/8)", LEARNING]]
FATIGUE = tb.trends.Formula("0.3+0.7*exp(-n/5000)")


def reference_problem(number):
    case = REFERENCE["chance_cases"][number]
    arms = [tb.Arm(tb.trends.Formula(f), case["prior"]) for f in FORMULAS[number]]
    return case, tb.Problem(arms, case["horizon"], "chance")


def with_full_histories(problem, choose=None):
    """The expected reward of the best policy of all, or of one that chooses by counts.

    An arm's history is its successes, and the trend at each of its failures.
    """
    trends = [arm.trend.payouts(problem.horizon) for arm in problem.arms]
    horizon = problem.horizon

    @cache
    def mean(arm, won, failed):
        alpha, beta = problem.arms[arm].prior
        x, weights = special.roots_jacobi(horizon, beta - 1, alpha - 1)
        mu = (1 + x) / 2
        weights = weights * mu**won * np.prod([1 - mu * f for f in failed], axis=0)
        return weights @ mu / weights.sum()

    def q(history, arm):
        won, failed = history[arm]
        f = trends[arm][won + len(failed)]
        outcomes = (won + 1, failed), (won, tuple(sorted((*failed, f))))
        better, worse = (value((*history[:arm], own, *history[arm + 1 :])) for own in outcomes)
        return worse + f * mean(arm, won, failed) * (1 + better - worse)

    @cache
    def value(history):
        won = [s for s, _ in history]
        lost = [len(failed) for _, failed in history]
        if sum(won) + sum(lost) == horizon:
            return 0.0
        if choose is None:
            return max(q(history, arm) for arm in range(len(history)))
        if any(s > (f[: s + k] > 0).sum() for s, k, f in zip(won, lost, trends, strict=True)):
            return 0.0
        return np.mean([q(history, arm) for arm in choose(won, lost)])

    return value(((0, ()),) * len(trends))


@pytest.mark.parametrize("number", range(4))
def test_reference_cases(number):
    case, problem = reference_problem(number)
    for keep_policy in False, True:
        solution = tb.solve(problem, keep_policy=keep_policy)
        close(solution.value, case["planned_value"])
    assert solution.exact == (number < 2) == ("estimated" not in repr(solution))
    result = tb.evaluate(problem, list(case["reward"]), case["means"])
    close(result["reward"][:, -1], list(case["reward"].values()))
    assert bool(result["caveat"][0].item()) == (number >= 2)
    assert ("bayes_value" in tb.gittins_errors(problem)) == (number < 2)
    assert policies.find("optimal", problem).title == ["Bayes-optimal", "Near-optimal"][number // 2]


def test_nothing_can_be_learnt_in_time_in_the_papers_example():
    problem = tb.Problem([tb.Arm(tb.trends.Formula("n >= 20"))] * 2, 40, "chance")
    close(tb.solve(problem).value, 10.5)
    assert tb.solve(replace(problem, trend_scales="payout")).value > 10.5


@pytest.mark.parametrize("number", range(4))
@pytest.mark.slow
def test_against_full_histories_the_plan_is_optimal_or_loses_little(number):
    case, problem = reference_problem(number)
    if number >= 2:  # where no two histories are alike, there are too many of 14 rounds
        problem = replace(problem, horizon=10)
    solution = tb.solve(problem)
    best = with_full_histories(problem)
    assert number >= 2 or best == pytest.approx(case["value_with_full_history"], abs=1e-11)
    loss = 1 - with_full_histories(problem, solution.best_arms) / best
    assert abs(loss) < 1e-12 if solution.exact else -1e-12 < loss < 0.0025


@pytest.mark.parametrize("seed", range(9))
def test_values_choices_and_curves_match_the_literal_reference(seed):
    problem, slow = chance_case(seed)
    solution = tb.solve(problem)
    close(solution.value, slow.value(slow.start))
    for pulls in range(slow.horizon):
        for state in filter(slow.possible, literal.states_after(pulls, slow.arms)):
            assert best_arms_in(solution, state) == slow.best_arms(state)
    names = (
        [*BY_COUNTS, "planner", "planning-gittins", "guarded-gittins"]
        if seed in (1, 3)
        else BY_COUNTS
    )
    check_curves(problem, slow, names, (0.55, 0.3, 0.55, 1)[: slow.arms], "cpu")
    problem, slow = chance_case(seed, two_levels=True)
    check_curves(problem, slow, BY_COUNTS, None, "cpu")


def test_under_the_priors_other_trends_are_simulated():
    problem = replace(reference_problem(3)[1], horizon=9)
    result = tb.evaluate(problem, ["optimal"], runs=200_000)
    assert result["method"].item() == "simulate"
    truth = with_full_histories(problem, tb.solve(problem).best_arms)
    assert abs(result["reward"][0, -1] - truth) < 4 * result["reward_se"][0, -1]
    with pytest.raises(ValueError, match="need fixed means"):
        tb.evaluate(problem, ["ucb1"], method="exact")


@pytest.mark.parametrize("means", [None, (0.5, 0.5, 0.7)])
def test_a_wrong_trend(means):
    problem, slow = chance_case(1)
    paying = [[0, 0.5, 0.5, 0, 0, 0.5, 0.5, 0.5], [1] * 8, [1] * 8]
    names = ["optimal", "fh-gittins", "a-ucb"]
    trends = [tb.trends.Table(trend) for trend in paying]
    result = tb.evaluate(problem, names, means, "exact", true_trends=trends)
    for name in names:
        for variable in "reward", "greedy_gain":
            close(result[variable].sel(policy=name), slow.evaluate(name, means, paying)[variable])


@pytest.mark.parametrize("prior", [(1, 1), (0.01, 0.02), (3, 140)])
def test_posterior_means_hold_far_into_the_tails(prior):
    trend = tuple(tb.trends.Boredom(1, 0.02, 30).payouts(150))
    table = posteriors.table(Bandit.of(problem_of([trend], [prior], 150, "chance")))[0]
    for n, s in (150, 0), (150, 1), (150, 40), (150, 110), (90, 90):
        expected = literal.mean_given_counts(trend[:n], prior, s)
        assert table[n * (n + 1) // 2 + s] == pytest.approx(expected, rel=1e-8)


def test_posterior_means_do_not_underflow():
    table = posteriors.table(Bandit.of(problem_of([[1e-3]], [(1, 1)], 600, "chance")))[0]
    last = table[600 * 601 // 2 :][:601]
    assert (np.diff(last) > 0).all()
    close(last[-1], 601 / 602)


def test_the_index_table_follows_the_model():
    problem, slow = chance_case(0)
    table = tb.GittinsTable(problem.arms[0], slow.horizon, trend_scales="chance").exact(4)
    for won, lost in np.argwhere(~np.isnan(table)).tolist():
        close(table[won, lost], slow.price(0, won + lost, won, (1,) * 4))


def test_refusals():
    high = tb.trends.Hump(5, 2)
    with pytest.raises(ValueError, match=r"reaches 2 at pull 5.*rescale"):
        tb.Problem([tb.Arm(high)], 9, "chance")
    idle = tb.Problem([tb.Arm(tb.trends.Formula("n > 3"))] * 2, 9, "chance")
    with pytest.raises(ValueError, match="rescale"):
        tb.evaluate(idle, ["ucb1"], true_trends=high)
    for ask in tb.solve(idle).best_arms, partial(tb.advise, idle):
        with pytest.raises(ValueError, match="lets only 1"):
            ask((2, 0), (2, 0))
    with pytest.raises(ValueError, match="2,000 rounds"):
        tb.solve(replace(idle, horizon=2001))


def test_advice_counts_fatigue_once():
    problem = tb.Problem([tb.Arm(FATIGUE)] * 2, 22_100, "chance")
    successes = (377, 21)
    failures = (19_623, 1979)
    advice = tb.advise(problem, successes, failures)
    assert (advice.arm, advice.method, advice.remaining) == (0, "near-optimal", 100)
    means = np.array([alpha / (alpha + beta) for alpha, beta in advice.posteriors])
    close(means * FATIGUE.values_at(np.array([20_001.0, 2001])), [0.0125, 0.0096], 1e-4)
    assert tb.advise(replace(problem, trend_scales="payout"), successes, failures).arm == 1
    huge = tb.advise(problem, (6 * 10**6, 5 * 10**6), (10**9, 10**9), remaining=5000)
    assert (huge.arm, huge.method) == (0, "planner")


@pytest.mark.parametrize("seed", range(6))
def test_advice_on_a_short_past_is_the_plans_own(seed):
    problem, slow = chance_case(seed, two_levels=seed % 2)
    for state in list(filter(slow.possible, literal.states_after(3, slow.arms)))[::5]:
        advice = advice_in(problem, state)
        arms = range(slow.arms)
        close(advice.cost, [slow.value(state) - slow.q(state, a) for a in arms])
        assert advice.method == ["near-optimal", "exact"][seed % 2]


@pytest.mark.parametrize("prior", [(1, 1), (0.5, 30)])
def test_a_log_in_order_gives_the_true_posteriors_mean_and_variance(prior):
    trend = tb.trends.Boredom(1, 0.1, 5)
    failed = [1, 2, 7, 8, 9, 20]
    problem = tb.Problem([tb.Arm(trend, prior), tb.Arm()], 30, "chance")
    advice = tb.advise(problem, (14, 0), (6, 0), failed_at=[[(n, 1) for n in failed], []])

    def moment(power):
        def density(mu):
            failing = np.prod(1 - mu * trend.values_at(np.array(failed, float)))
            return mu ** (prior[0] + 13 + power) * (1 - mu) ** (prior[1] - 1) * failing

        return integrate.quad(density, 0, 1, epsabs=0)[0]

    alpha, beta = advice.posteriors[0]
    mean = alpha / (alpha + beta)
    found = mean, mean * (alpha + 1) / (alpha + beta + 1)
    close(found, [moment(1) / moment(0), moment(2) / moment(0)], 1e-8)

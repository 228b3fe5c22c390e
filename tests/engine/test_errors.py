import pytest
from numpy.testing import assert_allclose

import trendbandits as tb
from cases import REFERENCE, chance_case, flat, problem_of, random_case
from checks import check_errors
from trendbandits.backends import segments
from trendbandits.backends.cpu.device import HOST
from trendbandits.mistakes.block import open_block
from trendbandits.mistakes.survey import survey
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control


@pytest.mark.parametrize("case", REFERENCE["trend_cases"], ids=lambda case: case["name"])
def test_reference_errors(case):
    errors = tb.gittins_errors(problem_of(**case))
    assert_allclose(errors["error_rate"], case["error_rate_by_round"], atol=1e-9, rtol=0)
    assert errors["value_lost"] == pytest.approx(case["value_lost"], abs=1e-9)
    assert errors["share_lost"] == pytest.approx(case["value_lost"] / case["value"])


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("policy", ["fh-gittins", "a-ucb"])
@pytest.mark.parametrize("case", [random_case, chance_case])
def test_every_measure_and_block_matches_the_literal_reference(case, seed, policy, monkeypatch):
    monkeypatch.setattr(segments, "_SMALLEST_SEGMENT", 1e6 if seed % 2 else 1)
    problem, slow = case(seed)
    check_errors(problem, slow, policy, "cpu")


def test_a_block_opens_from_the_checkpoints_of_its_survey(monkeypatch):
    monkeypatch.setattr(segments, "_SMALLEST_SEGMENT", 1)
    problem = tb.Problem([tb.Arm(tb.trends.Gear(9, 9))] * 2, 60)
    solved = []
    induct = HOST.induct
    cache.clear()
    afresh = open_block(problem, "fh-gittins", (22, 17), Control())
    survey(problem, "fh-gittins", Control())
    monkeypatch.setattr(HOST, "induct", lambda stage: solved.append(induct(stage)))
    for name, array in vars(open_block(problem, "fh-gittins", (22, 17), Control())).items():
        assert_allclose(array, getattr(afresh, name), atol=1e-14)
    assert len(solved) < 8  # of the 20 stages above it


def test_value_lost_is_the_gap_in_reward_on_a_threaded_size():
    problem = tb.Problem([tb.Arm(tb.trends.Gear(30, 30))] * 2, 120)
    errors = tb.gittins_errors(problem)
    reward = tb.evaluate(problem, ["fh-gittins"])["reward"]
    assert_allclose(errors["value_lost"], errors["bayes_value"] - reward[0, -1], atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    ("problem", "policy"),
    [(flat(3, 12), "optimal"), (tb.Problem([tb.Arm(tb.trends.Constant(0))] * 2, 9), "fh-gittins")],
)
def test_ties_are_never_errors(problem, policy):
    assert survey(problem, policy, Control()).costliest is None
    assert tb.gittins_errors(problem, policy)["share_lost"] == 0


def test_refusals():
    with pytest.raises(ValueError, match="memory"):
        tb.gittins_errors(flat(4, 300))
    with pytest.raises(ValueError, match="policy"):
        tb.gittins_errors(flat(2, 5), "round-robin")
    with pytest.raises(ValueError, match="draws random numbers"):
        tb.gittins_errors(flat(2, 5), lambda arms: arms.rng.random(arms.pulls.shape))

"""The trend families, typed formulas and problems."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trendbandits import Arm, Problem, trends
from trendbandits.model import formula
from trendbandits.model.trend import FAMILIES
from trendbandits.runtime import limits

SEEDED = settings(derandomize=True, max_examples=150, deadline=None)


@pytest.mark.parametrize(
    ("trend", "f"),
    [
        (trends.Constant(0.7), lambda n: 0.7),
        (trends.Linear(1, -0.1), lambda n: max(0, 1.1 - 0.1 * n)),
        (trends.Learning(), lambda n: 1 - 0.8 * math.exp(-n / 16)),
        (trends.PowerLaw(), lambda n: 1 - 0.8 / math.sqrt(n)),
        (trends.SCurve(), lambda n: 1 / (1 + math.exp(-(n - 30) / 4))),
        (trends.Boredom(), lambda n: math.exp(-n / 25)),
        (trends.Budget(), lambda n: n <= 30),
        (trends.Hump(), lambda n: n / 15 * math.exp(1 - n / 15)),
        (trends.Gear(), lambda n: n <= 20 or n > 40),
        (trends.Teeth(2, 1), lambda n: n % 3 != 0),
        (trends.Drawn([(6, 0), (2, 1)]), lambda n: min(1, max(0, (6 - n) / 4))),
        (trends.Table([1, 0, 2]), lambda n: {1: 1, 2: 0}.get(n, 2)),
        (trends.Formula("N^2 × (n ≤ 3)"), lambda n: n * n * (n <= 3)),
    ],
)
def test_each_family_pays_by_its_definition(trend, f):
    np.testing.assert_allclose(trend.payouts(80), [f(n) for n in range(1, 81)], atol=1e-14)


@pytest.mark.parametrize("family", FAMILIES.values())
def test_each_family_suits_any_horizon(family):
    for horizon in (1, 7, limits.MAX_HORIZON):
        problem = Problem([Arm(family.for_horizon(horizon))], horizon)
        assert problem.arms[0].trend.payouts(horizon).shape == (horizon,)


@pytest.mark.parametrize(
    ("build", "field"),
    [
        (lambda: trends.Constant(-1), "level"),
        (lambda: trends.Constant(math.nan), "level"),
        (lambda: trends.Learning(scale=0), "scale"),
        (lambda: trends.Gear(on=1.5), "on"),
        (lambda: trends.Table([]), "values"),
        (lambda: trends.Table([1, math.inf]), "values, 2nd entry"),
        (lambda: trends.Drawn([(1, 0), (1, 1)]), "points"),
        (lambda: trends.Constant().payouts(10**14), "a list of so many payouts needs"),
        (lambda: Arm(prior=(0, 1)), "prior"),
        (lambda: Arm("constant"), "trend"),
        (lambda: Problem([], 5), "arms"),
        (lambda: Problem([Arm()] * 51, 5), "arms"),
        (lambda: Problem([Arm()], 0), "horizon"),
        (lambda: Problem([Arm()], 200_001), "horizon"),
        (lambda: Problem([Arm(trends.Formula("n+" * 99 + k)) for k in "123"], 200_000), "horizon"),
        (lambda: Problem([Arm(trends.Formula("3 - n"))], 5), "trend: pull 4 pays -1"),
    ],
)
def test_bad_values_are_refused_in_one_line_that_names_the_field(build, field):
    with pytest.raises(ValueError, match=rf"^{field}.*\Z"):
        build()


def test_equal_problems_are_one_key():
    one = Problem([Arm(trends.Table([1, 0]), [1, 1])], 3)
    assert {one: "found"}[Problem((Arm(trends.Table((1.0, 0.0))),), 3)] == "found"
    assert trends.Learning(1, 0, 25) != trends.Boredom(1, 0, 25)


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "9^9^9^9",
        "1e999",
        "0x" + "f" * 190 + "**9",
        "1 << 10**9",
        "'a' * 10**9",
        "[0] * 10**9",
        "n.__class__",
        "().__class__.__bases__[0]",
        "exp.__call__(1)",
        "exp(n, out=n)",
        "exp(n, n)",
        "max(*n)",
        "__import__('os')",
        "(lambda: 1)()",
        "(n := 1)",
        "f'{n}'",
        "[n for n in n]",
        "exp",
        "1j",
        "None",
        "0,5",
        "2n",
        "n # + 1",
        "",
        "1/0",
        "(-1)**0.5",
        "(" * 99 + "n" + ")" * 98,
        "n" + "+n" * 100,
    ],
)
def test_formulas_beyond_arithmetic_are_refused(text):
    with pytest.raises(ValueError, match=r"formula|payout|expression"):
        trends.Formula(text)


def test_the_deepest_formulas_that_fit_are_evaluated():
    assert trends.Formula("-" * 198 + "n").payouts(2).tolist() == [1, 2]
    assert trends.Formula("(" * 99 + "n" + ")" * 99).payouts(2).tolist() == [1, 2]


FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} < {})", "({} and {})", "({} or {})"]
FORMS += ["({} if {} else {})", "({} <= {} < {})", "max({}, {}, {})", "min({}, {})", "(not {})"]
FORMS += ["({} % 3)", "({} // 2)", "({} / 4)", "abs({})", "({} == {})", "round({})"]
FORMULAS = st.recursive(
    st.sampled_from(["n", "0", "2", "3.5"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=12,
)


@SEEDED
@given(FORMULAS)
def test_a_formula_means_what_it_means_in_python(text):
    expected = [eval(text, {"n": float(n)}) for n in range(1, 7)]
    assert formula.tabulate(text, np.arange(1.0, 7)).tolist() == expected


@SEEDED
@given(
    st.text() | st.lists(st.sampled_from([*"n9.+-*/%^()<,[]e_'\\\0 ", "exp", "if"])).map("".join)
)
def test_any_text_gives_payouts_or_a_refusal(text):
    try:
        payouts = trends.Formula(text).payouts(9)
    except ValueError as error:
        assert "\n" not in str(error)
    else:
        assert ((payouts >= 0) & (payouts <= limits.MAX_PAYOUT)).all()

"""Measure the claims of the greedy-gain paper, and the trends paper's claims about its states.

Prints the Markdown tables of docs/papers.md. Every verdict is computed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product
from math import ceil, comb

import numpy as np
from scipy.stats import multivariate_normal

from trendbandits.gaussian import exact
from trendbandits.gaussian.cases import ROUNDS, TABLES
from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.exact import Curve, follow
from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.strategies import PLAYERS, curve_of
from trendbandits.scenario.lab import Lab
from trendbandits.stage_encoding import encode, normalised_states

Claim = tuple[str, str, bool]  # what the paper says, what is measured, whether they agree
STAGES = range(1, 41)


def listed(values: Iterable[float], form: str = ".4f") -> str:
    return ", ".join(format(value, form) for value in values)


def size(error: float) -> str:
    """The power of ten just above an error, so that rounding noise prints alike everywhere."""
    return f"1e{ceil(np.log10(max(error, 1e-14)))}"


def curves(table: int, next_arm: exact.NextArm) -> list[Curve]:
    return [follow(arms, next_arm, ROUNDS[table]) for arms in TABLES[table]]


def theorems() -> Iterator[Claim]:
    worst = 0.0
    for arms in (arms for cases in TABLES.values() for arms in cases):
        for k, chance in enumerate(arms.chances(arms.counts)):
            sigma = arms.sds[k] ** 2 + np.diag(np.delete(arms.sds, k) ** 2)
            normal = multivariate_normal(cov=sigma, allow_singular=True, seed=0)
            worst = max(worst, abs(chance - normal.cdf(arms.means[k] - np.delete(arms.means, k))))
    yield (
        "Theorem 1: P_k is an orthant of a multivariate normal",
        f"On the 18 cases, within {size(worst)} of SciPy's orthant, which is itself sampled",
        worst < 1e-4,
    )

    random = np.random.default_rng(0)
    pairs = [
        Arms.checked(random.random(2), random.uniform(1, 10, 2), random.integers(1, 20, 2))
        for _ in range(500)
    ]
    alone = [(a, k, follow(a, exact.only(k), 20).gain) for a in pairs for k in (0, 1)]
    rising = sum(bool(np.all(np.diff(gain) > 0)) for _, _, gain in alone)
    yield (
        "Theorem 2: with two arms, any sample raises μ_g",
        f"It rises in each of 20 rounds for {rising} of {len(alone)} arms in random pairs. It is "
        "flat if the means are equal or the sampled arm has σ = 0",
        rising == len(alone),
    )
    splits = np.array([(m, 20 - m) for m in range(21)])
    behind = max(
        arms.gain(arms.chances(arms.counts + splits)).max()
        - follow(arms, exact.optik2, 20).gain[-1]
        for arms in pairs
    )
    yield (
        "Theorem 3: optiK2 maximises the next μ_g",
        f"After 20 rounds it is within {size(behind)} of the best of all splits, in {len(pairs)} "
        "random pairs",
        behind < 1e-12,
    )
    below = sum(gain.max() < arms.limit(k) < arms.means.max() for arms, k, gain in alone)
    yield (
        "Theorem 4: sampling one of two arms keeps μ_g < ub∞ < best mean",
        f"True for {below} of {len(alone)} arms. Table 1's bounds: "
        f"{listed(arms.limit(arms.best) for arms in TABLES[1])} (two of them round to 1)",
        below == len(alone),
    )


def table_1() -> Iterator[Claim]:
    best = curves(1, exact.best_only)
    cycle = curves(1, exact.round_robin)
    optik2 = curves(1, exact.optik2)
    falls = sum(len(curve.falls) for curve in best + cycle + optik2)
    leads = all(
        np.all(o.gain >= np.maximum(b.gain, c.gain) - 1e-12)
        for o, b, c in zip(optik2, best, cycle, strict=True)
    )
    yield (
        "Table 1: every curve rises, and optiK2 is highest",
        f"{falls} falls. optiK2 ends at {listed(curve.gain[-1] for curve in optik2)}",
        falls == 0 and leads,
    )
    for case, name, other in ((1, "round-robin", cycle), (5, "sampling the best arm", best)):
        apart = abs(optik2[case - 1].gain - other[case - 1].gain).max()
        yield (
            f"Table 1, case {case}: optiK2 equals {name}",
            f"The curves differ by at most {size(apart)} over 50 rounds",
            apart < 1e-12,
        )
    ends = [arms.gain(arms.chances(1000 * arms.counts)) for arms in TABLES[1]]
    yield (
        "With two arms, round-robin takes μ_g to the best mean",
        f"At least {min(ends):.9f} of 1 after 1,000 samples an arm, in Table 1",
        bool(min(ends) > 1 - 1e-9),
    )


def table_2() -> Iterator[Claim]:
    best = dict(enumerate(curves(2, exact.best_only), 1))

    def course(case: int) -> str:
        gain = best[case].gain
        low = best[case].gain.argmin()
        dip = f" → {gain[low]:.4f} at {low + 1} samples" if 0 < low < len(gain) - 1 else ""
        return f"{gain[0]:.4f}{dip} → {gain[-1]:.4f}"

    def dips(curve: Curve) -> bool:
        return 0 < len(curve.falls) == int(curve.gain.argmin()) < ROUNDS[2]

    shapes: list[tuple[tuple[int, ...], str, Callable[[Curve], bool]]] = [
        ((1, 5), "raises μ_g", lambda curve: bool(np.all(np.diff(curve.gain) > 0))),
        ((2,), "lowers μ_g", lambda curve: len(curve.falls) == ROUNDS[2]),
        ((3, 4, 6), "lowers μ_g, then raises it", dips),
    ]
    for cases, shape, has_shape in shapes:
        yield (
            f"Table 2, case {' and '.join(map(str, cases))}: sampling the best arm {shape}",
            "; ".join(map(course, cases)),
            all(has_shape(best[case]) for case in cases),
        )
    apart = max(abs(best[case].gain - best[case].chances[:, -1]).max() for case in (1, 2, 3, 4))
    yield (
        "Table 2, cases 1 to 4: μ_g is the chance of correct selection",
        f"They differ by at most {size(apart)}",
        apart < 1e-12,
    )
    rivals = [duel(arms, arms.counts).rival_mean for arms in TABLES[2][:4]]
    yield (
        "Figure 4: the best rival's mean is near 0 in case 1 and above 1 in case 2",
        f"Cases 1 to 4: {listed(rivals)}",
        abs(rivals[0]) < 1e-3 and rivals[1] > 1,
    )


def table_3() -> Iterator[Claim]:
    cycle = curves(3, exact.round_robin)
    falls = [len(curve.falls) for curve in cycle]
    yield (
        "Table 3: under round-robin, μ_g rises with every pull",
        f"Falls in 200 rounds, cases 1 to 6: {listed(falls, 'd')}",
        not any(falls),
    )
    rises = [np.diff(curve.gain[:: curve.counts.shape[1]]) for curve in cycle]
    drops = sum(int((rise < -1e-14).sum()) for rise in rises)
    yield "The same, read once a full cycle", f"{drops} falls", drops == 0
    yield (
        "Table 3: the rise is fast at first and slow at the end",
        f"The first cycle adds at least {min(rise[0] for rise in rises):.4f}, the last at most "
        f"{max(rise[-1] for rise in rises):.4f}",
        all(rise[0] > rise[-1] for rise in rises),
    )


def advice() -> Iterator[Claim]:
    ends = {name: curve_of(Lab(runs=10_000).with_case(2, 2), name) for name in PLAYERS}
    yield (
        "With noisy arms, exploring first beats exploiting early",
        "μ_g after 200 rounds on Table 2's case 2, 10,000 runs: "
        + ", ".join(f"{n} {c.gain[-1]:.3f} ± {c.gain_se[-1]:.3f}" for n, c in ends.items()),
        ends["epsilon-decreasing"].gain[-1] > ends["greedy"].gain[-1],
    )


@cache
def enumerated(stage: int) -> list[tuple[int, int, int]]:
    """(α₁, β₁, α₂) of each normalised two-arm state after stage − 1 pulls."""
    return [
        (a, b, c)
        for a, b, c in product(range(1, stage + 1), repeat=3)
        if (d := stage + 3 - a - b - c) >= 1 and (a, b) <= (c, d)
    ]


@cache
def code(stage: int) -> list[list[int]]:
    """The rows of M(t), without their zeros, by enumeration."""
    counts = Counter(state[:2] for state in enumerated(stage))
    rows = [[counts[i, j] for j in STAGES if counts[i, j]] for i in STAGES]
    return [row for row in rows if row]


def at_every_stage(claim: str, holds: Callable[[int], bool], remark: str = "") -> Claim:
    wrong = [stage for stage in STAGES[:-2] if not holds(stage)]
    measured = f"True in stages 1 to {STAGES[-3]}"
    if wrong:
        measured = f"Wrong in {len(wrong)} of {STAGES[-3]} stages, first in stage {wrong[0]}"
    return claim, f"{measured}. {remark}".removesuffix(". "), not wrong


def property_1(stage: int, swapped: bool = False) -> bool:
    t = stage - 1  # this formula counts pulls
    correction = (4 + t) / 2 - 1 if (t % 2 == 1) != swapped else 0
    return (comb(3 + t, 3) + correction) / 2 == len(enumerated(stage))


def property_2(stage: int) -> bool:
    first = {(a, b): c for a, b, c in reversed(enumerated(stage))}
    return all(
        c == (i if j == 1 or code(stage)[i - 1][j - 2] == code(stage)[i - 1][j - 1] + 1 else i + 1)
        for (i, j), c in first.items()
    )


def property_3(stage: int) -> bool:
    """Rows start at t − 2(i − 1) and fall by 1, but by 2 at column J."""
    for i, row in enumerate(code(stage)):
        start = stage - 2 * i
        skip = ceil(start / 2) + 1
        falls = [j - 1 if j < skip else j for j in range(1, len(row) + 1)]
        if row != [start - fall for fall in falls]:
            return False
    return True


def property_4(stage: int) -> bool:
    lengths = [max(stage - 2 * i - 1, 1) for i in range(ceil(stage / 2))]
    return [len(row) for row in code(stage)] == lengths


def shifts_right(stage: int) -> bool:
    return all(
        after[1 : len(row) + 1] == row
        for row, after in zip(code(stage), code(stage + 1), strict=False)
    )


def property_6(stage: int) -> bool:
    return sum(code(stage)[0]) == (
        1 if stage == 1 else sum(code(stage - 1)[0]) + stage - 1 + stage % 2
    )


def closed_form(t: int) -> bool:
    odd = 2 * ((t - 1) / 2) * ((t - 1) / 2 + 1) + 1
    return sum(code(t)[0]) == (odd if t % 2 else 2 * (t / 2 - 1) * (t / 2 + 1) + 2)


def states() -> Iterator[Claim]:
    total = normalised_states(range(4), 50).sum()
    yield (
        "Figure 1: 4 arms and horizon 50 have 2·10¹² states",
        f"{total:,.0f}, which is C(58, 8)",
        round(total / 1e12) == 2,
    )
    yield at_every_stage("Property 1: the count for two arms, by parity", property_1)
    yield at_every_stage("The same with its two cases exchanged", lambda t: property_1(t, True))
    savings = {
        arms: normalised_states(range(arms), 50)[-1] / normalised_states([0] * arms, 50)[-1]
        for arms in (2, 3, 4)
    }
    yield (
        "Property 1: symmetry divides the states by about K",
        f"By {listed(savings.values(), '.1f')} for 2, 3, 4 arms after 50 pulls: about K!",
        all(round(saving) == arms for arms, saving in savings.items()),
    )
    yield at_every_stage(
        "Property 2: α₂ starts at i + 1 only where a row drops by 2",
        property_2,
        "It starts at i + 1 in every later column too",
    )
    yield at_every_stage("Property 3: rows fall by 1, but by 2 at column J(t, i)", property_3)
    yield at_every_stage("Property 4: the number and lengths of the rows", property_4)
    yield at_every_stage("Property 5: M(t + 1) holds M(t), one column to the right", shifts_right)
    yield at_every_stage("The same for even t only", lambda t: t % 2 == 1 or shifts_right(t))
    yield at_every_stage(
        "Property 5: M(t + 2) holds M(t), one row down", lambda t: code(t + 2)[1:] == code(t)
    )
    yield at_every_stage("Property 6: the recursion for the first row's sum", property_6)
    yield at_every_stage(
        "Property 6: its closed form, reading 2^((t − 1)/2) as a product", closed_form
    )
    yield at_every_stage(
        "Remark 3: the first rows of stages t, t − 2, … sum to the count",
        lambda t: sum(int(encode(s)[0].sum()) for s in range(t, 0, -2)) == len(enumerated(t)),
    )


def print_table(title: str, *groups: Iterable[Claim]) -> None:
    print(f"## {title}\n\n| Claim | Measured | Holds? |\n|---|---|---|")
    for claim, measured, holds in (claim for group in groups for claim in group):
        print(f"| {claim} | {measured} | {'yes' if holds else '**no**'} |")
    print()


if __name__ == "__main__":
    print_table("Greedy gain", theorems(), table_1(), table_2(), table_3(), advice())
    print_table("Known trends: the state space", states())

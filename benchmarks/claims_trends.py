"""Measure the trends paper's claims about its policies.

Prints the Markdown table of docs/papers.md. Every verdict is computed.
"""

from collections.abc import Iterator

import numpy as np

import trendbandits as tb
from claims_greedy_gain import Claim, listed, print_table
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import known_trends as paper
from trendbandits.scenario.run import run

TIGHT = 1e-3  # "a tight approximation" is read as losing less than this share of the Bayes value


def final_regrets(scenario: Scenario) -> dict[str, float]:
    regrets = run(scenario.replace(method="exact"))["regret"].isel(round=-1)
    return dict(zip(scenario.policies, regrets.values.tolist(), strict=True))


def share_lost(problem: tb.Problem) -> float:
    reward = tb.evaluate(problem, ["fh-gittins"], method="exact")["reward"][0, -1]
    return 1 - reward.item() / tb.solve(problem, keep_policy=False).value


def oracle() -> Iterator[Claim]:
    rising = tb.Problem([tb.Arm(tb.trends.Learning())] * 2, 100)
    pulls = tb.evaluate(rising, ["random"], (0.6, 0.45))["oracle_pulls"]
    yield (
        "Section 1.1: on a shared trend that never falls, the oracle keeps to the best arm",
        f"On the learning curve it gives the other arm {pulls[:, 1].max():g} pulls in 100 rounds",
        bool(pulls[:, 1].max() == 0),
    )
    early, late = (
        run(paper.NO_ANYTIME_POLICY, ["random"])["oracle_pulls"].sel(round=[40, 60]).values
    )
    yield (
        "Section 1.1: on the gear no policy is optimal at all times",
        f"With 20 pulls on and 20 off the oracle's pulls are ({listed(early, 'g')}) in round 40 "
        f"and ({listed(late, 'g')}) in round 60",
        bool((late < early).any()),
    )


def figure_1() -> Iterator[Claim]:
    for scenario in paper.FIGURE_1:
        problem = scenario.problem
        regret = final_regrets(scenario)
        yield (
            f"Figure 1, {len(problem.arms)} arms × {problem.horizon}: the optimal policy beats "
            "UCB1 and KL-UCB",
            f"Final regret {regret['optimal']:.3f} against {regret['ucb1']:.3f} and "
            f"{regret['kl-ucb']:.3f}",
            regret["optimal"] < min(regret["ucb1"], regret["kl-ucb"]),
        )
    shares = [share_lost(scenario.problem) for scenario in paper.FIGURE_1]
    yield (
        "Figure 1: FH-Gittins is an excellent approximation",
        f"It loses {listed(shares, '.3%')} of the Bayes value at the three sizes",
        max(shares) < TIGHT,
    )
    rate = tb.gittins_errors(paper.FIGURE_1E.problem)["error_rate"]
    yield (
        "Figure 1e: FH-Gittins errs in 0.05% of the states at first",
        f"{listed(rate.sel(round=[20, 60, 100, 140]).values, '.2%')} in rounds 20, 60, 100, 140. "
        f"The peak is {rate.max():.2%}, in round {rate.idxmax():.0f}",
        bool(rate.sel(round=slice(20, None)).max() < 0.001),
    )
    ending = rate.sel(round=[180, 190, 199, 200]).values
    yield (
        "Figure 1e: the rate falls to about 0 at the horizon",
        f"{listed(ending, '.2%')} in rounds 180, 190, 199, 200",
        bool(np.all(np.diff(ending) <= 0) and ending[-1] == 0),
    )


def figure_2() -> Iterator[Claim]:
    regrets = {name: final_regrets(scenario) for name, scenario in paper.FIGURE_2.items()}

    def beats(claim: str, better: str, worse: str) -> Claim:
        pairs = {name: (regret[better], regret[worse]) for name, regret in regrets.items()}
        measured = "; ".join(f"{name} {a:.2f} against {b:.2f}" for name, (a, b) in pairs.items())
        return (
            f"Figure 2: {claim}",
            f"Final regret: {measured}",
            all(a < b for a, b in pairs.values()),
        )

    yield beats("modified UCB beats UCB1", "modified-ucb", "ucb1")
    yield beats("modified KL-UCB beats KL-UCB", "modified-kl-ucb", "kl-ucb")
    learning, hump, gear = (regret["a-ucb"] / regret["ucb1"] for regret in regrets.values())
    yield (
        "Figure 2: A-UCB does well only on smooth trends",
        f"Its final regret is {learning:.2f} of UCB1's on the learning curve, {hump:.2f} on the "
        f"hump and {gear:.2f} on the gear",
        max(learning, hump) < 1 < gear,
    )
    yield beats("modified UCB beats A-UCB", "modified-ucb", "a-ucb")
    yield beats("modified KL-UCB beats A-UCB", "modified-kl-ucb", "a-ucb")


def tightness() -> Iterator[Claim]:
    trends = tb.trends
    groups = {
        "smooth shared trends": {
            "learning": [trends.Learning()] * 2,
            "S-curve": [trends.SCurve()] * 2,
            "boredom": [trends.Boredom()] * 2,
            "hump": [trends.Hump()] * 2,
        },
        "gears": {
            "20 on, 20 off": [trends.Gear(20, 20)] * 2,
            "27 on, 27 off": [trends.Gear(27, 27)] * 2,
        },
        "unlike arms": {
            "0.6 against the S-curve": [trends.Constant(0.6), trends.SCurve()],
            "boredom against the S-curve": [trends.Boredom(), trends.SCurve()],
        },
    }
    for group, cases in groups.items():
        lost = {
            name: share_lost(tb.Problem([tb.Arm(trend) for trend in pair], 80))
            for name, pair in cases.items()
        }
        yield (
            f"Section 4: FH-Gittins is a tight approximation, on {group}",
            "Value lost at horizon 80: " + "; ".join(f"{n}: {s:.3%}" for n, s in lost.items()),
            max(lost.values()) < TIGHT,
        )


if __name__ == "__main__":
    print_table("Known trends: the policies", oracle(), figure_1(), figure_2(), tightness())

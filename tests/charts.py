"""One small example of every chart."""

from functools import cache

import numpy as np

import trendbandits as tb
from trendbandits import plots

PROBLEM = tb.Problem([tb.Arm(tb.trends.Gear(2, 3))] * 2, 8)
SCENARIO = tb.Scenario(
    problem=PROBLEM, means=(0.7, 0.4), policies=["optimal", "ucb1"], lab={"rounds": 6, "runs": 20}
)
EXAMPLES = {
    "shares": lambda: plots.shares(
        tb.evaluate(tb.Problem([tb.Arm()] * 2, 9, batch=4), ["optimal"])
    ),
    "regret": lambda: plots.regret(simulated(), pinned=tb.run(SCENARIO)),
    "greedy_gain": lambda: plots.greedy_gain(simulated(), SCENARIO.means),
    "regret_distribution": lambda: plots.regret_distribution(tb.run(SCENARIO, spread=True)),
    "pulls_distribution": lambda: plots.pulls_distribution(tb.run(SCENARIO, spread=True)),
    "pulls": lambda: plots.pulls(simulated()),
    "trend": lambda: plots.trend(PROBLEM, [tb.trends.Constant()] * 2, measured=[([1], [0.5])]),
    "errors": lambda: plots.errors(tb.gittins_errors(PROBLEM), marked_round=3),
    "error_map": lambda: plots.error_map(PROBLEM, pulls=(2, 1)),
    "error_block": lambda: plots.error_block(PROBLEM, (2, 0), successes=(1, 0)),
    "index_map": lambda: plots.index_map(tb.GittinsTable(PROBLEM.arms[0], 8).exact(3)),
    "sweep": lambda: plots.sweep(tb.sweep(SCENARIO, "on=1:4:3", "off=1:2:2"), "winner"),
    "fit": lambda: plots.fit(tb.fit_trend(tb.read_log(b"A,1\nB,0\nA,0\nB,1\nA,1\n" * 9))),
    "lab_gain": lambda: plots.lab_gain(SCENARIO.lab),
    "lab_chances": lambda: plots.lab_chances(SCENARIO.lab),
    "lab_estimates": lambda: plots.lab_estimates(SCENARIO.lab.replace(focus="round-robin")),
    "lab_means": lambda: plots.lab_means(SCENARIO.lab),
    "lab_lead": lambda: plots.lab_lead(SCENARIO.lab),
    "posteriors": lambda: plots.posteriors(tb.advise(PROBLEM, [1, 0], [1, 1]).posteriors),
    "trends_ahead": lambda: plots.trends_ahead([[1, 0], [1, 1]]),
    "race": lambda: plots.race([0, 1, 1], {"ucb1": [0, 0, 1]}),
    "costs": lambda: plots.costs([0, 1], [0, 0]),
    "class_scores": lambda: plots.class_scores([3, 3, 5], {"ucb1": ("UCB1", [4])}),
    "luck_and_skill": lambda: plots.luck_and_skill([0, 0.5], [3, 5]),
    "arm_shares": lambda: plots.arm_shares("AB", {"Class": np.eye(2), "Optimal": np.eye(2)}),
    "states": lambda: plots.states(PROBLEM),
}


@cache
def simulated():
    return tb.run(SCENARIO.replace(method="simulate", runs=20))


@cache
def example(name):
    return EXAMPLES[name]()

"""Short lessons, each on one idea."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Boredom, Budget, Constant, Gear, SCurve
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.play import Play
from trendbandits.scenario.spread import SpreadView

FIRST_GAME = Scenario(
    name="A first game",
    note="Each arm has a hidden chance of success. Score all you can in 30 rounds.",
    problem=Problem((Arm(),) * 2, horizon=30),
    policies=("optimal", "greedy", "ucb1"),
    tab="play",
    play=Play(seed=106),  # in this game Greedy locks in on the worse arm
)

GREEDY = Scenario(
    name="Greedy locks in",
    note=(
        "One unlucky start and Greedy never tries the better arm again, so its regret climbs in a "
        "straight line and its μ_g stalls at 0.54. It gives the worse arm 31 pulls on average, "
        "twice as many as the optimal policy. A little exploring bends the curve."
    ),
    problem=Problem((Arm(),) * 2, horizon=100),
    means=(0.6, 0.4),
    policies=("optimal", "greedy", "epsilon-greedy", "thompson"),
)

SLOW_STARTER = Scenario(
    name="The slow starter wins",
    note=(
        "The arms succeed equally often, but arm 2 pays little for 20 pulls and then twice as much "
        "as arm 1. FH-Gittins falls behind to get it there, and ends with a regret of 1.7. A-UCB "
        "sees only the next pull, tries arm 2 once and ends at 18.6."
    ),
    problem=Problem((Arm(Constant(0.5)), Arm(SCurve(midpoint=20, width=3))), horizon=100),
    means=(0.6, 0.6),
    policies=("optimal", "fh-gittins", "ucb1", "a-ucb"),
)

BOREDOM = Scenario(
    name="Boredom",
    note=(
        "Every pull makes an arm duller, so even the oracle gives the worse arm 33 of the 80 "
        "pulls. KL-UCB finds the better arm and wears it out, for a regret of 2.7. The policies "
        "that know the trend switch in time and all end below 0.1."
    ),
    problem=Problem((Arm(Boredom()),) * 2, horizon=80),
    means=(0.7, 0.4),
    policies=("optimal", "fh-gittins", "kl-ucb", "a-ucb"),
)

MORTAL = Scenario(
    name="Mortal arms",
    note=(
        "Each arm dies after 20 pulls, so the oracle uses up the best two and gives the third the "
        "last 5. Trend-blind Gittins keeps pulling a dead favourite and ends with a regret of 9.2. "
        "The same index, told the trend, ends at 0.9."
    ),
    problem=Problem((Arm(Budget(pulls=20)),) * 3, horizon=45),
    means=(0.7, 0.5, 0.3),
    policies=("optimal", "fh-gittins", "kl-ucb", "blind-gittins"),
)

GITTINS_FALLS = Scenario(
    name="Gittins falls for the gear",
    note=(
        "At the edge of the gap FH-Gittins leaves even a perfect arm, as if the other could pay "
        "for ever, while the optimal policy starts to cross. That costs 9.7% of the value. Examine "
        "the Planner, which loses 0.03%."
    ),
    problem=Problem((Arm(Gear(on=27, off=27)),) * 2, horizon=80),
    tab="errors",
)

WORSE_TAIL = Scenario(
    name="The better mean, the worse tail",
    note=(
        "On average the optimal policy's regret is 3.0, half of UCB1's. But it sometimes settles "
        "on the worse arm for good: one run in twenty ends at 17.6 or more, where UCB1's 95th "
        "percentile is 9.2."
    ),
    problem=GREEDY.problem,
    means=GREEDY.means,
    policies=("optimal", "ucb1"),
    spread=SpreadView(shown=True),
)

WINNERS_CURSE = Scenario(
    name="The winner's curse",
    note=(
        "Four nearly equal arms get 24 pulls. After an even split, the arm that looks best is not "
        "the best in 68% of runs, and its observed rate is 0.20 too high. Greedy goes on testing "
        "its favourite, which cuts that bias to 0.07."
    ),
    problem=Problem((Arm(),) * 4, horizon=24),
    means=(0.45, 0.45, 0.45, 0.5),
    policies=("round-robin", "greedy", "optimal"),
    spread=SpreadView(shown=True, policy="greedy"),  # an even split has one regret in every run
)

PRESETS = (
    FIRST_GAME,
    GREEDY,
    SLOW_STARTER,
    BOREDOM,
    MORTAL,
    GITTINS_FALLS,
    WORSE_TAIL,
    WINNERS_CURSE,
)

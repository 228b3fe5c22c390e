"""How the lab names, explains and colours its strategies."""

from trendbandits.gaussian.strategies import PLAYERS, Strategy
from trendbandits.scenario.lab import Lab
from trendbandits_app import theme

HELP: dict[Strategy, str] = {
    "best-only": "Samples nothing but the arm with the highest true mean.",
    "one-arm": "Samples nothing but the arm that you choose.",
    "round-robin": "Samples each arm in turn.",
    "optik": "Samples whichever arm raises the next μ_g most. With two arms this is the paper's "
    "optiK2, and no schedule does better.",
    "greedy": "Always samples the arm with the highest sample mean so far.",
    "epsilon-greedy": "Samples a random arm with chance ε, and otherwise the leader.",
    "epsilon-decreasing": "Explores always at first, and then with a chance that falls as 1/t.",
}
# The solid curves keep clear of the first arms' colours, which the plot below them uses.
_COLORS = {
    "best-only": theme.VERMILION,
    "one-arm": theme.OLIVE,
    "round-robin": theme.GREEN,
    "optik": theme.BLUE,
    "greedy": theme.VIOLET,
    "epsilon-greedy": theme.PINK,
    "epsilon-decreasing": theme.SKY,
}


def title(name: Strategy, lab: Lab) -> str:
    pair = lab.table == 1 if lab.table else len(lab.arms) == 2
    return {
        "best-only": "Best arm only",
        "one-arm": f"{theme.arm_name(lab.one_arm)} only",
        "optik": "optiK2" if pair else "optiK",
    }.get(name, name.capitalize().replace("Epsilon", "ε"))


def color(name: Strategy) -> str:
    return _COLORS[name]


def dash(name: Strategy) -> str:
    return "dashed" if name in PLAYERS else "solid"

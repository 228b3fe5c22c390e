"""The greedy-gain paper's three tables and their 18 cases, and the state space."""

from trendbandits.gaussian.cases import ROUNDS
from trendbandits.gaussian.strategies import Strategy
from trendbandits.model.problem import Arm, Problem
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets.opening import DEFAULT

_STRATEGIES: dict[int, tuple[Strategy, ...]] = {
    1: ("best-only", "round-robin", "optik"),
    2: ("best-only",),
    3: ("round-robin",),
}

# For each table: the title and note of the whole grid, then those of its six cases.
_TEXTS = {
    1: [
        (
            "two arms",
            "With two arms no sample lowers μ_g, and no schedule beats optiK2. Sampling only the "
            "best arm stays under Theorem 4's bound, which is well short of the best mean unless "
            "the rival has almost no noise.",
        ),
        (
            "equal noise",
            "The arms are equally noisy, so optiK2 alternates and its curve lies on round-robin's. "
            "Both reach 0.964, while sampling only the best arm can never pass 0.691.",
        ),
        (
            "a noisier best arm",
            "optiK2 samples the arms in proportion to their σ, and ends with 17 and 35 samples. "
            "That gains little on round-robin: 0.992 against 0.989.",
        ),
        (
            "a noisier worse arm",
            "Nearly all the doubt is about the worse arm, so sampling the best one only moves μ_g "
            "from 0.624 to 0.630. optiK2 gives the worse arm three samples in four and reaches "
            "0.964.",
        ),
        (
            "the best arm is known",
            "The best arm has almost no noise, so sampling it leaves μ_g at 0.691. optiK2 spends "
            "every round on the worse arm, to rule it out.",
        ),
        (
            "the worse arm is known",
            "Only the best arm is in doubt, so optiK2 samples nothing else and the two curves "
            "coincide. Round-robin wastes every other round.",
        ),
        (
            "nothing to learn",
            "The gap between the means is 100 times either σ, so one sample of each settles it. "
            "μ_g starts at the best mean and stays there under every schedule.",
        ),
    ],
    2: [
        (
            "sampling the best arm can hurt",
            "An oracle samples only the best arm, whose σ is 10. Against quiet rivals μ_g rises "
            "(cases 1 and 5). Against noisy ones it falls, for a while (cases 3, 4 and 6) or "
            "throughout (case 2).",
        ),
        (
            "quiet rivals",
            "Both rivals stay at 0, below the best arm's mean. As the best arm's density narrows "
            "it clears them more often, and μ_g rises from 0.540 to 0.921.",
        ),
        (
            "noisy rivals",
            "The luckier of the two rivals averages 2.82, above the best arm's mean of 1, so the "
            "best arm needs luck of its own. Move the round slider: each sample narrows its "
            "density, and μ_g falls from 0.434 to 0.338.",
        ),
        (
            "one wild rival",
            "μ_g falls for 7 rounds, to 0.376, as the best arm loses the luck that beat the wild "
            "rival. Then clearing the quiet rival counts for more, and it climbs to 0.433.",
        ),
        (
            "a long dip",
            "μ_g falls for 37 rounds, from 0.411 to 0.300, and then barely recovers. Even endless "
            "samples of the best arm would only bring it to 0.339.",
        ),
        (
            "a close, quiet rival",
            "The rivals have almost no noise, so only the one at 0.7 ever wins. μ_g rises in every "
            "round, but slowly, from 0.854 to 0.899, because the gap is small beside σ = 10.",
        ),
        (
            "close, noisy rivals",
            "μ_g falls for 22 rounds, from 0.647 to 0.601, and then turns. It never gets back to "
            "where it began: its limit is 0.645.",
        ),
    ],
    3: [
        (
            "sampling every arm in turn",
            "Round-robin raises μ_g over every full cycle, fast at first and then slowly. The "
            "paper says that it always rises, but single pulls lower it once in case 3 and 38 "
            "times in case 5.",
        ),
        (
            "mild rivals",
            "The best arm is nearly known and its rivals are mild. μ_g starts at 0.706 and is "
            "within a thousandth of the best mean after 30 rounds.",
        ),
        (
            "one noisy rival",
            "After the first few cycles nearly all mistakes go to arm 1, the noisy one. So μ_g "
            "climbs in steps, one for each sample of that arm, from 0.530 to 0.997.",
        ),
        (
            "two noisy rivals",
            "μ_g climbs from 0.398 to 0.994 on the samples of the two rivals. It falls once, very "
            "slightly, in round 3: the first new sample of the best arm.",
        ),
        (
            "a noisy best arm",
            "The best arm is as noisy as its wilder rival, so both need samples. μ_g rises from "
            "0.491 to 0.972, and the rounds spent on the quiet arm add almost nothing.",
        ),
        (
            "round-robin stumbles",
            "Every full cycle raises μ_g, from 0.450 to 0.798 in all, but 38 single pulls lower "
            "it. Each is a sample of one of the two best arms, which costs it some luck against "
            "the noisy pair.",
        ),
        (
            "the two best are known",
            "The two best arms are nearly known, so the gains come from ruling out the noisy "
            "pair. μ_g climbs from 0.396 to 0.863 and never falls.",
        ),
    ],
}


def _preset(table: int, case: int) -> Scenario:
    """Case 0 is the whole table."""
    title, note = _TEXTS[table][case]
    strategies = _STRATEGIES[table]
    lab = Lab(rounds=ROUNDS[table], strategies=strategies, focus=strategies[-1])
    if case:
        name = f"Table {table}, case {case}: {title}"
        lab = lab.with_case(table, case)
    else:
        name = f"Table {table}: {title}"
        lab = lab.replace(table=table)
    return DEFAULT.replace(name=name, note=note, tab="lab", lab=lab)


GRIDS = tuple(_preset(table, 0) for table in _TEXTS)
CASES = {(table, case): _preset(table, case) for table in _TEXTS for case in range(1, 7)}

STATE_SPACE = Scenario(
    name="Four arms, two billion states",
    note=(
        "Four like arms over 50 rounds have 1.9 billion states, not the paper's 2·10¹². Ignoring "
        "which arm is which divides that by nearly 4! = 24. Give one arm its own prior and most "
        "of the saving is gone."
    ),
    problem=Problem((Arm(),) * 4, horizon=50),
    tab="states",
)

"""Ready-made scenarios, by group. A preset's name is its title, its note says what to notice."""

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import (
    batches,
    chance,
    greedy_gain,
    indices,
    known_trends,
    lessons,
    revenue,
    rising,
)
from trendbandits.scenario.presets.many_arms import MANY_ARMS
from trendbandits.scenario.presets.opening import DEFAULT

PRESETS: dict[str, tuple[Scenario, ...]] = {
    "Start here": (DEFAULT,),
    "Short lessons": lessons.PRESETS,
    "Beyond the solver": (MANY_ARMS,),
    "The index": indices.PRESETS,
    "Known-trends paper": known_trends.PRESETS,
    "The trend on the chance": chance.PRESETS,
    "Batches": batches.PRESETS,
    "Gaussian rewards": (revenue.PER_MAIL, rising.TWO, rising.FIFTEEN),
    "Greedy-gain paper": greedy_gain.GRIDS,
    "Greedy-gain paper, case by case": tuple(greedy_gain.CASES.values()),
    "State space": (greedy_gain.STATE_SPACE,),
}
# These are not in the menu, but scripts can ask for them by name.
UNLISTED = (rising.TWO_AS_CLICKS, rising.FIFTEEN_AS_CLICKS)

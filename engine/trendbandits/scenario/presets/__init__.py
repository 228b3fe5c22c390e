"""Ready-made scenarios, by group. A preset's name is its title, its note says what to notice."""

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets.opening import DEFAULT

PRESETS: dict[str, tuple[Scenario, ...]] = {
    "Start here": (DEFAULT,),
}

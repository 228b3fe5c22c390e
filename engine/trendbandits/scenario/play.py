"""The part of a scenario that describes the classroom game."""

from trendbandits.scenario.settings import Settings


class Play(Settings):
    pass

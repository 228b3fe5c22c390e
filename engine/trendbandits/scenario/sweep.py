"""The part of a scenario that describes a sweep."""

from trendbandits.scenario.settings import Settings


class Sweep(Settings):
    pass

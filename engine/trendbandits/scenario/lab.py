"""The part of a scenario that describes the μ_g lab."""

from trendbandits.scenario.settings import Settings


class Lab(Settings):
    pass

"""The part of a scenario that describes the error tab."""

from trendbandits.scenario.settings import Settings


class ErrorView(Settings):
    pass

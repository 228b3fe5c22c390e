"""The part of a scenario that describes the advice tab."""

from trendbandits.scenario.settings import Settings


class AdviceView(Settings):
    pass

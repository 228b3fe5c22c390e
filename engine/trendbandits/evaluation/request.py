"""All that a policy's curves depend on, besides the policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trendbandits.backends.choice import BackendName
from trendbandits.model.bandit import checked_problem
from trendbandits.model.environment import Environment, checked_means, checked_true_trends
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import RunCount, Seed, checked

Method = Literal["auto", "exact", "simulate"]


@dataclass(frozen=True)
class Request:
    """The arguments of `evaluate`, checked and made hashable.

    Planning and evaluating read nothing else, so a cache that is keyed on the request cannot miss
    a setting. Raises ValueError, naming the field.
    """

    problem: Problem
    means: Sequence[float] | None = None
    method: str = "auto"
    runs: int = 1000
    seed: int = 0
    backend: str = "auto"
    true_trends: Trend | Sequence[Trend] | None = None
    spread: bool = False

    def __post_init__(self) -> None:
        problem = checked_problem(self.problem)
        cleaned = {
            "means": checked_means(problem, self.means),
            "true_trends": checked_true_trends(problem, self.true_trends),
            "runs": checked("runs", RunCount, self.runs),
            "seed": checked("seed", Seed, self.seed),
            "method": checked("method", Method, self.method),
            "backend": checked("backend", BackendName, self.backend),
            "spread": bool(self.spread),
        }
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)

    def environment(self) -> Environment:
        """Its tables are large, so a request does not keep them."""
        return Environment.of(self.problem, self.means, self.true_trends)

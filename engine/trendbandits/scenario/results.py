"""Results as CSV. Every row names its scenario and version, and the first holds the scenario."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from trendbandits.data.table import write_rows
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.version import version

SOURCE = ("scenario", "version", "scenario_json")
_MEASURES = ("regret", "reward", "greedy_gain")


def to_csv(scenario: Scenario, head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return write_rows([[*head, *SOURCE]]) + csv_rows(scenario, rows, first=True)


def csv_rows(scenario: Scenario, rows: Iterable[Sequence[Any]], *, first: bool) -> str:
    whole = files.to_line(scenario) if first else ""
    return write_rows(
        [
            *("" if cell != cell else cell for cell in row),
            scenario.name,
            version(),
            "" if k else whole,
        ]
        for k, row in enumerate(rows)
    )


def curves_csv(scenario: Scenario, curves: Mapping[str, Any]) -> str:
    """One row for each policy and round, from each policy's part of what `evaluate` returns."""
    arms = range(1, len(scenario.problem.arms) + 1)
    head = ["policy", "round", *(name + end for name in _MEASURES for end in ("", "_se"))]
    head += [f"{name}_arm_{arm}" for name in ("pulls", "oracle_pulls") for arm in arms]
    return to_csv(scenario, [*head, "method", "oracle"], _curve_rows(curves))


def _curve_rows(curves: Mapping[str, Any]) -> Iterator[list[Any]]:
    for policy, data in curves.items():
        exact = np.zeros(data.sizes["round"])
        columns = [data.get(name + end, exact) for name in _MEASURES for end in ("", "_se")]
        table = np.column_stack([*columns, data["pulls"], data["oracle_pulls"]])
        labels = data["method"].item(), data["oracle"].item()
        for round_, numbers in enumerate(table.tolist(), start=1):
            yield [policy, round_, *numbers, *labels]

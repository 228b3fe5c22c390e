"""Results as CSV. Every row names its scenario and version, and the first holds the scenario."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from trendbandits.data.writing import write_rows
from trendbandits.evaluation import gaps
from trendbandits.evaluation.bound import Bound
from trendbandits.evaluation.spread import MEASURES, QUANTILES
from trendbandits.scenario import encoding
from trendbandits.scenario.model import Scenario
from trendbandits.version import version

SOURCE = ("scenario", "version", "scenario_json")
_MEASURES = ("regret", "reward", "greedy_gain")
_COMPARISONS = ("behind", "behind_se", "bound", "bound_se")
_BY_ARM = ("pulls", "oracle_pulls")


def to_csv(scenario: Scenario, head: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return write_rows([[*head, *SOURCE]]) + csv_rows(scenario, rows, first=True)


def csv_rows(scenario: Scenario, rows: Iterable[Sequence[Any]], *, first: bool) -> str:
    # JSON has an escape for the semicolon, after which a spreadsheet might start a formula.
    whole = encoding.to_line(scenario).replace(";", r"\u003b") if first else ""
    return write_rows(
        [
            *("" if cell != cell else cell for cell in row),
            scenario.name,
            version(),
            "" if k else whole,
        ]
        for k, row in enumerate(rows)
    )


def compared(curves: Mapping[str, Any], bound: Bound | None) -> dict[str, Any]:
    """Policies' separate results, with how they stand to the leader and to the bound."""
    labelled = gaps.labelled(curves)
    if bound is None:
        return labelled
    return {
        name: data.assign(bound=bound.regret, bound_se=bound.se) for name, data in labelled.items()
    }


def curves_csv(*parts: tuple[Scenario, Mapping[str, Any]]) -> str:
    """One row for each policy and round, from each policy's part of what `evaluate` returns.

    Several scenarios follow each other under one header.
    """
    arms = max(len(scenario.problem.arms) for scenario, _ in parts)
    head = ["policy", "round", *(name + end for name in _MEASURES for end in ("", "_se"))]
    head += [f"{name}_arm_{arm + 1}" for name in _BY_ARM for arm in range(arms)]
    results = [data for _, curves in parts for data in curves.values()]
    # Columns that only some results need come last, and only with those results.
    more = []
    if any("regret_quantile" in data for data in results):
        more += [f"regret_q{100 * q:02.0f}" for q in QUANTILES]
        more += [*MEASURES, "spread_method"]
    if any(data["caveat"].item() for data in results):
        more.append("caveat")
    more += [name for name in _COMPARISONS if any(name in data for data in results)]
    rows = (csv_rows(each, _curve_rows(curves, arms, more), first=True) for each, curves in parts)
    return write_rows([[*head, "method", "oracle", *more, *SOURCE]]) + "".join(rows)


def _curve_rows(curves: Mapping[str, Any], arms: int, more: list[str]) -> Iterator[list[Any]]:
    for policy, data in curves.items():
        exact = np.zeros(data.sizes["round"])
        columns = [data.get(name + end, exact) for name in _MEASURES for end in ("", "_se")]
        absent = np.full((exact.size, arms - data.sizes["arm"]), np.nan)
        table = np.column_stack([*columns, *(np.hstack([data[name], absent]) for name in _BY_ARM)])
        labels = data["method"].item(), data["oracle"].item()
        bands = data["regret_quantile"].values.tolist() if "regret_quantile" in data else None
        final = {name: data[name].item() for name in more if name in data.variables}
        rounds = data["round"].values.tolist()
        for row, (round_, numbers) in enumerate(zip(rounds, table.tolist(), strict=True)):
            cells = dict(zip(more, bands[row], strict=False)) if bands else {}
            cells |= final if round_ == rounds[-1] else {}
            yield [policy, round_, *numbers, *labels, *(cells.get(name, "") for name in more)]

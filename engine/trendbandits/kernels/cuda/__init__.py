"""The CUDA kernels' source, and how Python's values become their arguments.

The source is compiled once for each number of arms. It takes its constants from the CPU's kernels.
"""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from trendbandits.kernels import (
    blocks,
    draws,
    gittins,
    greedy,
    histories,
    run_lengths,
    runs,
    scores,
    shortfalls,
    tolerances,
)
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.runtime import limits

THREADS = 128  # in a thread block
MASK_GROUP = 64  # neighbouring masks that one thread turns into spans
MOST_UNROLLED_ARMS = 8  # with more, the arrays by arm lie on the stack
OPTIONS = ("--std=c++17",)

# The scores that scores.cu, draws.cu and histories.cu know. Any other stays on the CPU.
SCORES = frozenset(
    {
        scores.RATE,
        scores.UCB,
        scores.KL,
        scores.COMMIT,
        scores.EQUAL,
        scores.IN_TURN,
        scores.DRAW,
        scores.WINDOW,
        scores.RAW,
        scores.RISING,
    }
)
# Where a policy's choices come from: its `Score`, a table made elsewhere, or the optimal masks.
FROM_SCORE, FROM_TABLE, FROM_MASKS = range(3)

_FILES = (
    "common",
    "outcomes",
    "backward",
    "run_lengths",
    "scores",
    "choices",
    "gittins",
    "forward",
    "shortfalls",
    "draws",
    "histories",
    "simulation",
)


def source(arms: int) -> str:
    constants: dict[str, float] = {
        "ARMS": arms,
        "THREADS": THREADS,
        "MASK_GROUP": MASK_GROUP,
        "MOST_UNROLLED_ARMS": MOST_UNROLLED_ARMS,
        "MASK_BYTES": run_lengths.mask_bytes(arms),
        "PADDING": blocks.PADDING,
        "MOST_REMAINING": limits.MAX_GITTINS_HORIZON,
        "FROM_SCORE": FROM_SCORE,
        "FROM_MASKS": FROM_MASKS,
    }
    for column, field in enumerate((*scores.Score._fields, "source", "columns")):
        constants[f"POLICY_{field.upper()}"] = column
    for module in (tolerances, greedy, scores, gittins, histories, shortfalls, draws, runs):
        for name, value in vars(module).items():
            if name.isupper() and not name.startswith("_") and isinstance(value, int | float):
                constants[name] = value
    defined = [f"#define {name} ({_literal(value)})" for name, value in constants.items()]
    return "\n".join([*defined, _text()])


def _literal(value: float) -> str:
    return f"{value}ull" if value >= 2**63 else repr(value)


@cache
def _text() -> str:
    return "\n".join(files(__name__).joinpath(f"{name}.cu").read_text("ascii") for name in _FILES)


def kernel_names() -> list[str]:
    return re.findall(r"^KERNEL (\w+)", _text(), re.MULTILINE)


def policy_row(score: scores.Score, source: int) -> list[float]:
    """A policy as `RoundScore` in scores.cu reads it."""
    return [*score, source]


def packed(tables: ArmTables) -> np.ndarray:
    """The tables as one array, which `ArmTables` in outcomes.cu reads."""
    arms, horizon = tables.trends.shape
    head = [arms, horizon, tables.on_chance, tables.means.size, tables.posteriors.shape[1]]
    return np.concatenate(
        [
            head,
            tables.trends.ravel(),
            tables.cumulative.ravel(),
            tables.rounding.ravel(),
            tables.priors.ravel(),
            tables.means,
            tables.posteriors.ravel(),
        ]
    )


def in_order(kernel: str, named: Mapping[str, Any]) -> tuple[Any, ...]:
    """A kernel's arguments, from values named as its parameters are in the source.

    A macro among the parameters, such as TILING, takes one record, `tiling`, whose fields are named
    as the macro's parameters are.
    """
    parameters = _parameters(kernel)
    if named.keys() != parameters.keys():
        raise TypeError(f"{kernel} takes {', '.join(parameters)}, not {', '.join(named)}")
    arguments: list[Any] = []
    for name, fields in parameters.items():
        if fields:
            arguments.extend(getattr(named[name], field) for field in fields)
        else:
            arguments.append(named[name])
    return tuple(arguments)


@cache
def _parameters(kernel: str) -> dict[str, list[str]]:
    """Each parameter's name, with its fields if it is a record."""
    (declared,) = re.findall(rf"^KERNEL {kernel}\((.*?)\) {{", _text(), re.MULTILINE | re.DOTALL)
    return {name.lower(): _fields(name) if name.isupper() else [] for name in _names(declared)}


def _fields(macro: str) -> list[str]:
    (declared,) = re.findall(rf"^#define {macro} (.*)", _text().replace("\\\n", ""), re.MULTILINE)
    return _names(declared)


def _names(declared: str) -> list[str]:
    return [parameter.split()[-1] for parameter in declared.split(",")]

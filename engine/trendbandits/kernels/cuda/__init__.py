"""The CUDA kernels' source. It is compiled once for each number of arms."""

from importlib.resources import files

import numpy as np

from trendbandits.kernels import (
    arms,
    blocks,
    draws,
    formulas,
    gittins,
    histories,
    run_lengths,
    shortfalls,
    tolerances,
)
from trendbandits.runtime import limits

THREADS = 128  # in a thread block
PIECE = 64  # neighbouring masks that one thread turns into runs
OPTIONS = ("--std=c++17",)

_FILES = (
    "common arms backward run_lengths formulas choices gittins forward shortfalls "
    "draws histories simulation"
)


def source(arm_count: int) -> str:
    constants = {
        "ARMS": arm_count,
        "THREADS": THREADS,
        "PIECE": PIECE,
        "MASK_BYTES": run_lengths.mask_type(arm_count)().itemsize,
        "PADDING": blocks.PADDING,
        "WIDENING": gittins.WIDENING,
        "MOST_REMAINING": limits.MAX_GITTINS_HORIZON,
    }
    for module in (tolerances, arms, formulas, histories, shortfalls, draws):
        constants |= {
            name: value
            for name, value in vars(module).items()
            if name[0] != "_" and name.isupper() and isinstance(value, int | float)
        }
    defined = [f"#define {name} ({value!r})" for name, value in constants.items()]
    texts = [files(__name__).joinpath(f"{name}.cu").read_text("ascii") for name in _FILES.split()]
    return "\n".join(defined + texts)


def packed(tables: arms.ArmTables) -> np.ndarray:
    """As one array, which `ArmTables` in arms.cu reads."""
    sizes = *tables.trends.shape, tables.on_chance, tables.means.size, tables.posteriors.shape[1]
    return np.concatenate([sizes, *(array.ravel() for array in tables[:-1])])

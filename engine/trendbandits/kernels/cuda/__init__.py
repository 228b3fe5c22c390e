"""The CUDA kernels' source. It is compiled once for each number of arms."""

from importlib.resources import files

from trendbandits.kernels import blocks, forward, gittins, run_lengths, simulation, tolerances
from trendbandits.runtime import limits

THREADS = 128  # in a thread block
PIECE = 64  # neighbouring masks that one thread turns into runs

_FILES = ("common", "backward", "run_lengths", "forward", "scores", "gittins", "simulation")
OPTIONS = ("--std=c++17",)


def source(arms: int) -> str:
    constants = {
        "ARMS": arms,
        "THREADS": THREADS,
        "PIECE": PIECE,
        "MASK_BYTES": run_lengths.mask_type(arms)().itemsize,
        "PADDING": blocks.PADDING,
        "TIE": tolerances.TIE,
        "CONVERGED": tolerances.CONVERGED,
        "NEGLIGIBLE": forward.NEGLIGIBLE,
        "WIDENING": gittins.WIDENING,
        "MOST_REMAINING": limits.MAX_GITTINS_HORIZON,
        "CHOICE_STREAM": simulation.CHOICE_STREAM,
    }
    defined = [f"#define {name} {value!r}" for name, value in constants.items()]
    texts = [files(__name__).joinpath(f"{name}.cu").read_text("ascii") for name in _FILES]
    return "\n".join(defined + texts)

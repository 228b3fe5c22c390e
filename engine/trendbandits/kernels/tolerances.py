"""What the CPU and CUDA kernels take for equal, converged or nothing."""

from trendbandits.kernels.jit import inline

TIE = 1e-12  # scores this close, relative to the best, are tied
CONVERGED = 1e-14  # Dinkelbach's iteration stops once its ratio rises by less than this share
# States with less mass are dropped. Even 10^8 of them change a probability by less than 10^-11.
NEGLIGIBLE = 1e-19


@inline
def lowest_tied(best: float) -> float:
    """The least score that still ties with the best."""
    return best * (1 - TIE) if best > 0 else best * (1 + TIE)

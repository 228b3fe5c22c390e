"""The CPU back end, which splits the work of the Numba kernels among threads."""

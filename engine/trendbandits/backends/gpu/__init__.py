"""The GPU back end, which sizes and queues the CUDA kernels. Only `card.py` imports CuPy."""

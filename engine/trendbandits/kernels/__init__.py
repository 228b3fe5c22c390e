"""The loops over states, for the CPU and for CUDA, and the block tables they share."""

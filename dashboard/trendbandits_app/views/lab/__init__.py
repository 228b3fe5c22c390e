"""The μ_g lab: what a greedy choice among Gaussian arms is worth."""

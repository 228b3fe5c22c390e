"""The expected gain of a greedy choice among Gaussian arms (Caelen and Bontempi)."""

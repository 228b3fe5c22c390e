"""Sweeps: one scenario over a grid of one or two parameters."""

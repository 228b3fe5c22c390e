"""The classroom game."""

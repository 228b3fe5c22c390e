"""Trends, arms and problems: frozen, hashable and validated."""

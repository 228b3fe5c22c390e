"""Advice on the next pull of a real experiment."""

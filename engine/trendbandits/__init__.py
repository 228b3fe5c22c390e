"""Bandits whose arms follow known trends."""

from trendbandits.control import Cancelled
from trendbandits.model import trends
from trendbandits.model.problem import Arm, Problem

__all__ = ["Arm", "Cancelled", "Problem", "trends"]

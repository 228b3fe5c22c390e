"""Bandits whose arms follow known trends."""

from trendbandits.control import Cancelled
from trendbandits.gaussian.gain import greedy_gain, selection_probabilities
from trendbandits.model import trends
from trendbandits.model.problem import Arm, Problem

__all__ = ["Arm", "Cancelled", "Problem", "greedy_gain", "selection_probabilities", "trends"]

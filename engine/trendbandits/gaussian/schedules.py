# TEMPORARY
"""The whole file is the old name of `gaussian.exact`."""

from trendbandits.gaussian.exact import Curve

__all__ = ["Curve"]

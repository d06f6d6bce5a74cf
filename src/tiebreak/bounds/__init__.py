"""The papers' confidence bounds: pure functions of numbers."""

from tiebreak.bounds import uniform

__all__ = ["uniform"]

"""The public name of `papers.bounds`."""

from tiebreak.bounds import uniform

__all__ = ["uniform"]

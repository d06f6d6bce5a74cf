"""The theorems' formulas, with their constants."""

from tiebreak.papers.theory.guarantees import *  # noqa: F403

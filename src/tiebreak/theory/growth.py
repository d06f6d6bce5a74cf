"""The theorems' rates, without their constants."""

from tiebreak.papers.theory.growth import *  # noqa: F403

"""The public name of `papers.hypotheses`: hypothesis classes for `tiebreak.learn`."""

from tiebreak.papers.hypotheses import *  # noqa: F403
from tiebreak.papers.hypotheses import __all__ as __all__

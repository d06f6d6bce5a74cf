"""The bounds that `tiebreak.learn` takes."""

from tiebreak.papers.bounds.uniform import *  # noqa: F403

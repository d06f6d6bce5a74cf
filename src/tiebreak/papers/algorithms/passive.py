"""Passive empirical risk minimisation: label every point, and return a member with the fewest mistakes."""

from itertools import count

from tiebreak.bounds.binomial import nth_share
from tiebreak.papers.algorithms.run import Run, Steps


def passive(run: Run) -> Steps:
    sample, size = run.nothing, 0
    for use in count(1):
        draw = run.source.take(int(min(run.grown(size, 1.2) - size, run.source.affordable)))
        if not len(draw.points):
            return
        sample, size = sample.plus((yield from run.label(draw))), size + len(draw.points)
        best, lower, upper, _ = run.weigh(run.space, sample, size, nth_share(run.delta, use))
        run.note(1, size, 1.0, lower, upper, upper - lower)
        run.claim(best, upper - lower)
        if run.done:
            return

"""A² (Balcan, Beygelzimer and Langford, 2006): halve the region of disagreement, round by round."""

from itertools import count

from tiebreak.bounds.binomial import nth_share
from tiebreak.papers.algorithms.run import Run, Steps
from tiebreak.papers.algorithms.sources import Region

_MASS_SHARE = 0.1
_POINTS_TO_JUDGE_HALVING = 2_000


def a2(run: Run) -> Steps:
    space, best, size = run.space, run.hypothesis, 0
    for round in count(1):
        run.region = space
        # The sample decides how long a round lasts, so each round has a share of δ for all it might do.
        share, uses = nth_share(run.delta, round), count(1)
        region = Region(run.source, space, _MASS_SHARE * share)
        # The paper starts each round at one point. Skipping hopeless sizes leaves more δ for the others.
        wanted = 1 if run.published else size // 2 + 1
        sample, size, halved = run.nothing, 0, False
        while not halved:
            draw = region.draw(wanted - size, run.negligible)
            run.claim(best, region.mass)  # survivors agree outside the region
            if run.done or not len(draw.points):
                return
            sample, size = sample.plus((yield from run.label(draw))), size + len(draw.points)

            delta = nth_share((1 - _MASS_SHARE) * share, next(uses))
            best, lower, upper, survivors = run.weigh(space, sample, size, delta)
            run.survivors, gap = survivors(), region.mass * (upper - lower)
            run.note(round, size, region.mass, lower, upper, gap)
            run.claim(best, gap)
            if run.done:
                return
            still_disputed = run.survivors.disputed(sample.points[:_POINTS_TO_JUDGE_HALVING])
            halved = 2 * still_disputed.sum() < len(still_disputed)
            wanted = run.grown(size, 3 if run.published else 1.25)
        space = run.survivors

"""CAL (Cohn, Atlas and Ladner, 1994): buy a label only where the members that fit so far disagree."""

from itertools import count

from tiebreak.bounds.binomial import nth_share
from tiebreak.bounds.uniform import Trial
from tiebreak.papers.algorithms.run import Run, Steps
from tiebreak.papers.algorithms.sources import Region

NO_NOISE = "CAL assumes no noise: some candidate must be right on every point, or its bound is void."
_CONTRADICTED = "No candidate was found that fits all the labels. Use a2 or dhm."
_LABELS_TRACED_SINGLY = 2_000  # each step keeps a version space, which can grow with every label


def cal(run: Run) -> Steps:
    run.caveats = (NO_NOISE,)
    space, member, checked = run.space, run.hypothesis, 0
    for use in count(1):
        run.region = run.survivors = space
        region = Region(run.source, space, nth_share(run.delta / 2, use))
        draw = region.draw(1, run.negligible)
        run.claim(member, region.mass)
        if run.done or not len(draw.points):
            return

        sample = yield from run.label(draw, thin=False)
        member, mistakes, _ = space.best(sample)
        if mistakes:
            run.gap, run.caveats = 1.0, (NO_NOISE, _CONTRADICTED)
            return
        run.survivors = space = space.within(sample, 0)

        # The survivors fit every point drawn, which bounds their error even if the region never shrinks.
        seen, gap = run.source.drawn, min(run.gap, region.mass)
        if seen >= 1.1 * checked:
            limits = run.bound.limits(Trial(seen, nth_share(run.delta / 2, seen), run.space.capacity))
            checked, gap = seen, min(gap, float(limits(0)[1]))
        if use <= _LABELS_TRACED_SINGLY or checked == seen:
            run.note(use, seen, region.mass, 0.0, gap, gap)
        run.claim(member, gap)

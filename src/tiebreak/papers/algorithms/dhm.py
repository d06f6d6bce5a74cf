"""DHM (Dasgupta, Hsu and Monteleoni, 2007): infer a label when the other one would cost too many mistakes.

Points are judged in blocks, against the evidence from before the block. `growth=1` makes every block one
point, which is the paper's loop.
"""

import math
from itertools import count

import numpy as np

from tiebreak.bounds.binomial import nth_share
from tiebreak.bounds.uniform import Margin
from tiebreak.hypotheses.protocol import Points, Sample
from tiebreak.papers.algorithms.run import Run, Steps
from tiebreak.papers.algorithms.sources import Draw


def dhm(run: Run) -> Steps:
    fitting, bought, best, seen = run.space, run.nothing, run.hypothesis, 0

    def points_seen() -> Points:
        return np.concatenate([bought.points, *(inferred.points for inferred in run.inferred)])

    for block in count(1):
        run.region = run.survivors
        places, points = run.source.take(run.grown(seen, 1.1) - seen)
        if not len(points):
            return
        unsure = run.survivors.disputed(points)
        if not unsure.all():
            inferred = Sample(points[~unsure], best.predict(points[~unsure]))
            run.inferred.append(inferred)
            fitting = fitting.within(inferred.where(fitting.disputed(inferred.points)), 0)
        bought = bought.plus((yield from run.label(Draw(places[unsure], points[unsure]))))
        seen += len(points)

        best, mistakes, fewest = fitting.best(bought)
        delta = nth_share(run.delta, seen if run.published else block)
        margin = run.bound.margin(run.trial(run.space, seen, delta, points_seen))
        run.survivors = fitting.within(bought, math.floor(seen * most_plausible(mistakes / seen, margin)))
        gap = excess_bound(mistakes / seen, fewest / seen, margin)
        run.note(block, seen, 1.0, fewest / seen, mistakes / seen, gap)
        run.claim(best, gap)
        if run.done:
            return


def most_plausible(error: float, margin: Margin) -> float:
    """The largest a with a - error ≤ Δ = floor + slope·(√a + √error): the worst that h* can look."""
    floor, slope = margin
    root = slope / 2 + math.sqrt(slope**2 / 4 + error + floor + slope * math.sqrt(error))
    return root**2 * (1 + 1e-12)


def excess_bound(error: float, least_error: float, margin: Margin) -> float:
    """The largest error - a + Δ over the errors a ≥ `least_error` that h* might have on the sample."""
    floor, slope = margin
    worst = max(least_error, slope**2 / 4)
    return error - worst + floor + slope * (math.sqrt(error) + math.sqrt(worst))

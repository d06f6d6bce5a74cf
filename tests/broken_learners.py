"""Deliberate faults in the papers' learners and bounds. Each is a function of pytest's `monkeypatch`."""

import math

from streams import Narrowed

from tiebreak.bounds import uniform
from tiebreak.hypotheses import Finite
from tiebreak.papers.algorithms import a2, dhm
from tiebreak.papers.algorithms.driver import ALGORITHMS
from tiebreak.papers.algorithms.run import Run
from tiebreak.papers.algorithms.sources import Region
from tiebreak.reproduce import coefficient, legality
from tiebreak.reproduce.problems import NoisyCut


def careless_with_delta(patch):
    """δ = 0.5 at every use of the default bound, shared only between its two sides."""
    patch.setattr(uniform, "_union", lambda size, delta, capacity: (0.25, 0))


def narrow_bounds(patch):
    for name, bound in uniform.BOUNDS.items():
        patch.setitem(uniform.BOUNDS, name, Narrowed(bound, 0.01))


def narrow_margin(patch):
    """The published test of a difference, which DHM and its formulas share."""
    patch.setattr(uniform.NormalisedVC, "margin", lambda self, trial: uniform.Margin(1e-6, 1e-3))


def narrow_bounds_and_margin(patch):
    narrow_bounds(patch)
    patch.setattr(legality, "NormalisedVC", lambda: Narrowed(uniform.NormalisedVC(), 0.01))


def certifies_at_once(patch):
    """It stops at the first use of its bound, whatever that shows."""
    claim = Run.claim
    patch.setattr(Run, "claim", lambda run, member, gap: claim(run, member, 0 if run.trace else gap))


def stale_region(patch):
    """A² narrows the region that it samples only in every third round."""
    spaces = []

    def region(source, space, delta):
        spaces.append(space)
        return Region(source, spaces[(len(spaces) - 1) // 3 * 3], delta)

    patch.setattr(a2, "Region", region)


def buys_every_label(patch):
    """DHM rules nothing out, which makes it a passive learner."""
    patch.setattr(dhm, "most_plausible", lambda error, margin: 1)


def swapped(**stand_ins):
    def fault(patch):
        for method, steps in {method: ALGORITHMS[other] for method, other in stand_ins.items()}.items():
            patch.setitem(ALGORITHMS, method, steps)

    fault.__name__ = "_and_".join(f"{other}_for_{method}" for method, other in stand_ins.items())
    return fault


def passive_and_active_change_places(patch):
    """With the default bound and clean labels only: otherwise passive learning takes many millions."""
    learn = NoisyCut.learn

    def changed(problem, method, epsilon, bound):
        if not problem.noise.flips:
            method = "a2" if method == "passive" else "passive"
        return learn(problem, method, epsilon)

    patch.setattr(NoisyCut, "learn", changed)


def wasteful(name, times):
    """It buys each label `times(run)` times, and keeps the last answer."""

    def fault(patch):
        label = Run.label

        def repeated(run, draw, **options):
            for _ in range(math.ceil(times(run))):
                sample = yield from label(run, draw, **options)
            return sample

        patch.setattr(Run, "label", repeated)

    fault.__name__ = f"wasteful_by_{name}"
    return fault


def polynomial_in_epsilon(patch):
    """Its labels grow like 1/√ε. The VC bound, which would make that slow, gives way to the default."""
    patch.setitem(uniform.BOUNDS, "vc", uniform.Occam())
    wasteful("epsilon", lambda run: run.epsilon**-0.5 / 3)(patch)


def forgetful(patch):
    """A finite class's version space heeds only the first ten labels of a sample."""
    within = Finite.within
    patch.setattr(
        Finite, "within", lambda space, sample, limit: within(space, sample.where(slice(10)), limit)
    )


def one_sided_estimate(patch):
    """The estimator finds half of each region of disagreement."""
    estimate = coefficient.estimate_coefficient
    patch.setattr(coefficient, "estimate_coefficient", lambda *given, **named: estimate(*given, **named) / 2)

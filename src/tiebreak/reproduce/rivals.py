"""Many rivals just past ε, where a learner that is careless with δ certifies one of them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from tiebreak.arrays import Mask
from tiebreak.hypotheses import Finite, Sample
from tiebreak.reproduce.findings import Section, rarely, tally
from tiebreak.reproduce.lab import Lab
from tiebreak.reproduce.problems import Outcome, all_negative, median_labels, run

_RIVALS, _EPSILON, _BEHIND = 255, 0.2, 1.01
_LEAST_ERRORS = 0.0, 0.1
_LEARNERS = {"A²": ("a2", "BBL 3.1"), "DHM": ("dhm", "DHM"), "passive learning": ("passive", "Passive ERM")}


class Voters(Finite):
    """A point is a row of votes, and member i says +1 where vote i is true. Whole rows are read at once."""

    def __init__(self, count: int) -> None:
        super().__init__(partial(np.take, indices=place, axis=1) for place in range(count))

    def mistakes(self, sample: Sample) -> Any:
        return (self._votes(sample.points) != (sample.labels > 0)[:, None]).sum(axis=0)

    def disputed(self, points: Mask) -> Any:
        votes = self._votes(points)
        return votes.any(axis=1) & ~votes.all(axis=1)

    def _votes(self, points: Mask) -> Mask:
        return points.take([member.index for member in self.members], axis=1)


def among_rivals(random: Generator, least_error: float, method: str) -> Outcome:
    """Every label is -1, so a true vote is a mistake."""
    errors, best = np.full(_RIVALS + 1, least_error + _BEHIND * _EPSILON), random.integers(_RIVALS + 1)
    errors[best] = least_error

    def sample(count: int) -> Mask:
        return random.random((count, len(errors))) < errors

    result = run(Voters(len(errors)), sample, all_negative, method, _EPSILON)
    return Outcome(
        result.labels_used,
        not result.certified or result.hypothesis.index != best,
        any(all(member.index != best for member in step.survivors.members) for step in result.trace),
    )


def close_rivals(lab: Lab) -> Section:
    cases = [(error, name) for error in _LEAST_ERRORS for name in _LEARNERS]
    settings = [(error, _LEARNERS[name][0]) for error, name in cases]
    found = lab.repeat(among_rivals, settings, lab.size(200, 30))
    rows, checks = [], []
    for (error, name), runs in zip(cases, found.values(), strict=True):
        failed = [outcome.wrong or outcome.lost for outcome in runs]
        rows.append([name, f"{error:.0%}", median_labels(runs), tally(failed)])
        event = f"At η = {error:.0%}, {name} rules out the best or does not certify it"
        checks.append(rarely(_LEARNERS[name][1], event, failed))
    return Section(
        "Many rivals just past ε",
        f"The best classifier has error η, and {_RIVALS} rivals are each {_BEHIND}ε behind it, with ε = "
        f"{_EPSILON}. All err independently, so some rival usually looks best on a small sample, and to "
        "certify any of them is wrong.",
        [],
        ["learner", "η", "median labels", "runs that failed"],
        rows,
        checks,
        "These problems catch a learner that gives δ = 0.5 to every use of its bound and takes no union "
        "over the class. The real learners use only a small part of δ, so a milder fault can still pass.",
    )

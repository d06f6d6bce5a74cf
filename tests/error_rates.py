"""Judging a simulated error rate, with room for simulation noise."""

from functools import cache

from scipy.special import bdtr, bdtrc
from scipy.stats import binom


@cache
def most_failures(runs, delta):
    """The count that a method which fails with probability `delta` exceeds once in 1,000 simulations."""
    return int(binom.isf(0.001, runs, delta))


def fails_too_often(case, runs, delta):
    """Whether `case(seed)` is true more often than `delta` allows, from at most `runs` seeds."""
    assert most_failures(runs, delta) < runs, "too few runs to fail"
    failures = done = 0
    while (verdict := is_too_often(failures, done, runs, delta)) is None:
        failures, done = failures + bool(case(done)), done + 1
    return verdict


def is_too_often(failures, done, runs, delta):
    """Whether all the runs would have more than `most_failures`, or None while that is in doubt."""
    most = most_failures(runs, delta)
    if failures > most or (failures and bdtrc(failures - 1, done, delta) < 0.0001):
        return True
    if failures + runs - done <= most or bdtr(failures, done, (most + 1) / runs) < 0.01:
        return False
    return None


def to_the_end(study, codes, batch):
    """Its learner, told what it asks for. `study.run` would also spend time on the file and the result."""
    learner = study._state.learner()
    while len(rows := learner.ask(batch)):
        learner.tell(rows, codes[rows])
    return learner


def after_creating(monkeypatch, kind, change):
    """Break a class, by changing each new object of it."""

    def create(self, *arguments, real=kind.__init__, **named):
        real(self, *arguments, **named)
        change(self)

    monkeypatch.setattr(kind, "__init__", create)

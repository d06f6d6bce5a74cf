"""Judging a simulated error rate, with room for simulation noise."""

from itertools import islice

from scipy.stats import binom


def most_failures(runs, delta):
    """The count that a method which fails with probability `delta` exceeds once in 1,000 simulations."""
    return int(binom.isf(0.001, runs, delta))


def fails_too_often(case, runs, delta):
    """Whether `case(seed)` is true for more than `most_failures` seeds. It stops as soon as it knows."""
    failures = (seed for seed in range(runs) if case(seed))
    return next(islice(failures, most_failures(runs, delta), None), None) is not None


def after_creating(monkeypatch, kind, change):
    """Break a class, by changing each new object of it."""

    def create(self, *arguments, real=kind.__init__, **named):
        real(self, *arguments, **named)
        change(self)

    monkeypatch.setattr(kind, "__init__", create)

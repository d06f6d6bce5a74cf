"""The confidence bounds hold for a whole class at once."""

from typing import Any

import numpy as np
from numpy.random import Generator

from tiebreak.bounds.capacity import Capacity
from tiebreak.bounds.uniform import BOUNDS, NormalisedVC, Trial
from tiebreak.reproduce.findings import Section, rarely, tally
from tiebreak.reproduce.lab import DELTA, Lab

_SIZE = 20_000
_ERRORS = np.linspace(0.05, 0.5, 16)
_TRIAL = Trial(_SIZE, DELTA, Capacity(4, size=len(_ERRORS)))
_NAMED = {
    "occam": ("Occam, exact binomial", "BBL, Section 2"),
    "hoeffding": ("Occam, Hoeffding", "BBL, Section 2"),
    "rademacher": ("Rademacher", "BBL, Section 2"),
    "normalised-vc": ("normalised VC", "Notes, Lemma 1"),
    "vc": ("VC", "BBL A.1"),
}


def one_sample(random: Generator) -> tuple[Any, bool]:
    """Each member's mistakes, and whether some pair's difference breaks its normalised bound."""
    wrong = (random.random((len(_ERRORS), _SIZE)) < _ERRORS[:, None]).astype(np.float32)
    mistakes = wrong.sum(axis=1).astype(np.int64)
    alone = (mistakes[:, None] - wrong @ wrong.T) / _SIZE
    floor, slope = NormalisedVC().margin(_TRIAL)
    allowed = _ERRORS[:, None] - _ERRORS + floor + slope * (np.sqrt(alone) + np.sqrt(alone.T))
    return mistakes, bool(np.any(alone - alone.T > allowed))


def legal_bounds(lab: Lab) -> Section:
    mistakes, broken = zip(*lab.repeat(one_sample, [()], lab.size(1000, 20))[()], strict=True)
    rows, checks = [], []
    for key, (name, source) in _NAMED.items():
        lower, upper = BOUNDS[key].limits(_TRIAL)(np.array(mistakes))
        missed = ((lower > _ERRORS) | (upper < _ERRORS)).any(axis=1)
        rows.append([name, float(np.mean(upper - lower)), tally(missed)])
        checks.append(rarely(source, f"Some error lies outside the bound “{name}”", missed))
    return Section(
        "The bounds are legal",
        f"{len(_ERRORS)} classifiers with known errors are measured on {_SIZE:,} points. They err "
        "independently, which is the hardest case for a bound that must hold for all at once. The exact "
        "bound has no slack here, so it should miss in just about a share δ of the samples.",
        [],
        ["bound", "mean width", "samples with a miss"],
        rows,
        [*checks, rarely("Notes, Lemma 2", "Some pair's difference exceeds its normalised bound", broken)],
    )

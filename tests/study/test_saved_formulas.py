"""Evidence that the saved studies do not pin, mostly because only a much larger one would reach it."""

import numpy as np
import pytest

from tiebreak.bounds.uniform import NormalisedVC, Occam, Rademacher, Trial
from tiebreak.hypotheses import Capacity, Thresholds
from tiebreak.migrations.stakes import FOR_GRADES
from tiebreak.papers.algorithms.dhm import excess_bound, most_plausible
from tiebreak.papers.bounds.binomial import anytime_upper_limit
from tiebreak.stats.audit_test import AuditTest
from tiebreak.stats.counts import count_disagreements
from tiebreak.stats.mean_test import Block, MeanTest
from tiebreak.stats.priors import consensus_prior, pair_shares
from tiebreak.stats.promises import _shares
from tiebreak.stats.stakes import GUESS


def weight_among_near_equals(models):
    """Each model errs on one row of its own, and nearly half on a shared row too."""
    predictions = np.eye(models, models + 1, dtype=np.int8)
    predictions[: models // 2 - 1, -1] = 1
    return pair_shares(consensus_prior(count_disagreements(predictions), 0.25, 3.0))[0, -1]


def figures():
    cuts = Trial(50_000, 0.01, Thresholds().capacity, lambda vectors: 0.01)
    margin = NormalisedVC().margin(cuts)
    return [
        np.log(AuditTest(10_000, odds=2, risk=0.05).wealth(3_000, np.arange(500) % 5 == 0)),
        *map(weight_among_near_equals, (190, 210)),
        Rademacher().margin(cuts).floor,
        Rademacher().margin(Trial(500, 0.01, Capacity(3, size=8))).floor,
        *Occam().margin(cuts),
        margin.slope,
        most_plausible(0.1, margin),
        excess_bound(0.1, 0, margin),
        anytime_upper_limit(3, 5, 0.01),
    ]


RELEASED = [
    8.007761855,
    0.005291005291,
    0.004784688995,
    0.08207667396,
    0.6729604255,
    0.002148167973,
    0.02378585682,
    0.04875283184,
    0.1357569189,
    0.1183880474,
    0.9869140625,
]


def test_the_formulas_give_what_they_gave():
    assert figures() == pytest.approx(RELEASED, rel=1e-8)


def test_a_precisions_cuts_keep_their_shares_of_delta():
    # Of cuts that flag 1 to 9 rows, those with 1, 2, 3, 4, 6 and 8 begin a stretch.
    gathered = np.array([1, 2, 3, 5, 5, 7, 7, 9, 9]) / 9
    assert _shares(np.arange(1, 10)).cumsum() == pytest.approx(gathered**0.35)


def test_the_bets_on_grades_keep_their_sizes():
    # A bound on grades moves in whole steps, which can hide a small change in the wealth.
    values = np.resize([-1, 0, 0, 1, 0, -0.5, 0], (1, 60))
    sizes, limits = np.array([500.0]), np.array([[11.0]])
    test = MeanTest(
        FOR_GRADES, limits, risks=1, sizes=sizes, design=10, variance=0.3, hints=[GUESS], hint_totals=[-20]
    )
    test.bet(slice(None), Block(np.ones((1, 60), bool), values, [values * (np.arange(60) % 3 > 0)]))
    assert test.now.item() == pytest.approx(4.669481554, rel=1e-8)

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import hypergeom

from tiebreak.stats.audit_test import AuditTest, audit_risk


def test_the_audits_risks_never_add_up_to_more_than_delta():
    assert 0.0499 < sum(audit_risk(0.05, number) for number in range(1, 10_000)) <= 0.05


@pytest.mark.parametrize(("rows", "errors", "odds"), [(12, 3, 0.1), (11, 4, 0.5), (10, 6, 0.3), (18, 2, 0.2)])
def test_over_every_order_the_true_count_is_refuted_within_the_risk(rows, errors, odds):
    test = AuditTest(rows, odds, risk=0.3)
    orders = [np.isin(np.arange(rows), places) for places in combinations(range(rows), errors)]
    ever = [any(test.refutes(errors, wrong[:read]) for read in range(rows)) for wrong in orders]
    assert 0 < np.mean(ever) <= 0.3


def test_the_bound_is_wider_than_a_single_exact_test_but_not_by_much():
    wrong = np.arange(300) % 25 == 24
    most = AuditTest(5_000, odds=0.5, risk=0.05).most_errors(wrong)
    assert 0.001 < hypergeom.cdf(12, 5_000, most + 1, 300) <= 0.05


def test_refuting_a_count_refutes_every_larger_one():
    wrong = np.random.default_rng(0).random(120) < 0.1
    test = AuditTest(150, 0.5, risk=0.1)
    refuted = np.array(
        [[test.refutes(errors, wrong[:read]) for errors in range(151)] for read in range(0, 121, 10)]
    )
    assert (refuted[:, 1:] >= refuted[:, :-1]).all()
    assert not refuted[0].any()


def test_a_flawless_model_passes_even_where_errors_were_expected():
    assert AuditTest(10_000, 0.5, risk=0.04).refutes(500, np.zeros(150, dtype=bool))


def test_a_lucky_start_does_not_outweigh_the_rows_after_it():
    assert not AuditTest(10_000, 0.5, risk=0.04).refutes(500, np.arange(165) >= 150)


def test_reading_every_row_gives_the_count_itself():
    wrong = np.arange(40) % 10 == 0
    assert AuditTest(40, 0.5, risk=0.05).most_errors(wrong) == 4

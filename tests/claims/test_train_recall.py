import itertools

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import tiebreak
from tiebreak import TiebreakError
from tiebreak.stats.audits import allowed_errors
from tiebreak.training.recall import ClassCounts, max_error_allowing


def rare_class(share, noise, rows=1_200):
    random = np.random.default_rng(0)
    items = random.normal(size=(rows, 3))
    signal = items[:, 0] + noise * random.normal(size=rows)
    truth = (signal > np.quantile(signal, 1 - share)).astype(int)
    study = tiebreak.train(items, estimator=LogisticRegression(), classes=[0, 1], seed=0)
    return study, lambda asked: truth[asked], truth


def test_least_recall_is_that_of_the_worst_placing_of_the_errors():
    for counts in itertools.starmap(ClassCounts, itertools.product(range(6), repeat=4)):
        labelled = counts.by_people + counts.by_model
        recalls = [
            (labelled - false) / (labelled - false + missed)
            for false, missed in itertools.product(range(counts.by_model + 1), range(1, counts.elsewhere + 1))
            if false + missed <= counts.wrong
        ]
        assert counts.least_recall == pytest.approx(min(recalls, default=1)), counts


@pytest.mark.parametrize("rows", [7, 1_000, 123_457])
def test_the_offered_max_error_allows_no_more_errors_than_it_should(rows):
    for errors in range(min(rows, 300)):
        assert 0.9 * errors - 1 <= allowed_errors(max_error_allowing(errors, rows), rows) <= errors


def test_a_rare_class_leads_the_result_and_the_offer_secures_it():
    study, oracle, truth = rare_class(0.04, noise=0.6)
    result = study.run(oracle, batch=50)
    assert result.certified and result.poorly_covered == [1]
    assert str(result).startswith("Warning: Much of 1 may be missed") and "much of 1" in result.headline
    assert result.least_recall[1] <= result.labels[truth == 1].mean() < 0.9

    study.retarget(result.suggested_target)
    result = study.run(oracle, batch=50)
    assert str(result).startswith("Certified") and result.suggested_target is None
    assert 0.9 <= result.least_recall[1] <= result.labels[truth == 1].mean()


def test_common_classes_get_their_recall_and_no_alarm():
    study, oracle, _ = rare_class(0.5, noise=0)
    result = study.run(oracle, batch=50)
    assert str(result).startswith("Certified") and "least recall" in str(result)
    assert min(result.least_recall.values()) > 0.85
    assert result.max_error_for(1, 0.99) < result.max_error_for(1, 0.95) < 0.05
    with pytest.raises(TiebreakError, match="no class 'cat'"):
        result.max_error_for("cat", 0.9)
    with pytest.raises(TiebreakError, match="at most 1"):
        result.max_error_for(1, 90)


def test_a_declared_class_that_never_turned_up_is_named_without_an_offer():
    study, _, _ = rare_class(0.04, noise=0)
    result = study.run(lambda asked: [0] * len(asked), batch=50)
    assert result.least_recall[1] == 0 and result.suggested_target is None
    assert "No row has been given such a label" in str(result)

"""A class that only a withdrawn answer made."""

import pytest
from labelled_pools import ROWS, finish

import tiebreak
from tiebreak.labelling.session import Session
from tiebreak.study.state import State

TEXTS = [f"{'cheap pills now' if row % 2 else 'lunch at noon'} {row}" for row in range(ROWS)]


def with_a_typo(path, **options):
    study = tiebreak.train(TEXTS, 0.2, seed=0, path=path, **options)
    study.tell([0, 1], ["ham", "spm"])
    study.withdraw([1])
    return study


def test_it_leaves_the_result_and_the_study_verifies(tmp_path):
    study = with_a_typo(tmp_path / "s.tiebreak")
    assert study.result().human_counts == {"ham": 1}
    result = finish(study)
    assert result.certified and list(result.least_recall) == ["ham", "spam"]
    assert "spm" not in str(result)
    assert tiebreak.load(study.path).verify()


def test_one_that_was_added_to_declared_classes_leaves_too(tmp_path):
    study = tiebreak.train(TEXTS, 0.2, seed=0, path=tmp_path / "s.tiebreak", classes=["ham", "spam"])
    study.tell([0, 1], ["spm", "spam"], new_classes=["spm"])
    study.withdraw([0, 1])
    assert Session(tiebreak.load(study.path)).offered() == ["ham", "spam", None]
    assert list(finish(study).human_counts) == ["ham", "spam"]
    assert tiebreak.load(study.path).verify()


def test_a_claim_that_still_lists_it_verifies(tmp_path, monkeypatch):
    monkeypatch.setattr(State, "undone_classes", lambda state: set())
    assert finish(with_a_typo(tmp_path / "s.tiebreak")).human_counts["spm"] == 0
    monkeypatch.undo()
    assert tiebreak.load(tmp_path / "s.tiebreak").verify()


@pytest.mark.parametrize("classes", [None, ["ham", "spm"]])
def test_it_stays_if_it_was_declared_or_is_given_again(classes):
    study = with_a_typo(None, classes=classes)
    if classes is None:
        study.tell([3], ["spm"])
    assert "spm" in study.result().human_counts

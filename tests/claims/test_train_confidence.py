import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from commands import run
from error_rates import fails_too_often
from scipy.special import expit
from scipy.stats import hypergeom

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.stats.audit_test import AuditTest
from tiebreak.stats.audits import Audits
from tiebreak.study.claim import Extension

ROWS = 2_000
RANDOM = np.random.default_rng(0)
TRUTH, SCORE = RANDOM.integers(3, size=ROWS), RANDOM.normal(size=ROWS)
GUESS = (TRUTH + (RANDOM.random(ROWS) > expit(2.5 + 2.5 * SCORE)) * RANDOM.integers(1, 3, ROWS)) % 3
SURE = expit(SCORE).round(2)
NOISE = [" ".join(f"word{n}" for n in RANDOM.integers(200, size=6)) for _ in range(ROWS)]


def start(confidence=SURE, items=None, guess=GUESS, **arguments):
    return tiebreak.train(items, guess=guess, confidence=confidence, **{"seed": 0} | arguments)


def finish(study, truth=TRUTH):
    result = study.run(truth.__getitem__, batch=25)
    assert result.certified
    assert np.mean(result.labels != truth) <= result.error_bound <= result.max_error
    return result


@pytest.fixture(scope="module")
def alone():
    return finish(start())


def test_a_confidence_saves_labels_and_a_useless_one_costs_little(alone):
    unaided = finish(start(None)).labels_used
    assert alone.labels_used < 0.65 * unaided
    assert finish(start(-SURE)).labels_used < 0.8 * unaided
    assert finish(start(SURE[::-1])).labels_used < 1.1 * unaided
    assert finish(start(np.ones(ROWS))).labels_used < 1.1 * unaided


def test_rows_with_no_confidence_or_no_guess_come_first_and_then_the_doubtful():
    sure, guess = SURE.astype(object), GUESS.astype(object)
    sure[:4], guess[4] = [None, "", "n/a", -np.inf], None
    study = start(sure, guess=guess)
    rows = list(study.ask(20))
    assert sorted(rows[:5]) == [0, 1, 2, 3, 4]
    assert SURE[rows[5:]].tolist() == np.sort(SURE[5:])[:15].tolist()
    finish(study)


@pytest.mark.parametrize(
    "sure",
    [
        np.log(SURE),
        [f"{share:.0%}" for share in SURE],
        [f"{share:.0%}" if row % 2 else f"{share}" for row, share in enumerate(SURE)],
        [f"{100 * share:.0f}{'%' * (row % 2)}" for row, share in enumerate(SURE)],
    ],
    ids=["logs", "percents", "beside shares", "beside points"],
)
def test_the_scale_makes_no_difference(sure, alone):
    assert finish(start(sure)).human.tolist() == alone.human.tolist()


def test_a_text_that_tells_nothing_costs_little_and_one_that_tells_saves(alone):
    assert finish(start(items=NOISE)).labels_used < 1.15 * alone.labels_used
    telling = [f"{text} kind{truth}" for text, truth in zip(NOISE, TRUTH, strict=True)]
    assert finish(start(items=telling)).labels_used < 0.6 * alone.labels_used


def test_hundreds_of_classes_need_not_be_declared(alone):
    truth = np.arange(ROWS) % 200
    assert finish(start(guess=(truth + (GUESS != TRUTH)) % 200), truth).labels_used < 1.4 * alone.labels_used


def test_it_is_not_shown_or_exported_and_without_features_there_is_no_model(tmp_path):
    frame = pd.DataFrame({"text": NOISE, "llm": GUESS, "sure": SURE})
    study = start("sure", frame, "llm", features=[], shown=["text"], path=tmp_path / "s.tiebreak")
    assert "sure" not in str(study.shown([0]))
    result = finish(study)
    assert result.to_table().column_names == ["id", "text", "label", "source", "confidence"]
    with pytest.raises(TiebreakError, match="no model for new rows"):
        pickle.loads(pickle.dumps(result.model)).predict(frame)


def test_a_reloaded_study_goes_on_as_it_would_have(tmp_path, alone):
    start(path=(path := tmp_path / "s.tiebreak"))
    while rows := list((study := tiebreak.load(path)).ask(25)):
        study.tell(rows, TRUTH[rows])
    assert study.result().human.tolist() == alone.human.tolist()
    assert "Verified" in run("verify", path).stdout


def test_a_study_that_gains_them_before_its_first_label_is_as_if_it_began_with_them(tmp_path):
    state = start(None, NOISE, None, max_error=0.15, path=(path := tmp_path / "s.tiebreak"))._state
    assert state.claim.guess_data([None, SKIP] * (ROWS // 2), SURE) == {}
    assert list(state.claim.guess_data(GUESS, [None] * ROWS)) == ["guess"]
    data = state.claim.guess_data([None, *GUESS[1:].tolist()], [*SURE[:-1], None])
    with state.store.transaction(write=True):
        state.extend(Extension(state.settings, data, ()))
    from_start = start([*SURE[:-1], None], NOISE, [None, *GUESS[1:]], max_error=0.15)
    assert finish(tiebreak.load(path)).human.tolist() == finish(from_start).human.tolist()
    assert "Verified" in run("verify", path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"guess": None}, "Give guess too"),
        ({"confidence": SURE[:5]}, "5 confidences for 2,000 rows"),
        ({"confidence": [None] * ROWS}, "Every confidence is empty"),
        ({"confidence": [[1, 2]] * ROWS}, "holds lists"),
        ({"confidence": [*SURE[:-1], "high"]}, "Row 1999: the confidence 'high' is not a number"),
        ({"confidence": "sure", "shown": ["sure"]}, "may not see the confidence"),
        ({"confidence": "sure", "features": ["sure"]}, "both confidence and features"),
    ],
)
def test_a_bad_confidence_is_refused(arguments, message):
    with pytest.raises(TiebreakError, match=message):
        start(items={"text": NOISE, "sure": SURE}, **arguments)


def test_a_confidence_that_is_surest_where_wrong_does_not_break_the_bound():
    """Just too many of the surest guesses are wrong, so only an audit stands in the way."""
    guess = np.where(np.quantile(SCORE, 0.94) < SCORE, (TRUTH + 1) % 3, GUESS)
    sure = np.where((guess != TRUTH) & (SCORE > 0), RANDOM.uniform(0.5, 1, ROWS), SURE)

    def is_wrong(seed):
        result = start(sure, guess=guess, seed=seed, delta=0.2).run(TRUTH.__getitem__, 300)
        return np.mean(result.labels != TRUTH) > 0.05

    assert not fails_too_often(is_wrong, 40, 0.2)


def refutes_the_truth(seed):
    """Whether an audit with an exact test ever rules out the true number of errors, 300."""
    truth = (np.arange(1_000) < 300).astype(np.int32)
    audits = Audits({}, rows=1_000, key=str(seed), max_error=0.1, delta=0.2)
    audits.predict(0 * truth)
    audit = audits.start(20, 0.5, look=20)
    audits.record(audit.order, truth[audit.order])
    return any(audit.test.refutes(300, audit.wrong[:read]) for read in range(20, 900, 80))


def test_an_audit_with_an_exact_test_keeps_to_its_risk():
    assert not fails_too_often(refutes_the_truth, 200, 0.15)


def test_repeating_the_exact_test_fails_that_test(monkeypatch):
    def refutes(self, errors, wrong, real=AuditTest.refutes):
        return real(replace(self, look=len(wrong)), errors, wrong)

    monkeypatch.setattr(AuditTest, "refutes", refutes)
    assert fails_too_often(refutes_the_truth, 200, 0.15)


def test_the_exact_test_gives_the_hypergeometric_bound():
    wrong = np.arange(400) % 10 == 0
    most = AuditTest(4_000, 0.5, 0.04, look=400).most_errors(wrong)
    assert hypergeom.cdf(40, 4_000, most + 1, 400) <= 0.95 * 0.04 < hypergeom.cdf(40, 4_000, most, 400)
    assert most < AuditTest(4_000, 0.5, 0.04).most_errors(wrong)

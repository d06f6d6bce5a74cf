import numpy as np
import pandas as pd
import pytest
from error_rates import fails_too_often
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import tiebreak
from tiebreak import SKIP, TiebreakError

ROWS = 1_500
RANDOM = np.random.default_rng(0)
ITEMS = RANDOM.normal(size=(ROWS, 3))
TRUTH = (ITEMS[:, 0] + 0.6 * RANDOM.normal(size=ROWS) > 0).astype(int)
GOOD = TRUTH ^ (RANDOM.random(ROWS) < 0.04)
NAMES = np.array(["ham", "spam"], dtype=object)


def start(guess, items=ITEMS, **arguments):
    return tiebreak.train(items, 0.08, guess=guess, **{"estimator": GaussianNB(), "seed": 0} | arguments)


def finish(study, truth=TRUTH):
    result = study.run(lambda rows: [truth[row] for row in rows], batch=25)
    assert result.certified
    assert np.mean(result.labels != truth) <= result.error_bound <= result.max_error
    return result


@pytest.fixture(scope="module")
def unaided():
    return finish(start(None)).labels_used


@pytest.mark.parametrize("guess", [GOOD, 1 - GOOD], ids=["good", "reversed"])
def test_a_guess_that_tells_something_saves_labels(guess, unaided):
    assert finish(start(guess)).labels_used < 0.5 * unaided


@pytest.mark.parametrize(
    "guess",
    [RANDOM.integers(2, size=ROWS), np.ones(ROWS), [f"It may be {row}" for row in range(ROWS)]],
    ids=["random", "constant", "prose"],
)
def test_a_useless_guess_costs_little(guess, unaided):
    assert finish(start(guess)).labels_used < 1.3 * unaided


def test_a_misleading_guess_does_not_break_the_bound():
    """On a tenth of the rows the guess and the model are both sure and wrong, so only an audit can tell."""
    items = np.sign(ITEMS[:, :1]) + ITEMS[:, 1:] / 10
    guess = (ITEMS[:, 0] > 0).astype(int)
    truth = guess ^ (np.arange(ROWS) % 10 == 0)
    audited = []

    def is_wrong(seed):
        result = start(guess, items, seed=seed, budget=150).run(truth.__getitem__, 25)
        audited.append(bool(result.audits))
        error = np.mean(result.labels != truth)
        assert error > 0.08
        return error > result.error_bound

    assert not fails_too_often(is_wrong, 20, 0.05)
    assert np.mean(audited) >= 0.5


def test_guesses_may_be_empty_or_spelt_otherwise_and_labels_may_be_cant_tell(unaided):
    guess, truth = np.array([" HAM", "Spam."], dtype=object)[GOOD], NAMES[TRUTH]
    guess[::20], guess[1::20], guess[2::20], truth[3::100] = None, "", "?", SKIP
    result = finish(start(guess), truth)
    assert set(result.labels) == {"ham", "spam", SKIP}
    assert result.labels_used < unaided


def test_a_class_that_only_the_guess_can_see_is_found():
    truth = np.where(np.arange(ROWS) % 8 == 0, "other", NAMES[TRUTH])
    result = finish(start(truth), truth)
    assert result.model_counts["other"] > 100
    assert result.labels_used < 200


def test_the_rows_asked_about_are_mostly_those_where_the_model_and_the_guess_disagree():
    guess = TRUTH ^ (np.arange(ROWS) % 8 == 0)
    known = dict(enumerate(TRUTH[:200].tolist()))
    study = tiebreak.train(ITEMS, 0.02, guess=guess, known=known, estimator=GaussianNB(), seed=0)
    rows = np.array(study.ask(20))
    assert np.mean(study.result().model.predict(ITEMS[rows]) != guess[rows]) > 0.7


@pytest.mark.parametrize("by_name", [True, False])
def test_the_guess_is_not_shown_exported_or_needed_to_predict(by_name):
    frame = pd.DataFrame(ITEMS, columns=list("abc")).assign(llm=GOOD)
    study = start("llm" if by_name else frame["llm"], frame)
    assert "llm" not in str(study.shown([0]))
    result = finish(study)
    assert result.to_table().column_names == ["id", "a", "b", "c", "label", "source", "confidence"]
    assert np.mean(result.model.predict(frame[list("abc")]) == TRUTH) > 0.7


def test_a_reloaded_study_goes_on_as_it_would_have(tmp_path):
    path, estimator = tmp_path / "s.tiebreak", LogisticRegression()
    whole = finish(start(GOOD, estimator=estimator))
    start(GOOD, estimator=estimator, path=path)
    for _ in range(2):
        study = tiebreak.load(path)
        study.tell(rows := study.ask(25), TRUTH[rows])
    finish(study := tiebreak.load(path))
    assert study.result().human.tolist() == whole.human.tolist()
    assert study.result().labels.tolist() == whole.labels.tolist()


@pytest.mark.parametrize(
    ("guess", "arguments", "message"),
    [
        (GOOD[:5], {}, "5 guesses for 1,500 rows"),
        ([None] * ROWS, {}, "Every guess is empty"),
        ("llm", {"classes": ["ham", "spam"]}, "No guess is one of the classes"),
        ("lm", {}, "no column 'lm'"),
        ("llm", {"shown": ["a", "llm"]}, "may not see"),
        ("llm", {"features": ["a", "llm"]}, "both guess and features"),
        ("llm", {"known": "llm"}, "both known and guess"),
    ],
)
def test_a_bad_guess_is_refused(guess, arguments, message, tmp_path):
    with pytest.raises(TiebreakError, match=message):
        start(guess, {"a": ITEMS[:, 0], "llm": GOOD}, path=tmp_path / "s.tiebreak", **arguments)
    assert not list(tmp_path.iterdir())

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.inputs.class_columns import guess_models

ROWS = 600


class Pool:
    def __init__(self, classes):
        self.random = np.random.default_rng(0)
        self.classes = list(classes)
        self.truth = self.any_of(classes)
        self.text = [f"Message number {row}" for row in range(ROWS)]

    def any_of(self, values):
        return self.random.choice(list(values), ROWS)

    def model(self, noise):
        return np.where(self.random.random(ROWS) < noise, self.any_of(self.classes), self.truth)

    def messy(self, rambling):
        forms = self.any_of(["{}", " {}.", "{} "])
        forms = np.where(self.random.random(ROWS) < rambling, "I would say that it is {}", forms)
        return [form.format(label.title()) for form, label in zip(forms, self.model(0.2), strict=True)]


def guess(models, others, classes=None):
    cells = {name: pa.chunked_array([values]) for name, values in (others | models).items()}
    found = guess_models(Table(Path("pool.csv"), list(cells), ROWS, cells.__getitem__), classes)
    assert found.models == list(models)
    return found


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("classes", [["spam", "ham"], [0, 1], [2, 4, 9], range(10), range(1000)], ids=str)
def test_weak_and_constant_models_count_and_metadata_does_not(classes, declared):
    pool = Pool(classes)
    models = {"a": pool.model(0.1), "b": pool.model(0.2), "weak": pool.model(0.8)}
    models["constant"] = np.full(ROWS, pool.truth[0])
    others = {
        "text": pool.text,
        "copy": pool.text,
        "language": pool.any_of(["en", "de"]),
        "length": pool.any_of(range(2000)),
        "position": np.arange(ROWS),
        "confidence": pool.random.random(ROWS),
    }
    assert guess(models, others, pool.classes if declared else None).unrelated == ["constant"]


def test_messy_answers_are_models():
    pool = Pool(["spam", "ham"])
    guess({"a": pool.messy(0), "b": pool.messy(0.3), "c": pool.messy(0.8)}, {"text": pool.text})


def test_flags_that_share_values_do_not_outvote_the_models():
    pool = Pool(["spam", "ham"])
    guess({"a": pool.model(0.2), "b": pool.model(0.3)}, {name: pool.any_of([0, 1]) for name in "xyz"})


def test_a_fold_number_is_not_a_binary_model():
    pool = Pool([0, 1])
    guess({"a": pool.model(0.2), "b": pool.model(0.3)}, {"fold": pool.any_of(range(5))})


@pytest.mark.parametrize("classes", [["spam", "ham"], [0, 1], range(10)], ids=str)
def test_one_model_alone_or_beside_constant_ones(classes):
    pool = Pool(classes)
    guess({"a": pool.model(0.2)}, {"text": pool.text})
    guess({"constant": np.full(ROWS, pool.truth[0]), "a": pool.model(0.2)}, {"text": pool.text})


def test_with_no_shared_values_the_user_must_say():
    pool = Pool(["spam", "ham"])
    with pytest.raises(TiebreakError, match="Name them with --models, from 'language', 'a'"):
        guess({"a": pool.model(0.2)}, {"language": pool.any_of(["en", "de"])})


def test_a_model_no_better_than_chance_is_not_doubted_if_it_is_named_like_the_others():
    pool = Pool([0, 1])
    models = {"m1": pool.model(0.1), "m2": pool.model(0.2), "m30": pool.model(1), "paid": pool.model(1)}
    assert guess(models, {}).unrelated == ["paid"]


def test_a_text_alone_is_not_a_model():
    with pytest.raises(TiebreakError, match="Name them with --models"):
        guess({}, {"text": Pool([0, 1]).text})

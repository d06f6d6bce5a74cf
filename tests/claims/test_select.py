import copy
import json
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pools import noisy_models

import tiebreak
from tiebreak import TiebreakError

PREDICTIONS, TRUTH = noisy_models(errors=(0.3, 0.1, 0.2))
COLUMNS = dict(zip("abc", PREDICTIONS.T, strict=True))


def run(predictions, truth=TRUTH, **arguments):
    return tiebreak.select(predictions, seed=1, **arguments).run(lambda rows: truth[rows], batch=10)


@pytest.mark.parametrize(
    "predictions",
    [
        pd.DataFrame(COLUMNS, index=[3] * 400),
        pd.DataFrame(COLUMNS).astype({"a": "category", "b": "Int64", "c": str}),
        pd.DataFrame({**COLUMNS, "a": [f" {code}." if code else 0.0 for code in COLUMNS["a"]]}),
        pl.DataFrame(COLUMNS).with_columns(
            pl.col("a").cast(pl.String).cast(pl.Categorical), pl.col("b").cast(pl.String)
        ),
        pa.table(COLUMNS),
        {name: codes.tolist() for name, codes in COLUMNS.items()},
        [dict(zip("abc", row, strict=True)) for row in PREDICTIONS.tolist()],
    ],
)
def test_every_kind_of_table_gives_the_same_result_and_is_left_alone(predictions):
    before = copy.deepcopy(predictions)
    assert run(predictions) == run(COLUMNS)
    assert predictions.equals(before) if hasattr(before, "equals") else predictions == before


@pytest.mark.parametrize("predictions", [PREDICTIONS, PREDICTIONS.tolist(), pd.DataFrame(PREDICTIONS)])
def test_unnamed_models_go_by_position(predictions):
    result = run(predictions)
    assert (result.best, result.status) == (1, "certified")
    assert result.labels_used < run(predictions, method="random").labels_used
    assert json.loads(json.dumps(result.to_dict()))["best"] == 1


@pytest.mark.parametrize("names", [[2, 4, 9], ["ham", "other", "spam"], [f"class {n}" for n in range(300)]])
def test_the_names_of_the_classes_do_not_matter(names):
    names = np.array(names)
    assert run(names[-3:][PREDICTIONS], names[-3:][TRUTH], classes=names) == run(PREDICTIONS)


def test_one_model_needs_no_labels_and_says_what_that_is_worth():
    result = run(PREDICTIONS[:, :1])
    assert (result.certified, result.labels_used, result.gap_bound) == (True, 0, 0)
    assert "only one model" in str(result)


def test_twins_count_once_on_a_pool_and_are_named():
    result = run({**COLUMNS, "d": COLUMNS["b"]})
    assert (result.best, result.twins, result.labels_used) == ("b", ("d",), run(COLUMNS).labels_used)
    assert run({"a": [1] * 9, "b": [1] * 9}).certified


def test_twins_in_a_small_sample_prove_little_about_the_population():
    small, large = (run(np.ones((rows, 2)), scope="population") for rows in (50, 5000))
    assert (small.status, small.certified, large.status) == ("exhausted", False, "certified")
    assert 0.05 < small.gap_bound < 0.3


def test_a_truth_of_one_class():
    assert run({"often": [1, 1, 0] * 50, "seldom": [1, 0, 0] * 50}, np.ones(150)).best == "often"


def test_empty_and_stray_predictions_are_wrong_and_counted():
    study = tiebreak.select(
        {"a": ["yes", None, "Maybe", ""], "b": ["No", "YES.", "no", None]}, classes=["yes", "no"]
    )
    assert 3 not in study.ask(4)
    result = study.run(lambda rows: [["yes", "yes", "no"][row] for row in rows])
    assert (result.best, result.invalid) == ("b", {"a": 3, "b": 1})
    study.tell(3, "maybe", new_classes="maybe")
    assert "'maybe', not a class at the start, stay wrong" in str(study.result())


def test_epsilon_is_stated_in_points_and_compared_without_rounding():
    # In floating point, 0.29 * 100 falls short of 29.
    result = run({"a": [0] * 100, "b": [1] * 29 + [0] * 71}, epsilon=0.29)
    assert result.labels_used == 0
    assert "give or take 29 points of accuracy" in str(result)


@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_a_bounded_loss_finds_the_best_scorer(loss, tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.choice([0.0, 10.0], size=2000)
    scores = truth[:, None] + rng.normal(size=(2000, 3)) * [9, 2, 6]
    result = run(scores, truth, loss=loss, loss_range=(0, 10), path=tmp_path / "s")
    assert (result.best, result.certified) == (1, True)
    assert result.labels_used < 500
    assert tiebreak.load(tmp_path / "s").result() == result


def test_rows_where_all_scorers_saturate_alike_need_no_label():
    study = tiebreak.select([[2, 3], [-5, -1], [0.5, -0.5]], loss="hinge")
    assert study.ask(3) == [2]
    assert "3 predictions had to be clipped" in str(study.result())
    study.tell(2, 7)
    assert "3 predictions and 1 label had to be clipped" in str(study.result())


@pytest.mark.parametrize(
    ("predictions", "arguments", "message"),
    [
        *(
            (COLUMNS, {"epsilon": bad}, "epsilon must be")
            for bad in (0, 1, -1, float("nan"), "a tenth", None)
        ),
        *((COLUMNS, {"delta": bad}, "delta must be") for bad in (0, 1, 5)),
        (COLUMNS, {"scope": "world"}, "scope must be one of pool, population"),
        (COLUMNS, {"method": "margin"}, "method must be one of"),
        (COLUMNS, {"seed": 1.5}, "seed must be"),
        (COLUMNS, {"known": [1, 2]}, "known must be a column"),
        (COLUMNS, {"known": {1: 8}}, "Known labels: Row 1: 8 is not one of"),
        (COLUMNS, {"ids": [1, 2]}, "2 ids for 400 rows"),
        ({"a": [1, 2, 1]}, {"ids": ["x", "y", "x"]}, "'x' is used twice, by rows 0 and 2"),
        ({"a": [1, 2]}, {"ids": [4, None]}, "id of row 1 is empty"),
        ({}, {}, "no models"),
        ([], {}, "nothing in predictions"),
        ({"a": []}, {}, "no rows"),
        ({"a": ["yes"]}, {"classes": [0, 1]}, "No prediction is one of the classes"),
        ({"a": [None]}, {}, "no classes"),
        ({"a": [1], "b": [1, 2]}, {}, "'b' has 2 predictions"),
        ([[1, 2], [1]], {}, "rows of equal length"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "same name"),
        (np.zeros((3, 2001)), {}, "over the limit of 2,000"),
        ({"a": [0.5, None]}, {"loss": "hinge"}, "Row 1: the prediction of model 'a' is missing"),
    ],
)
def test_bad_input_is_refused_with_its_cause(predictions, arguments, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.select(predictions, **arguments)


def test_masked_predictions_and_columns_of_objects_are_read_for_what_they_hold():
    masked = np.ma.masked_array(PREDICTIONS, mask=np.arange(1200).reshape(400, 3) % 6 == 1)
    assert run(masked).invalid == {1: 200}
    assert run({name: pl.Series(codes.tolist(), dtype=pl.Object) for name, codes in COLUMNS.items()}) == run(
        COLUMNS
    )
    assert run(pd.DataFrame(COLUMNS).to_records(index=False)) == run(COLUMNS)


def test_ids_of_any_type_become_their_text():
    ids = [uuid.UUID(int=1), uuid.UUID(int=2)]
    assert tiebreak.select([[0], [1]], ids=ids).ids == [str(each) for each in ids]


@pytest.mark.parametrize("row", [65_535, 65_536, 69_998])
def test_a_repeated_id_is_found_anywhere_in_a_long_column(row):
    ids = [f"r{number:05}" for number in range(70_000)]
    ids[row + 1] = ids[row]
    with pytest.raises(TiebreakError, match=f"used twice, by rows {row} and {row + 1}"):
        tiebreak.select({"a": np.zeros(70_000, dtype=int)}, ids=ids)


def test_long_columns_of_small_numbers_are_read_as_their_text_would_be():
    predictions = np.random.default_rng(0).choice([2, 4, 9, 255], (140_000, 2)).astype(np.uint8)
    for given in (predictions, predictions.astype(str)):
        result = tiebreak.select(given, classes=[2, 4, 255], seed=0).result()
        assert result.invalid == dict(enumerate((predictions == 9).sum(axis=0)))

"""Data frames whose columns are named by their roles."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from commands import spam_rows
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import tiebreak
from tiebreak import TiebreakError, TiebreakWarning

MODELS = ["good", "fair", "poor"]
pytestmark = pytest.mark.filterwarnings("error::tiebreak.TiebreakWarning")


@pytest.fixture
def frame():
    """Shuffled, so that a row's index is not its position."""
    rows = [row | {"seen": row["truth"] if n < 3 else None} for n, row in enumerate(spam_rows())]
    return pd.DataFrame(rows).sample(frac=1, random_state=0)


def seen(frame):
    return {row: label for row, label in enumerate(frame["seen"]) if not pd.isna(label)}


@pytest.mark.parametrize(
    "convert",
    [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas, dict, lambda frame: frame.to_dict("records")],
)
def test_named_columns_give_the_study_that_their_values_give(frame, convert):
    named = tiebreak.select(
        convert(frame), "5%", models=MODELS, ids="id", shown=["text"], known="seen", delta="10%", seed=1
    )
    plain = tiebreak.select(
        frame[MODELS], 0.05, ids=frame["id"], shown=frame[["text"]], known=seen(frame), delta=0.1, seed=1
    )
    assert (named.result(), named.labels, named.ids) == (plain.result(), plain.labels, plain.ids)
    assert named.shown(named.ask(5)) == plain.shown(plain.ask(5))


def test_a_series_is_known_by_index_and_a_dict_by_position(frame):
    gold = frame["seen"].sort_index()
    for known in (gold, gold.dropna(), frame["seen"]):
        assert tiebreak.select(frame[MODELS], known=known).labels == seen(frame)
        assert tiebreak.threshold(frame["score"], classes=["ham", "spam"], known=known).labels == seen(frame)
    assert tiebreak.select(frame[MODELS], known={0: "ham"}).labels == {0: "ham"}


def test_a_series_is_refused_where_there_is_no_index_to_match(frame):
    for data in (frame[MODELS].to_numpy(), {"a": frame["good"], "b": frame["fair"].sort_index()}):
        with pytest.raises(TiebreakError, match="no one index"):
            tiebreak.select(data, known=frame["seen"])
        assert tiebreak.select(data, known=frame["seen"].reset_index(drop=True)).labels == seen(frame)


def test_shown_rows_in_another_order_are_warned_of(frame):
    with pytest.warns(TiebreakWarning, match="shown is matched to the rows by position"):
        tiebreak.select(frame[MODELS], shown=frame[["text"]].sort_index())


def test_a_series_indexed_by_the_id_column_is_matched_to_it(frame):
    known = frame.set_index("id")["seen"].dropna()
    assert tiebreak.select(pl.from_pandas(frame), models=MODELS, ids="id", known=known).labels == seen(frame)
    assert tiebreak.select(frame[MODELS], ids=frame["id"], known=known).labels == seen(frame)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"known": pd.Series({999: "ham"})}, "999"),
        ({"known": pd.Series(["ham", "ham"], [1, 1])}, "repeats"),
        ({"known": ["ham"]}, "known must be"),
        ({"models": ["good", "best"]}, "no column 'best'.*'fair'"),
        ({"shown": ["body"]}, "no column 'body'"),
        ({"models": [["good", "fair"]]}, "must name columns"),
        ({"known": "good"}, "both known and models"),
        ({"epsilon": "one percent"}, "epsilon"),
        ({"epsilon": "100%"}, "epsilon"),
    ],
)
def test_a_slip_is_refused_with_its_cause(frame, arguments, cause):
    with pytest.raises(TiebreakError, match=cause):
        tiebreak.select(frame, **{"models": MODELS} | arguments)


def test_a_name_needs_named_columns():
    with pytest.raises(TiebreakError, match="no named columns"):
        tiebreak.threshold([0.1, 0.9], ids="id")


def test_the_truth_is_left_out_with_a_warning_unless_it_is_asked_for(frame):
    frame = frame[["id", "text", "truth", *MODELS]]
    with pytest.warns(TiebreakWarning, match="'truth'.*left out") as caught:
        assert "the 3 models" in str(tiebreak.select(frame, ids="id", shown="text").result())
    assert caught[0].filename == __file__
    assert "the 2 models" in str(tiebreak.select(frame, models=["truth", "good"]).result())
    with pytest.warns(TiebreakWarning, match="'truth'.*left out"):
        assert list(tiebreak.train(frame, ids="id").shown(0)[0]) == ["text", *MODELS]


def test_a_call_that_names_no_column_takes_them_all_and_warns(frame):
    with pytest.warns(TiebreakWarning, match="'truth'.*taken for one of the models"):
        assert "the 4 models" in str(tiebreak.select(frame[["truth", *MODELS]]).result())


def test_stray_and_forgotten_classes_are_warned_of(frame):
    frame.loc[0, "poor"] = "I cannot say"
    with pytest.warns(TiebreakWarning, match=r"rare 'I cannot say'.*classes=\['ham', 'spam'\]"):
        tiebreak.select(frame[MODELS])
    with pytest.warns(TiebreakWarning, match="often answer 'spam'"):
        tiebreak.select(frame[MODELS], classes=["ham", "spma"])


def test_a_threshold_names_its_score(frame):
    classes = ["ham", "spam"]
    study = tiebreak.threshold(frame, "5%", score="score", ids="id", known="seen", classes=classes, seed=0)
    assert study.ask(9) == tiebreak.threshold(
        frame["score"], 0.05, known=seen(frame), classes=classes, seed=0
    ).ask(9)
    study.retarget("2.5%")
    assert study.result().epsilon == 0.025
    with pytest.raises(TiebreakError, match="score="):
        tiebreak.threshold(frame)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(200)[::-1], name="id"),
        pd.date_range("2024-01-01", periods=200, tz="UTC"),
        pd.MultiIndex.from_product([["a", "b"], range(100)], names=["part", None]),
        pd.Index(["same"] * 200),
    ],
)
def test_trained_labels_keep_the_callers_index_through_a_reload(frame, index, tmp_path):
    frame.index = index
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["score"])), LogisticRegression())
    study = tiebreak.train(
        frame, "30%", features=["score"], ids="id", estimator=pipeline, path=tmp_path / "s"
    )
    result = study.run(lambda rows: frame["truth"].iloc[rows], batch=50)
    for labelled in (result.to_pandas(), tiebreak.load(study.path).result().to_pandas()):
        assert labelled.index.equals(index)
        assert labelled.index.names == index.names
        assert list(labelled["label"]) == list(result.labels)
        assert list(labelled["id"]) == list(frame["id"])


def test_an_exports_guesses_are_not_known(frame):
    study = tiebreak.train(frame, "30%", features=["score"], seed=0)
    labelled = study.run(lambda rows: frame["truth"].iloc[rows], batch=30).to_pandas()
    for known in ("label", labelled["label"]):
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert tiebreak.train(labelled, features=["score"], known=known).labels == study.labels
        assert any("source is 'model'" in str(each.message) for each in caught)
    with pytest.raises(TiebreakError, match="a model's guesses"):
        tiebreak.train(frame[["score"]], known=labelled["label"])

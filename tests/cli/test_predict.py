from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import read_csv, refusal, run, write_csv
from sklearn.tree import DecisionTreeClassifier

import tiebreak
from tiebreak.data.files import shelf, writing
from tiebreak.training.model import Model

# Only the last cell shows that the comma marks decimals, and the second batch of two is unreadable.
AMOUNTS = ["1,250", "2,500", "lots", "many", "7,125", "3,000", "60,5"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its model gives 0 to an amount under 50, 1 up to 80, and "can't tell" to a larger one."""
    path, amounts = tmp_path_factory.mktemp("predict") / "s.tiebreak", np.arange(100.0)
    study = tiebreak.train({"amount": amounts}, estimator=DecisionTreeClassifier(), seed=1, path=path)
    study.run(lambda rows: [tiebreak.SKIP if row > 80 else int(row >= 50) for row in rows], batch=50)
    return path


@pytest.fixture(autouse=True)
def small_batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shelf, "BATCH_ROWS", 2)


def save(amounts):
    write_csv("new.csv", [{"amount": amount, "note": "=x"} for amount in amounts])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet"])
def test_the_size_of_a_batch_changes_nothing(study, suffix, monkeypatch):
    save([*AMOUNTS, "99"])
    run("predict", study, "new.csv", "-o", f"small{suffix}")
    monkeypatch.setattr(shelf, "BATCH_ROWS", 100)
    run("predict", study, "new.csv", "-o", f"large{suffix}")
    read = pq.read_table if suffix == ".parquet" else Path.read_bytes
    assert read(Path(f"small{suffix}")) == read(Path(f"large{suffix}"))


def test_the_model_sees_a_batch_at_a_time_and_answers_as_for_the_whole(study, monkeypatch):
    expected = tiebreak.load(study).result().model.predict({"amount": AMOUNTS})
    sizes, predict = [], Model._predict
    monkeypatch.setattr(
        Model,
        "_predict",
        lambda model, items, **how: sizes.append(len(items)) or predict(model, items, **how),
    )
    save(AMOUNTS)
    Path("out.csv").write_text(run("predict", study, "new.csv").stdout)
    assert sizes == [3, 3, 3, 2]  # each with the row that shows the decimal mark
    rows = read_csv("out.csv")
    assert [(row["id"], row["label"]) for row in rows] == [(str(n), str(x)) for n, x in enumerate(expected)]
    assert (rows[0]["label"], rows[-1]["label"]) == ("0", "1")


def test_a_folder_of_parquet(study):
    Path("parts").mkdir()
    for name, amounts in (("a", [1, 60, 2]), ("b", [70.5])):
        pq.write_table(pa.table({"amount": amounts}), f"parts/{name}.parquet")
    run("predict", study, "parts", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["label"].to_pylist() == [0, 1, 0, 1]


def test_a_late_fault_writes_nothing(study):
    save(["1", "2", "x", "y", "z"])
    assert "should hold numbers, written as in the study's rows; got 'x'" in refusal(
        "predict", study, "new.csv"
    )
    Path("new.csv").write_text("amount,note\n" + "1,a\n" * 9 + "1,a,b\n")
    assert "line 11" in refusal("predict", study, "new.csv")
    assert "line 11" in refusal("predict", study, "new.csv", "-o", "out.csv")
    assert [path.name for path in Path().iterdir()] == ["new.csv"]


def test_an_interrupt_leaves_the_old_output(study, monkeypatch):
    def interrupted(value):
        if value == "60,5":
            raise KeyboardInterrupt
        return str(value)

    save(AMOUNTS)
    Path("out.csv").write_text("old")
    monkeypatch.setattr(writing, "cell_text", interrupted)
    run("predict", study, "new.csv", "-o", "out.csv", "--force", code=130)
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.csv"]
    assert Path("out.csv").read_text() == "old"

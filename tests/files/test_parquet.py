import subprocess
import sys
import uuid

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import read_csv, run, spam_rows, write_csv

import tiebreak
from tiebreak.data.files.reading import read_table

NAMES = ["a", "b", "c"]


@pytest.mark.parametrize(
    ("index", "name", "ids"),
    [
        (pd.RangeIndex(1, 4, name="id"), "id", [1, 2, 3]),
        (pd.RangeIndex(10, 40, 10, name="ticket"), "ticket", [10, 20, 30]),
        (pd.RangeIndex(1, 4), "id", [1, 2, 3]),
        (pd.Index([7, 3, 5]), "id", [7, 3, 5]),
        (pd.Index(NAMES, name="ticket"), "ticket", NAMES),
        (pd.RangeIndex(3), None, None),
        (pd.Index([0, 1, 0]), None, None),
    ],
)
def test_a_pandas_index_gives_the_ids(tmp_path, index, name, ids):
    pd.DataFrame({"text": NAMES}, index).to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", ["id"])
    assert table.id_name() == name
    assert table.to_arrow().to_pydict() == {"text": NAMES} | ({name: ids} if name else {})


def test_a_column_of_ids_outranks_the_index(tmp_path):
    pd.DataFrame({"ID": NAMES}, [7, 3, 5]).to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet", ["id"]).names == ["ID"]


def test_told_labels_land_on_the_rows_of_the_index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(spam_rows(12)).drop(columns="id")
    frame.set_axis(pd.RangeIndex(1, 13, name="id")).to_parquet("a.parquet")
    run("select", "a.parquet")
    write_csv("done.csv", [{"id": 1, "label": "spam"}])
    run("tell", "a.tiebreak", "done.csv")
    assert tiebreak.load("a.tiebreak").labels == {0: "spam"}


NANOSECONDS = pa.array([1, None], pa.timestamp("ns"))
FINE_TIME = "1970-01-01T00:00:00.000000001"
RARE = {
    "nanoseconds": (NANOSECONDS, FINE_TIME),
    "zoned": (NANOSECONDS.cast(pa.timestamp("ns", "Europe/Paris")), FINE_TIME + "Z"),
    "endless": (pa.array([2**63 - 1, 0], pa.timestamp("us")), "infinity"),
    "endless day": (pa.array([1 - 2**31, 0], pa.date32()), "-infinity"),
    "far day": (pa.array([3_000_000, 0], pa.date32()), "10183-09-21"),
    "clock": (pa.array([1, 2], pa.time64("ns")), "00:00:00.000000001"),
    "wait": (pa.array([1, 2], pa.duration("ns")), "1 ns"),
    "record": (pa.StructArray.from_arrays([NANOSECONDS], ["at"]), f'{{"at": "{FINE_TIME}"}}'),
    "times": (pa.ListArray.from_arrays([0, 2, 2], NANOSECONDS), f'["{FINE_TIME}", null]'),
    "map": (pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())), '[{"key": "a", "value": 1}]'),
    "uuid": (pa.array([uuid.UUID(int=1).bytes, None], pa.uuid()), str(uuid.UUID(int=1))),
    "json": (pa.array(['{"a": 1}', None], pa.json_()), '{"a": 1}'),
    "month": (pa.array(pd.period_range("2024-01", periods=2, freq="M").array), "2024-01"),
    "span": (pa.array(pd.interval_range(0, 2).array), '{"left": 0, "right": 1}'),
    "old text": (pa.array(["é".encode(), None]), "é"),
    "bytes": (pa.array([b"\xff\0", None], pa.large_binary()), "/wA="),
    "digest": (pa.array([b"\xff\0", None], pa.binary(2)), "/wA="),
    "one label": (pa.array([["urgent"], []]), "urgent"),
}

EVERY_COMMAND = """
import sys

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
from click.testing import CliRunner
import tiebreak
from tiebreak.cli.main import main
from tiebreak.labelling.cards import fields

from sklearn.tree import DecisionTreeClassifier
from tiebreak.training.estimators.defaults import Blend

Blend._members = lambda *_: [DecisionTreeClassifier()]  # much quicker

def run(*words, codes=(0,)):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code in codes, (words, result.output)

run("select", "a.parquet", "--known", "truth")
study = tiebreak.load("a.tiebreak")
assert set(fields(study, 0)[0]) >= set(sys.argv[1:])
run("select", "a.parquet", "--study", "open.tiebreak")
run("train", "a.parquet", "--known", "truth", "--features", "good,endless,zoned", "--study", "t.tiebreak")
for suffix in ("csv", "xlsx", "jsonl", "json", "parquet"):
    run("ask", "open.tiebreak", "-o", f"todo.{suffix}")
    run("tell", "open.tiebreak", f"todo.{suffix}")
    run("ask", "open.tiebreak", "--recall", f"todo.{suffix}")
    run("export", "a.tiebreak", "-o", f"labels.{suffix}")
    run("export", "t.tiebreak", "-o", f"all.{suffix}")
    run("predict", "t.tiebreak", "a.parquet", "-o", f"new.{suffix}")
for place, name in enumerate(sys.argv[1:]):
    for role in ("--id", "--known", "--models"):
        run("select", f"{place}.parquet", role, name, "--study", f"{place}{role}", codes=(0, 2))
    run("plan", f"{place}.parquet", "--score", name, codes=(0, 2))
    run("train", f"{place}.parquet", "--features", name, "--study", f"{place}--train", codes=(0, 2))
"""


def test_rare_types_pass_through_every_command_with_or_without_pandas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = table = pa.Table.from_pylist(spam_rows(20))
    for place, (name, (values, _)) in enumerate(RARE.items()):
        column = pa.chunked_array([values] * 10)
        pq.write_table(plain.append_column(name, column), f"{place}.parquet", row_group_size=10)
        table = table.append_column(name, column)
    pq.write_table(table, "a.parquet", row_group_size=7)
    finished = subprocess.run([sys.executable, "-c", EVERY_COMMAND, *RARE], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    run("predict", "t.tiebreak", "a.parquet", "-o", "with_pandas.csv")
    for written in ("labels.csv", "new.csv", "with_pandas.csv"):
        first = read_csv(written)[0]
        assert {name: first[name].lstrip("'") for name in RARE} == {n: text for n, (_, text) in RARE.items()}

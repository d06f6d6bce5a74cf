"""A folder holds one table, whether DuckDB reads it or `predict` does."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tiebreak.data.files.batches import batches
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.shelf import DiskShelf
from tiebreak.engines.opening import engine_at
from tiebreak.errors import SourceError


def by_duckdb(folder):
    return engine_at(str(folder)).preview.to_pydict()


def in_batches(folder):
    with DiskShelf() as disk:
        table = read_table(Path(folder), shelf=disk)
        return pa.concat_tables(batch.to_arrow() for batch in batches(table)).to_pydict()


@pytest.fixture(params=[by_duckdb, in_batches])
def read(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


def write(name, text=None, **cells):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        pq.write_table(pa.table(cells), name)
    else:
        Path(name).write_text(text)


def test_folders_above_give_no_column(read):
    write("a=above/run=7/day=1/0.parquet", id=[1], a=["own"])
    assert read("a=above/run=7") == {"id": [1], "a": ["own"], "day": ["1"]}


def test_a_partition_never_replaces_a_column(read):
    write("t/a=x/B=x/0.parquet", id=[1, 2], a=["own", None], b=[5, 6])
    write("t/a=y/0.parquet", id=[3], b=[7])
    assert read("t") == {"id": [1, 2, 3], "a": ["own", None, "y"], "b": [5, 6, 7]}


def test_a_file_outside_the_partitions_leaves_their_column_empty(read):
    write("t/0.parquet", id=[1], filename=["f"], file_index=[9])
    write("t/day=1/it's %22k%22=a%2Fb=c/0.parquet", id=[2])
    write("t/day=__HIVE_DEFAULT_PARTITION__/0.parquet", id=[3])
    assert read("t") == {
        "id": [1, 2, 3],
        "filename": ["f", None, None],
        "file_index": [9, None, None],
        "day": [None, "1", None],
        'it\'s "k"': [None, "a/b=c", None],
    }


def test_each_of_many_files_has_its_own_partition(read):
    days = [f"{day:03}" for day in range(260)]
    for day in days:
        write(f"t/day={day}/0.parquet", id=[day])
    assert read("t") == {"id": days, "day": days}


def test_a_path_is_no_pattern(read):
    for number, name in enumerate(["t[1]*/k=*/?", "t[1]*/k=[a]/0", "t[1]*/k=a/0", "t1/k=a/0"]):
        write(name, id=[number])
    assert read("t1/../t[1]*") == {"id": [0, 1, 2], "k": ["*", "[a]", "a"]}


def test_parquet_counts_whatever_its_name(read):
    for number, name in enumerate(["000000_0", "a.parq", "b.PARQUET", "c.gz", "_left_out", ".d=1.parquet"]):
        write(f"t/{name}", id=[number])
    for name in ("README.md", "t.tiebreak", "t.tiebreak-holds", "_notes.csv", "_temporary/0"):
        write(f"t/{name}", "words")
    write("t/day=1_$folder$", "")
    assert read("t") == {"id": [0, 1, 2, 3]}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("late.csv", "id\n2\n", "late.csv is not Parquet"),
        ("day=2/000000_0", "2\x01a\n", "000000_0 is not Parquet"),
        ("000001_0", "PAR1 cut short", "000001_0 is damaged"),
        ("1.parquet", "", "1.parquet is damaged"),
    ],
)
def test_a_file_that_may_hold_rows_is_never_skipped(read, name, text, cause):
    write("t/0.parquet", id=[1])
    write(f"t/{name}", text)
    with pytest.raises(SourceError, match=cause):
        read("t")


@pytest.mark.parametrize(
    ("target", "cause"), [("gone", "Cannot read .*latest"), ("day=1", "twice"), (".", "twice")]
)
def test_a_link_neither_loses_rows_nor_repeats_them(read, target, cause):
    write("t/day=1/0.parquet", id=[1])
    Path("t/latest").symlink_to(target)
    with pytest.raises(SourceError, match=cause):
        read("t")


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/00001-ab.metadata.json"),
        ("Iceberg", "metadata/v1.metadata.json.gz"),
    ],
)
def test_no_part_of_a_table_with_a_log_is_read(read, kind, log):
    write("lake/t/data/day=1/0.parquet", id=[1])
    write(f"lake/t/{log}", "{}")
    Path("linked").mkdir()
    Path("linked/day=1").symlink_to("../lake/t/data/day=1")
    for folder in ("lake", "lake/t", "lake/t/data/day=1", "linked"):
        with pytest.raises(SourceError, match=f"lake/t is an? {kind} table"):
            read(folder)


@pytest.mark.parametrize(
    "files",
    [{"0": ["m", "M"]}, {"0": ["m"], "1": ["M"]}, {"m=1/0": ["id"], "n/M=1/0": ["id"]}],
)
def test_names_that_differ_only_in_case_are_refused(read, files):
    for name, columns in files.items():
        write(f"t/{name}", **{column: [1] for column in columns})
    with pytest.raises(SourceError, match=r"'m' of .* and 'M' of .* differ only in letter case"):
        read("t")


def test_names_that_differ_otherwise_stay_apart(read):
    write("t/0.parquet", **{"m_1": [1], "m-1": [2]})
    write("t/1.parquet", **{"m-1": [3]})
    assert read("t") == {"m_1": [1, None], "m-1": [2, 3]}

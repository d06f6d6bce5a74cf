"""A file read in batches is the file read whole, even where its last row changes how the first is read."""

import gzip
import json
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tiebreak.data.files import decoding, shelf
from tiebreak.data.files.batches import batches
from tiebreak.data.files.reading import read_table
from tiebreak.errors import TiebreakError

ROWS = "".join(f"{n},word {n},\n" for n in range(9))
TEXTS = {
    "title.csv": f"Report\n\nid,text,\n{ROWS}\n9,#N/A,\n".encode(),
    "unnamed.csv": f"id,text,\n{ROWS}9,last,late\n".encode(),
    "totals.csv": f"id,text,n\n{ROWS}Subtotal,,3\nTotal,,3\n".encode(),
    "no total.csv": f"id,text,n\nTotal,,3\n{ROWS}Total,,3\n".encode(),
    "quote.tsv": f'id,text,n\n"a",b,c\n{ROWS}9,"open,1\n'.replace(",", "\t").encode(),
    "legacy.csv": ("id,text\n" + "1,Посылка пришла поздно\n" * 40).encode("cp1251"),
    "late accent.csv": f"id,text,n\n{ROWS * 9}9,remboursé,1\n".encode(),
    "wide.csv": f"id,text,n\n{ROWS * 9}9,감사합니다,1\n".encode("utf-16"),
    "packed.csv.gz": gzip.compress(f"id,text,n\n{ROWS}9,包裹到得太晚了😀,1\n".encode()),
    "prose.txt": b"text\n" + b"So, it goes\n\nOn\n" * 5,
}
LATE = [(1, 2.5), (1, "x"), (None, 1), (True, 2), (1.5, True), (1, 2**70), (2**60, 0.5), (float("nan"), "x")]


@pytest.fixture
def in_batches(monkeypatch):
    def read(path, expected=("id",)):
        with monkeypatch.context() as patch, shelf.DiskShelf() as disk:
            patch.setattr(shelf, "BATCH_ROWS", 2)
            patch.setattr(decoding, "_BLOCK_BYTES", 16)
            patch.setattr(decoding, "_SAMPLE_BYTES", 256)
            table = read_table(path, expected, shelf=disk)
            found = list(batches(table))
            assert {batch.rows for batch in found[:-1]} == {2}
            places = [batch.place(row) for batch in found for row in range(batch.rows)]
            return pa.concat_tables(batch.to_arrow() for batch in found), places, table.notes

    return read


def whole(path, expected=("id",)):
    table = read_table(path, expected)
    return table.to_arrow(), [table.place(row) for row in range(table.rows)], table.notes


@pytest.mark.parametrize("name", TEXTS)
def test_text(name, tmp_path, in_batches):
    (tmp_path / name).write_bytes(TEXTS[name])
    assert in_batches(tmp_path / name) == whole(tmp_path / name)


@pytest.mark.parametrize(("early", "late"), LATE)
def test_json_lines(early, late, tmp_path, in_batches):
    path = tmp_path / "a.jsonl"
    rows = [{"a": early, "b": {"c": early}}] * 5 + [{"a": late, "b": {"c": late}, "new": 1}]
    path.write_text("\n".join(map(json.dumps, rows)))
    assert in_batches(path, ["b.c"]) == whole(path, ["b.c"])


def test_parquet(tmp_path, in_batches):
    cells = {
        "list": [[1]] * 6 + [[1, 2]],
        "single": [["a"]] * 6 + [[]],
        "bytes": [b"a"] * 6 + [b"\xff"],
        "day": pa.array([0] * 6 + [2**31 - 1], pa.date32()),
        "record": [{"x": n, "y": date(2020, 1, 1)} for n in range(7)],
    }
    pq.write_table(pa.table(cells), tmp_path / "a.parquet", row_group_size=3)
    assert in_batches(tmp_path / "a.parquet", ["record.x"]) == whole(tmp_path / "a.parquet", ["record.x"])
    for index in (range(5, 12), list("abcdefg")):
        pd.DataFrame({"n": range(7)}, index).to_parquet(tmp_path / "b.parquet")
        assert in_batches(tmp_path / "b.parquet") == whole(tmp_path / "b.parquet")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-be"])
def test_a_late_bad_byte_is_refused_by_its_line(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 7)
    (tmp_path / "a.csv").write_bytes(("é\n" * 20).encode(encoding) + b"\xdc\x00\n\n")
    with shelf.DiskShelf() as disk, pytest.raises(TiebreakError, match="line 21: the byte 0xDC"):
        read_table(tmp_path / "a.csv", encoding=encoding, shelf=disk)


def test_a_folder_is_its_files_in_order(tmp_path, in_batches):
    files = {
        "day=a%2Fb/0.parquet": {"id": [1, 2, 3], "n": [None] * 3},
        "day=c/0.parquet": {"id": ["x", "y"], "n": [1, 2], "late": pa.array(["p", "q"]).dictionary_encode()},
        "day=c/1.parquet": {"id": pa.array([], pa.int64())},
        "_temporary/0.parquet": {"id": [9]},
    }
    for name, cells in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(cells), tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    table, places, _ = in_batches(tmp_path)
    assert table.to_pydict() == {
        "id": ["1", "2", "3", "x", "y"],
        "n": [None, None, None, 1, 2],
        "day": ["a/b"] * 3 + ["c"] * 2,
        "late": [None, None, None, "p", "q"],
    }
    assert places[3] == f"{tmp_path / 'day=c/0.parquet'}, row 1"
    (tmp_path / "day=c/2.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(TiebreakError, match=r"2\.parquet is damaged"):
        in_batches(tmp_path)

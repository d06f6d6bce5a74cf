import openpyxl
import pyarrow as pa
import pytest
from commands import read_csv, run
from hypothesis import given
from hypothesis import strategies as st

import tiebreak
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.writing import SUFFIXES, atomic, guarded, unguarded, write_table
from tiebreak.errors import TiebreakError

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_reads_back(tmp_path, suffix):
    cells = {"id": ["007", "8"], "text": ['a, "b"\nc', "Größe\t;"]}
    write_table(pa.table(cells), tmp_path / f"a{suffix}")
    assert read_table(tmp_path / f"a{suffix}").to_arrow().to_pydict() == cells


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    table = pa.table({"=name": [*FORMULAS, "-1.5"]})
    write_table(table, tmp_path / "a.csv")
    assert [row["'=name"] for row in read_csv(tmp_path / "a.csv")] == [*(f"'{f}" for f in FORMULAS), "-1.5"]
    write_table(table, tmp_path / "a.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]} == {"s"}


@given(st.text("'=-+@ \t1a", max_size=4))
def test_guarding_can_be_undone(text):
    assert unguarded(guarded(text)) == text


def test_only_a_sheet_for_people_gets_a_byte_order_mark(tmp_path):
    table = pa.table({"text": ["é"], "label": [None]})
    write_table(table, tmp_path / "sheet.csv", choices=["a"])
    write_table(table, tmp_path / "export.csv")
    assert (tmp_path / "sheet.csv").read_bytes() == b"\xef\xbb\xbf" + (tmp_path / "export.csv").read_bytes()


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(TiebreakError, match="No space left"), atomic(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [(found, found.read_text()) for found in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize("letter", ["x", "😀"])
def test_a_cell_that_is_too_long_for_xlsx_is_marked_as_cut(tmp_path, monkeypatch, letter):
    monkeypatch.chdir(tmp_path)
    whole = "y" * 32_767
    study = tiebreak.select({"a": [letter * 40_000], "b": [whole]}, grades=[0, 1], path="s.tiebreak")
    assert "Cut 1 cell" in run("ask", "s.tiebreak", "-o", "todo.xlsx").stderr
    cut, kept = sorted(read_table(tmp_path / "todo.xlsx")["output"].to_pylist())
    assert cut.startswith("[CUT: this text has 40,000 characters") and cut.endswith("its end is missing]")
    assert (kept, len(cut.encode("utf-16-le")) <= 2 * 32_767) == (whole, True)
    study.tell([0, 1], [1, 1])
    assert "Cut 1 cell" in run("export", "s.tiebreak", "-o", "labels.xlsx").stderr
    with pytest.warns(tiebreak.TiebreakWarning, match="Cut 1 cell"):
        study.export("more.xlsx")


def test_a_sheet_of_cut_cells_comes_back(tmp_path):
    outputs = {name: [f"{name} has much to say of this. {n} " * 2_000 for n in range(3)] for name in "ab"}
    study = tiebreak.select(outputs, grades=[0, 1])
    with pytest.warns(tiebreak.TiebreakWarning):
        (sheet,) = study.ask_sheet(tmp_path / "todo.xlsx")
    table = read_table(sheet).to_arrow()
    write_table(table.drop_columns("label").append_column("label", [[1] * len(table)]), sheet)
    assert study.tell_sheet(sheet).new == 6

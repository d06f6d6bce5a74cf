import openpyxl
import pytest
import xlsxwriter
from commands import refusal, run, spam_rows, write_csv

from tiebreak.data.files.reading import read_table
from tiebreak.errors import TiebreakError


@pytest.fixture
def book(tmp_path, monkeypatch):
    """Saves 40 rows as a.xlsx, with these cells changed. The models are in C to E, and the score in F."""
    monkeypatch.chdir(tmp_path)

    def save(**cells):
        workbook, rows = openpyxl.Workbook(), spam_rows(40)
        for row in (rows[0].keys(), *(row.values() for row in rows)):
            workbook.active.append(list(row))
        for address, value in cells.items():
            workbook.active[address] = value
        workbook.active["XFD1048576"].number_format = "0.00"  # a format alone is no cell
        workbook.save("a.xlsx")
        return tmp_path / "a.xlsx"

    return save


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!"])
def test_an_error_is_no_prediction_and_no_score(book, error):
    assert f"row 5: the 'fair' is {error}, which a spreadsheet" in refusal("select", book(D5=error))
    assert f"is {error}, which a spreadsheet" in refusal("threshold", book(F5=error), "--score", "score")


def test_an_error_in_a_shown_column_only_earns_a_warning(book):
    assert "such as #NAME? on row 5" in run("select", book(B5="#NAME?")).stderr


def test_an_error_saved_to_csv_is_no_prediction_and_no_label(book):
    rows = spam_rows(40)
    run("select", book())
    write_csv("done.csv", [{"id": "0001", "label": "#REF!"}])
    assert "line 2: the 'label' is #REF!" in refusal("tell", "a.tiebreak", "done.csv")
    rows[3]["good"] = "#N/A"
    write_csv("b.csv", rows)
    assert "line 5: the 'good' is #N/A" in refusal("select", "b.csv")


def test_an_uncalculated_formula_is_refused_unless_it_is_a_total(book):
    formulas = {f"H{row}": f"=C{row}" for row in range(2, 42)}
    assert "row 2: the 'new' is a formula that was never" in refusal("select", book(H1="new", **formulas))
    assert read_table(book(A42="Total", F42="=SUM(F2:F41)")).to_arrow().num_rows == 40


def test_a_formula_is_read_by_its_stored_value_but_not_by_a_placeholder(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("A1", ["stored", "placeholder"])
        sheet.write_formula("A2", "=1+1", value=2)
        sheet.write_formula("B2", "=1+1")
    table = read_table(tmp_path / "a.xlsx")
    assert table["stored"].to_pylist() == ["2"]
    with pytest.raises(TiebreakError, match="never calculated"):
        table["placeholder"]


@pytest.mark.parametrize("address", ["Z1048576", "XFD1048575", "XFD500"])
def test_a_far_stray_cell_is_refused_by_its_address(book, address):
    assert f"reaches to {address}," in refusal("select", book(**{address: "x"}))

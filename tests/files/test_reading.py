import gzip

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tiebreak.data.files import grid, text
from tiebreak.data.files.numbers import read_numbers
from tiebreak.data.files.reading import read_table
from tiebreak.errors import TiebreakError

CLEAN = "id,text,answer\n007,Café,yes\n008,Größe €5,no\n009,naïve,NA\n"
CELLS = {"id": ["007", "008", "009"], "text": ["Café", "Größe €5", "naïve"], "answer": ["yes", "no", "NA"]}


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", expected=()):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, expected)

    return read


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "separator line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Spam study\n\n" + CLEAN,
    "padded title": "Spam study,,\n,,\n" + CLEAN,
    "title with a comma": "Spam study, March\n" + CLEAN,
    "title of two cells": "Exported,2024-03-01,\n" + CLEAN,
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after each row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "spaces in the header": CLEAN.replace("id,text", " id , text "),
}


@pytest.mark.parametrize("expected", [(), ("id",)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, variant, expected):
    assert read(VARIANTS[variant], expected=expected).to_arrow().to_pydict() == CELLS


def test_rows_keep_their_lines_past_titles_blanks_and_quoted_newlines(read):
    table = read('Title\nid,text\n1,"two\nlines"\n\n2,b\n')
    assert table["text"].to_pylist() == ["two\nlines", "b"]
    assert [table.place(0), table.place(1)] == ["line 3", "line 6"]
    assert "'Title'" in table.notes[0]


def test_columns_stay_in_step_from_one_batch_to_the_next(read, monkeypatch):
    monkeypatch.setattr("tiebreak.data.files.shelf.BATCH_ROWS", 3)
    rows = range(grid.HEAD_RECORDS + 50)
    table = read("id,a,b,\n" + "".join(f"{n},a{n},b{n}{',' * (n % 2)}\n\n" for n in rows))
    assert table.to_arrow().to_pylist() == [{"id": str(n), "a": f"a{n}", "b": f"b{n}"} for n in rows]
    assert [table.place(n) for n in rows] == [f"line {2 * n + 2}" for n in rows]
    assert table.notes == [f"Passed over {len(rows)} empty lines."]


def test_a_quoted_cell_may_follow_a_space(read):
    assert read('id, text\n1, "a, b"\n2, " c"\n')["text"].to_pylist() == ["a, b", " c"]


def test_columns_are_found_whatever_their_case_and_spacing(read):
    table = read("ID,Model A,x,X\n1,2,3,4\n")
    assert (table.find("id"), table.find("model_a"), table.find("X")) == ("ID", "Model A", "X")
    with pytest.raises(TiebreakError, match="Its columns are 'ID', 'Model A'"):
        table.require("score", "--score")


def test_a_data_frames_index_is_not_a_title(read):
    assert read(",score\n0,0.5\n1,0.7\n").names == ["column 1", "score"]


def test_tsv_without_quoting_keeps_its_quotes(read):
    assert read('id\ttext\n1\t"Hi" she said\n2\t"open\n3\tc\n')["text"].to_pylist() == [
        '"Hi" she said',
        '"open',
        "c",
    ]


def test_long_cells_are_read_up_to_the_limit(read, monkeypatch):
    content = f"id,text\n1,a\n2,{'x' * 300_000}\n"
    assert len(read(content)["text"][1].as_py()) == 300_000
    monkeypatch.setattr(text, "MAX_CELL_CHARACTERS", 200_000)
    with pytest.raises(TiebreakError, match="line 3: a cell is over the limit"):
        read(content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n,,\n", "is empty"),
        ("a.jsonl", "", "is empty"),
        ("a.csv", "id,a\n", "header but no rows"),
        ("a.csv", "id,a,a\n1,2,3\n", "two columns called 'a'"),
        ("a.csv", "id,a,b\n1,x,y\n2,x\n3,x,y\n", "line 3: it has 2 cells"),
        ("a.csv", "id,a,b\n1,x,y,z\n2,x,y\n", "line 2: it has 4 cells"),
        ("a.csv", "id,a,b\n" + "1,x,y\n" * 999 + "2,x,y,\n", "line 1001: it has 4 cells"),
        ("a.csv", "id,score\n1,0,5\n2,0,7\n3,0,9\n", "line 2: it has 3 cells"),
        ("a.csv", 'id,a\n1,x\n2,"open\n3,y\n', "line 3: a quoted cell"),
        ("a.csv", 'id,a\n1,"open\n2,y\n3,"z"\n', "line 2: a quoted cell"),
        ("a.jsonl", '{"id": 1}\n\n{"id": \n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"id": 1}\n7\n', "line 2: '7' is not an object"),
        ("a.parquet", "id,a\n1,2\n", "damaged"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("a.csv", b"SQLite format 3\0 and so on", "a study or another database"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_cause_and_place(read, name, content, message):
    with pytest.raises(TiebreakError, match=message):
        read(content, name, ["id"])


def test_json_lines_may_differ_in_keys_and_types(read):
    table = read('{"id": "007", "a": 1}\n\n{"id": 8, "b": {"c": [1]}, "a": 2, "t": "\\ud83d"}\n', "a.jsonl")
    assert table.to_arrow().to_pydict() == {
        "id": ["007", "8"],
        "a": [1, 2],
        "b": [None, '{"c": [1]}'],
        "t": [None, "?"],
    }
    assert table.place(1) == "line 3"


def test_parquet_is_read_a_column_at_a_time_in_its_own_types(tmp_path, monkeypatch):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"gpt-4.1": pa.array([1, 2, 3], pa.int8()), "b": list("xyz")}), path, 2)
    asked, read_group = [], pq.ParquetFile.read_row_group

    def spy(file, group, names, **options):
        asked.extend(names)
        return read_group(file, group, names, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", spy)
    table = read_table(path)
    assert (table.rows, asked) == (3, [])
    assert table["gpt-4.1"].equals(pa.chunked_array([[1, 2, 3]], pa.int8()))
    assert set(asked) == {"gpt-4.1"}


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("data")
    for row in (["Title"], [], ["id", "score"], [10, 0.5], ["007", 2]):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", ["score"])
    assert table.to_arrow().to_pydict() == {"id": ["10", "007"], "score": ["0.5", "2"]}
    assert table.place(1) == "row 5"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("0.5 1e-3 -2", [0.5, 0.001, -2]),
        ("0,5 1,250 −2", [0.5, 1.25, -2]),
        ("1.234,5 2.000", [1234.5, 2000]),
        ("1,234.5 2,000", [1234.5, 2000]),
        ("50% 12,5%", [0.5, 0.125]),
    ],
)
def test_numbers_may_have_either_decimal_mark(read, cells, values):
    table = read("n;score\n" + "".join(f"x;{cell}\n" for cell in cells.split()))
    assert read_numbers(table, "score").to_pylist() == values


def test_one_column_of_decimal_commas_is_not_two_columns(read):
    assert read_numbers(read("score\n0,5\n0,75\n", expected=["score"]), "score").to_pylist() == [0.5, 0.75]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("12", "1,234", "'1,234', where the comma could mark decimals or thousands"),
        ("0.5", "0,5", "'0,5', but line 2 has '0.5'"),
        ("0.5", "", "missing or NaN"),
        ("0.5", "NaN", "missing or NaN"),
        ("0.5", "inf", "'inf', not a finite number"),
        ("0.5", "high", "'high', not a finite number"),
    ],
)
def test_a_doubtful_number_is_refused_by_line_and_value(read, first, second, message):
    with pytest.raises(TiebreakError, match=f"line 3: the 'score' of id 'b' is {message}"):
        read_numbers(read(f"id;score\na;{first}\nb;{second}\n"), "score")


@pytest.mark.parametrize("closing", ["Total,5,", ",Grand total:,12", "TOTAL,,", "Sum,5,1\nAverage,2.5,50%"])
def test_closing_totals_are_left_out(read, closing):
    table = read(f"id,score,n\n1,2,1\n2,3,0\n{closing}\n")
    assert (table.rows, table["score"].to_pylist()) == (2, ["2", "3"])
    assert table.notes[-1].startswith("Left out line 4")


def test_a_last_row_that_may_be_an_item_is_kept(read):
    assert read("rating,score\naverage,2\ngood,3\naverage,5\n").rows == 3
    table = read("word,answer\nkind,yes\nmean,no\n")
    assert table.rows == 2
    assert "line 3 starts with 'mean'" in table.notes[0]


LONE_QUOTES = 'title,text\na,"Urgent\nb,late\nc,by 5"\nd,fine\n'


def test_two_lone_quotes_do_not_swallow_rows_unnoticed(read):
    assert read(LONE_QUOTES.replace(",", "\t"))["text"].to_pylist() == ['"Urgent', "late", 'by 5"', "fine"]
    assert "a quote on line 2" in read(LONE_QUOTES).notes[0]
    assert read('id\ttext\n1\t"two\nlines"\n')["text"].to_pylist() == ["two\nlines"]


@pytest.mark.parametrize(
    "texts",
    [["Late, again", "Fine", '"Never', "a, b, c"], ["Late, again", "Fine, thanks"], ["Late", "Fine"]],
)
@pytest.mark.parametrize("header", ["", "text\n"])
def test_a_txt_file_may_hold_one_text_a_line(read, header, texts):
    table = read(header + "\r\n\r\n".join(texts), "a.txt", ["id"])
    assert table.to_arrow().to_pydict() == {"text": texts}


@pytest.mark.parametrize("expected", [(), ("id",)])
@pytest.mark.parametrize("separator", ",\t;")
def test_a_txt_file_may_hold_a_table(read, separator, expected):
    assert read(CLEAN.replace(",", separator), "a.txt", expected).to_arrow().to_pydict() == CELLS


RIS = (
    "TY  - JOUR\nTI  - An α\nblocker\nAB  - Works.\nAU  - A\nAU  - B\nER  - \n\n"
    "TY  - BOOK\nT1  - Two\nZZ  - x\nER  -\n"
)


@pytest.mark.parametrize("name", ["a.ris", "a.txt"])
def test_ris_gives_one_row_per_reference(read, name):
    table = read(RIS.replace("blocker", "TI  - blocker").replace("\n", "\r\n").encode("utf-8-sig"), name)
    assert table.to_arrow().to_pydict() == {
        "title": ["An α blocker", "Two"],
        "abstract": ["Works.", ""],
        "authors": ["A; B", ""],
    }
    assert table.place(1) == "line 9"
    assert read(RIS, name)["title"][0].as_py() == "An α blocker"
    with pytest.raises(TiebreakError, match="line 9: this reference has no closing line"):
        read(RIS.removesuffix("ER  -\n"), name)


def test_gzip_is_unpacked_up_to_a_limit(read, monkeypatch):
    packed = gzip.compress(CLEAN.encode())
    assert read(packed, "a.csv.gz").to_arrow().to_pydict() == CELLS
    assert read(gzip.compress(b'{"id": 1}\n{"id": 2}'), "a.jsonl.gz")["id"].to_pylist() == [1, 2]
    with pytest.raises(TiebreakError, match="damaged"):
        read(packed[:-12], "a.csv.gz")
    monkeypatch.setattr("tiebreak.limits.MAX_UNPACKED_BYTES", 20)
    with pytest.raises(TiebreakError, match="unpacks to more than the limit of 20 bytes"):
        read(packed, "a.csv.gz")


def test_a_list_of_one_value_is_that_value(read):
    table = read('{"a": ["x"]}\n{"a": []}\n{"a": ["x", "y"]}\n{"a": "z"}', "a.jsonl")
    assert table["a"].to_pylist() == ["x", None, '["x", "y"]', "z"]


def test_json_lines_that_each_have_their_own_key_are_refused_early(read):
    with pytest.raises(TiebreakError, match="line 1000: the rows so far have 1,001 different keys"):
        read("".join(f'{{"id": {n}, "k{n}": 1}}\n' for n in range(10_000)), "a.jsonl")


def test_the_limit_on_a_cell_holds_in_other_formats_too(read, monkeypatch):
    monkeypatch.setattr("tiebreak.data.files.table.MAX_CELL_CHARACTERS", 10)
    table = read('{"a": "éééééééééé", "b": "x"}\n{"a": "", "b": "12345678901"}', "file.jsonl")
    assert len(table["a"]) == 2
    with pytest.raises(TiebreakError, match="line 2: a cell is over the limit"):
        table["b"]

import pytest
from commands import read_csv, refusal, run, spam_rows, write_csv

import tiebreak
from tiebreak.data.files.reading import read_table
from tiebreak.errors import TiebreakError

SENTENCES = {
    "shift_jis": ["荷物が遅れて届きました", "返金してください"],
    "gbk": ["包裹到得太晚了", "请给我退款"],
    "cp1251": ["Посылка пришла поздно", "Верните деньги"],
    "cp1252": ["Le colis est arrivé très en retard", "Je souhaite être remboursé"],
    "utf-16": ["Ça va", "감사합니다"],
}


def saved(tmp_path, texts, encoding):
    path = tmp_path / "a.csv"
    path.write_bytes(
        ("id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts))).encode(encoding)
    )
    return path


@pytest.mark.parametrize("encoding", SENTENCES)
def test_another_encoding_is_detected_and_named(tmp_path, encoding):
    path = saved(tmp_path, SENTENCES[encoding] * 6, encoding)
    for given, notes in ((None, 1), (encoding, 0)):
        table = read_table(path, encoding=given)
        assert table["text"].to_pylist() == SENTENCES[encoding] * 6
        assert ["--encoding" in note for note in table.notes] == [True] * notes


@pytest.mark.parametrize("texts", [["plain"] * 40_000 + ["é"], ["😀 ~{ab~} +AGE-", "^^^|||"], ["plain"]])
def test_utf8_needs_no_note(tmp_path, texts):
    table = read_table(saved(tmp_path, texts, "utf-8"))
    assert (table["text"].to_pylist(), table.notes) == (texts, [])


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "RIFF", "GIF"])
def test_a_heading_is_not_taken_for_another_format(tmp_path, name):
    (tmp_path / "a.csv").write_text(f"{name},age\n" + "21.5,30\n" * 20)
    assert read_table(tmp_path / "a.csv").names == [name, "age"]


def test_a_bad_byte_is_refused_by_its_line(tmp_path):
    path = saved(tmp_path, ["é", "a_b", "é"], "utf-8-sig")
    path.write_bytes(path.read_bytes().replace(b"_", b"\x96"))
    with pytest.raises(TiebreakError, match="line 3: the byte 0x96 is not utf-8"):
        read_table(path)


def test_every_command_that_reads_a_file_takes_its_encoding(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("pool.csv", spam_rows())
    pool = tmp_path / "pool.csv"
    pool.write_bytes(pool.read_text("utf-8").replace("spam", "späm").encode("cp850"))
    named = ("--encoding", "cp850")
    run("plan", pool, *named)
    assert "'späm'" in run("select", pool, *named).stderr
    assert "not an encoding" in refusal("plan", pool, "--encoding", "base64")

    run("train", pool, "--known", "truth", "--study", "t.tiebreak", *named)
    run("predict", "t.tiebreak", pool, "-o", "new.csv", *named)
    assert read_csv("new.csv")[0]["text"] == "Café message 0"

    sheet = tmp_path / "done.csv"
    sheet.write_bytes("id,label\n0001,späm\n".encode("cp850"))
    run("tell", "pool.tiebreak", sheet, *named)
    study = tiebreak.load("pool.tiebreak")
    assert study.labels == {1: "späm"}
    assert study.tell_sheet(sheet, encoding="cp850").repeated == 1

import json

import pytest
from commands import refusal, result_of, run, spam_rows, write_csv

import tiebreak


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return spam_rows(12)


@pytest.mark.parametrize("word", ["NA", "#N/A", "NULL"])
@pytest.mark.parametrize("classes", [(), ("--classes", "ham,spam")])
def test_a_word_for_missing_is_no_label(rows, word, classes):
    write_csv("a.csv", rows[:3] + [row | {"truth": word} for row in rows[3:]])
    assert "for no label, on 9 rows" in run("select", "a.csv", "--known", "truth", *classes).stderr
    assert list(tiebreak.load("a.tiebreak").labels) == [0, 1, 2]
    run("select", "a.csv", "--truth", "truth", "--study", "b.tiebreak", *classes)
    assert word not in tiebreak.load("b.tiebreak").classes


def test_a_declared_class_is_never_missing(rows):
    write_csv("a.csv", [rows[0] | {"truth": "NA"}, *rows[1:]])
    run("select", "a.csv", "--known", "truth", "--classes", "ham,spam,NA")
    assert tiebreak.load("a.tiebreak").labels[0] == "NA"


def test_a_list_of_one_label_is_that_label(rows, tmp_path):
    def save(truth):
        lines = (json.dumps(row | {"truth": truth(row["truth"])}) for row in rows)
        (tmp_path / "a.jsonl").write_text("\n".join(lines))
        return "select", "a.jsonl", "--truth", "truth", "--classes", "ham,spam", "--seed", 1

    assert result_of(*save(lambda label: [label])) == result_of(*save(str))
    assert "is not one of" in refusal(*save(lambda label: ["ham", "spam"]))

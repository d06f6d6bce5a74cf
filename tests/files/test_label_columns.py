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
    run("select", "a.csv", "--truth", "truth", "--study", "b.tiebreak", *classes, code=4)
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


def regions(truth=lambda n: ["NA", "EU"][n % 2]):
    """`poor` is right on every EU row, and on no NA row but the first."""
    return [
        {"id": n, "text": f"order {n}", "truth": truth(n)}
        | {"good": ["NA", "EU"][n % 2] if n % 20 != 1 else "NA", "poor": "EU" if n else "NA"}
        for n in range(200)
    ]


@pytest.mark.parametrize("words", [(), ("--models", "good,poor")])
def test_a_word_that_the_models_predict_is_a_class(rows, words):
    write_csv("a.csv", regions())
    said = run("select", "a.csv", "--truth", "truth", "--study", "a.tiebreak", *words).stderr
    result = tiebreak.load("a.tiebreak").result()
    assert (result.best, result.cant_tell, "no label" in said) == ("good", 0, False)
    run("select", "a.csv", "--known", "truth", "--study", "b.tiebreak", *words)
    assert len(tiebreak.load("b.tiebreak").labels) == 200


def test_so_is_one_that_the_guess_gives(rows):
    write_csv("a.csv", regions())
    run("train", "a.csv", "--features", "text", "--guess", "good", "--known", "truth")
    assert tiebreak.load("a.tiebreak").labels[0] == "NA"


def test_classes_that_leave_it_out_are_refused(rows):
    write_csv("a.csv", regions())
    words = ("--models", "good,poor", "--truth", "truth", "--classes", "EU,US")
    assert "the truth 'NA' is not one of" in refusal("select", "a.csv", *words)


def test_where_it_may_mean_either_the_classes_decide(rows):
    write_csv("a.csv", regions(lambda n: "EU" if n == 3 else "NA"))
    words = ("select", "a.csv", "--models", "good,poor", "--known", "truth")
    assert "could be a class, or mean no label" in refusal(*words)
    for name, classes, known in (("with", "EU,NA", 200), ("without", "EU,US", 1)):
        run(*words, "--classes", classes, "--study", name)
        assert len(tiebreak.load(name).labels) == known

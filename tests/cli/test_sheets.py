from pathlib import Path

import openpyxl
import pytest
from commands import read_csv, refusal, result_of, run, write_csv

import tiebreak
from tiebreak.data.files.reading import read_table

STUDY = "pool.tiebreak"


def filled(path, truth):
    return [row | {"label": truth[row["id"]]} for row in read_csv(path)]


def tell(*labels, words=(), code=0):
    write_csv("done.csv", [{"id": f"{row:04}", "label": label} for row, label in enumerate(labels)])
    return run("tell", STUDY, "done.csv", *words, code=code)


def labels():
    return tiebreak.load(STUDY).labels


def test_two_labellers_reach_a_certificate_and_the_export_names_them(truth):
    while not result_of("status", STUDY)["certified"]:
        run("ask", STUDY, "-n", 10, "-o", "todo.csv", "--split", 2)
        first, second = filled("todo-1.csv", truth), filled("todo-2.csv", truth)
        assert list(first[0]) == ["id", "text", "label"]
        assert not {row["id"] for row in first} & {row["id"] for row in second}
        write_csv("todo-1.csv", first)
        mangled = [{"Label ": f"{row['label'].upper()}.", "ID": int(row["id"])} for row in reversed(second)]
        write_csv("todo-2.csv", mangled, delimiter=";")
        run("tell", STUDY, "todo-1.csv", "--by", "first")
        run("tell", STUDY, "todo-2.csv", "--by", "second")
    assert "misleads" in run("export", STUDY, "-o", "labels.csv").stdout
    exported = read_csv("labels.csv")
    assert len(exported) == result_of("status", STUDY)["labels_used"]
    assert all(row["label"] == truth[row["id"]] and row["at"] for row in exported)
    assert {row["by"] for row in exported} == {"first", "second"}
    assert "nothing to label" in run("ask", STUDY, "-o", "more.csv").stderr
    assert not Path("more.csv").exists()


def test_status_names_the_unanswered_row_that_holds_up_the_rest(truth):
    run("ask", STUDY, "-n", 6, "-o", "todo.csv")
    first, *rest = filled("todo.csv", truth)
    write_csv("todo.csv", [first | {"label": ""}, *rest])
    assert "5 new labels from todo.csv; 1 still empty" in run("tell", STUDY, "todo.csv").stdout
    assert repr(first["id"]) in run("status", STUDY).stdout


def test_ask_can_pass_over_a_sheet_that_is_still_out(truth):
    run("ask", STUDY, "-n", 5, "-o", "out.csv")
    assert run("ask", STUDY, "-n", 5).stdout.split() == Path("out.csv").read_text("utf-8-sig").split()
    run("ask", STUDY, "-n", 5, "-o", "more.csv", "--exclude", "out.csv")
    assert len({row["id"] for row in read_csv("out.csv") + read_csv("more.csv")}) == 10


def test_a_typo_refuses_the_whole_file_unless_it_is_declared_new(truth):
    message = tell("ham", "", "eggs", "?", code=2).stderr
    assert "done.csv, line 4: id '0002': 'eggs' is not one of the classes ('ham', 'spam')" in message
    assert "among the classes: 'hma' (line 5)." in tell("spma", "?", "ham", "hma", code=2).stderr
    assert labels() == {}
    assert "'toast'" in tell("eggs", "toast", words=("--new-class", "eggs"), code=2).stderr
    tell("ham", "", "eggs", "?", words=("--new-class", "eggs"))
    assert labels() == {0: "ham", 2: "eggs", 3: tiebreak.SKIP}
    assert "New classes: 'toast'" in tell("", "toast", words=("--new-class",)).stdout


def test_a_conflict_refuses_the_whole_file_unless_it_is_a_correction(truth):
    tell("ham")
    assert "1 told before" in tell("Ham").stdout
    assert "line 2: id '0000': it already has the label 'ham'" in tell("spam", "ham", code=2).stderr
    assert labels() == {0: "ham"}
    assert "1 corrected" in tell("spam", "ham", words=("--replace",)).stdout
    write_csv("twice.csv", [{"id": "0009", "label": "ham"}, {"id": "9", "label": "spam"}])
    assert "line 3" in refusal("tell", STUDY, "twice.csv", "--replace")
    assert labels() == {0: "spam", 1: "ham"}


@pytest.mark.parametrize("name", ["ask", "export"])
def test_nothing_of_value_is_overwritten(truth, name):
    write_csv("done.csv", [{"id": "0001", "label": "ham"}])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "never overwritten" in refusal(name, STUDY, "-o", STUDY, "--force")
    assert "not a sheet of this study" in refusal(name, STUDY, "-o", "pool.csv")
    assert "line 2: the study does not have this label yet" in refusal(name, STUDY, "-o", "done.csv")
    assert "which format" in refusal(name, STUDY, "-o", "todo.doc")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    run(name, STUDY, "-o", "done.csv", "--force")
    run(name, STUDY, "-o", "done.csv")
    assert Path("done.csv").read_bytes() != before[Path("done.csv")]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"])
def test_formulas_in_ids_and_classes_come_back_through_tell(pool, suffix):
    rows = [{"id": f"=A{n}", "a": "=yes", "b": "-no", "@text": "=1+1", "label": "shown"} for n in range(3)]
    write_csv("odd.csv", rows)
    for study in ("first", "second"):
        run("select", "odd.csv", "--models", "a,b", "--show", "@text,label", "--study", study)
    tiebreak.load("first").tell([0, 1, 2], ["=yes", "-no", tiebreak.SKIP])
    run("export", "first", "-o", f"labels{suffix}")
    run("tell", "second", f"labels{suffix}")
    assert tiebreak.load("second").labels == {0: "=yes", 1: "-no", 2: tiebreak.SKIP}


def test_a_workbook_goes_out_with_a_menu_and_comes_back(truth):
    run("ask", STUDY, "-n", 3, "-o", "todo.xlsx")
    workbook = openpyxl.load_workbook("todo.xlsx")
    assert workbook.active.data_validations.dataValidation[0].formula1 == '"ham,spam,?"'
    workbook.active["C2"] = "Spam"
    workbook.save("todo.xlsx")
    run("tell", STUDY, "todo.xlsx")
    assert labels() == {int(workbook.active["A2"].value): "spam"}


@pytest.mark.parametrize("heading", ["answer", ""])
def test_answers_in_the_wrong_column_are_not_overwritten(truth, heading):
    write_csv("todo.csv", [{"id": "0001", "text": "Café message 1", "label": "", heading: "ham"}])
    assert "may hold answers that the study does not have" in refusal("ask", STUDY, "-o", "todo.csv")
    write_csv("todo.csv", [{"id": "0001", "text": "Café message 1", "label": "ham", heading: "sure"}])
    run("tell", STUDY, "todo.csv")
    run("ask", STUDY, "-o", "todo.csv")


@pytest.mark.parametrize("name", ["ask", "export"])
def test_what_a_train_study_wrote_before_any_label_is_replaced(pool, name):
    run(
        "train",
        "pool.csv",
        "--features",
        "text,score",
        "--show",
        "text",
        "--classes",
        "ham,spam",
        "--seed",
        1,
    )
    run(name, STUDY, "-o", "out.csv")
    run(name, STUDY, "-o", "out.csv")
    assert read_csv("out.csv")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_an_export_with_no_labels_has_every_column(truth, suffix):
    run("export", STUDY, "-o", f"labels{suffix}")
    assert list(read_table(Path(f"labels{suffix}"), needs_rows=False)) == ["id", "text", "label", "by", "at"]


def test_a_sheet_whose_texts_are_not_its_ids_is_refused_and_a_garbled_one_is_not(pool):
    texts = [
        "Wo bleibt mein Päckchen?",
        "The lid arrived cracked",
        "Zwróćcie pieniądze, proszę",
        "=stop mailing me",
    ]
    write_csv("a.csv", [{"text": text, "a": "ham", "b": "spam"} for text in texts])
    run("select", "a.csv", "--models", "a,b", "--study", STUDY)

    def sheet(cells):
        write_csv("done.csv", [{"id": n, "text": text, "label": "ham"} for n, text in enumerate(cells)])
        return "done.csv"

    assert "line 2: the 'text' is not the study's" in refusal("tell", STUDY, sheet(reversed(texts)))
    assert labels() == {}
    run("tell", STUDY, sheet(f"'{text.upper().encode().decode('latin-1')}" for text in texts))
    assert len(labels()) == 4


@pytest.mark.parametrize("job", [("select",), ("threshold", "--score", "score", "--classes", "ham,spam")])
@pytest.mark.parametrize("split", [2, 3])
def test_status_names_rows_of_the_sheet_that_is_still_out(pool, job, split):
    run(job[0], "pool.csv", *job[1:], "--seed", 1)
    run("ask", STUDY, "-n", 30, "-o", "todo.csv", "--split", split)
    write_csv("todo-2.csv", filled("todo-2.csv", {row["id"]: row["truth"] for row in pool}))
    run("tell", STUDY, "todo-2.csv")
    said = run("status", STUDY).stdout
    assert sum(repr(row["id"]) in said for row in read_csv("todo-1.csv")) >= 3


def test_labels_brought_to_another_study_keep_their_labellers(truth):
    tell("spam", "ham", words=("--by", "=first"))
    run("export", STUDY, "-o", "labels.csv")
    run("select", "pool.csv", "--study", "new.tiebreak")
    run("tell", "new.tiebreak", "labels.csv")
    assert [answer.by for answer in tiebreak.load("new.tiebreak").history()] == ["=first", "=first"]


def test_a_report_replaces_only_a_report(truth):
    Path("index.html").write_text("mine")
    assert "--force" in refusal("report", STUDY, "-o", "index.html")
    assert Path("index.html").read_text() == "mine"
    run("report", STUDY, "-o", "index.html", "--force")
    run("report", STUDY, "-o", "index.html")

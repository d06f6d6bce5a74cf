"""A table in an engine that has a row for each id and model."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from commands import refusal, result_of, run
from warehouses import (
    GRADED_JOBS,
    GRADES,
    JOBS,
    PASSWORD,
    asked,
    fetch_little,
    folder_of,
    oracle_for,
    outputs,
    predictions,
    true_grades,
)

import tiebreak
from tiebreak.errors import TiebreakError, TiebreakWarning

pytestmark = pytest.mark.usefixtures("coarse_grids")

CLASSES, TEXTS = predictions(1_500), outputs()
SCALE = "--grades", ",".join(GRADES)


def stacked(table, of_items, of_outputs=(), models="abc"):
    def of(model):
        own = {name: table[f"{name}_{model}"] for name in of_outputs}
        own |= {"model": [model] * len(table), "output": table[model]}
        return pa.table({name: table[name] for name in ["id", *of_items]} | own)

    return pa.concat_tables(map(of, models))


LONG_CLASSES = stacked(CLASSES, ["text", "region", "judge", "truth"])
LONG_TEXTS = stacked(TEXTS, ["question", "region"], ["judge", "truth"])


def with_cells(table, name, cells):
    values = [cells.get(row, value) for row, value in enumerate(table[name].to_pylist())]
    return table.set_column(table.column_names.index(name), name, pa.array(values))


@pytest.fixture(autouse=True)
def _as_if_huge(monkeypatch, tmp_path):
    fetch_little(monkeypatch, 30)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("job", ["select", "estimate"])
def test_classes_give_the_study_of_the_wide_table(warehouse, folders, job):
    long = JOBS[job](warehouse.hold(LONG_CLASSES), model_column="model", guess="judge")
    wide = JOBS[job](folders.hold(CLASSES), guess="judge")
    found, expected = (each.run(oracle_for(each, CLASSES), batch=150) for each in (long, wide))
    assert found.certified and found.to_dict() == expected.to_dict() and asked(long) == asked(wide)


@pytest.mark.parametrize("job", ["select", "gate"])
def test_grades_give_the_study_of_the_wide_table(warehouse, folders, job):
    long, wide = (
        GRADED_JOBS[job](each, guess="judge") for each in (warehouse.hold(LONG_TEXTS), folders.hold(TEXTS))
    )
    found, expected = (each.run(true_grades(each), batch=150) for each in (long, wide))
    assert found.certified and found.to_dict() == expected.to_dict() and asked(long) == asked(wide)
    assert long.verify(folders.hold(LONG_TEXTS)).matches_source


def test_the_known_grades_are_needed_only_at_the_start(folders):
    gold = pc.if_else(pc.less(LONG_TEXTS["id"], 20), LONG_TEXTS["truth"], None)
    study = GRADED_JOBS["select"](
        folders.hold(LONG_TEXTS.append_column("gold", gold)), guess="judge", known="gold"
    )
    assert list(study.labels.values()) == true_grades(study)(list(study.labels)) and len(study.labels) > 20
    assert study.verify(folders.hold(LONG_TEXTS)).matches_source


def test_a_lacking_row_is_an_empty_output_with_the_warning_of_a_file(warehouse):
    table, found = LONG_TEXTS[:-7], []
    for data in (warehouse.hold(table), table):
        with pytest.warns(TiebreakWarning, match="'c' lacks 7 items") as caught:
            found.append((GRADED_JOBS["select"](data).result().invalid, str(caught[0].message)))
    assert found[0] == found[1]


LAST = len(LONG_TEXTS) - 1
FAULTS = {
    "'a' has more than one output for the id '1400'": pa.concat_tables([LONG_TEXTS, LONG_TEXTS[1400:1401]]),
    # The stray space, on an earlier id, is no difference.
    "the id '1499' has the 'question'": with_cells(
        LONG_TEXTS, "question", {900: " What is the answer  to number 900?", LAST: "Asked of c"}
    ),
    "It differs between the rows of the id '1499'": with_cells(LONG_TEXTS, "region", {LAST: "c's own"}),
    "'model' of .* is empty in some rows": with_cells(LONG_TEXTS, "model", {LAST: None}),
    "an id is empty": with_cells(LONG_TEXTS, "id", {LAST: None}),
    "'d' shares no id": with_cells(with_cells(LONG_TEXTS, "model", {LAST: "d"}), "id", {LAST: 9_999}),
    "the model 'region' has the name of a column": with_cells(LONG_TEXTS, "model", {LAST: "region"}),
}


@pytest.mark.filterwarnings("ignore::tiebreak.errors.TiebreakWarning")
@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_found_beyond_the_first_rows(warehouse, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.select(warehouse.hold(FAULTS[message]), grades=GRADES, shown=["question", "region"])


def test_a_models_name_is_never_read_as_sql(warehouse):
    names = {"a": "x'); DROP TABLE t; --", "b": 'a "b`.${c}\\' + "long" * 20, "c": "c"}
    table = with_cells(LONG_TEXTS, "model", dict(enumerate(map(names.get, LONG_TEXTS["model"].to_pylist()))))
    study = tiebreak.select(warehouse.hold(table), 0.1, grades=GRADES, guess="judge")
    assert study.run(true_grades(study), batch=150).best == names["a"]


def test_the_command_recognises_it_and_hides_a_column_that_differs_on_one_item():
    folder = folder_of(with_cells(LONG_TEXTS, "region", {LAST: "c's own"}), Path("long"))
    said = run("select", folder, *SCALE, "--study", "s").stderr
    assert "Never shown, as they differ between an item's outputs: 'region', 'judge', 'truth'" in said
    study = tiebreak.load("s")
    assert set(study.shown(study.ask())[0]) == {"question", "output"}
    assert "could give a model away" in refusal("select", folder, *SCALE, "--show", "question,region")
    assert result_of("plan", folder, *SCALE)["outputs"] == study.result().rows


@pytest.mark.parametrize(
    ("long", "wide", "words"),
    [
        (
            LONG_CLASSES,
            CLASSES,
            [
                "gate",
                "--baseline",
                "b",
                "--candidate",
                "a",
                "--margin",
                "5%",
                "--segment",
                "region",
                "--scope",
                "pool",
                "--show",
                "text",
            ],
        ),
        (LONG_TEXTS, TEXTS, ["estimate", *SCALE, "--model", "a", "--within", "6%", "--show", "question"]),
    ],
)
def test_a_rehearsal_is_that_of_the_wide_table(long, wide, words):
    given = *words[1:], "--guess", "judge", "--truth", "truth", "--seed", 0, "--batch", 150
    found, expected = (result_of(words[0], folder_of(each, Path("table")), *given) for each in (long, wide))
    assert found["certified"] and found == expected


@pytest.mark.parametrize(
    ("first", "then", "words", "more"),
    [
        (CLASSES.drop_columns("a"), CLASSES, ["--models", "b,c", "--show", "text"], ["--models", "a"]),
        (LONG_CLASSES[1_500:], LONG_CLASSES, ["--show", "text"], []),
        (LONG_TEXTS[1_500:], LONG_TEXTS, [*SCALE, "--show", "question"], []),
    ],
)
def test_continue_adds_a_model_from_the_whole_table(first, then, words, more):
    given = "--guess", "judge", "--truth", "truth", "--seed", 0, "--batch", 150, "--study", "s"
    before = result_of("select", folder_of(first, Path("first")), *words, *given)
    said = run("continue", "s", "--add", folder_of(then, Path("then")), *more, code=4).stderr
    assert f"Added 'a' to s, which keeps its {before['labels_used']:,}" in said
    study = tiebreak.load("s")
    result = study.run(true_grades(study) if SCALE[0] in words else oracle_for(study, CLASSES), batch=150)
    assert (before["best"], result.best) == ("b", "a") and result.certified
    assert "The source gives the same counts" in run("verify", "s", "--source", "then").stdout


def test_continue_adds_a_model_from_a_server(postgres):
    name = postgres.create(LONG_TEXTS[:-1], "long and growing")
    run("select", postgres.url, "--table", name, *SCALE, "--models", "a,b", "--study", "s")
    said = run("continue", "s", "--add", postgres.url, code=4).stderr
    assert (
        "Added 'c'" in said and "'c' lacks 1 item" in said and PASSWORD.encode() not in Path("s").read_bytes()
    )


def test_a_bad_addition_changes_nothing():
    run("select", folder_of(LONG_TEXTS[:3_000], Path("first")), *SCALE, "--show", "question", "--study", "s")
    before, whole = Path("s").read_bytes(), folder_of(LONG_TEXTS, Path("whole"))
    for message, words in {
        "no model to add": ["first"],
        "already has 'a'": [whole, "--models", "a"],
        "no model 'd'": [whole, "--models", "d"],
        "only --models": [whole, "--guess", "judge"],
        "is a file": ["whole/part-0.parquet"],
        "has the 'question'": [folder_of(with_cells(LONG_TEXTS, "question", {LAST: "Of c"}), Path("asked"))],
        "ids or values differ": [folder_of(with_cells(LONG_TEXTS, "output", {0: "New"}), Path("changed"))],
    }.items():
        assert message in refusal("continue", "s", "--add", *words)
    assert Path("s").read_bytes() == before

"""Grades for free-text outputs that stay in an engine."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from commands import read_csv, refusal, result_of, run, write_csv
from starlette.testclient import TestClient
from warehouses import (
    GRADED_JOBS,
    GRADES,
    asked,
    fetch_little,
    folder_of,
    outputs,
    true_grades,
)

import tiebreak
from tiebreak.engines.opening import engine_at
from tiebreak.engines.places import Hashing
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.app import make_app
from tiebreak.labelling.web.guard import Access
from tiebreak.stats.order import WHOLE, Fetched, Order
from tiebreak.study.loop import claim_of
from tiebreak.study.source import Source

pytestmark = pytest.mark.usefixtures("coarse_grids")

TABLE = outputs()
for name in "abc":
    grades = TABLE[f"truth_{name}"].to_numpy()
    TABLE = TABLE.append_column(
        f"gold_{name}", pa.array(grades, mask=np.arange(len(TABLE)) % 99 != ord(name) % 2)
    )


@pytest.fixture(autouse=True)
def _as_if_huge(monkeypatch, tmp_path):
    fetch_little(monkeypatch, 15)
    monkeypatch.chdir(tmp_path)


def finished(job, source, batch=100, **more):
    study = GRADED_JOBS[job](source, **more)
    return study, study.run(true_grades(study), batch=batch)


def by_model(name, models="abc"):
    return {model: TABLE[f"{name}_{model}"] for model in models}


def replaced(name, values, table=TABLE):
    return table.set_column(table.column_names.index(name), name, pa.array(values))


@pytest.mark.parametrize("job", ["select", "gate", "estimate"])
@pytest.mark.parametrize("warehouse", ["postgres", "spark"], indirect=True)
def test_every_engine_asks_for_the_same_grades_and_gives_the_same_certificate(warehouse, folders, job):
    given = {"guess": "judge", "known": "gold"}
    study, result = finished(job, warehouse.hold(TABLE), **given)
    other, expected = finished(job, folders.hold(TABLE), **given)
    assert result.certified and result.to_dict() == expected.to_dict() and asked(study) == asked(other)
    assert claim_of(study).options["refills"] and study.verify(folders.hold(TABLE)).matches_source


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("job", GRADED_JOBS)
def test_the_evidence_is_that_of_the_same_order_in_memory(folders, monkeypatch, job, scope):
    monkeypatch.setattr("tiebreak.stats.proof._SEARCH_ROUNDS", 4)  # two searches are to find one bound
    study, result = finished(job, folders.hold(TABLE), batch=30, guess="judge", known="gold", scope=scope)
    places = Hashing(whole_ids=True).places(claim_of(study).key, list(map(str, range(len(TABLE)))))
    every_row = Fetched(places, lambda _, others, __: np.full(np.shape(others), WHOLE))
    monkeypatch.setattr(Source, "order", lambda _, key, rows, stage=0: Order.by_place(key, rows, every_row))
    whole = GRADED_JOBS[job](TABLE, guess=by_model("judge"), known=by_model("gold"), scope=scope)
    rows = list(map({name: row for row, name in enumerate(whole.ids)}.get, asked(study)))
    whole.tell(rows, true_grades(whole)(rows))
    hint = claim_of(whole).hints(result.certificate(), study.verify().record.notes)[0]
    again = whole.verify().record.result_after(len(whole.history()), hint)
    # The search for a bound starts from a count, which gains from every empty output that is at hand.
    bound = claim_of(study).bound_field
    assert again.certificate() == result.certificate() | {
        bound: pytest.approx(getattr(result, bound), rel=0.01)
    }
    assert result.certified and "distinct outputs of 1,500 items" in again.statement
    # The bound was compared above.
    expected, found = (re.sub(r"at most [\d.]+", "", each.statement, count=1) for each in (again, result))
    if scope == "pool":
        # The engine fetched only items that differ, so it takes another way to its bound for new ones.
        expected, found = (re.sub(r"For new items .*? confidence", "", each) for each in (expected, found))
    assert expected in found


def test_outputs_are_equal_or_empty_just_as_in_memory(warehouse):
    spaces = "".join(filter(str.isspace, map(chr, range(0x110000))))
    texts = [
        None,
        "",
        spaces,
        *spaces,
        "\u200b",
        "\ufeff",
        "a",
        "A",
        "a ",
        " a",
        "é",
        "e\u0301",
        "'",
        "\\",
        "v",
    ]
    one, other = zip(*((first, second) for first in texts for second in texts), strict=True)
    table = pa.table({"id": range(len(one)), "x'; --": one, "y": other})
    studies = [tiebreak.select(data, grades=GRADES, ids="id") for data in (warehouse.hold(table), table)]
    found, expected = (
        (claim_of(each).scale.counts.differing.tolist(), each.result().rows, each.result().invalid)
        for each in studies
    )
    assert found == expected
    studies[0].verify()


def test_a_collation_makes_no_outputs_equal():
    with duckdb.connect("house.duckdb") as house:
        house.execute("CREATE TABLE t (id INT, a TEXT COLLATE NOCASE, b TEXT COLLATE NOCASE)")
        house.execute("INSERT INTO t VALUES (1, 'yes', 'YES'), (2, 'no', 'no')")
    assert tiebreak.select(engine_at("house.duckdb", "t"), grades=GRADES, ids="id").result().rows == 3


def test_a_guess_has_the_total_of_the_hints_that_are_read(warehouse, monkeypatch):
    fetch_little(monkeypatch, len(TABLE))
    table, random = TABLE[:200], np.random.default_rng(0)
    for name in "abc":
        scores = pa.array(random.integers(70, size=200) / 7, mask=random.random(200) < 0.2)
        table = replaced(f"judge_{name}", scores, table)
    study = GRADED_JOBS["select"](warehouse.hold(table), guess="judge", scope="population")
    scale = claim_of(study).scale
    assert scale.counts.guessed.tolist() == scale.losses().guessed(np.arange(200)).sum(axis=1).tolist()
    whole = GRADED_JOBS["select"](table, guess={name: table[f"judge_{name}"] for name in "abc"})
    assert scale.counts.guessed == pytest.approx(claim_of(whole).scale.counts.guessed, abs=0.2)


def test_a_baselines_failed_calls_are_counted_as_in_memory(warehouse):
    failed = ["Error: 503 from the API", "N/A", "So sorry,\nsomething went wrong", "Errors are human", " "]
    table = replaced("b", failed * 20 + TABLE["b"].to_pylist()[100:])
    for real, more in ((None, 80), (["So sorry"], 60)):
        found, expected = (
            claim_of(GRADED_JOBS["gate"](data, real_answers=real)) for data in (warehouse.hold(table), table)
        )
        assert found.unanswered == expected.unanswered == more + table["b"].null_count


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_known_grade_does_not_hide_the_items_that_neither_model_answered(folders, in_memory):
    texts = {name: [f"{name} {item}" if item % 3 else "" for item in range(600)] for name in "ab"}
    gold = {name: [None] * 599 + ["pass"] for name in "ab"}
    table = pa.table({"id": range(600), **texts, **{f"gold_{name}": gold[name] for name in gold}})
    data, known = (table, gold) if in_memory else (folders.hold(table), "gold")
    study = tiebreak.gate(
        data, "b", "a", 0.05, grades=GRADES, ids="id", known=known, scope="pool", seed=0, budget=300
    )
    assert not study.run(lambda rows: ["pass"] * len(rows), batch=100).certified


def test_a_stuck_model_is_refused_wherever_its_rows_lie(warehouse):
    stuck = "I am sorry, but I cannot help with that."
    source = warehouse.hold(replaced("c", [None] * 1_000 + ["Yes"] * 10 + [stuck] * 490))
    with pytest.raises(TiebreakError, match="same text in 490 of its 500 answers"):
        GRADED_JOBS["select"](source)
    assert GRADED_JOBS["select"](source, real_answers=["I am sorry"]).ask()


def test_outputs_keep_their_numbers_and_come_in_no_models_order(folders):
    study = GRADED_JOBS["select"](folders.hold(TABLE))
    before = list(study.ids)
    study.run(true_grades(study), batch=30)
    assert len(study.ids) > len(before) and list(study.ids)[: len(before)] == before
    first, second, _ = claim_of(study).scale.answers
    assert 0.4 < (first < second)[first != second].mean() < 0.6


def test_the_page_goes_on_across_a_refill(folders):
    study = GRADED_JOBS["select"](folders.hold(TABLE), path="s")
    app = make_app(Session(study), Access("127.0.0.1"), images=None, by="Ann", next_steps=lambda _: [])
    client = TestClient(app, base_url="http://127.0.0.1:8437")
    seat = {"study": re.search(r'data-study="(\w+)"', client.get("/").text)[1], "seat": "a"}
    while "refills" not in claim_of(study).options or study.labels_used % 10:
        card = client.post("/api/deal", json=seat).json()["hand"][0]
        grade = int(re.search(r"Reply (\d)", str(card))[1]) % 3
        assert client.post("/api/answer", json=seat | {"row": card["row"], "label": grade}).status_code == 200
    assert list(study.labels.values()) == true_grades(study)(list(study.labels))


def test_a_changed_output_changes_the_shuffle_and_fails_the_check(folders):
    texts = TABLE["c"].to_pylist()
    row = next(
        row
        for row, text in enumerate(texts)
        if text and text not in (TABLE["a"][row].as_py(), TABLE["b"][row].as_py())
    )
    changed = folders.hold(replaced("c", [*texts[:row], texts[row] + "!", *texts[row + 1 :]]))
    study = GRADED_JOBS["select"](folders.hold(TABLE))
    assert claim_of(study).key != claim_of(GRADED_JOBS["select"](changed)).key
    with pytest.raises(VerificationError, match="ids or values differ"):
        study.verify(changed)


def test_an_earlier_studys_grades_are_reused(folders):
    earlier, _ = finished("gate", TABLE)
    study = GRADED_JOBS["select"](folders.hold(TABLE), known=earlier)
    assert set(study.ids[list(study.labels)]) == set(asked(earlier))


def test_added_models_keep_every_grade_across_refills(warehouse):
    source = warehouse.hold(TABLE)
    study, first = finished("select", source, models=["b", "c"], guess="judge", path="s")
    before = dict(zip(asked(study), study.labels.values(), strict=True))
    study.add_models(source, models=["a"])
    study.retarget(0.01)
    result = study.run(true_grades(study), batch=100)
    assert (first.best, result.best) == ("b", "a") and result.certified
    assert result.rows == GRADED_JOBS["select"](TABLE).result().rows
    assert before.items() <= dict(zip(asked(study), study.labels.values(), strict=True)).items()
    assert tiebreak.load("s").verify(source).matches_source
    study.report("report.html")


COMMANDS = {
    "select": ["select", "--epsilon", "5%"],
    "gate": ["gate", "--baseline", "b", "--candidate", "a", "--margin", "5%", "--segment", "region"],
    "estimate": ["estimate", "--model", "a", "--within", "6%"],
}
SCALE = "--grades", ",".join(GRADES)


@pytest.mark.parametrize("job", COMMANDS)
def test_a_rehearsal_is_the_study_that_python_makes(job):
    folder = folder_of(TABLE, Path("outputs"))
    study = GRADED_JOBS[job](engine_at(str(folder)), guess="judge", known="gold")
    expected = study.run(true_grades(study), batch=100, by="rehearsal").to_dict()
    given = *SCALE, "--guess", "judge", "--known", "gold", "--truth", "truth", "--show", "question"
    given += "--scope", "pool"
    assert result_of(*COMMANDS[job], folder, *given, "--seed", 0, "--batch", 100, "--study", "s") == expected
    assert "The source gives the same counts" in run("verify", "s", "--source", folder).stdout
    run("report", "s", "-o", "report.html")
    assert len(run("export", "s").stdout.splitlines()) == len(study.labels) + 1
    planned = result_of("plan", folder, *COMMANDS[job][1:], *given)
    assert planned["rows"] == len(TABLE)


def test_a_range_of_grades_is_given_on_blind_sheets():
    folder = folder_of(TABLE.select(["id", "question", "a", "c"]), Path("outputs"))
    run("select", folder, "--grade-range", 0, 2, "--epsilon", "5%", "--study", "s")
    result = {"certified": False}
    while not result["certified"]:
        run("ask", "s", "-n", 50, "-o", "todo.csv", "--force")
        rows = read_csv("todo.csv")
        assert set(rows[0]) >= {"id", "question", "output", "label"} and not {"a", "c"} & set(rows[0])
        write_csv("todo.csv", [row | {"label": int(row["output"].split()[1]) % 3} for row in rows])
        result = result_of("tell", "s", "todo.csv")
    assert result["best"] == "a"


@pytest.mark.parametrize(
    ("table", "more", "message"),
    [
        (
            replaced("gold_b", ["fail"] * len(TABLE), replaced("gold_a", ["pass"] * len(TABLE))),
            ["--known", "gold"],
            "two grades",
        ),
        (replaced("gold_b", ["so-so"] * len(TABLE), TABLE), ["--truth", "gold"], "'so-so' is not one of"),
        (
            replaced("judge_a", ["?"] * len(TABLE), replaced("judge_b", ["?"] * len(TABLE))),
            ["--guess", "judge"],
            "No guess is",
        ),
        (replaced("a", [" "] * len(TABLE), replaced("b", [""] * len(TABLE))), [], "Every output is empty"),
        (replaced("a", [["x"]] * len(TABLE)), [], "lists or records"),
    ],
)
def test_bad_input_leaves_no_study(table, more, message):
    given = "--models", "a,b", "--show", "question", "--study", "s"
    assert message in refusal("select", folder_of(table, Path("outputs")), *SCALE, *given, *more)
    assert not Path("s").exists()

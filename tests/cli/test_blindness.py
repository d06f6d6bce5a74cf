"""By default, labellers see nothing that comes from a model or a judge."""

import re

import numpy as np
import pytest
from commands import refusal, run, write_csv
from graded import graded_outputs, grader
from starlette.testclient import TestClient

import tiebreak
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.app import make_app
from tiebreak.labelling.web.guard import Access
from tiebreak.labelling.web.handles import Handles

THEIRS = ("fair_why", "good_conf", "goodNote", "correct", "exact_match", "model_version", "LLM Label", "p1")
OWN = ("text", "amount", "region", "model_input")


def with_extras(pool):
    return [
        {name: row[name] for name in ("id", "text", "good", "fair")}
        | {"amount": 3 * n + 0.5, "region": f"area {n % 7}", "model_input": f"ask {n}"}
        | {name: f"{name} {n}" for name in THEIRS}
        | {"p1": n / 200}
        for n, row in enumerate(pool)
    ]


def shown(path="pool.tiebreak"):
    return tuple(tiebreak.load(path).shown([0])[0])


@pytest.mark.parametrize(
    "job",
    [
        ("select",),
        ("select", "--models", "good,fair"),
        ("estimate", "--model", "good"),
        ("gate", "--baseline", "fair", "--candidate", "good"),
    ],
    ids=" ".join,
)
def test_columns_from_models_are_hidden_in_a_wide_table(pool, job):
    write_csv("pool.csv", with_extras(pool))
    said = run(job[0], "pool.csv", *job[1:], code=4 * (job[0] == "gate")).stderr
    assert shown() == OWN
    assert "Hidden from labellers" in said and "'exact_match'" in said


def test_part_of_a_models_name_is_enough(pool):
    rows = [
        {"text": row["text"], "text-gpt-4o": row["good"], "claude-3.5-sonnet": row["fair"]}
        | {"claude_notes": n, "sonnet_raw": n, "text_source": n, "is_right": n}
        for n, row in enumerate(pool)
    ]
    write_csv("pool.csv", rows)
    run("select", "pool.csv", "--models", "text-gpt-4o,claude-3.5-sonnet")
    assert shown() == ("text", "text_source")


def test_a_study_is_not_left_with_no_text_to_read(pool):
    write_csv("pool.csv", [{"judgment": r["text"], "good": r["good"], "fair": r["fair"]} for r in pool])
    assert "no text to read, since 'judgment'" in refusal("select", "pool.csv")
    run("train", "pool.csv", "--text", "judgment", "--classes", "ham,spam")
    assert shown() == ("judgment",)


def test_show_still_decides(pool):
    write_csv("pool.csv", with_extras(pool))
    run("select", "pool.csv", "--show", "text,model_version")
    assert shown() == ("text", "model_version")


@pytest.mark.parametrize("models", [("a",), ("a", "b")])
def test_they_are_hidden_in_a_long_table_even_where_all_models_agree(pool, models):
    rows = [
        {"id": n, "question": f"q{n}", "reference": n % 2, "model": model, "output": f"{model} says {n}"}
        | {"correct": True, "exact_match": 1, "model_version": "v2", "auto": n % 2}
        for n in range(30)
        for model in models
    ]
    write_csv("pool.csv", rows)
    run("select" if models[1:] else "estimate", "pool.csv", "--grades", "0,1")
    assert shown() == ("question", "reference", "output")


def test_a_threshold_hides_other_models_and_what_is_named_after_its_score(pool):
    write_csv("pool.csv", [row | {"risk": row["score"], "risk_band": row["score"] > 0.5} for row in pool])
    run("threshold", "pool.csv", "--score", "risk", "--classes", "ham,spam")
    assert shown() == ("text",)


def test_train_shows_its_features_but_nothing_of_the_guess(pool):
    rows = [
        {"text": row["text"], "rating": n % 5, "bot": row["good"], "bot_why": "tone", "confidence": n / 200}
        for n, row in enumerate(pool)
    ]
    write_csv("pool.csv", rows)
    run("train", "pool.csv", "--guess", "bot")
    assert shown() == ("text", "rating")


def test_neither_the_page_nor_an_export_sets_an_added_model_apart():
    outputs, _ = graded_outputs(items=60, wordings=50)
    study = tiebreak.select({name: outputs[name] for name in ("m0", "m1")}, grades=[0, 1], seed=0)
    before = len(study.ids)
    study.add_models({"m2": outputs["m2"]})
    study.tell(every := range(len(study.ids)), grader(study)(every))
    is_new = {study.ids[row]: row >= before for row in every}

    app = make_app(Session(study), Access("127.0.0.1"), images=None, by="Ann", next_steps=list)
    client = TestClient(app, base_url="http://127.0.0.1:8437")
    key = re.search(r'data-study="(\w+)"', client.get("/").text)[1]
    pages = (client.post("/api/history", json={"study": key, "skip": skip}).json() for skip in every[::30])
    cards = sorted((each["card"] for page in pages for each in page["entries"]), key=lambda card: card["row"])
    for ids in ([card["id"] for card in cards], study.export()["id"].to_pylist()):
        assert abs(np.corrcoef(every, [is_new[name] for name in ids])[0, 1]) < 0.25


def test_a_handle_leads_back_to_its_row():
    rows = [*range(500), 2**31, 2**40 - 1]
    assert [Handles("7").row(Handles("7").of(row)) for row in rows] == rows
    assert max(map(Handles("7").of, rows)) < 2**53  # which JavaScript holds exactly

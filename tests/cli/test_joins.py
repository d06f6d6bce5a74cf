"""One id must stand for one item, whatever its column is called."""

import pytest
from commands import refusal, run, write_csv

import tiebreak

SELECT = ("select", "old.csv", "new.csv", "--grades", "fail,pass")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outputs(model, **cells):
    rows = [
        {"id": n, "system": f"Be brief, rule {n % 2}.", "output": f"{model} says {n}"}
        | {name: text.format(n=n, m=model) for name, text in cells.items()}
        for n in range(30)
    ]
    write_csv(f"{model}.csv", rows)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"expr": "{n}+{n}"}, {"expr": "{n}*7"}),
        ({"image": "a/{n}.png"}, {"image": "b/{n}.png"}),
        ({"review": "Film {n} was dull"}, {"review": "Book {n} was fine"}),
        ({"question": "What is twice {n}?"}, {"prompt": "Who wrote book {n}?"}),
    ],
    ids=lambda cells: next(iter(cells)),
)
def test_other_items_are_refused_by_their_id(old, new):
    outputs("old", **old)
    outputs("new", **new)
    assert "the id '0' has the" in refusal(*SELECT)


@pytest.mark.parametrize("item", [{}, {"image": "a/{n}.png"}], ids=list)
def test_times_and_reasons_may_differ(item):
    for day, model in enumerate(("old", "new"), 1):
        outputs(model, at=f"2026-03-0{day} 10:00:{{n:02}}", reason="{m} thought about {n}", **item)
    run(*SELECT)
    assert list(tiebreak.load("outputs.tiebreak").shown([0])[0]) == ["system", *item, "output"]


def test_an_added_model_may_have_the_question_under_another_name_but_not_another_question():
    for model in ("old", "new"):
        outputs(model, question="What is twice {n}?")
    run(*SELECT)
    outputs("next", prompt="Who wrote book {n}?")
    assert "which is not the study's" in refusal("continue", "outputs.tiebreak", "--add", "next.csv")
    outputs("next", prompt="Think first. What is twice {n}?")
    run("continue", "outputs.tiebreak", "--add", "next.csv", code=4)

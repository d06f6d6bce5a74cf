"""A row for each item and model, from Python."""

import numpy as np
import pyarrow as pa
import pytest

import tiebreak
from tiebreak.data.files.pivot import taken
from tiebreak.errors import TiebreakError, TiebreakWarning

ITEMS = range(30)
OUTPUTS = {"a": [f"A{n % 3}" for n in ITEMS], "b": [f"A{n % 2}" for n in ITEMS]}
JUDGE = {model: [int(text == "A0") for text in texts] for model, texts in OUTPUTS.items()}
ROWS = [
    {"id": n, "model": m, "output": OUTPUTS[m][n], "judge": JUDGE[m][n], "text": f"Q{n}", "llm": "A0"}
    for m, order in (("a", ITEMS), ("b", ITEMS[::-1]))
    for n in order
]
SHOWN = {"text": [f"Q{n}" for n in ITEMS]}


def start_of(study):
    rows = study.ask(10)
    return rows, study.ids[rows], study.shown(rows), dict(study.labels), study.result()


@pytest.mark.parametrize("role", ["guess", "known"])
@pytest.mark.parametrize("frame", [list, pa.Table.from_pylist])
def test_a_long_table_of_outputs_is_recognised(frame, role):
    long = tiebreak.select(frame(ROWS), grades=[0, 1], shown="text", seed=1, **{role: "judge"})
    wide = tiebreak.select(OUTPUTS, grades=[0, 1], shown=SHOWN, seed=1, **{role: JUDGE})
    assert start_of(long) == start_of(wide)


def test_a_long_table_of_classes_with_nested_fields():
    rows = [row | {"run": {"by": row["model"], "said": [row["output"], "more"]}} for row in ROWS]
    long = tiebreak.select(
        rows, model_column="run.by", output_column="run.said.0", guess="llm", shown=["text"], seed=1
    )
    assert start_of(long) == start_of(tiebreak.select(OUTPUTS, guess=["A0"] * 30, shown=SHOWN, seed=1))


def test_lacking_items_are_named_and_fail():
    with pytest.warns(TiebreakWarning, match=r"'a' lacks 1 item \('0'\)"):
        assert tiebreak.select(ROWS[1:], grades=[0, 1]).result().invalid == {"a": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grades": [0, 1], "shown": "judge"}, "belongs to the outputs"),
        ({"grades": [0, 1], "shown": "model"}, "belongs to the outputs"),
        ({"grades": [0, 1], "guess": [1] * 60}, "guess must name a column"),
        ({"grades": [0, 1], "models": ["a", "c"]}, "no model 'c'"),
        ({"model_column": "model", "known": "judge"}, "an item has one class"),
        ({"model_column": "output"}, "a different column"),
        ({"model_column": "system"}, "no column 'system' for model_column"),
        ({"model_column": "llm"}, "row 0: 'A0' has another output for the id '0', at row 59"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.select(ROWS, **arguments)


@pytest.mark.parametrize("rows", [[2, 3, 4], [0, 5], [5, -1, 0, 3], [-1, 0, 1], [-1], [4, 4]])
def test_rows_are_taken_across_chunks(rows):
    values = pa.chunked_array([["a", "b", "c"], [], ["d"], ["e", "f"]])
    assert taken(values, np.array(rows)).to_pylist() == [None if row < 0 else "abcdef"[row] for row in rows]


@pytest.mark.parametrize("shown", [None, "text"])
def test_an_id_with_two_questions_is_refused(shown):
    with pytest.raises(TiebreakError, match="row 59: the id '0' has the 'text' 'Q1', but 'Q0' at row 0"):
        tiebreak.select([*ROWS[:-1], ROWS[-1] | {"text": "Q1"}], grades=[0, 1], shown=shown)


def test_stray_space_a_question_given_once_and_a_models_own_prompt_change_nothing():
    rows = [row | {"prompt": f"{row['model']}: {row['text']}", "extra": object()} for row in ROWS]
    rows[0]["text"], rows[1]["text"], rows[30]["text"] = None, "", " Q29\n"
    studies = (tiebreak.select(each, grades=[0, 1], shown="text", seed=1) for each in (rows, ROWS))
    mended, clean = (study.shown(range(len(study.ids))) for study in studies)
    assert mended == clean

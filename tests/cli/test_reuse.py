"""Earlier labels as a new study's known ones."""

import re
from pathlib import Path

import pytest
from commands import refusal, run, write_csv
from gated import judge, release

import tiebreak
from tiebreak import SKIP, TiebreakError, TiebreakWarning

NAMED = {"ids": "id", "shown": ["text"]}


def by_id(study):
    return {study.ids[row]: label for row, label in study.labels.items()}


@pytest.mark.parametrize("name", ["old.tiebreak", "old.csv", "old.xlsx", "old.parquet", "old.jsonl"])
def test_only_unchanged_rows_inherit_their_labels(pool, name):
    pool[4]["text"], pool[5]["text"] = "=SUM(A1)", "two\r\nlines "
    old = tiebreak.select(pool, models=["good", "fair"], path="old.tiebreak", **NAMED)
    old.tell(range(7), [*(row["truth"] for row in pool[:6]), SKIP])
    if name != "old.tiebreak":
        old.export(name)
    pool[1]["text"] += "?"
    write_csv("pool.csv", pool[:0:-1])
    done = run("select", "pool.csv", "--show", "text", "--reuse", name)
    assert (
        f"Reused 4 labels from {name}. Passed over 1 whose id is no longer there, 1 whose shown text has "
        'changed, 1 answered "can\'t tell".'
    ) in done.stderr
    new = tiebreak.load("pool.tiebreak")
    assert (by_id(new), new.labels_used) == ({row["id"]: row["truth"] for row in pool[2:6]}, 0)


@pytest.mark.parametrize("exported", [False, True])
def test_grades_go_by_item_and_text_and_never_by_model(tmp_path, exported):
    rows, options = release({"east": (10, 10)}, 30, graded=True), NAMED | {"grades": ["fail", "pass"]}
    old = tiebreak.gate(rows, "prod", "new", **options)
    old.tell(every := range(len(old.ids)), judge(old, rows)(every))
    old.export(tmp_path / "old.csv")
    later = [row | {"prod": row["new"], "new": f"{row['prod']}!"} for row in rows[::-1]]
    with pytest.warns(TiebreakWarning, match="Reused 30 grades .* 20 whose id is no longer there"):
        new = tiebreak.gate(later, "prod", "new", known=tmp_path / "old.csv" if exported else old, **options)
    assert list(new.labels.values()) == judge(new, rows)(list(new.labels))
    assert {each["output"] for each in new.shown(list(new.labels))} == {row["new"] for row in rows}
    with pytest.raises(TiebreakError, match="another scale"):
        tiebreak.gate(later, "prod", "new", known=old, grades=["fail", "pass", "great"], **NAMED)


@pytest.mark.parametrize(
    "job",
    [
        ["select"],
        ["threshold", "--score", "score", "--classes", "ham,spam"],
        ["train"],
        ["estimate", "--model", "good"],
    ],
)
def test_guesses_never_count_and_the_known_column_comes_first(pool, job):
    write_csv("pool.csv", [row | {"mine": "ham" if row["id"] == "0001" else ""} for row in pool])
    sources = "human", "human", "model"
    lines = zip(pool, sources, strict=False)
    write_csv(
        "old.csv", [{"id": r["id"], "text": r["text"], "label": "spam", "source": by} for r, by in lines]
    )
    done = run(job[0], "pool.csv", *job[1:], "--show", "text", "--known", "mine", "--reuse", "old.csv")
    assert "1 guessed by a model" in done.stderr
    assert by_id(tiebreak.load("pool.tiebreak")) == {"0000": "spam", "0001": "ham"}


def test_a_missing_file_is_only_a_note(pool):
    assert "There is no old.csv yet" in run("select", "pool.csv", "--reuse", "old.csv").stderr


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("id,text,label\n0001,Café message 1,eggs", "id '0001': 'eggs' is not one of the classes"),
        ("id,text,label\n0001,Café message 1,ham\n0001,Café message 1,spam", "in two ways"),
        ("id,label\n0001,ham", "Other rows may have the same ids"),
        ("id,body,label\n0001,Hello,ham", "a changed text would go unnoticed"),
        ("id,answer\n0001,ham", "no column 'label'"),
    ],
)
def test_a_doubtful_file_is_refused(pool, lines, cause):
    Path("old.csv").write_text(lines, encoding="utf-8")
    assert cause in refusal("select", "pool.csv", "--show", "text", "--reuse", "old.csv")
    assert not Path("pool.tiebreak").exists()


def test_positions_alone_are_not_enough_to_match_by(pool):
    old = tiebreak.select(pool, models=["good", "fair"], known={0: "ham"})
    with pytest.raises(TiebreakError, match="a column that tells the rows apart"):
        tiebreak.select(pool, models=["good", "poor"], known=old)


def test_population_scope_leaves_out_rows_that_a_model_may_have_been_tuned_on(pool):
    run("select", "pool.csv", "--truth", "truth", "--seed", 0, "--budget", 5, "--study", "old", code=4)
    old, left_out = tiebreak.load("old"), r"leaves out the (\d+) that an earlier study read"
    said = run(
        "select", "pool.csv", "--scope", "population", "--reuse", "old", "--models", "good,fair"
    ).stdout
    gate = tiebreak.gate(pool, "good", "fair", known=old, **NAMED)
    for statement in (said, gate.result().statement):
        assert len(old.labels) <= int(re.search(left_out, statement)[1]) < len(pool)


def weeks(**shown):
    """Two tables of other rows under the same ids. Each of `shown` gives a cell from the week and the row."""
    return [
        [{"id": n, "m": n % 2} | {name: cell(week, n) for name, cell in shown.items()} for n in range(300)]
        for week in (1, 2)
    ]


@pytest.mark.parametrize("shown", [{}, {"ticket_id": lambda week, n: f"T{n}"}], ids=list)
def test_ids_alone_are_not_enough(shown):
    first, second = weeks(**shown)
    old = tiebreak.estimate(first, "m", ids="id", shown=list(shown), known={0: 0, 1: 1})
    with pytest.raises(TiebreakError, match="Other rows may have the same ids"):
        tiebreak.estimate(second, "m", ids="id", shown=list(shown), known=old)


@pytest.mark.parametrize(
    "cell",
    [
        lambda week, n: f"area {n % 3}",
        lambda week, n: f"town {n * week % 40}",
        lambda week, n: n + 1,
        lambda week, n: f"T-{1000 + n}",
        lambda week, n: f"img_{n * 7 % 300:05}.png",
        lambda week, n: "Say whether this message is spam.",
    ],
    ids=["region", "town", "counter", "ticket", "file", "instruction"],
)
def test_nor_is_a_column_that_does_not_tell_rows_apart(cell):
    first, second = weeks(about=cell)
    old = tiebreak.estimate(first, "m", ids="id", shown=["about"], known=dict.fromkeys(range(0, 300, 7), 1))
    with pytest.warns(TiebreakWarning, match="Reused 0 labels.*too like other rows'"):
        assert tiebreak.estimate(second, "m", ids="id", shown=["about"], known=old).labels == {}


def test_a_question_that_is_put_several_times_still_tells_its_row():
    rows = weeks(about=lambda week, n: f"What is twice {n // 5}?")[0]
    old = tiebreak.estimate(rows, "m", ids="id", shown=["about"], known={0: 0, 1: 1})
    assert tiebreak.estimate(rows, "m", ids="id", shown=["about"], known=old).labels == old.labels


def test_a_short_output_without_its_question_could_be_any_items():
    table = {"id": range(40), "m": ["yes", "no"] * 19 + ["The capital of Peru is Lima.", "no"]}
    old = tiebreak.estimate(table, "m", ids="id", grades=[0, 1], known={0: 1, 38: 1})
    with pytest.warns(TiebreakWarning, match="Reused 1 grade "):
        assert tiebreak.estimate(table, "m", ids="id", grades=[0, 1], known=old).labels == {38: 1}

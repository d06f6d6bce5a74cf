"""`--double`: a second labeller for a random share of the rows."""

import numpy as np
import pytest
from commands import read_csv, refusal, result_of, run, spam_rows, write_csv
from error_rates import fails_too_often
from pools import noisy_models

import tiebreak
from tiebreak.labelling.session import Session
from tiebreak.study import doubles

PREDICTIONS, TRUTH = noisy_models()


def study(double="30%", seed=0, **more):
    return tiebreak.estimate(PREDICTIONS, 0, 0.08, double=double, seed=seed, **more)


def other(row):
    return next(each for each in np.unique(TRUTH) if each != TRUTH[row])


def test_two_people_at_the_page_each_get_a_share_of_the_others_rows():
    session, seen = Session(started := study()), {"ana": [], "bo": []}
    session.names |= {name: name for name in seen}
    while hands := {name: hand for name in seen if (hand := session.deal(name))}:
        for name, hand in hands.items():
            for row in hand:
                seen[name].append(row)
                is_second = row in started.labels
                session.answer(name, row, other(row) if is_second and row % 4 == 0 else TRUTH[row], by=name)
    both, result = set(seen["ana"]) & set(seen["bo"]), started.result()
    assert (
        all(len(set(rows)) == len(rows) for rows in seen.values())
        and 0.15 < len(both) / result.labels_used < 0.45
    )
    assert (
        started.labels == {row: TRUTH[row] for row in started.labels}
        and result.certified
        and started.verify()
    )
    found = result.to_dict()["agreement"]
    assert (found["doubled"], found["answered"], found["agreed"]) == (
        len(both),
        len(both),
        sum(row % 4 > 0 for row in both),
    )
    assert (
        found["low"] < 0.75 < found["high"]
        and f"agreed on {found['agreed']} of {len(both)}" in result.statement
    )


def test_a_waiting_row_comes_right_after_the_one_on_show():
    session = Session(started := study("100%"))
    started.tell(rows := started.ask(5), TRUTH[rows], by="ana")
    session.names["seat"] = "bo"
    assert [row in rows for row in session.deal("seat")] == [False, True, False, False]


def test_a_waiting_row_goes_to_one_second_labeller_only(tmp_path):
    session = Session(started := study("100%"))
    started.tell(rows := started.ask(5), TRUTH[rows], by="ana")
    session.names |= {"b": "bo", "c": "cy"}
    (sheet,) = started.ask_sheet(tmp_path / "di.csv", 2, by="di")
    dealt = [*session.deal("b"), *session.deal("c"), *(int(line["id"]) for line in read_csv(sheet))]
    assert len(set(dealt)) == len(dealt) and len(set(dealt) & set(rows)) == 4


def test_one_labeller_is_never_asked_twice_and_the_result_says_what_waits():
    started = study()
    while rows := started.ask(20, by="ana"):
        started.tell(rows, TRUTH[rows], by="ana")
    result = started.result()
    assert (
        result.certified
        and "wait for a second labeller" in result.statement
        and "agreed" not in result.statement
    )
    first, second, *rest = started.ask(1000, by="bo")
    assert first in [each.row for each in Session(started).labelled("ana")]
    assert first not in [each.row for each in Session(started).labelled("bo")]
    started.tell([first, second], [other(first), tiebreak.SKIP], by="bo")
    assert started.ask(1000, by="cy") == rest and started.labels[first] == TRUTH[first]
    assert started.result().agreement["agreed"] == 0 and study(None).result().agreement is None


def test_a_sheet_for_someone_mixes_them_in_and_may_differ(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("pool.csv", spam_rows())
    run("select", "pool.csv", "--double", "100%", "--seed", 0)
    for name, label, count in (("ana", "ham", 4), ("bo", "spam", 8)):
        assert (
            f"--by {name}"
            in run("ask", "pool.tiebreak", "-n", count, "-o", f"{name}.csv", "--by", name).stdout
        )
        write_csv(f"{name}.csv", [line | {"label": label} for line in read_csv(f"{name}.csv")])
        said = run("tell", "pool.tiebreak", f"{name}.csv", "--replace").stdout
    assert (
        "4 as a second labeller" in said and "8 told before" in run("tell", "pool.tiebreak", "bo.csv").stdout
    )
    assert sorted(tiebreak.load("pool.tiebreak").labels.values()) == ["ham"] * 4 + ["spam"] * 4
    assert {line["id"] for line in read_csv("bo.csv")[1::2] + read_csv("bo.csv")[::2]} > {
        line["id"] for line in read_csv("ana.csv")
    }
    found = result_of("status", "pool.tiebreak")["agreement"]
    assert (found["doubled"], found["answered"], found["agreed"]) == (8, 4, 0)
    assert "double must be" in refusal("select", "pool.csv", "--double", 10, "--study", "other")


@pytest.mark.parametrize("is_broken", [False, True])
def test_the_interval_seldom_misses_unless_rows_that_wait_are_left_out(monkeypatch, is_broken):
    """The second labeller puts off the rows on which they would differ."""

    def case(seed):
        started = study("50%", seed, delta=0.1)
        started.tell(range(120), TRUTH[:120], by="ana")
        rows = [row for row in started.ask(120, by="bo") if row < 120 and (row % 3 or row < 20)]
        started.tell(rows, [TRUTH[row] if row % 3 else other(row) for row in rows], by="bo")
        found = started.result().agreement
        return not found["low"] <= 2 / 3 <= found["high"]

    def answered(state, real=doubles._voices):
        return {
            row: names for row, names in real(state).items() if len(names) > 1 or not state.store.opinions()
        }

    if is_broken:
        monkeypatch.setattr(doubles, "_voices", answered)
    assert fails_too_often(case, 30, 0.1) == is_broken

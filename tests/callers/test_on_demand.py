"""Models that run on demand, from Python."""

import asyncio
import json
import sqlite3
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from races import GRADES, Models, passes, reading

import tiebreak
from tiebreak import SKIP, StudyFileError, TiebreakError
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.views import Views
from tiebreak.study.pipeline import Pipeline

RATES = [0.5, 0.9, 0.6, 0.3, 0.7, 0.55, 0.4, 0.2]


@pytest.fixture
def models():
    return Models(passes(RATES))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "race.tiebreak"


def race(given, **more):
    return tiebreak.select(given, "5%", **{"grades": GRADES, "ids": "id", "seed": 0} | more)


def test_a_race_names_the_best_from_few_runs_and_gives_each_score(models, path):
    study = race(models.scoring(), path=path)
    assert not models.asked and study.result().status == "running" and study.ask(3) and not models.asked
    result = study.run(batch=20)
    runs = Counter(model for model, _ in models.asked)
    assert result.certified and result.best == "b" and set(models.asked.values()) == {1}
    assert result.runs_saved == pytest.approx(1 - runs.total() / 2400) and result.runs_saved > 0.5
    assert result.usage == {"calls": runs.total(), "input_tokens": 0, "output_tokens": 0, "cost": None}
    for each in json.loads(json.dumps(result.to_dict()))["scores"]:
        assert each["low"] <= RATES[models.names.index(each["model"])] <= each["high"]
        assert each["runs"] == runs[each["model"]]
    assert "one run of each on each item" in str(result) and "A program (score) gave the grades" in str(
        result
    )
    assert "| b |" in result.to_markdown() and tiebreak.load(path).result() == result and study.verify()
    study.report(page := path.with_suffix(".html"))
    assert "own score" in page.read_text("utf-8")


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_gate_and_estimate_take_them_too(models, scope):
    given = {"grades": GRADES, "scope": scope, "seed": 0}
    assert tiebreak.gate(models.scoring(), "a", "b", **given).run().decision == "pass"
    assert tiebreak.gate(models.scoring(), "b", "d", **given).run().decision == "fail"
    assert {model for model, _ in models.asked} == {"a", "b", "d"}
    found = tiebreak.estimate(models.scoring(), "b", "8%", **given).run()
    assert found.certified and found.low <= 0.9 <= found.high and found.runs_saved > 0.3
    assert race(models.scoring(), scope=scope).run().best == "b"


def test_prices_segments_and_clusters_work_as_on_a_table(models):
    models.items |= {"region": ["north", "south"] * 150, "user_id": np.arange(300) // 2}
    cheapest = tiebreak.select(
        models.scoring(),
        "25%",
        grades=GRADES,
        prices=dict(zip("abcdefgh", [1, 9, 1, 1, 2, 1, 1, 1], strict=True)),
        seed=0,
    )
    assert cheapest.run().best in "be" and cheapest.verify()
    found = tiebreak.gate(models.scoring(), "d", "b", grades=GRADES, segments="region", seed=0).run()
    assert found.decision == "pass" and len(found.segments) == 2 and "each 'user_id'" in found.statement


@pytest.mark.parametrize("form", [pd.DataFrame, dict, lambda items: pd.DataFrame(items).to_dict("records")])
def test_a_model_gets_the_whole_row(form):
    seen, items = [], {"id": [7], "text": ["hello"], "tags": [["a", "b"]]}
    given = tiebreak.on_demand(form(items), ["m"], score=lambda model, item: seen.append((model, item)) or 1)
    tiebreak.estimate(given, grade_range=(0, 1), ids="id", shown=["text"], scope="pool").run()
    assert seen == [("m", {"id": 7, "text": "hello", "tags": ["a", "b"]})]


@pytest.mark.parametrize("is_async", [False, True])
def test_calls_run_side_by_side_up_to_the_batch(models, is_async):
    meeting, under_way, counts = threading.Barrier(4), set(), []

    def score(model, item):
        under_way.add((model, item["id"]))
        counts.append(len(under_way))
        if len(counts) <= 4:
            meeting.wait(10)
        under_way.remove((model, item["id"]))
        return models.score(model, item)

    async def later(model, item):
        return await asyncio.to_thread(score, model, item)

    assert race(models.scoring(later if is_async else score)).run(batch=4).certified and max(counts) == 4


def test_a_batch_of_one_stays_in_the_callers_thread(models):
    threads = set()
    race(models.scoring(lambda *run: threads.add(threading.current_thread()) or models.score(*run))).run(
        batch=1
    )
    assert threads == {threading.current_thread()}


def test_failures_are_retried_and_change_no_answer(models):
    tries = Counter()

    def flaky(model, item):
        tries[model, item["id"]] += 1
        if model == "b" and tries[model, item["id"]] < 3:
            raise ConnectionError("429")
        return models.score(model, item)

    flaky.__name__ = "score"
    calm, shaken = race(models.scoring()), race(models.scoring(flaky))
    assert calm.run(batch=1) == shaken.run(batch=1) and calm.labels == shaken.labels
    assert max(tries.values()) == 3


@pytest.mark.parametrize("fault", [RuntimeError("down"), KeyboardInterrupt()])
@pytest.mark.parametrize("batch", [1, 8])
def test_a_stopped_run_goes_on_without_paying_twice(models, path, fault, batch):
    is_down = True

    def score(model, item):
        if is_down and len(models.asked) >= 50:
            raise fault
        return models.score(model, item) == "pass"

    with pytest.raises((TiebreakError, KeyboardInterrupt)):
        race(models.scoring(score), path=path).run(batch=batch)
    assert tiebreak.load(path).result().usage["calls"] == len(models.asked) >= 50
    with pytest.raises(TiebreakError, match=r"tiebreak.load\(path, source=models\)"):
        tiebreak.load(path).run()
    with pytest.raises(StudyFileError, match="source="):
        race(models.scoring(score), path=path)
    is_down = False
    assert tiebreak.load(path, source=models.scoring(score)).run(batch=batch).certified
    assert set(models.asked.values()) == {1}


def test_a_lasting_failure_names_its_place_and_no_key(models, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "hush-hush-0123456789")

    def broken(model, item):
        raise PermissionError("bad key hush-hush-0123456789")

    with pytest.raises(TiebreakError, match=r"for model '\w' on item 'q\d+', with PermissionError") as caught:
        race(models.scoring(broken)).run()
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("answer", "cause"), [("great", "not one of the grades"), (None, "returned"), ([1], "returned")]
)
def test_a_reply_that_is_no_grade_is_refused_and_asked_again_later(models, path, answer, cause):
    answers = [answer]

    def score(model, item):
        return answers.pop() if answers else models.score(model, item)

    study = race(models.scoring(score), path=path)
    with pytest.raises(TiebreakError, match=cause):
        study.run(batch=1)
    assert study.labels == {} and study.run().certified


def test_runs_that_cannot_be_made_count_against_the_winner(models):
    def score(model, item):
        return SKIP if model == "b" and item["id"] < "q2" else models.score(model, item)

    result = race(models.scoring(score)).run()
    assert result.cant_tell and not result.certified and "which saved" not in result.statement
    (own,) = (each for each in result.scores if each["model"] == "b")
    assert own["low"] < 0.7 and 0.8 < own["score"] <= own["high"]


def test_generated_outputs_are_graded_blind_as_any_other(models, path):
    study = race(models.generating(), path=path)
    with pytest.raises(TiebreakError, match="oracle must be"):
        study.run()
    rows = study.ask(5)
    assert len(models.asked) == 5 and study.ask(5) == rows and len(models.asked) == 5
    assert [list(each) for each in tiebreak.load(path).shown(rows)] == [["question", "output"]] * 5
    (sheet,) = study.ask_sheet(path.with_suffix(".csv"), 9)
    filled = pd.read_csv(sheet).assign(label=lambda table: table["output"].str.split().str[-1])
    filled.to_csv(sheet, index=False)
    study.tell_sheet(sheet)
    assert study.labels_used == 9 and study.run(reading(study), 10).best == "b" and study.verify()
    assert set(models.asked.values()) == {1} and study.export()["output"][0].as_py().endswith(tuple(GRADES))


def test_two_people_at_the_page_grade_outputs_that_are_made_as_they_go(models, path):
    session = Session(study := race(models.generating(), path=path, budget=40))
    views = Views(session, None, lambda _: [])
    assert not models.asked
    while cards := [(seat, card) for seat in ("ana", "bo") for card in views.seat(seat, [], 0)["hand"][:1]]:
        for seat, card in cards:
            session.answer(seat, views.rows.handles.row(card["row"]), card["own"][0].split()[-1], by=seat)
    assert study.labels_used == 40 and len(models.asked) <= 46 and set(models.asked.values()) == {1}


def test_equal_outputs_are_graded_once_and_follow_a_correction(models):
    study = tiebreak.gate(models.generating(lambda model, item: "the same"), "a", "b", grades=GRADES, seed=0)
    first, second = study.ask(2)
    assert study.shown([first]) != study.shown([second])
    study.tell([first], ["fail"])
    study.ask(2)
    assert list(study.labels.values()) == ["fail", "fail"]
    study.tell([first], ["pass"], replace=True)
    assert list(study.labels.values()) == ["pass", "pass"]
    study.withdraw([first])
    assert study.labels == {}


def test_an_empty_output_is_the_worst_but_no_win_over_a_baseline(models):
    def generate(model, item):
        return " " if model == "b" else models.generate(model, item)

    given = {"grades": GRADES, "scope": "pool", "seed": 0}
    for baseline, candidate, decision in (("d", "b", "fail"), ("b", "d", "undecided")):
        study = tiebreak.gate(models.generating(generate), baseline, candidate, **given)
        result = study.run(reading(study), 20)
        assert result.decision == decision and "were empty" in str(result)


def test_a_budget_in_calls_or_money_stops_it_with_what_is_proved(models, path):
    def score(model, item):
        return {"label": models.score(model, item), "input_tokens": 1000, "output_tokens": 500}

    prices = dict.fromkeys(models.names, (2, 4))
    study = race(models.scoring(score), max_calls=37, token_prices=prices, path=path)
    result = study.run()
    assert (result.status, len(models.asked), result.usage["cost"]) == ("budget", 37, pytest.approx(0.148))
    assert "37,000 tokens in and 18,500 out, costing 0.15" in str(result) and result.gap_bound > 0.05
    study.retarget(max_calls=10_000, max_cost=0.401)
    assert study.run().status == tiebreak.load(path).result().status == "budget" and len(models.asked) == 100
    study.retarget(max_cost=100)
    assert study.run().certified


def test_a_budget_in_money_needs_tokens(models):
    study = race(models.scoring(), max_cost=1, token_prices=dict.fromkeys(models.names, (2, 4)))
    with pytest.raises(TiebreakError, match="reports no tokens"):
        study.run(batch=1)


def test_a_saved_reply_cannot_be_changed_unnoticed(models, path):
    race(models.generating(), path=path).ask(2)
    with sqlite3.connect(path) as file:
        file.execute("UPDATE calls SET json = replace(json, 'says', 'said')")
    file.close()
    with pytest.raises(StudyFileError, match="damaged"):
        tiebreak.load(path)


def test_a_later_gate_reuses_no_grade_and_leaves_out_the_items_that_were_read(models, tmp_path):
    first = tiebreak.gate(models.scoring(), "a", "b", grades=GRADES, keep=tmp_path)
    first.run()
    second = tiebreak.gate(models.scoring(), "a", "b", grades=GRADES, keep=tmp_path)
    assert second.path != first.path and second.labels == {}
    read, models.asked = {item for _, item in models.asked}, Counter()
    assert "an earlier study read" in second.run().statement and read.isdisjoint(
        item for _, item in models.asked
    )


def test_a_plan_forecasts_calls_and_makes_none(models):
    text = str(tiebreak.plan(models.scoring(), grades=GRADES))
    assert "2,400 runs" in text and "Each grade takes 1 call" in text and not models.asked


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"grades": None}, "how a run is graded"),
        ({"guess": "question"}, "leave out guess"),
        ({"known": {0: "pass"}}, "none of their grades is known"),
        ({"models": ["a", "z"]}, "'z' is not among the models"),
        ({"judge": "j", "rubric": "Is it right?"}, "grades its own runs"),
        ({"max_cost": 5}, "'a' has no price"),
        ({"token_prices": {"a": 1}}, "two numbers"),
        ({"trust_judge": True}, "no judge to trust"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(models, path, arguments, cause):
    with pytest.raises(TiebreakError, match=cause):
        race(models.scoring(), path=path, **arguments)
    assert not path.exists() and not models.asked


def test_other_slips_are_refused(models, path):
    with pytest.raises(TiebreakError, match="Give one function"):
        tiebreak.on_demand(["text"], ["a"])
    with pytest.raises(TiebreakError, match="a list of names"):
        tiebreak.on_demand(["text"], [print], score=print)
    with pytest.raises(TiebreakError, match="only once"):
        race(tiebreak.on_demand(models.items, ["a", "a"], score=print))
    with pytest.raises(TiebreakError, match="calls no model"):
        tiebreak.select({"a": [0, 1], "b": [1, 1]}, max_calls=5)
    study = race(models.scoring(), path=path)
    with pytest.raises(TiebreakError, match="other models"):
        tiebreak.load(path, source=models.generating())
    with pytest.raises(TiebreakError, match="cannot take more"):
        study.add_models({"z": ["text"] * 300})


def test_a_run_goes_on_where_late_replies_reopen_a_study_that_had_given_up(monkeypatch):
    tell, answers = Pipeline.tell, iter([True, False])
    monkeypatch.setattr(
        Pipeline, "tell", lambda *given, **named: tell(*given, **named) and next(answers, True)
    )
    items = [{"number": number} for number in range(400)]
    models = tiebreak.on_demand(items, ["a", "b"], score=lambda m, item: m == "b" or item["number"] % 5 > 0)
    assert tiebreak.gate(models, "a", "b", grade_range=(0, 1)).run().certified

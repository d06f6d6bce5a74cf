"""Choosing and gating by which of two outputs is better."""

import html
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from commands import read_csv, refusal, result_of, run, write_csv
from graded import graded_outputs
from mock_llm import MockLLM
from preferred import asking, by_merit, by_table, in_a_circle, named_outputs, preferred_study
from scipy.stats import chisquare

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.cli.main import main
from tiebreak.stats.order import Order
from tiebreak.stats.preferences import with_sides

OUTPUTS, GRADES = graded_outputs()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    rows = [
        {"id": item, "question": f"Question {item}?", "topic": "ab"[item % 2], "model": model}
        | {"output": own[item], "truth": GRADES[model][item], "score": GRADES[model][item] / 3}
        for model, own in OUTPUTS.items()
        for item in range(400)
    ]
    write_csv("answers.csv", rows)
    return "answers.csv"


def test_both_ways_round_of_all_items_come_in_a_uniform_order():
    orders = Counter(
        tuple(with_sides(Order.shuffled(str(seed), 2), once=False).items) for seed in range(2400)
    )
    assert len(orders) == 24
    assert chisquare(list(orders.values())).pvalue > 0.001


def test_the_pairs_are_those_of_distinct_outputs_each_way_round():
    outputs = {"a": ["same", "x", "", "p"], "b": ["same", "y", "z", "q"], "c": ["same", "x", "", "r"]}
    study = tiebreak.select(outputs, side_by_side=True, shown={"left": list("1234")})
    pairs = [
        pair["left (shown)"] + pair["left"] + pair["right"] for pair in study.shown(range(len(study.ids)))
    ]
    assert sorted(pairs) == ["2xy", "2yx", "4pq", "4pr", "4qp", "4qr", "4rp", "4rq"]
    assert len(set(study.ids)) == 8


@pytest.mark.parametrize("cant_tell", [False, True])
def test_with_every_label_the_gate_has_the_mean_of_both_ways_round(cant_tell):
    old, new = named_outputs("ab", 20).values()
    new[:3] = old[0], old[1], ""
    study = tiebreak.gate({"a": old, "b": new}, "a", "b", side_by_side=True, scope="pool", delta=1e-9)

    def prefer(pair):
        """b wins items 3 to 9 either way, and the others only from the left."""
        if (item := int(pair["left"].split()[1])) == 19 and cant_tell:
            return SKIP
        return "left" if pair["left"].startswith("b") else "right" if item < 10 else "tie"

    study.tell(range(34), asking(study, prefer)(range(34)))
    result = study.result()
    expected = (-11.5 / 20, -9.5 / 20) if cant_tell else (-11 / 20, -11 / 20)
    assert (result.low, result.high) == pytest.approx(expected)
    assert [result.overall[name] for name in ("rows", "differing", "labelled")] == [20, 18, 18]
    wins = (11.5 if cant_tell else 12) / 20
    assert result.head_to_head == (
        {"rival": "a", "wins": wins, "ties": pytest.approx(0.95 - wins), "losses": 0.05},
    )


def test_a_baseline_with_no_answer_hands_the_candidate_no_win():
    outputs = named_outputs("ab", 50)
    outputs["a"][:20] = [""] * 20
    study = tiebreak.gate(outputs, "a", "b", -0.1, side_by_side=True, scope="pool")
    result = study.run(lambda rows: ["tie"] * len(rows), 20)
    assert (result.status, result.decision) == ("conditional", "undecided")
    assert "for 20 items (such as '0', '1', '2')" in str(result)


@pytest.mark.parametrize("options", [{}, {"cluster": np.arange(400) // 2}])
def test_the_verdict_says_how_the_winner_fares_and_what_holds_for_new_items(options):
    study, truth = preferred_study(scope="population", **options)
    result = study.run(lambda rows: truth[rows], 20)
    assert (result.best, result.certified) == ("m1", True)
    closest = result.head_to_head[0]
    assert (
        f"'m1' is preferred to '{closest['rival']}': it wins {closest['wins']:.0%}, ties" in result.statement
    )
    assert closest["wins"] == pytest.approx((GRADES["m1"] > GRADES[closest["rival"]]).mean(), abs=0.12)


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_circle_is_named(scope):
    models = named_outputs("abc", 300) | {"mute": [""] * 299 + ["c 299 0"]}
    study = tiebreak.select(models, 0.05, side_by_side=True, scope=scope, seed=0, path="study.tiebreak")
    result = study.run(asking(study, in_a_circle(300, 150)), 10)
    assert (result.status, study.ask()) == ("failed", [])
    assert "".join(result.circle) in "abcab"
    assert all(step in result.statement for step in ("'a' beats 'b'", "'b' beats 'c'", "'c' beats 'a'"))
    assert result.labels_used < 500
    assert "Recomputed the failure" in str(study.verify())
    study.report("page.html")
    assert "No winner: the preferences go in a circle" in Path("page.html").read_text(encoding="utf-8")


def test_a_circle_among_the_losers_leaves_a_winner():
    ahead = np.where(np.arange(200) < 150, 1, -1)
    prefer = by_table(
        dict.fromkeys([("a", "b"), ("b", "c"), ("c", "a"), *(("d", each) for each in "abc")], ahead)
    )
    study = tiebreak.select(named_outputs("abcd", 200), 0.05, side_by_side=True, seed=0)
    result = study.run(asking(study, prefer), 10)
    assert (result.best, result.certified, result.circle) == ("d", True, ())


def test_a_gate_fails_in_the_segment_where_the_candidate_loses():
    prefer = by_table({("b", "a"): np.where(np.arange(300) < 60, -1, 1)})
    segments = ["rare"] * 60 + ["usual"] * 240
    study = tiebreak.gate(named_outputs("ab", 300), "a", "b", side_by_side=True, segments=segments)
    result = study.run(asking(study, prefer), 5)
    assert (result.failed_in, [each["rows"] for each in result.segments]) == (["rare"], [60, 240])
    study.report("page.html")
    page = html.unescape(Path("page.html").read_text(encoding="utf-8"))
    assert all(text in page for text in ("Items that b broke", "<dd>a "))
    assert ("b head to head" in page) == bool(result.head_to_head)


def test_a_later_study_reuses_the_comparisons_and_the_same_gate_resumes():
    ids = [f"q{item}" for item in range(400)]
    first, truth = preferred_study(job="gate", scope="pool", ids=ids, path="gate.tiebreak")
    first.run(lambda rows: truth[rows], 10)
    again, _ = preferred_study(job="gate", scope="pool", ids=ids, path="gate.tiebreak", known=first.labels)
    assert again.result() == first.result()
    later, truth = preferred_study(ids=ids, known=first)
    assert len(later.labels) == len(first.labels)
    assert list(later.labels.values()) == truth[list(later.labels)].tolist()
    assert later.run(lambda rows: truth[rows], 20).best == "m1"


def test_memory_is_a_few_bytes_for_each_pair():
    outputs = named_outputs([f"m{model}" for model in range(100)], 500)
    tracemalloc.start()
    study = tiebreak.select(outputs, side_by_side=True)
    study.tell(study.ask(20), ["tie"] * 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(study.ids)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grades": [0, 1]}, "no grades or classes"),
        ({"prices": {"m0": 1, "m1": 2, "m2": 3}}, "without prices"),
        ({"method": "random"}, "default method"),
        ({"known": GRADES}, "Known grades are no comparisons"),
        ({"guess": GRADES, "trust_judge": True}, "only a --judge can be trusted"),
        ({"models": ["m0"]}, "nothing to put side by side"),
    ],
)
def test_what_does_not_go_with_it_is_refused(options, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.select(OUTPUTS, side_by_side=True, **options)


@pytest.mark.parametrize("trusted", [True, False])
def test_a_judge_is_asked_both_ways_round(trusted, monkeypatch):
    def judge(_, pair):
        return "left" if by_merit(pair) == "tie" else by_merit(pair)

    outputs = {name: own[:80] for name, own in graded_outputs(rates=(0.2, 0.9))[0].items()}
    with MockLLM(judge=judge) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        options = {"side_by_side": True, "judge": "mock", "rubric": "Prefer right answers."}
        study = tiebreak.select(outputs, 0.05, trust_judge=trusted, seed=0, **options)
        result = study.run(None if trusted else asking(study, by_merit), 4)
        assert (result.best, result.certified) == ("m1", True)
        assert list(study.labels.values()) == asking(study, by_merit)(list(study.labels))
        assert result.usage["calls"] == len(server.requests)
        assert (
            len(server.requests) >= 2 * result.labels_used if trusted else len(server.requests) == result.rows
        )
        assert "m0" not in str(server.requests)
        if trusted:
            capped = tiebreak.select(outputs, 0.05, trust_judge=True, max_calls=7, **options).run()
            assert (capped.status, capped.usage["calls"], capped.labels_used) == ("budget", 6, 3)


def test_a_rehearsal_prefers_the_higher_truth(table):
    words = table, "--side-by-side", "--truth", "truth", "--guess", "score", "--seed", 0, "--batch", 10
    printed = run("select", *words, "--epsilon", "5%").stdout
    wins = (GRADES["m1"] > GRADES["m2"]).mean()
    assert f"By the whole truth column, 'm1' wins {wins:.1%}" in printed
    printed = run(
        "gate", *words, "--baseline", "m1", "--candidate", "m0", "--segment", "topic", code=3
    ).stdout
    assert (
        f"is {100 * (GRADES['m1'] - GRADES['m0']).mean():.3g} points of net wins behind 'm1' overall"
        in printed
    )


def test_the_terminal_sheets_and_an_oracle_show_left_and_right(table):
    run("select", table, "--side-by-side", "--show", "question", "--epsilon", "5%", "--study", "s.tiebreak")
    study = tiebreak.load("s.tiebreak")
    (first,) = study.shown(study.ask())
    printed = CliRunner().invoke(main, ["label", "s.tiebreak", "--terminal"], input="3\x1b[Dq").output
    assert (
        f"  left\n    {first['left']}\n  right\n    {first['right']}\n[1] left  [2] tie  [3] right" in printed
    )
    assert list(study.labels.values()) == ["right"]

    run("ask", "s.tiebreak", "-n", 5, "-o", "todo.csv")
    assert list(read_csv("todo.csv")[0]) == ["id", "question", "left", "right", "label"]
    run("ask", "s.tiebreak", "--recall", "todo.csv")
    Path("oracle.py").write_text(
        "import json, sys\nfor pair in map(json.loads, sys.stdin):\n"
        "    lead = ('right' in pair['left']) - ('right' in pair['right'])\n"
        "    print(json.dumps({'id': pair['id'], 'label': ['tie', 'left', 'right'][lead]}))\n"
    )
    assert (
        result_of("continue", "s.tiebreak", "--oracle", "python3 oracle.py", "--batch", 100)["best"] == "m1"
    )
    assert "cannot take more models" in refusal("continue", "s.tiebreak", "--add", table)
    assert "how good a model is" in refusal("estimate", "s.tiebreak")


def test_a_folder_is_refused():
    import pyarrow as pa
    import pyarrow.parquet as pq

    Path("parts").mkdir()
    pq.write_table(pa.table({"id": range(400), **OUTPUTS}), "parts/0.parquet")
    assert "does not read a folder" in refusal("select", "parts", "--side-by-side")


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_plan_covers_what_a_study_takes(scope):
    plan = tiebreak.plan(OUTPUTS, 0.05, side_by_side=True, scope=scope)
    (forecast,) = (each for each in plan.forecasts if each.epsilon == 0.05)
    study, truth = preferred_study(scope=scope)
    # Its winner is far clearer than the plan's.
    assert (
        study.run(lambda rows: truth[rows], 10).labels_used
        <= forecast.low
        < forecast.high
        < study.result().rows
    )
    assert (plan.rows, plan.exact) == (400, True)
    assert "Comparisons to expect" in str(plan)

"""`estimate --check-judge`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import refusal, result_of, run, write_csv
from error_rates import fails_too_often
from mock_llm import MockLLM

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.study.loop import claim_of
from tiebreak.study.source import Source

GRADES = np.array(["fail", "pass"])


def judged(items=600, seed=0, leniency=(0.1, 0.1, 0.7)):
    """People's grades and the judge's, by model and item. It passes many of the last model's failures."""
    random = np.random.default_rng(seed)
    truth = random.random((len(leniency), items)) < 0.6
    draws = random.random(truth.shape)
    return truth, np.where(truth, draws > 0.1, draws < np.array(leniency)[:, None])


def tables(truth, verdicts):
    outputs = {
        name: [f"{name} {n} {grade}" for n, grade in enumerate(GRADES[own * 1])]
        for name, own in zip("abc", truth, strict=False)
    }
    return outputs, dict(zip(outputs, GRADES[verdicts * 1], strict=True))


def check(truth, verdicts, seed=0, **more):
    outputs, guess = tables(truth, verdicts)
    return tiebreak.estimate(outputs, grades=GRADES, guess=guess, check_judge=True, seed=seed, **more)


def graded(study, budget=None, skips=()):
    while rows := study.ask(min(300, (budget or 10**6) - study.labels_used)):
        texts = [each["output"].split() for each in study.shown(rows)]
        study.tell(rows, [SKIP if (model, grade) in skips else grade for model, _, grade in texts], by="ana")
    return study.result()


def rates(truth, verdicts):
    alike = (truth[:, None] == truth) & ~np.eye(len(truth), dtype=bool)[..., None]
    favours = ((verdicts[:, None] * 1 - verdicts) * alike).sum(axis=(1, 2)) / alike.sum(axis=(1, 2))
    commonest = min(truth.mean(), 1 - truth.mean())
    return [
        verdicts[~truth].mean(),
        1 - verdicts[truth].mean(),
        (verdicts != truth).mean(),
        commonest,
        *favours,
    ]


def misses(result, true):
    spans = (
        result.false_passes,
        result.false_fails,
        result.errors,
        result.errors_of_commonest,
        *result.favours.values(),
    )
    return not all(low - 1e-8 <= value <= high + 1e-8 for (low, high), value in zip(spans, true, strict=True))


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.usefixtures("coarse_grids")
def test_it_gives_both_rates_the_commonest_grade_and_a_favourite(scope):
    truth, verdicts = judged()
    result = graded(study := check(truth, verdicts, scope=scope, within="8%"))
    assert result.certified and result.labels_used < truth.size and not misses(result, rates(truth, verdicts))
    assert "It favours 'c'" in result.statement and "commonest grade" in result.statement and study.verify()
    assert result.disagreements and all(each["judge"] != each["people"] for each in result.disagreements)
    assert result.to_dict()["other_scope"].keys() >= {"false_passes", "false_fails"}


def test_with_every_grade_it_is_exact_and_cant_tell_only_widens_it():
    truth, verdicts = judged(40)
    result = graded(check(truth, verdicts, scope="pool", within="0.1%"))
    assert np.allclose(result.false_passes, verdicts[~truth].mean()) and result.half_width == 0
    assert len(result.disagreements) == (truth != verdicts).sum()
    unsure = graded(check(truth, verdicts, scope="pool", within="0.1%"), skips={("c", "fail")})
    assert not unsure.certified and not misses(unsure, rates(truth, verdicts))


def test_a_judge_that_always_passes_is_shown_up_as_a_column_of_classes():
    truth = GRADES[(np.arange(1000) % 5 > 0) * 1]
    given = {"judge": ["pass"] * 1000, "other": truth}
    result = tiebreak.estimate(given, "judge", classes=GRADES, check_judge=True, seed=0).run(truth.take, 50)
    assert result.false_passes[0] >= 0.8 and result.false_fails[0] == 0 and result.favours == {}
    assert result.errors[1] > result.errors_of_commonest[0]
    with pytest.raises(TiebreakError, match="out of order"):
        tiebreak.estimate(given, "judge", classes=GRADES[::-1], check_judge=True)


def test_a_study_hands_on_its_order_and_the_grades_that_people_gave():
    truth, verdicts = judged()
    outputs, guess = tables(truth, verdicts)
    graded(first := tiebreak.select(outputs, grades=GRADES, guess=guess, seed=0), budget=600)
    second = tiebreak.estimate(first, check_judge=True)
    assert claim_of(second).key == claim_of(first).key and second.labels == first.labels
    assert second.result().half_width < 0.25
    assert not misses(result := graded(second), rates(truth, verdicts))
    assert result.labels_used < graded(check(truth, verdicts)).labels_used

    by_program = tiebreak.select(outputs, grades=GRADES, guess=guess, seed=0)
    by_program.run(lambda rows: ["pass"] * len(rows), budget=9)
    assert tiebreak.estimate(by_program, check_judge=True).labels == {}
    with pytest.raises(TiebreakError, match="had the judge as its guess"):
        tiebreak.estimate(tiebreak.select(outputs, grades=GRADES), check_judge=True)


def test_a_study_hands_on_only_verdicts_that_were_given():
    outputs = {
        name: [f"same {n} fail" for n in range(50)] + [f"{name} {n} fail" for n in range(50)] for name in "ab"
    }
    grades, guess = ["fail", "partly", "pass"], {"a": ["pass"] * 90 + [None] * 10, "b": ["fail"] * 100}
    first = tiebreak.select(outputs, grades=grades, guess=guess)
    result = graded(tiebreak.estimate(first, within="0.1%", check_judge=True, scope="pool"))
    assert np.allclose(result.errors, 90 / 190) and "leaves out 10 outputs" in result.statement
    with pytest.raises(TiebreakError, match="on that scale"):
        tiebreak.estimate(
            tiebreak.select(outputs, grades=grades, guess={"a": range(100), "b": range(100)}),
            check_judge=True,
        )


def test_a_judge_that_only_slips_at_random_favours_no_weak_model():
    random = np.random.default_rng(0)
    truth = random.random((2, 800)) < np.array([[0.3], [0.9]])
    result = graded(check(truth, truth ^ (random.random(truth.shape) < 0.2), within="5%"))
    assert "not shown to favour any model" in result.statement


@pytest.mark.usefixtures("coarse_grids")
def test_the_command_reads_a_column_or_asks_a_judge_and_reports_its_reasons(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth, verdicts = judged(60)
    outputs, guess = tables(truth, verdicts)
    lines = [
        {
            "id": n,
            "question": f"Why {n}?",
            "model": name,
            "output": text,
            "gold": text.split()[-1],
            "verdict": guess[name][n],
            "reason": f"<i>{name}{n}",
        }
        for name, own in outputs.items()
        for n, text in enumerate(own)
    ]
    write_csv("runs.csv", lines)
    given = ("runs.csv", "--grades", "fail,pass", "--check-judge", "--scope", "pool")
    result = result_of(
        "estimate", *given, "--guess", "verdict", "--truth", "gold", "--study", "kept.tiebreak"
    )
    assert result["disagreements"][0]["reason"].startswith("<i>")
    run("report", "kept.tiebreak", "-o", "page.html")
    assert "&lt;i&gt;" in Path("page.html").read_text("utf-8")
    assert "rarer grade" in run("plan", *given, "--guess", "verdict").stdout
    assert "--guess" in refusal("estimate", *given)
    assert "trusted" in refusal("estimate", *given, "--guess", "verdict", "--trust-judge")

    Path("rubric.md").write_text("Is it right?", "utf-8")
    with MockLLM(judge=lambda model, row: "pass") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        run("estimate", *given, "--judge", "m", "--rubric", "rubric.md", "--model", "a")
    result = graded(tiebreak.load("runs.tiebreak"))
    assert (
        result.false_passes[1] == 1
        and result.disagreements[0]["reason"] == "Because."
        and len(server.requests) == 60
    )


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("is_broken", [False, True])
@pytest.mark.usefixtures("coarse_grids")
def test_limits_seldom_miss_unless_the_doubtful_items_come_first(monkeypatch, scope, is_broken):
    source = judged(100_000, leniency=(0.2, 0.4))

    def case(seed):
        nonlocal table
        table = judged(200, seed, (0.2, 0.4))
        result = graded(check(*table, seed, scope=scope, delta=0.2, within="1%"), budget=200)
        return misses(result, rates(*(table if scope == "pool" else source)))

    def order(self, *arguments, real=Source.order):
        found = real(self, *arguments)
        return replace(found, items=found.items[table[1].sum(axis=0)[found.items].argsort(kind="stable")])

    table = None
    if is_broken:
        monkeypatch.setattr(Source, "order", order)
    assert fails_too_often(case, 25, 0.2) == is_broken

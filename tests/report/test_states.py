"""What the report, `status` and the notebook card say in each state, against the study's export."""

import re

import numpy as np
import pytest
from graded import graded_study
from pools import noisy_models, noisy_scores
from saved_studies import start

import tiebreak
from tiebreak.report.study import study_page

PREDICTIONS, TRUTH = noisy_models()
SCORES, FLAGS = noisy_scores()
ON_THESE_ROWS = {"scope": "pool", "seed": 0}
JOBS = {
    **{
        job: lambda job=job, **more: start(job, None, **more)
        for job in ("select", "loss", "threshold", "train")
    },
    "grades": graded_study,
    "gate": lambda **more: (tiebreak.gate(PREDICTIONS, 1, 0, **ON_THESE_ROWS | more), TRUTH),
    "estimate": lambda **more: (tiebreak.estimate(PREDICTIONS, 0, 0.06, **ON_THESE_ROWS | more), TRUTH),
    "precision": lambda **more: (tiebreak.threshold(SCORES, precision=0.7, **ON_THESE_ROWS | more), FLAGS),
    "recall": lambda **more: (tiebreak.threshold(SCORES, recall=0.8, **ON_THESE_ROWS | more), FLAGS),
}
STATES = [
    *((job, state) for job in JOBS for state in ("blank", "running", "budget", "certified")),
    *((job, state) for job in JOBS if job != "train" for state in ("conditional", "exhausted")),
    ("gate", "failed"),
    ("precision", "failed"),
]
OPTIONS = {"budget": {"budget": 3}, "exhausted": {"scope": "population", "delta": 1e-30}}


@pytest.fixture(autouse=True)
def quick_pages(monkeypatch):
    monkeypatch.setattr("tiebreak.study.record._REPLAY_POINTS", 1)
    monkeypatch.setattr("tiebreak.report.figures._drawing", lambda *_: "chart")


def rehearsed(job, state):
    study, truth = JOBS[job](**OPTIONS.get(state, {}))
    if state == "failed":
        truth = PREDICTIONS[:, 1] if job == "gate" else 0 * truth
    if state == "conditional":
        truth = np.where(np.arange(len(truth)) % 2, tiebreak.SKIP, truth.astype(object))
    if state == "running":
        study.tell(rows := study.ask(3), truth[rows], by="rehearsal")
    elif state != "blank":
        study.run(lambda rows: truth[rows], batch=100, by="rehearsal")
    return study


def words(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


@pytest.mark.parametrize(("job", "state"), STATES)
def test_each_states_sentences_are_true_of_its_export(job, state):
    study = rehearsed(job, state)
    result, export, html = study.result(), study.export().to_pydict(), study_page(study.verify())
    page, card = words(html), words(result._repr_html_())
    filled = export.get("source", []).count("model")
    given = sum(label is not None for label in export["label"]) - filled

    assert result.status == ("running" if state == "blank" else state)
    assert all(f"{result.label_noun.capitalize()}s used {given:,} " in text for text in (page, card))
    assert ("Certified" in page) == ("Certified" in card) == ("Proved" in page) == result.certified
    assert result.certified or not re.search(r'badge good">(?!\d+<)', html)  # but for a gate's examples
    assert ("This was a rehearsal" in page) == ("no result to act on" not in page) == bool(given)
    assert not re.search(
        r"\b(by you|you have|your labels|leads,|leader|100% confidence)", page + card, re.IGNORECASE
    )
    if not given and job not in ("gate", "estimate"):
        assert not re.search("give or take|flags|model &#x27;|against (fair|m0)", page + card)
    if job in ("select", "loss", "grades", "threshold") and state in ("running", "budget", "exhausted"):
        assert all(
            result.measure.says_nothing != (f"is at most {result.measure.bound_text} " in text)
            for text in (page, card)
        )
    if job == "train" and given:
        rest = result.rows - given
        # A report fits nothing, but once the budget is spent an export does.
        other = {"running": "no label", "budget": "fits a model"}.get(state, "the model's labels")
        assert f"given labels for {given} rows" in page
        assert f"{other} for the other {rest}" in page
        assert filled == (0 if state == "running" else rest)
        assert ("no model has labelled" in card) == (not filled)


@pytest.mark.parametrize("wrong", [0, 3])
def test_it_says_when_the_labels_favour_another_model_than_the_one_being_tested(wrong):
    predictions, _ = noisy_models(errors=(0.02, 0.2, 0.2, 0.3, 0.3), classes=2)
    study = tiebreak.select(predictions, seed=0, favourite=0)
    rows = np.flatnonzero((predictions[:, :4] != predictions[:, 4:]).all(axis=1))[:3]
    study.tell(rows, predictions[rows, 4 if wrong else 0])
    result = study.result()
    assert result.best == 0
    for text in (str(result), words(study_page(study.verify())), words(result._repr_html_())):
        assert ("did better than 0 on 3 rows and worse on 0" in text) == bool(wrong)

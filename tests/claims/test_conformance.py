"""What every job must do. A new one needs only a line in `STARTERS`."""

import html
import json
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from commands import read_csv, result_of, run, write_csv
from graded import graded_outputs, graded_study
from pools import noisy_models, noisy_scores
from preferred import preferred_study
from saved_studies import alter, fact, start
from sklearn.tree import DecisionTreeClassifier
from starlette.testclient import TestClient
from toy_job import census

import tiebreak
from tiebreak import TiebreakError, VerificationError, registry
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.app import make_app
from tiebreak.labelling.web.guard import Access
from tiebreak.labelling.web.views import Views
from tiebreak.study.loop import claim_of


def start_census(path, **options):
    truth = np.array(["spam" if row % 9 == 0 else "ham" for row in range(100)])
    return census([f"message {row}" for row in range(100)], seed=0, path=path, **options), truth


PREDICTIONS, TRUTH = noisy_models()
SCORES, FLAGS = noisy_scores()
MOST_ROUNDS = 30

pytestmark = pytest.mark.usefixtures("coarse_grids")


def starter(job, truth, *given, **fixed):
    return lambda path, **options: (job(*given, seed=0, path=path, **fixed, **options), truth)


STARTERS = {
    **{name: partial(start, name) for name in ("select", "threshold", "loss")},
    "train": partial(start, "train", estimator=DecisionTreeClassifier()),
    "grades": graded_study,
    "range of grades": partial(graded_study, grade_range=(0, 1), guess=graded_outputs()[1]),
    "side by side": partial(preferred_study, guess=graded_outputs()[1]),
    "gate side by side": partial(preferred_study, job="gate"),
    "guess": partial(start, "select", guess=TRUTH),
    "prices": partial(start, "select", prices={"fair": 2, "good": 9, "poor": 1}),
    "gate": starter(
        tiebreak.gate, TRUTH, PREDICTIONS, 1, 0, -0.02, segments=np.arange(400) % 2, scope="pool"
    ),
    "estimate": starter(tiebreak.estimate, TRUTH, PREDICTIONS, 0, 0.06, scope="pool"),
    "precision": starter(tiebreak.threshold, FLAGS, SCORES, precision=0.7, scope="pool"),
    "recall": starter(tiebreak.threshold, FLAGS, SCORES, recall=0.8, scope="pool"),
    "gate for new rows": starter(tiebreak.gate, TRUTH, PREDICTIONS, 1, 0, 0.02),
    "estimate for new rows": starter(tiebreak.estimate, TRUTH, PREDICTIONS, 0, 0.08),
    "precision for new rows": starter(tiebreak.threshold, FLAGS, SCORES, precision=0.6, tolerance=0.4),
    "floor": starter(tiebreak.estimate, TRUTH, PREDICTIONS, 0, at_least=0.6),
    "judge": starter(
        tiebreak.estimate,
        FLAGS,
        {"judge": (np.median(SCORES) < SCORES) * 1},
        None,
        0.15,
        check_judge=True,
        scope="pool",
    ),
    "gate on recall": starter(tiebreak.gate, TRUTH, PREDICTIONS, 1, 0, 0.1, metric=f"recall:{TRUTH[0]}"),
    "gate on macro-F1": starter(tiebreak.gate, TRUTH, PREDICTIONS, 1, 0, metric="macro-f1", scope="pool"),
    "macro-F1": starter(tiebreak.estimate, TRUTH, PREDICTIONS, 0, 0.1, metric="macro-f1", guess=TRUTH),
    "floor on F1": starter(tiebreak.estimate, TRUTH, PREDICTIONS, 0, at_least=0.6, metric=f"f1:{TRUTH[0]}"),
    "census": start_census,
}
# These differ from another only in what they compute, which a sheet and the page do not see.
VARIANTS = {
    *("guess", "recall", "gate side by side", "gate on macro-F1", "floor on F1"),
    *("gate", "estimate", "precision"),
}
each_way_to_label = pytest.mark.parametrize(
    "begin", [name for name in STARTERS if name not in VARIANTS], indirect=True
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "study.tiebreak"


@pytest.fixture(params=STARTERS)
def begin(request):
    return STARTERS[request.param]


def finish(study, truth):
    return study.run(lambda rows: truth[rows], batch=80)


def until(certified):
    for _ in range(MOST_ROUNDS):
        if certified():
            return
        yield
    pytest.fail(f"It is not certified after {MOST_ROUNDS} rounds.")


def test_every_job_is_in_this_suite():
    assert {begin(None)[0].job for begin in STARTERS.values()} >= {entry.job for entry in registry.CLAIMS}


def test_asking_changes_nothing_and_passes_over_held_rows(begin):
    study, _ = begin(None)
    rows = study.ask(6)
    assert len(set(rows)) == 6
    assert study.ask(6) == rows
    assert not set(study.ask(6, exclude=rows)) & set(rows)


def test_a_reloaded_study_is_where_it_was(begin, path):
    study, truth = begin(path, known={3: tiebreak.SKIP})
    for _ in until(lambda: study.result().certified):
        rows = study.ask(60 + 2 * len(study.labels))
        assert not set(rows) & set(study.labels)
        study.tell(rows[::-1], truth[rows[::-1]])
        again = tiebreak.load(path)
        assert (again.history(), again.result(), again.ask(9)) == (
            study.history(),
            study.result(),
            study.ask(9),
        )
    assert study.ask() == []


def test_each_result_is_strict_json_and_a_new_budget_lets_it_go_on(begin):
    study, truth = begin(None, budget=3)
    kind, first = claim_of(study), study.result()
    assert (finish(study, truth).status, study.labels_used) == ("budget", 3)
    study.retarget(budget=1000)
    last = finish(study, truth)
    assert last.certified
    for result in (first, last):
        fields, measure = json.loads(json.dumps(result.to_dict(), allow_nan=False)), result.measure
        assert (fields[kind.bound_field], fields[kind.target_field]) == (measure.bound, measure.target)
        assert set(kind.certificate_fields) <= result.certificate().keys()
        assert result.certified == measure.is_met == str(result).startswith("Certified")
        assert result.blank or measure.bound_text.lstrip("-") in result._repr_html_()  # as a lead


def test_a_refused_batch_changes_nothing(begin):
    study, truth = begin(None)
    with pytest.raises(TiebreakError):
        study.tell([0, 1], [truth[0], ""])
    assert study.history() == []


def test_a_certificate_verifies_and_has_a_report_until_it_is_altered_or_its_labels_withdrawn(begin, path):
    study, truth = begin(path)
    assert not study.verify()
    result, checked = finish(study, truth), study.verify()
    assert checked.claimed.certificate() == result.certificate() == fact(path, "claim")
    assert run("verify", path).stdout == f"{checked}\n"

    study.report("page.html")
    page = html.unescape(Path("page.html").read_text(encoding="utf-8"))
    assert result.statement in page
    assert checked.record_digest in page
    assert "<svg" in page

    alter(Path(shutil.copy(path, "altered")), "claim", **{claim_of(study).bound_field: -0.5})
    with pytest.raises(VerificationError):
        tiebreak.load("altered").verify()

    study.withdraw(list(study.labels))
    assert not study.result().certified
    assert not study.verify()


@each_way_to_label
def test_the_commands_finish_it_by_sheets(begin, path):
    study, truth = begin(path)
    by_id = dict(zip(study.ids, truth, strict=True))
    results = [result_of("status", path)]
    for _ in until(lambda: results[-1]["certified"]):
        run("ask", path, "-n", 120 + study.labels_used, "-o", "todo.csv")
        write_csv("todo.csv", [line | {"label": by_id[line["id"]]} for line in read_csv("todo.csv")])
        results.append(result_of("tell", path, "todo.csv"))
    run("export", path, "-o", "labels.csv")
    assert {line["id"] for line in read_csv("labels.csv")} >= set(study.ids[list(study.labels)])
    assert result_of("continue", path, "--budget", 0)["certified"]


@each_way_to_label
def test_the_labelling_page_finishes_it(begin):
    study, truth = begin(None)
    app = make_app(Session(study), Access("127.0.0.1"), images=None, by=None, next_steps=lambda _: [])
    client = TestClient(app, "http://127.0.0.1")
    page = html.unescape(client.get("/").text)
    assert study.result().gauge.gauge in page
    assert f"{claim_of(study).hidden} are hidden" in page

    def post(action, **body):
        response = client.post(
            f"/api/{action}", json={"study": re.search('data-study="(.*?)"', page)[1], "seat": "a"} | body
        )
        assert response.status_code == 200, response.text
        return response.json()

    handles = Views(Session(study), None, list).rows.handles
    finish(study, truth)
    while study.result().certified:  # the page is to give the last few labels
        study.withdraw(list(study.labels)[-15:])
    while hand := (view := post("deal"))["hand"]:
        for card in hand:
            post("answer", row=card["row"], label=str(truth[handles.row(card["row"])]))
    assert view["result"]["headline"] == study.result().headline
    assert post("progress")["labels_left"] == 0

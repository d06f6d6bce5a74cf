import re
from html.parser import HTMLParser

import numpy as np
import pytest
from commands import exit_for, refusal, run
from saved_studies import FirstColumn, alter, finished, start

import tiebreak
from tiebreak.hypotheses import Thresholds
from tiebreak.report import figures

TRICKS = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "{{ 7 * 7 }} &amp; $\\frac{$",
    "=HYPERLINK(../../secret)",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self._pieces = [], [], []
        self.feed(re.sub("<style>.*?</style>", "", html, count=1, flags=re.DOTALL))
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self._pieces.append(data)

    def is_inert(self):
        """No script, and no reference to anything outside the page."""
        links = [value for name, value in self.attributes if name.endswith(("src", "href"))]
        handlers = [name for name, _ in self.attributes if name.startswith("on")]
        outside = [link for link in links if not link.startswith("#")]
        return not (handlers or outside or {"script", "img", "link"} & set(self.tags))


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tiebreak.study.record._REPLAY_POINTS", 4)
    return tmp_path / "study.tiebreak"


def report(path):
    run("report", path)
    return Page(path.with_suffix(".html").read_text("utf-8"))


def test_the_page_has_the_claim_its_provenance_and_what_verify_prints(path):
    study, truth = start("select", path, seed=424242, ids=[f"row-{n}" for n in range(400)], known={0: 1})
    first, second = study.ask(2)
    study.tell([first, second], [tiebreak.SKIP, truth[second]], by="ana")
    study.tell(first, truth[first], replace=True, by="ben")
    study.withdraw(second, by="ben")
    result = study.run(lambda rows: truth[rows], batch=10)
    before, page = path.read_bytes(), report(path)

    digests = re.findall("[0-9a-f]{64}", run("verify", path).stdout)
    expected = [
        "good is the best of 3 models, give or take 5 points of accuracy",
        result.statement,
        "The proved ranges hold together with 90% confidence",
        "1 known label",
        "ana 1 1 0 0",
        "ben 0 0 1 1",
        f"row-{first} can't tell {truth[first]} ben",
        f"row-{second} {truth[second]} withdrawn ben",
        "Seed 424242",
        f"Input digest {digests[0]} Record digest {digests[1]}",
        "tiebreak verify study.tiebreak",
    ]
    assert [text for text in expected if text not in page.text] == []
    assert ("data-heading", "Gap (proved)") in page.attributes
    assert page.is_inert()
    assert path.read_bytes() == before


def test_a_threshold_page_marks_its_curve_as_an_estimate_and_is_the_same_each_time(path):
    finished("threshold", path, fn_cost=2)
    page, first = report(path), path.with_suffix(".html").read_bytes()
    assert "is the best cut, give or take 0.1 per row in cost" in page.text
    assert "Rough estimate, with no guarantee" in page.text
    assert page.tags.count("svg") == 6
    report(path)
    assert path.with_suffix(".html").read_bytes() == first


def test_a_train_page_shows_the_audits_and_classes_without_fitting_anything(path, monkeypatch):
    result = finished("train", path)[0].result()
    monkeypatch.setattr("tiebreak.training.claim.TrainClaim.guess", None)
    text, audit = report(path).text, result.audits[-1]
    assert "All 400 rows are labelled, and at most 10% are wrong" in text
    assert f"passed {audit['labels_before']} {audit['sample']} {audit['read']} {audit['wrong']}" in text
    assert all(
        f"{name} {count} {result.model_counts[name]}" in text for name, count in result.human_counts.items()
    )


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize(
    ("job", "method"),
    [
        ("loss", "betting"),
        *((job, m) for job in ("select", "threshold") for m in ("random", "a2", "dhm", "cal", "passive")),
    ],
)
def test_every_method_and_scope_has_a_page_and_verifies(path, monkeypatch, job, method, scope):
    monkeypatch.setattr(figures, "_drawing", lambda *_: "chart")  # drawing is most of a page's time
    result = finished(job, path, method=method, scope=scope)[0].result()
    text = report(path).text
    assert result.statement in text
    assert ("One candidate is never wrong" in text) == (method == "cal")
    assert "are a random sample from a source that stays the same" in text
    assert ("Only what is said of new rows assumes" in text) == (scope == "pool")
    assert run("verify", path, code=exit_for(result.status)).stdout.startswith(
        "Verified" if result.certified else "There is no certificate"
    )


@pytest.mark.parametrize(
    ("job", "options", "words"),
    [
        ("select", {"budget": 0}, "No labels yet to choose between 3 models"),
        ("threshold", {"budget": 0}, "No labels yet to place a cut"),
        ("train", {"budget": 0}, "No labels yet for 400 rows"),
        ("train", {"budget": 25}, "of the 400 labels could be wrong"),
        ("threshold", {"budget": 1}, "Not certified: budget spent"),
        ("select", {"scope": "population", "epsilon": 1e-4, "delta": 1e-30}, "Not certified: too few rows"),
    ],
)
def test_an_unfinished_study_is_never_shown_as_certified(path, job, options, words):
    finished(job, path, **options)
    text = report(path).text
    assert words in text
    assert "Certified" not in text


def test_one_model_one_row_and_equal_scores_have_pages(path):
    tiebreak.select([[1]], path=path).tell(0, 1)
    assert "Model 0 is the best of 1 model" in report(path).text
    path.unlink()
    tiebreak.threshold([0.5] * 30, path=path).run(lambda rows: [1] * len(rows), batch=30)
    assert "Flagging every row is the best cut" in report(path).text


@pytest.mark.parametrize(("job", "bound"), [("select", "gap_bound"), ("train", "error_bound")])
def test_the_replay_gives_the_bounds_that_the_study_showed_on_its_way(path, monkeypatch, job, bound):
    study, truth = start(job, path)
    shown = {0: getattr(study.result(), bound)}
    monkeypatch.undo()
    while rows := study.ask(1):
        study.tell(rows, truth[rows])
        shown[study.labels_used] = getattr(study.result(), bound)
    points = tiebreak.load(path).verify().record.replay()
    assert len(points) > 10
    assert points == [(used, shown[used]) for used, _ in points]


@pytest.mark.parametrize("job", ["select", "threshold", "train"])
def test_markup_in_names_stays_text(path, job):
    path = path.with_name("<i onclick=x>&lt;.tiebreak")
    options = {"classes": TRICKS[:2], "ids": TRICKS, "path": path, "seed": 0}
    if job == "select":
        study = tiebreak.select({name: np.roll(TRICKS, n) for n, name in enumerate(TRICKS)}, **options)
    elif job == "threshold":
        study = tiebreak.threshold([1, 2, 3, 4], **options)
    else:
        study = tiebreak.train(np.zeros((4, 1)), estimator=FirstColumn(), **options)
    study.tell(range(4), [TRICKS[0]] * 4, by=TRICKS[2])
    study.tell(range(4), [TRICKS[1]] * 4, by=TRICKS[3], replace=True)
    page, card = report(path), Page(study.result()._repr_html_())
    assert page.is_inert()
    assert all(trick in page.text for trick in [*TRICKS, path.name])
    assert card.is_inert()
    assert str(study.result().statement) in card.text


def test_no_page_is_written_for_a_claim_that_does_not_follow(path):
    finished("select", path)
    alter(path, "claim", best="poor")
    assert "NOT verified" in run("report", path, code=1).stdout
    assert not path.with_suffix(".html").exists()


def test_a_page_never_replaces_a_study_or_a_table(path):
    start("select", path)
    assert "never overwritten" in refusal("report", path, "-o", path)
    assert ".html" in refusal("report", path, "-o", "pool.csv")
    assert "Cannot write" in refusal("report", path, "-o", "nowhere/report.html")


def test_a_streams_result_has_a_notebook_card():
    rng = np.random.default_rng(0)
    result = tiebreak.learn(Thresholds(), rng.random, lambda x: np.where(x > 0.5, 1, -1), "cal", 0.05, seed=0)
    text = Page(result._repr_html_()).text
    assert text.startswith("Certified Gap at most")
    assert f"Labels used {result.labels_used}" in text

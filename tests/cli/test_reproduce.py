import re

from commands import refusal, run

from tiebreak.reproduce import page
from tiebreak.reproduce.findings import Finding, Section


def test_the_quick_size_runs_every_experiment_and_observes_every_prediction(tmp_path):
    result = run("reproduce", "-o", tmp_path / "new" / "folder", "--quick")
    html = (tmp_path / "new" / "folder" / "reproduce.html").read_text(encoding="utf-8")
    assert re.match(r"(\d\d) of \1 predictions were observed", result.stdout), result.stdout
    assert len(result.stderr.splitlines()) >= len(page.EXPERIMENTS) == html.count("<h2>")
    assert html.count('<svg class="chart wide"') == html.count('<svg class="chart narrow"') == 9
    assert "quick size" in html and "not observed" not in html and "<script" not in html


def test_a_prediction_that_fails_is_shown_as_such(tmp_path, monkeypatch):
    checks = [Finding("Lemma", "It holds.", "1 of 1", True), Finding("Guess", "x < y.", "0 of 1", False)]
    monkeypatch.setattr(page, "EXPERIMENTS", [lambda lab: Section("Title", "", [], [], [], checks)])
    assert "Not observed (Guess): x < y." in run("reproduce", "-o", tmp_path).stdout
    html = (tmp_path / "reproduce.html").read_text(encoding="utf-8")
    assert "1 of 2 predictions" in html and ">not observed<" in html and "x &lt; y." in html


def test_a_bad_folder_is_refused_before_any_run(tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot make the folder" in refusal("reproduce", "-o", tmp_path / "file")

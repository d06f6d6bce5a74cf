"""A candidate that no longer finds a rare class."""

import numpy as np
import pytest

import tiebreak
from tiebreak import SKIP, TiebreakError

ROWS = np.arange(10_000)


def flags(rows):
    return np.where(np.isin(ROWS, rows), "fraud", "fine")


def decided(old, new, truth, **options):
    study = tiebreak.gate({"old": flags(old), "new": flags(new)}, "old", "new", **{"margin": 0.02} | options)
    return study, study.run(flags(truth).take)


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_classifier_that_never_flags_fails_by_name(scope, tmp_path):
    study, result = decided(range(30), [], range(25), scope=scope)
    assert (result.decision, result.lost_classes, result.failed_in) == ("fail", ["fraud"], [])
    assert "has lost the class 'fraud'" in result.statement and result.labels_used < 5
    study.report(tmp_path / "report.html")
    assert "it has lost the class fraud" in (tmp_path / "report.html").read_text()
    assert decided(range(30), [], range(25), scope=scope, class_margin="100%")[1].certified


def test_one_that_only_drops_false_alarms_passes():
    study, result = decided(range(300), range(200), range(200))
    assert result.certified and "finds at least 90% as many" in result.statement and study.verify()
    assert result.classes[0]["labelled"] < 60


@pytest.mark.parametrize(
    ("found", "margin", "decision"), [(90, None, "pass"), (89, None, "fail"), (70, "30%", "pass")]
)
def test_the_limit_is_exact(found, margin, decision):
    assert (
        decided(range(140), range(found), range(100), class_margin=margin, delta=1e-6)[1].decision == decision
    )


def test_a_drop_that_chance_could_give_is_not_checked():
    result = decided(range(20), range(8, 24), range(20))[1]
    assert result.certified and result.classes == ()


def test_cant_tell_helps_neither_way_and_known_labels_count():
    models = {"old": flags(range(30)), "new": flags([])}
    result = tiebreak.gate(models, "old", "new", 0.02).run(lambda rows: [SKIP] * len(rows), 10)
    assert (result.status, result.classes[0]["decision"]) == ("conditional", "undecided")
    assert tiebreak.gate(models, "old", "new", known={3: "fraud"}).result().lost_classes == ["fraud"]


def test_an_open_class_is_not_blamed_on_the_margin(tmp_path):
    models = {"old": flags(range(30)), "new": flags([])}
    study = tiebreak.gate(models, "old", "new", 0.02, scope="pool")
    statement = study.run(lambda rows: [SKIP] * len(rows), 10).statement
    assert "within the margin, but it may have lost 'fraud'" in statement and "only shown" not in statement
    study.report(tmp_path / "report.html")
    assert "What is undecided is whether it has lost a class" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "options", [{"class_margin": 10}, {"class_margin": "lots"}, {"class_margin": 0.1, "grades": "ab"}]
)
def test_a_bad_margin_is_refused(options):
    with pytest.raises(TiebreakError, match="class_margin"):
        decided([1], [2], [], **options)

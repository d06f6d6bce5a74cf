"""Real study files from every format version. They are never regenerated: each must open whole for ever.

Together they depend on the constants behind the evidence, so a failure here means that a user's study has
changed its meaning. Which row is asked next, which candidate leads and how `train` plans are free to change.
saved/save.py writes the files. Only the public interface is used here, so that the internals can move.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from commands import exit_for, run

import tiebreak

SAVED = sorted(Path(__file__).with_name("saved").glob("*.tiebreak"))
SETTLED_FIELDS = ("job", "labels_used", "cant_tell", "rows", "delta", "seed", "epsilon", "scope", "method")
VERDICTS = {"certified": "Verified", "failed": "Recomputed the failure"}


@pytest.fixture(params=SAVED, ids=lambda path: path.stem)
def saved(request, tmp_path):
    """A copy of the file, and what the release that saved it found in it."""
    expected = json.loads(request.param.with_suffix(".json").read_text())
    return shutil.copy(request.param, tmp_path), expected


def verdict(printed):
    return next((words for words in VERDICTS.values() if words in printed), None)


def history(expected):
    return [
        (row, tiebreak.SKIP if label == "?" else label, by, at)
        for by, at, lines in expected["history"]
        for row, label in lines
    ]


def test_a_saved_study_opens_whole_verifies_and_can_be_continued(saved):
    path, expected = saved
    study = tiebreak.load(path)
    check_labels_and_claim(study, expected)
    check_digests(path, expected["result"].get("status") or study.result().status, expected)
    check_continuing(study, expected)


def check_labels_and_claim(study, expected):
    assert [tuple(line) for line in study.history()] == history(expected)
    latest = {row: label for row, label, _, _ in history(expected)}
    assert study.labels == {row: label for row, label in latest.items() if label is not None}
    assert study.classes == expected["classes"]

    result, pinned = study.result(), expected["result"]
    went_on = [warning for warning in result.warnings if "earlier release's test" in warning]
    if expected["leader"]:  # an unfinished study, whose bound is now by today's test
        pinned = {name: value for name, value in pinned.items() if name in SETTLED_FIELDS}
    assert len(went_on) == bool(expected["leader"])
    found = result.to_dict()
    assert {name: found[name] for name in pinned} == pinned


def check_digests(path, status, expected):
    printed = run("verify", path, code=exit_for(status)).stdout
    assert verdict(printed) == VERDICTS.get(status)
    assert dict(re.findall(r"(Input|Record) digest +(\w+)", printed)) == expected["digests"]


def check_continuing(study, expected):
    """To its end, or to a smaller target if it is certified. The truth repeats down a long pool."""
    path, truth, before = study.path, expected["truth"], history(expected)
    study.retarget(expected["next_target"], budget=expected["result"]["rows"])
    result = study.run(lambda rows: [truth[row % len(truth)] for row in rows], batch=200)
    # Today's test holds a condition against the papers' methods: CAL's assumption, or one "can't tell".
    assumes = getattr(result, "method", "betting") not in ("betting", "random") and result.condition
    assert result.status == ("conditional" if assumes else expected["ends"])
    assert [tuple(line) for line in study.history()[: len(before)]] == before
    assert verdict(run("verify", path, code=exit_for(result.status)).stdout) == VERDICTS.get(result.status)

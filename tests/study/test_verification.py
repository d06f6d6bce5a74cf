import json
import shutil

import numpy as np
import pytest
from commands import refusal, run
from saved_studies import alter, fact, finished, put, sql, start

import tiebreak
from tiebreak.study.store import Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.tiebreak"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for job in ("select", "threshold", "train"):
        assert finished(job, folder / job)[0].result().certified
    return folder


@pytest.fixture(params=["select", "threshold", "train"])
def certified(request, originals, path):
    return shutil.copy(originals / request.param, path)


@pytest.fixture
def selected(originals, path):
    return shutil.copy(originals / "select", path)


def verified(path):
    output = run("verify", path).stdout
    assert output.startswith("Verified"), output
    return output


def reason(path):
    output = run("verify", path, code=1).stdout
    assert output.startswith("NOT verified")
    return output


def test_an_honest_certificate_verifies_and_the_file_is_left_alone(certified):
    before = certified.read_bytes()
    assert "Certified: " in verified(certified)
    assert certified.read_bytes() == before


def test_a_study_without_a_certificate_says_so_and_is_not_given_one(selected):
    sql(selected, "DELETE FROM facts WHERE name = 'claim'")
    sql(selected, "DELETE FROM blobs WHERE shelf = 'notes'")
    before = selected.read_bytes()
    assert "no certificate to check" in run("verify", selected).stdout
    assert selected.read_bytes() == before


@pytest.mark.parametrize("job", ["select", "threshold", "loss", "train"])
def test_a_claim_outlives_later_labels_corrections_and_new_targets(job, path):
    study, truth = finished(job, path, known={3: 1, 7: tiebreak.SKIP})
    spare = [row for row in range(len(truth)) if row not in study.labels][:5]
    study.tell(spare, truth[spare])
    assert "5 labels given since" in verified(path)
    study.withdraw(spare[0])
    study.tell([spare[1], 3], [tiebreak.SKIP, 0], replace=True)
    study.retarget(0.02)
    study.run(lambda rows: truth[rows], batch=40)
    verified(path)
    study.retarget(0.3)
    verified(path)


@pytest.mark.parametrize(
    "changes",
    [
        {"epsilon": 0.001},
        {"delta": 0.001},
        {"gap_bound": 1e-9},
        {"gap_bound": 0.9},
        {"gap_bound": "small"},
        {"scope": "population"},
        {"rows": 4_000_000},
        {"seed": 1},
        {"labels_used": 3},
        {"labels_used": 100_000},
        {"labels_used": None},
        {"certified": False},
        {"statement": "Certified: it is perfect."},
        {"endorsed": True},
    ],
    ids=str,
)
def test_an_altered_claim_fails(originals, path, changes):
    shutil.copy(originals / "threshold", path)
    alter(path, "claim", **changes)
    reason(path)


@pytest.mark.parametrize("best", ["poor", "nobody", ["good"]])
def test_another_winner_fails_even_if_the_notes_agree(selected, best):
    alter(selected, "claim", best=best)
    put(selected, "notes", "winner", np.array(2))
    assert repr(best) in reason(selected)


@pytest.mark.parametrize("cut", [0.99, "inf", "high"])
def test_another_cut_fails(originals, path, cut):
    shutil.copy(originals / "threshold", path)
    alter(path, "claim", cut=cut)
    reason(path)


def test_the_notes_have_no_say(selected):
    put(selected, "notes", "winner", np.array(2))
    assert "'good'" in verified(selected)


def test_a_stronger_claim_fails_even_if_the_settings_agree(certified):
    alter(certified, "claim", delta=1e-9)
    alter(certified, "settings", delta=1e-9)
    assert "do not prove" in reason(certified)


def test_a_claim_cannot_be_moved_onto_a_running_study(selected, tmp_path):
    running = tmp_path / "running.tiebreak"
    start("select", running)
    alter(running, "claim", **fact(selected, "claim") | {"labels_used": 0})
    assert "do not prove" in reason(running)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE answers SET label = CAST(label = '0' AS TEXT)",
        "UPDATE answers SET kind = 'skip', label = NULL",
        "UPDATE answers SET row = 399 - row",
        "UPDATE answers SET label = '\"typo\"' WHERE number = 1",
        "DELETE FROM answers WHERE number = 1",
        "INSERT INTO answers SELECT NULL, row, 'withdrawn', NULL, by, at FROM answers LIMIT 1",
        "UPDATE facts SET json = '[]' WHERE name = 'claim'",
    ],
)
def test_altered_labels_fail(certified, statement):
    sql(certified, statement)
    reason(certified)


def test_a_failure_is_still_there_after_the_study_has_been_opened(selected):
    sql(selected, "UPDATE answers SET kind = 'skip', label = NULL")
    run("status", selected)
    reason(selected)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("predicted", lambda predicted: (predicted + 1) % 3, "do not prove"),
        ("predicted", lambda predicted: predicted[1:], "one for each"),
        ("predicted", lambda predicted: predicted + 5, "not among the classes"),
        ("trained_rows", lambda rows: (rows + 1) % 400, "leaves out other rows"),
        ("audits", lambda audits: audits[:0], "do not prove"),
        ("audits", lambda audits: np.vstack((audits, audits)), "earlier one still stood"),
        # An earlier audit would have spent some of δ, and this one would have had another shuffle.
        ("audits", lambda audits: np.vstack(([20, 10, 10, 5], audits)), "do not prove"),
    ],
)
def test_an_altered_audit_fails(originals, path, name, change, words):
    shutil.copy(originals / "train", path)
    put(path, "notes", name, change(Store.open(path).get("notes", name)))
    assert words in reason(path)


def test_a_claim_to_a_smaller_error_or_a_larger_part_of_delta_fails(originals, path):
    audits = [audit | {"risk": 0.05} for audit in fact(originals / "train", "claim")["audits"]]
    for changes in ({"max_error": 0.01}, {"error_bound": 0.001}, {"audits": audits}):
        shutil.copy(originals / "train", path)
        alter(path, "claim", **changes)
        assert next(iter(changes)) in reason(path)


def test_a_class_that_turns_up_after_the_claim_leaves_it_standing(path):
    study, _ = finished("train", path)
    study.tell(max(set(range(400)) - set(study.labels)), "novel")
    assert "1 label given since" in verified(path)


def test_an_altered_known_label_fails(path):
    finished("select", path, known={3: 1})
    sql(path, "UPDATE answers SET label = '2' WHERE number = 1")
    assert "known at the start" in reason(path)


@pytest.mark.parametrize("name", ["predictions", "shown"])
def test_altered_data_fails_its_checksum_even_without_a_claim(path, name):
    start("select", path, shown={"text": ["a"] * 400})
    other = "(SELECT zstd FROM parts WHERE name = 'known_rows')"
    sql(path, f"UPDATE parts SET zstd = {other} WHERE name = ?", name)
    assert f"its {name} do not match their checksum" in reason(path)


def test_replaced_data_changes_the_input_digest_and_a_renamed_labeller_the_other(selected):
    *_, input_digest, record_digest = verified(selected).splitlines()
    sql(selected, "UPDATE answers SET by = 'someone else'")
    assert input_digest in verified(selected)
    assert record_digest not in verified(selected)
    put(selected, "data", "extra", np.zeros(1))
    assert input_digest not in verified(selected)


@pytest.mark.parametrize(
    "changes",
    [{"delta": 5}, {"rows": 399}, {"target": None}, {"job": "guess"}, {"options": []}, {"classes": [0]}],
    ids=str,
)
def test_impossible_settings_fail_without_a_traceback(selected, changes):
    alter(selected, "settings", **changes)
    reason(selected)


def test_evidence_about_the_pool_cannot_pass_for_the_source(selected):
    alter(selected, "settings", options=fact(selected, "settings")["options"] | {"scope": "source"})
    alter(selected, "claim", **tiebreak.load(selected).result().to_dict())
    assert "scope" in reason(selected)


@pytest.mark.parametrize("content", [None, b"", b"id,label\n1,a\n" * 50, json.dumps({}).encode()])
def test_a_file_that_is_no_study_exits_2(path, content):
    if content is not None:
        path.write_bytes(content)
    assert path.name in refusal("verify", path)

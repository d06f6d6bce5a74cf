"""label_studio_export.json was written by Label Studio 1.23.2: ten made-up tasks, annotated by its API."""

import json
from pathlib import Path

import pytest
from commands import refusal, run, write_csv

import tiebreak
from tiebreak import SKIP

STUDY = "pool.tiebreak"
EXPORT = Path(__file__).with_name("label_studio_export.json").read_text()
AGREED, SKIPPED_THEN_ANSWERED, RATED, EMPTY, DRAFT, PREDICTED, TAXONOMY, TEXT_AREA, NUMBER, SPAN = range(10)

pytestmark = pytest.mark.usefixtures("truth")


def task(number):
    return json.loads(EXPORT)[number]


def answer(number, name=None, **value):
    """That task's first result, with another field name or value."""
    result = task(number)["annotations"][0]["result"][0]
    return result | {"from_name": name or result["from_name"], "value": result["value"] | value}


def answered(row, *results):
    """A task for that row, with one annotation."""
    made = task(RATED) | {"data": {"id": f"{row:04}"}}
    made["annotations"][0]["result"] = results
    return made


def skip():
    made = task(SKIPPED_THEN_ANSWERED)
    del made["annotations"][1]
    return made


def export(*tasks):
    Path("export.json").write_text(json.dumps([task(t) if isinstance(t, int) else t for t in tasks]))
    return "export.json"


def labels():
    return tiebreak.load(STUDY).labels


def test_tasks_go_out_with_only_their_data_and_are_replaced_while_blank():
    for count in (3, 2):
        run("ask", STUDY, "-n", count, "-o", "tasks.json")
    tasks = json.loads(Path("tasks.json").read_text())
    assert [(list(each), list(each["data"])) for each in tasks] == [(["data"], ["id", "text"])] * 2


def test_the_field_called_label_is_read_and_its_authors_credited():
    agreed = task(AGREED)
    agreed["annotations"][1]["completed_by"] = {"id": 2, "email": "b@example.com"}  # as in a snapshot
    said = run("tell", STUDY, export(agreed, SKIPPED_THEN_ANSWERED, RATED, EMPTY, DRAFT, PREDICTED))
    assert [line[:3] for line in tiebreak.load(STUDY).history()] == [
        (AGREED, "spam", "Label Studio user 1, b@example.com"),
        (SKIPPED_THEN_ANSWERED, "ham", "Label Studio user 2"),
        (RATED, "ham", "Label Studio user 1"),
    ]
    assert "3 still empty" in said.stdout
    assert "passed over 'sure' (choices), 'note' (textarea), 'stars' (rating)" in said.stderr


@pytest.mark.parametrize("number", [TAXONOMY, TEXT_AREA])
def test_other_kinds_of_answer_are_read_and_kept_until_they_are_told(number):
    assert "does not have this label yet" in refusal("ask", STUDY, "-o", export(number))
    run("tell", STUDY, "export.json")
    assert labels() == {number: "spam"}
    run("ask", STUDY, "-o", "export.json")


@pytest.mark.parametrize(("number", "label"), [(NUMBER, "0"), (TAXONOMY, "bad > spam")])
def test_a_zero_and_a_whole_path_can_be_classes(number, label):
    tiebreak.load(STUDY).tell([], [], new_classes=[label])
    run("tell", STUDY, export(number))
    assert labels() == {number: label}


@pytest.mark.parametrize(
    "other",
    [
        answer(AGREED, "sure", choices=["no"]),
        answer(AGREED, "label", choices=["spam"], start=0, end=4),
        answer(TEXT_AREA),
        answer(NUMBER),
        answer(SPAN, "label"),
    ],
)
def test_the_labels_are_found_beside_another_field_which_is_not_overwritten(other):
    run("tell", STUDY, export(answered(0, other, answer(RATED, "verdict"))))
    assert labels() == {0: "ham"}
    assert "may hold answers" in refusal("ask", STUDY, "-o", "export.json")


def test_two_fields_that_could_hold_the_labels_are_refused_until_one_is_named():
    both = answered(0, answer(AGREED, "subject"), answer(RATED, "body"))
    assert "any of 'subject' (choices), 'body' (choices)" in refusal("tell", STUDY, export(both))
    run("tell", STUDY, export(answered(0, answer(AGREED, "subject"), answer(RATED, "label"))))
    assert labels() == {0: "ham"}


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([SPAN], "answers only in 'span' (labels)"),
        ([RATED, SPAN], "id '0009' (item 2) has only 'span' (labels)"),
        ([RATED, TEXT_AREA], "id '0007' (item 2) has only 'note' (textarea)"),
        ([answered(0, answer(RATED) | {"value": {"other": 1}})], "answers only in 'label' (choices)"),
        ([answered(0, answer(TAXONOMY, taxonomy=[[]]))], "not a Label Studio task"),
    ],
)
def test_an_answer_that_cannot_be_read_is_never_taken_for_none(tasks, message):
    before = Path(export(*tasks)).read_bytes()
    assert message in refusal("tell", STUDY, "export.json")
    assert message in refusal("ask", STUDY, "-o", "export.json")
    assert (labels(), Path("export.json").read_bytes()) == ({}, before)


@pytest.mark.parametrize("work", [DRAFT, {"data": {"id": "0001"}, "completions": [{"result": []}]}])
def test_work_outside_the_annotations_is_not_overwritten(work):
    assert "may hold answers" in refusal("ask", STUDY, "-o", export(work))


@pytest.mark.parametrize("later", [SKIPPED_THEN_ANSWERED, answered(1, answer(RATED))])
def test_a_skip_gives_way_to_an_answer_in_either_order(later):
    run("tell", STUDY, export(skip()))
    assert labels() == {1: SKIP}
    assert "1 corrected" in run("tell", STUDY, export(later, RATED)).stdout
    assert "1 told before" in run("tell", STUDY, export(skip())).stdout
    assert labels() == {1: "ham", 2: "ham"}


def test_an_answer_after_a_skip_lets_no_other_label_change():
    tiebreak.load(STUDY).tell([1, 2], [SKIP, "spam"])
    assert "already has the label 'spam'" in refusal("tell", STUDY, export(SKIPPED_THEN_ANSWERED, RATED))
    assert labels() == {1: SKIP, 2: "spam"}


def test_a_row_imported_twice_may_be_skipped_once():
    run("tell", STUDY, export(skip(), answered(1, answer(RATED))))
    assert labels() == {1: "ham"}


def test_disagreements_are_all_reported_and_none_is_picked():
    two_choices = answered(5, answer(AGREED, choices=["ham", "spam"]))
    message = refusal("tell", STUDY, export(RATED, AGREED, answered(0, answer(RATED)), two_choices))
    assert "disagree on 2 tasks: id '0000' (item 2)" in message
    assert "id '0005' (item 4)" in message
    assert labels() == {}


def test_annotations_that_disagree_can_be_kept_and_count_once_however_often_they_are_told():
    disputed = task(AGREED) | {"data": {"id": "0007"}}
    disputed["annotations"][1]["result"] = [answer(AGREED, choices=["ham"])]
    file = export(AGREED, SKIPPED_THEN_ANSWERED, RATED, disputed)
    assert "--keep-clashes" in refusal("tell", STUDY, file)
    said = run("tell", STUDY, file, "--keep-clashes").stdout
    assert "item 4, id '0007': 'ham' by Label Studio user 2, against 'spam' by Label Studio user 1" in said
    kept = tiebreak.load(STUDY).second_opinions()
    run("tell", STUDY, Path(file).rename("later.json"), "--keep-clashes", "--by", "Ann")
    study = tiebreak.load(STUDY)
    assert (study.labels[7], study.second_opinions()) == ("spam", kept)
    compared, disputes = study.verify().record.agreement()
    assert (compared, list(disputes)) == (2, [7])


def test_a_flat_export_is_refused_since_its_id_may_be_the_tasks():
    write_csv("flat.csv", [{"annotation_id": 1, "annotator": 1, "id": 1, "label": "ham"}])
    assert "Export as JSON" in refusal("tell", STUDY, "flat.csv")

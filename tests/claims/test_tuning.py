"""Earlier labels, on which a model may have been tuned, and the same gate run again."""

import re

import numpy as np
import pytest
from pools import noisy_models

import tiebreak
from tiebreak import StudyFileError, TiebreakError
from tiebreak.study.loop import claim_of

pytestmark = pytest.mark.filterwarnings("ignore::tiebreak.TiebreakWarning")
PREDICTIONS, TRUTH = noisy_models(rows=6000, errors=(0.15, 0.1, 0.1, 0.22))
TABLE = dict(zip(("old", "good", "next", "poor"), PREDICTIONS.T, strict=True))
TABLE |= {
    "text": np.array([f"Question number {row * row}, in full" for row in range(6000)]),
    "id": np.arange(6000),
}


def gate(candidate, rows=slice(3000), table=TABLE, **options):
    table = {name: own[rows] for name, own in table.items()}
    return tiebreak.gate(table, "old", candidate, **{"shown": ["text"], "ids": "id"} | options)


def finished(study, rows=slice(3000)):
    study.run(TRUTH[rows].take, 10)
    return study


def patched(study, name="poor"):
    return TABLE | {name: np.where(np.isin(TABLE["id"], list(study.labels)), TRUTH, TABLE[name])}


def test_a_later_gate_leaves_out_all_that_an_earlier_one_read_and_says_so():
    first = finished(gate("poor"))
    second = finished(gate("good", known=first))
    seen = claim_of(second).sample.seen
    assert set(first.labels) < set(seen) and len(seen) < 1500
    assert second.result().certified and f"leaves out the {len(seen):,}" in second.result().statement
    assert set(seen) < set(claim_of(gate("next", known=second)).sample.seen)


def test_a_patch_does_not_pass_and_fresh_rows_are_asked_for(tmp_path):
    first = gate("poor", rows := slice(300))
    first.tell(range(300), TRUTH[rows])
    first.export(tmp_path / "labels.csv")
    for known in (first, tmp_path / "labels.csv", first.labels):
        result = gate("poor", rows, patched(first), known=known).result()
        assert (result.status, result.pool_decision) == ("exhausted", "pass")
        assert "too few fresh rows" in result.statement and "--untuned" in result.statement
    assert finished(gate("poor", table=patched(first), known=first)).result().decision == "fail"


def test_known_labels_that_a_study_picked_leave_no_random_sample():
    first = finished(gate("poor"))
    assert claim_of(gate("poor", table=patched(first), known=first.labels)).sample.spent
    at_random = dict(enumerate(TRUTH[:400]))
    assert finished(gate("good", known=at_random)).result().certified


def test_rows_are_known_again_by_their_text():
    first = finished(gate("poor"))
    count = len(claim_of(gate("good", known=first)).sample.seen)
    backwards = TABLE | {"id": np.append(np.arange(3000)[::-1], range(3000, 6000))}
    assert len(claim_of(gate("good", table=backwards, known=first)).sample.seen) == count
    next_week = gate("good", slice(3000, None), TABLE | {"id": np.arange(6000) % 3000}, known=first)
    assert claim_of(next_week).sample.is_whole


def test_a_row_is_known_by_any_of_its_texts(tmp_path):
    def with_prompt(version, rows=slice(3000)):
        prompts = np.array([f"Version {version} of a long prompt for {text}" for text in TABLE["text"]])
        return {"table": TABLE | {"prompt": prompts}, "shown": ["text", "prompt"], "rows": rows}

    first = finished(gate("poor", **with_prompt(1)))
    assert set(first.labels) < set(claim_of(gate("good", known=first, **with_prompt(2))).sample.seen)
    first.export(tmp_path / "labels.csv")
    shifted = with_prompt(1, slice(1, 3000)) | {"ids": None}
    assert claim_of(gate("good", known=tmp_path / "labels.csv", **shifted)).sample.spent


def test_rows_that_were_away_for_a_while_are_still_known():
    first = finished(gate("poor"))
    between = finished(gate("good", elsewhere := slice(3000, None), known=first), elsewhere)
    assert set(first.labels) < set(claim_of(gate("next", known=between)).sample.seen)


def test_a_cluster_that_was_read_is_left_out_whole():
    table = TABLE | {"thread_id": np.arange(6000) // 4}
    first = finished(gate("poor", rows := slice(1002), table), rows)
    second = finished(gate("good", slice(None), table, known=first), slice(None))
    assert len(claim_of(second).sample.seen) == 1004 and second.result().certified and second.verify()


def test_declared_untuned_the_labels_count_in_full():
    first = gate("good")
    first.tell(asked := claim_of(first).order().items[:1500], TRUTH[asked])
    result = gate("next", known=first, untuned=True).result()
    assert result.certified and result.labels_used == 0 and "You declared" in result.statement
    undeclared = gate("next", known=first)
    assert not undeclared.result().certified
    undeclared.retarget(untuned=True)
    assert claim_of(undeclared).sample.is_whole and "You declared" in finished(undeclared).result().statement


def test_an_estimate_of_a_winner_reuses_the_labels_and_pays_for_the_choice():
    models = {name: TABLE[name] for name in ("old", "good", "next", "poor")}
    chosen = tiebreak.select(models, 0.03, seed=0)
    best = chosen.run(TRUTH.take, 10).best
    later, afresh = tiebreak.estimate(chosen, within=0.04), tiebreak.estimate(models, best, 0.04, seed=0)
    assert claim_of(later).sample.is_whole and claim_of(later).key == claim_of(chosen).key
    assert later.run(TRUTH.take, 10) and afresh.run(TRUTH.take, 10)
    assert len(later.labels) > 1.2 * len(afresh.labels)
    chosen.add_models({"patched": patched(chosen)["poor"]})
    assert set(chosen.labels) <= set(claim_of(tiebreak.estimate(chosen, "patched")).sample.seen)


def test_a_newcomers_lead_is_given_apart():
    study = tiebreak.select({name: TABLE[name][:1000] for name in ("old", "poor")}, 0.001, seed=0)
    study.tell(asked := study.ask(170), TRUTH[asked])
    study.add_models({"patched": patched(study)["poor"][:1000]})
    result = study.run(TRUTH.take, 10)
    before, rest = (
        float(each) for each in re.findall(r"(?:is|and) (-?[\d.]+)(?: to \S+)? points on", result.statement)
    )
    assert result.best == "patched" and "on the 170 rows labelled before it came" in result.statement
    assert before > 25 and rest < -2 and result.new_rows_bound > 0.05


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_an_untuned_newcomer_is_judged_on_the_labels_so_far(scope):
    def further_labels(untuned):
        study = tiebreak.select({name: TABLE[name] for name in ("old", "good")}, 0.01, scope=scope, seed=0)
        study.tell(asked := claim_of(study).order().items[:2500], TRUTH[asked])
        study.add_models({"poor": TABLE["poor"]}, untuned=untuned)
        result = study.run(TRUTH.take, 10)
        assert result.certified and study.verify() and ("You declared" in result.statement) == untuned
        return result.labels_used - 2500

    assert further_labels(True) == 0 < further_labels(False)


def test_the_same_gate_reads_the_same_rows_and_resumes(tmp_path):
    assert gate("poor").ask(20) == gate("poor").ask(20)
    first = finished(gate("poor", path=tmp_path / "first.tiebreak"))
    again = [
        gate("poor", path=first.path),
        gate("poor", known=first, seed=7),
        gate("poor", known=first.path, path=tmp_path / "second.tiebreak"),
    ]
    assert all(each.result() == first.result() and each.history() == first.history() for each in again)
    assert (
        first.result().decision == "fail" and tiebreak.load(again[2].path).verify().result.decision == "fail"
    )
    assert finished(gate("poor", known=first, margin=0.2)).result().certified
    assert first.result().margin == 0.005
    for other in (
        {"candidate": "good"},
        {"candidate": "poor", "delta": 0.1},
        {"candidate": "poor", "rows": slice(9)},
    ):
        with pytest.raises(StudyFileError, match="already exists"):
            gate(**other, path=first.path)


def test_a_changed_cell_makes_it_another_gate_and_another_order_does_not():
    def noted(note):
        return {"table": TABLE | {"note": np.array([note] * 6000)}, "shown": ["text", "note"]}

    first = finished(gate("poor", **noted("strict")))
    assert gate("poor", known=first, **noted("lenient")).labels_used == 0
    with pytest.raises(TiebreakError, match="another order"):
        gate("poor", slice(2999, None, -1), known=first, **noted("strict"))


@pytest.mark.parametrize("more", [{"rows": slice(3000)}, {"rows": slice(300), "delta": 0.1}])
def test_the_same_models_keep_their_rows_and_labels(more):
    first = finished(gate("good", slice(300), margin=0))
    again = gate("good", known=first, margin=0, **more)
    assert claim_of(again).sample.is_whole and claim_of(again).key == claim_of(first).key
    assert set(first.labels) <= set(claim_of(gate("next", known=again)).sample.seen)


def test_a_patched_model_does_not_get_its_rows_back_with_a_larger_table():
    first = finished(gate("poor", rows := slice(1000)), rows)
    second = finished(gate("poor", rows, table := patched(first), known=first), rows)
    third = gate("poor", table=table, known=second)
    assert claim_of(third).sample.seen.tolist() == claim_of(second).sample.seen.tolist() != []


def test_a_folder_keeps_every_gate(tmp_path):
    folder = tmp_path / "ci" / "gates"
    studies = [finished(gate(name, keep=folder)) for name in ("poor", "good", "poor", "next")]
    assert [each.path.name for each in studies] == [f"gate-000{number}.tiebreak" for number in (1, 2, 1, 3)]
    assert studies[2].result() == studies[0].result()
    assert studies[0].labels.keys() < studies[1].labels.keys() < studies[3].labels.keys()
    with pytest.raises(TiebreakError, match="keep names"):
        gate("good", keep=folder, path=tmp_path / "other.tiebreak")

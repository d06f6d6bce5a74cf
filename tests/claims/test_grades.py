from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from graded import graded_outputs, graded_study, grader
from hypothesis import given, settings
from hypothesis import strategies as st
from pools import model_gaps, noisy_models
from saved_studies import put

import tiebreak
from tiebreak import SKIP, TiebreakError, VerificationError
from tiebreak.scales import outputs as outputs_module

OUTPUTS, GRADES = graded_outputs()


def test_the_best_model_wins_on_a_part_of_the_grades():
    study, truth = graded_study()
    result = study.run(truth.take)
    assert (result.certified, result.best, result.items) == (True, "m1", 400)
    assert result.labels_used == len(study.labels) < result.rows / 3
    assert (
        f"Used {result.labels_used} grades for {result.rows:,} distinct outputs of 400 items."
        in result.statement
    )


def test_identical_outputs_are_one_and_empty_ones_get_the_worst_grade_unasked():
    outputs = {"a": ["x", "x", None, " "], "b": ["x", "y", "z", ""], "c": ["w", "y", "z", "x"]}
    study = tiebreak.select(
        outputs, 0.01, grades=["fail", "pass"], ids=list("pqrs"), shown={"output": list("PQRS")}
    )
    rows = range(len(study.ids))
    found = sorted(
        (name[0], *shown.values()) for name, shown in zip(study.ids, study.shown(rows), strict=True)
    )
    assert ["".join(each) for each in found] == ["pPw", "pPx", "qQx", "qQy", "rRz", "sSx"]
    result = study.run(lambda rows: ["pass"] * len(rows))
    assert (result.best, result.invalid) == ("c", {"a": 2, "b": 1})
    assert "worst grade: 2 of 'a', 1 of 'b'" in str(result)


def test_neither_number_nor_order_nor_id_gives_the_model_away():
    outputs = {name: [f"right by {name} {item}" for item in range(900)] for name in "abc"}
    study = tiebreak.select(outputs, 0.001, grades=[0, 1], seed=0)
    for rows in (range(2700), study.ask(2700)):
        shown = [each["output"].split() for each in study.shown(rows)]
        assert all(len({item for *_, item in shown[start : start + 3]}) == 1 for start in range(0, 2700, 3))
        assert all(250 < sum(name == model for *_, name, _ in shown[::3]) < 350 for model in "abc")
    swapped = tiebreak.select(dict(zip("bca", outputs.values(), strict=True)), grades=[0, 1])
    assert set(swapped.ids) == set(study.ids)


def test_a_weak_model_drops_out_early():
    outputs, _ = graded_outputs(items=2000, rates=(0.1, 0.8, 0.79), wordings=10**6)
    graded = []
    for seed in range(5):
        study = tiebreak.select(outputs, 0.03, grades=[0, 1], seed=seed)
        study.run(grader(study), 10)
        graded += [each["output"] for each in study.shown(list(study.labels))]
    weak, strong = (sum(map(set(outputs[name]).__contains__, graded)) for name in ("m0", "m1"))
    assert 5 * weak < strong


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.integers(1, 40),
    st.integers(1, 4),
    st.sampled_from([2, 5, None]),
    st.booleans(),
    st.integers(1, 9),
)
def test_it_always_ends_with_a_true_bound_whatever_the_batches(seed, items, models, steps, guessing, batch):
    rng = np.random.default_rng(seed)
    grades = rng.integers(steps or 101, size=(models, items)) * (rng.random((models, items)) > 0.1)
    outputs = [
        [f"{grade} {rng.integers(2)}" if grade or rng.random() < 0.5 else "" for grade in own]
        for own in grades
    ]
    outputs[0][0], grades[0, 0] = "1 0", 1
    known = np.where(rng.random(grades.shape) < 0.2, grades, np.nan).T
    scale = {"grades": range(steps)} if steps else {"grade_range": (0, 100)}
    guess = rng.random((items, models)) if guessing else None

    def start():
        return tiebreak.select(
            dict(enumerate(outputs)), 0.1, delta=1e-9, known=known, guess=guess, seed=seed, **scale
        )

    study = start()
    result = study.run(lambda rows: [each["output"].split()[0] for each in study.shown(rows)], batch)
    means = grades.mean(axis=1) / ((steps or 101) - 1)
    assert result.certified
    assert means.max() - means[result.best] - 1e-12 <= result.gap_bound <= 0.1
    assert study.verify()


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_a_few_skips_count_against_the_winner_and_many_make_it_conditional(scope):
    outputs, _ = graded_outputs(items=3000)
    study = tiebreak.select(outputs, 0.05, grades=[0, 1], scope=scope, seed=0)
    study.tell(study.ask(4), [SKIP] * 4)
    result = study.run(grader(study), 5)
    assert result.certified
    assert "each such answer counts against it" in result.statement

    study = tiebreak.select(outputs, 0.05, grades=[0, 1], scope=scope, seed=0)
    result = study.run(
        lambda rows: [
            grade if row % 2 else SKIP for row, grade in zip(rows, grader(study)(rows), strict=True)
        ],
        20,
    )
    assert (result.status, result.certified) == ("conditional", False)
    assert result.gap_bound <= 0.05 < result.worst_gap_bound
    assert result.labels_used < result.rows / 4


def test_changed_outputs_or_another_guess_get_another_shuffle():
    def first_items(outputs, **options):
        study = tiebreak.select(outputs, grades=[0, 1], method="random", seed=0, **options)
        return list(dict.fromkeys(name.partition("#")[0] for name in study.ids[study.ask(30)]))[:8]

    assert first_items(OUTPUTS) == first_items(pd.DataFrame(OUTPUTS))
    assert first_items(OUTPUTS) != first_items(OUTPUTS | {"m0": ["new", *OUTPUTS["m0"][1:]]})
    assert first_items(OUTPUTS) != first_items(OUTPUTS, guess=GRADES)


def test_repeating_a_model_gives_a_study_with_a_guess_another_shuffle():
    predictions, truth = noisy_models()
    once, repeated = (
        tiebreak.select(models, guess=truth, method="random", seed=0).ask(10)
        for models in (predictions, np.column_stack((predictions, predictions[:, -1])))
    )
    assert once != repeated


def test_a_guess_may_be_grades_or_numbers_on_any_scale():
    outputs, grades = graded_outputs(items=3000, rates=(0.7, 0.75, 0.72))
    words = {name: np.array(["fail", "pass"])[own] for name, own in grades.items()}

    def used(guess):
        study = tiebreak.select(outputs, 0.02, grades=["fail", "pass"], guess=guess, seed=1)
        return study.run(lambda rows: np.array(["fail", "pass"])[grader(study)(rows)], 20).labels_used

    assert used(words) == used(pd.DataFrame(grades) * 80 + 5) < used(None) / 2


def test_a_guess_at_classes_saves_labels_and_is_never_the_truth():
    predictions, truth = noisy_models(rows=5000, errors=(0.2, 0.22, 0.24, 0.4))
    frame = pd.DataFrame(predictions).assign(judge=truth)
    helped, alone = (
        tiebreak.select(data, seed=0, **more).run(truth.take, 10)
        for data, more in ((frame, {"guess": "judge"}), (predictions, {}))
    )
    assert 0 < helped.labels_used < alone.labels_used / 2
    misled = tiebreak.select(predictions, guess=predictions[:, 3], seed=0).run(truth.take, 10)
    assert model_gaps(predictions, truth)[misled.best] <= 0.01


def test_known_labels_for_nearly_every_row_are_said_to_be_the_truth():
    predictions, truth = noisy_models()
    assert "--guess" in tiebreak.select(predictions, known=dict(enumerate(truth[:390]))).result().warnings[0]
    assert not tiebreak.select(predictions, known=dict(enumerate(truth[:300]))).result().warnings


def test_a_twin_is_identical_on_every_item():
    study = tiebreak.select({"a": ["x", "y"], "b": ["x", "y"]}, grades=[0, 1])
    assert "Identical to it on every item: 'b'." in study.result().warnings


def test_a_frame_of_known_grades_goes_by_its_index():
    outputs, known = pd.DataFrame(OUTPUTS), pd.DataFrame(GRADES)

    def labels(data, known, **more):
        return tiebreak.select(data, grades=[0, 1], known=known, **more).labels

    assert labels(outputs, known[::-1]) == labels(outputs, known) == labels(OUTPUTS, GRADES)
    some = labels(outputs, known[30:60])
    assert 30 <= len(some) <= 90
    assert some.items() <= labels(outputs, known).items()
    by_id = known[30:60].set_axis(pd.Index(range(1030, 1060), name="id"))
    assert labels(outputs.assign(id=range(1000, 1400)), by_id, ids="id") == some
    with pytest.raises(TiebreakError, match="by its index"):
        labels(OUTPUTS, known[::-1])
    with pytest.warns(tiebreak.TiebreakWarning, match="guess is matched to the rows by position"):
        labels(outputs, None, guess=known[::-1])


def test_the_questions_may_be_shown_from_a_series_or_a_list():
    outputs, questions = {"a": ["x", "y", "z"], "b": ["x", "y", "w"]}, ["P?", "Q?", "R?"]
    for shown, name in ((pd.Series(questions, name="question"), "question"), (questions, "text")):
        study = tiebreak.select(outputs, grades=[0, 1], shown=shown)
        assert study.shown([1]) == [{name: "Q?", "output": "y"}]
    with pytest.raises(TiebreakError, match="no column 'question'"):
        tiebreak.select(outputs, grades=[0, 1], shown=["question"])


def test_a_column_of_questions_is_not_silently_taken_for_a_model():
    table = {"question": ["P?", "Q?"], "a": ["x", "y"], "b": ["x", "z"]}
    with pytest.warns(tiebreak.TiebreakWarning, match="'question' is taken for a model"):
        tiebreak.select(table, grades=[0, 1])
    assert tiebreak.select(table, grades=[0, 1], shown="question").result().rows == 3


def test_short_outputs_taken_for_classes_point_to_grades():
    with pytest.warns(tiebreak.TiebreakWarning, match="--grades"):
        tiebreak.select({name: [f"{name} {item}" for item in range(50)] for name in "ab"})


def test_known_grades_come_by_model_or_from_an_earlier_study():
    study, truth = graded_study()
    study.run(truth.take)
    assert graded_study(known=study.labels, seed=5)[0].labels == study.labels
    assert graded_study(known=GRADES)[0].labels == dict(enumerate(truth))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"grades": ["pass"]}, "two or more"),
        ({"grades": {0, 1}}, "worst to the best"),
        ({"grades": ["Pass", "partly", "Fail"]}, "the other way round"),
        ({"grades": [0, 1, 5]}, "evenly spaced"),
        ({"grade_range": (1, 1)}, "high end"),
        ({"grade_range": (0, 1), "grades": [0, 1]}, "not both"),
        ({"grades": [0, 1], "classes": [0, 1]}, "only one of the three"),
        ({"grades": [0, 1], "method": "a2"}, "betting or random"),
        ({"grades": [0, 1], "guess": {"m0": GRADES["m0"]}}, "none for 'm1'"),
        ({"grades": [0, 1], "guess": np.zeros((3, 3))}, "each of the 400 items"),
        ({"grades": [0, 1], "guess": np.full((400, 3), "good")}, "No guess"),
        ({"grades": [0, 1], "known": np.tile([0, 1, 0], (400, 1))}, "two grades"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(TiebreakError, match=cause):
        tiebreak.select(OUTPUTS, **arguments)


def test_a_grade_off_the_scale_is_refused():
    with pytest.raises(TiebreakError, match="from -25 to 0"):
        graded_study(grade_range=(-25, 0))[0].tell(0, 5)
    with pytest.raises(TiebreakError, match="cannot take a new class"):
        graded_study()[0].tell(0, 2, new_classes=[2])


def test_replaced_outputs_do_not_verify(tmp_path):
    study, truth = graded_study(tmp_path / "s")
    study.run(truth.take, 20)
    put(study.path, "data", "predictions", np.roll(study._state.claim.data["predictions"], 1, axis=0))
    with pytest.raises(VerificationError, match="not those"):
        study.verify()


@given(st.lists(st.lists(st.sampled_from(["", " ", "a", "b", "é"]), min_size=4, max_size=4), min_size=1))
def test_outputs_share_a_number_only_if_they_are_equal_and_of_one_item(table):
    texts = [pa.chunked_array([own[:1], own[1:]], pa.large_string()) for own in table]
    with patch.object(outputs_module, "_BYTES_AT_ONCE", 3):
        numbers = outputs_module.numbered(texts, "key").ravel().tolist()
    cells = [(item, text) if text.strip() else None for own in table for item, text in enumerate(own)]
    assert [number < 0 for number in numbers] == [cell is None for cell in cells]
    assert len(set(numbers)) == len(set(cells)) == len(set(zip(numbers, cells, strict=True)))

"""A favourite and known labels set the shares of δ, for classes, a guess and grades alike."""

import numpy as np
import pytest
from click.testing import CliRunner

import tiebreak
from tiebreak.cli.main import main

ROWS, NAMES = 600, list("abcdef")
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=ROWS)
TABLE = {name: TRUTH ^ (RNG.random(ROWS) < (0.1 if name == "d" else 0.2)) for name in NAMES}
OUTPUTS = {name: [f"{name} says {answer}" for answer in answers] for name, answers in TABLE.items()}
GRADES = {name: np.where(answers == TRUTH, "pass", "fail") for name, answers in TABLE.items()}
KINDS = {
    "classes": (TABLE, {}, dict(enumerate(TRUTH[:200].tolist()))),
    "guess": (TABLE, {"guess": TRUTH ^ (RNG.random(ROWS) < 0.45)}, dict(enumerate(TRUTH[:200].tolist()))),
    "grades": (
        OUTPUTS,
        {"grades": ["fail", "pass"]},
        {name: [*grades[:200].tolist(), *[None] * (ROWS - 200)] for name, grades in GRADES.items()},
    ),
}


def candidates(table=TABLE, **arguments):
    return tiebreak.select(table, seed=0, **arguments)._state.claim.compared(0)


def shares(*table, **arguments):
    return candidates(*table, **arguments).shares


@pytest.mark.parametrize("kind", KINDS)
def test_a_favourite_and_known_labels_each_raise_a_share_and_the_shares_still_sum_to_one(kind):
    table, arguments, known = KINDS[kind]
    plain = shares(table, **arguments)
    for model, told in ((1, {"favourite": "b"}), (3, {"known": known})):
        moved = shares(table, **arguments, **told)
        assert moved[model, 0] > max(plain[model, 0], 0.5)
        assert moved.sum(axis=0) == pytest.approx(1)


def test_known_labels_leave_the_shares_even_in_population_scope():
    assert shares(scope="population", known=KINDS["classes"][2])[3, 0] == pytest.approx(1 / 5)


def test_each_favourite_meets_another_shuffle():
    swapped = TABLE | {"a": TABLE["b"], "b": TABLE["a"]}
    studies = [candidates(favourite=name) for name in (None, "a", "b")] + [candidates(swapped, favourite="a")]
    assert len({tuple(each.order.items) for each in studies}) == 4


def test_a_favourite_that_repeats_a_model_favours_that_one():
    assert shares(TABLE | {"again": TABLE["c"]}, favourite="again")[2, 0] > 0.5


def test_models_that_mostly_disagree_get_nearly_even_shares():
    answers = np.random.default_rng(0).integers(9, size=(ROWS, 6))
    answers[: ROWS // 10, :3] = 0
    assert shares(answers)[0, 1:] == pytest.approx(1 / 5, rel=0.07)


def test_a_study_with_a_poor_favourite_finds_the_best_and_opens_again(tmp_path):
    study = tiebreak.select(TABLE, favourite="a", seed=0, path=tmp_path / "s.tiebreak")
    result = study.run(lambda rows: TRUTH[rows], batch=20)
    assert (result.certified, result.best) == (True, "d")
    assert CliRunner().invoke(main, ["verify", str(tmp_path / "s.tiebreak")]).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"favourite": "z"}, "favourite must be one of the models"),
        ({"favourite": "a", "method": "a2"}, "must be betting or random"),
        ({"favourite": "a", "scope": "population", "known": {0: 1}}, "part of the sample"),
    ],
)
def test_a_favourite_that_cannot_be_used_is_refused(arguments, message):
    with pytest.raises(tiebreak.TiebreakError, match=message):
        tiebreak.select(TABLE, **arguments)


def test_the_command_passes_the_favourite_on(tmp_path):
    (file := tmp_path / "models.csv").write_text("id,a,b\n1,x,y\n2,y,y\n3,x,x\n4,y,x\n")
    assert "got 'z'" in CliRunner().invoke(main, ["select", str(file), "--favourite", "z"]).output

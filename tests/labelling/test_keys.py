import pytest

from tiebreak.labelling.keys import ClassKeys, grade_keys


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (["ham", "spam"], "12"),
        ([0, 1], "01"),
        ([0.0, 1.0], "01"),
        ([-1, 1], "21"),
        (["Y", "N"], "yn"),
        (["U", "H", "a", "A"], "1234"),
        (list(range(1, 11)), "1234567890"),
    ],
)
def test_each_class_has_a_key_that_cannot_be_mistaken(classes, keys):
    assert ClassKeys().of(list(map(str, classes))) == list(keys)


@pytest.mark.parametrize("classes", [[], [None], list("abcdefghijk")])
def test_other_labels_are_typed(classes):
    assert ClassKeys().of(classes) is None


def test_an_undone_class_leaves_its_key_to_the_next_and_the_others_keep_theirs():
    keys = ClassKeys()
    assert keys.of(["billing", "lgoin", "refund"]) == ["1", "2", "3"]
    assert keys.of(["billing", None, "refund"]) == ["1", None, "3"]
    assert keys.of(["billing", None, "refund", *[None] * 20, "login"]) == ["1", None, "3", *[None] * 20, "2"]


def test_only_a_short_range_of_whole_grades_has_keys():
    assert grade_keys(1, 3) == {"1": 1, "2": 2, "3": 3}
    assert "".join(grade_keys(0.0, 10.0)) == "0123456789t"
    assert not any(grade_keys(*ends) for ends in [(0, 1), (0, 11), (0.5, 5), (1, 4.5), (-2, 2)])

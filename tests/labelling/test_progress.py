import dataclasses

from labelled_pools import ROWS, finish, loss_study, select_study, threshold_study

from tiebreak import SKIP
from tiebreak.labelling.progress import reading


def read(**fields):
    return reading(dataclasses.replace(select_study().result(), **fields))


def test_the_bound_is_rounded_up():
    assert read(gap_bound=0.05001).bound_text == "5.01%"
    assert read(gap_bound=0.07).bound_text == "7%"


def test_costs_are_not_percentages():
    assert reading(threshold_study(fn_cost=5).result()).target_text == "0.1"


def test_the_estimate_waits_for_labels_and_stays_within_the_pool():
    assert read(labels_used=3).labels_left is None
    near, far, hopeless = (read(labels_used=50, gap_bound=gap).labels_left for gap in (0.0501, 0.1, 0.9))
    assert 1 == near < far < hopeless == ROWS - 50
    assert reading(finish(select_study())).labels_left == 0


def test_the_estimate_says_that_it_is_one():
    assert "an estimated 25 to go" in str(read(labels_used=50, gap_bound=0.1))


def test_a_conditional_gap_is_not_called_certified():
    now = reading(select_study().run(lambda rows: [SKIP] * len(rows), 20))
    assert now.bound <= now.target
    assert (now.measure, now.certified) == ("Conditional gap", False)
    assert reading(finish(select_study())).certified


def test_what_is_left_stays_within_the_budget():
    far = dataclasses.replace(select_study().result(), labels_used=49, gap_bound=0.9)
    assert str(reading(far, 50)).endswith("49 labels so far of a budget of 50, and at most 1 to go")
    assert reading(dataclasses.replace(far, labels_used=3), 4).labels_left == 1
    assert "an estimated 24 to go" in str(reading(dataclasses.replace(far, gap_bound=0.1), 150))


def test_a_bound_that_is_no_percentage_has_its_unit():
    assert "target 0.1, in cost per row;" in str(reading(threshold_study(fn_cost=5).result()))
    assert reading(loss_study().result()).unit == "loss per row"
    assert read().unit == ""

import dataclasses

import numpy as np
import pytest
from labelled_pools import ROWS, finish, loss_study, select_study, threshold_study
from pools import noisy_models, noisy_scores

import tiebreak
from tiebreak import SKIP
from tiebreak.labelling.progress import current_reading, reading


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


@pytest.mark.parametrize(
    ("start", "pool"), [(tiebreak.select, noisy_models), (tiebreak.threshold, noisy_scores)]
)
def test_the_estimate_starts_at_the_plans_figure(start, pool):
    data, _ = pool()
    assert current_reading(start(data, 0.02)).labels_left == tiebreak.plan(data, 0.02).forecast.typical
    assert current_reading(start(data, 0.02, method="a2")).labels_left is None


@pytest.mark.parametrize("errors", [(0.1, 0.1), (0.1, 0.25)])
def test_the_estimate_moves_from_the_plan_towards_the_truth(errors):
    (predictions, truth), misses = noisy_models(rows=10_000, errors=errors), []
    for seed in range(3):
        study, totals = tiebreak.select(predictions, 0.01, seed=seed), {}
        while rows := study.ask(max(5, study.labels_used // 4)):
            totals[study.labels_used] = study.labels_used + current_reading(study).labels_left
            study.tell(rows, truth[rows])
        late = max(used for used in totals if used < 0.8 * study.labels_used)
        misses.append(abs(np.log(np.array([totals[0], totals[late]]) / study.labels_used)))
    at_first, later = np.mean(misses, axis=0)
    assert later < at_first / 1.5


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

"""Which answers are taken for strays, and which for forgotten classes."""

import numpy as np
import pytest

from tiebreak.labels import Classes
from tiebreak.scales.strays import forgotten_classes, undeclared_classes

SHARES = {
    "3 even": np.ones(3),
    "40 even": np.ones(40),
    "150 even": np.ones(150),
    "60 with a long tail": 1 / np.arange(1, 61),
}


@pytest.fixture(params=SHARES)
def answers(request):
    shares = SHARES[request.param]
    counts = np.random.default_rng(0).multinomial(2_000, shares / shares.sum())
    return [(f"class {number}", 3 * (count + 2)) for number, count in enumerate(counts.tolist())]


def names(answers):
    return [name for name, _ in answers]


@pytest.mark.parametrize("strays", [[], [("clas 1", 1), ("n/a", 1)], [("I think it is class 2", 3)]])
def test_only_strays_are_left_out_of_the_advised_classes(answers, strays):
    found = undeclared_classes(answers + strays, Classes(names(answers + strays)))
    assert [warning.remedy["classes"] for warning in found] == ([names(answers)] if strays else [])


def test_a_forgotten_class_is_named_however_many_there_are(answers):
    (warning,) = forgotten_classes([*answers, ("n/a", 2)], Classes(names(answers[:2] + answers[3:])))
    assert "often answer 'class 2', which" in str(warning)

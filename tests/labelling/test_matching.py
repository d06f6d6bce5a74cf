import pytest
from labelled_pools import MATCHES

from tiebreak.labelling.matching import matches


@pytest.mark.parametrize(("text", "names", "keys", "expected"), MATCHES)
def test_what_typed_text_may_mean(text, names, keys, expected):
    assert matches(text, names, keys)[:3] == expected


def test_a_digit_is_stray_only_among_words():
    cases = [("7", ["billing"]), ("7", ["billing", "3"]), ("7", [None]), ("404", ["billing"])]
    assert [matches(text, names, None).stray for text, names in cases] == [True, False, False, False]

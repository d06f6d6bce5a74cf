import pytest
from labelled_pools import MATCHES

from tiebreak.labelling.matching import matches


@pytest.mark.parametrize(("text", "names", "keys", "expected"), MATCHES)
def test_what_typed_text_may_mean(text, names, keys, expected):
    assert matches(text, names, keys) == expected

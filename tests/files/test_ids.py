import pyarrow as pa
import pytest

from tiebreak.errors import AnswerError
from tiebreak.labelling.ids import find_rows
from tiebreak.study.units import Units


def find(written, ids, resembles=lambda index, row: False):
    return find_rows(
        written, Units({"ids": {"id": pa.chunked_array([ids[:1], ids[1:]])}}, len(ids)), resembles
    )


def test_ids_match_after_a_spreadsheet_has_changed_them():
    ids = ["007", "Ab", "=x", "12", "000", "1234"]
    assert find(["7", " aB ", "'=x", "12.0", "0", "1,234"], ids) == [0, 1, 2, 3, 4, 5]


def test_ids_that_differ_only_in_case_match_exactly():
    assert find(["A", "a"], ["a", "A"]) == [1, 0]


def test_an_id_that_may_have_lost_its_zeros_needs_more_evidence():
    ids = ["007", "7"]
    with pytest.raises(AnswerError, match="could be any of '007', '7'"):
        find(["7"], ids)
    assert find(["7", "007"], ids) == [1, 0]
    assert find(["'7"], ids) == [1]
    assert find(["7"], ids, resembles=lambda index, row: row == 0) == [0]


@pytest.mark.parametrize(("written", "message"), [("", "no id"), ("c", "no row"), ("1.2E+15", "rounded")])
def test_an_unknown_id_is_refused_by_its_place(written, message):
    with pytest.raises(AnswerError, match=message) as refusal:
        find(["a", written], ["a", "0"])
    assert refusal.value.index == 1

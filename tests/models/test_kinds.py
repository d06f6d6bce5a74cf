import numpy as np
import pyarrow as pa
import pytest

from tiebreak.training.features import kinds


def column(*values):
    return pa.chunked_array([values])


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1.5", "", "NA", "2"], "number"),
        ([True, False], "number"),
        (["red", "Blue", None], "category"),
        (["31.01.2024", "01.02.2024"], "date"),
        (["2024-01-31T10:00:00Z", "2024-02-01T11:30:00.5+01:00"], "date"),
        (["where is my new card", "how do I pay a bill"], "text"),
        (["same", "Same "], "unused"),
        ([None, None], "unused"),
        (["", "?"], "unused"),
    ],
)
def test_a_column_is_taken_for_what_it_holds(values, kind):
    assert kinds.describe("name", column(*values))[0] == kind


@pytest.mark.parametrize(
    "written", [["1234.5", "-2", ""], ["1.234,5", "-2", "n/a"], ["$1,234.50", "−2", None]]
)
def test_numbers_read_alike_however_they_are_written(written):
    np.testing.assert_array_equal(kinds.numbers(column(*written)), [1234.5, -2, np.nan])


@pytest.mark.parametrize(
    "written", [["13/02/1970", "02/01/1970"], ["02/13/1970", "01/02/1970"], ["13 Feb 1970", "2 Jan 1970"]]
)
def test_dates_read_alike_however_they_are_written(written):
    form = kinds.describe("day", column(*written))[1]
    assert (kinds.seconds(column(*written), form) / 86_400).tolist() == [43, 1]

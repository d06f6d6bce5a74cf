"""The kinds of array that the packages hand to each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]

Codes = NDArray[np.int32]
"""Labels as numbers: 0, 1, 2, ... for the classes, or one of the two below."""
CANT_TELL, UNLABELLED = -1, -2

Notes = Mapping[str, NDArray[Any]]
"""What a learner must remember besides its labels, by name."""


def without_repeats(rows: Rows) -> Rows:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]


def is_cant_tell(codes: NDArray[Any]) -> Mask:
    """Class codes have a code for it, and real numbers NaN."""
    return np.isnan(codes) if codes.dtype.kind == "f" else codes == CANT_TELL

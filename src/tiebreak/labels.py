"""The one rule that decides when two labels are the same."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.limits import check_classes
from tiebreak.phrases import decimal, listed, quoted


class Skip(Enum):
    SKIP = "?"

    def __repr__(self) -> str:
        return "tiebreak.SKIP"

    def __str__(self) -> str:
        return self.value


SKIP = Skip.SKIP
"""The answer "can't tell"."""

MISSING_WORDS = ("NA", "<NA>", "NaN", "nan", "NULL", "\\N", "#N/A")
"""What R, pandas, databases and a spreadsheet's failed look-up write for a missing value."""

Name = str | int | float | bool
Label = Name | Skip

# A comma before exactly three digits may group thousands, so it is not taken for a decimal mark.
_NUMBER = re.compile(r"[+-]?(\d+(\.\d+|,(?!\d{3}$)\d+)?|\.\d+)", re.ASCII)
_TRUTH_VALUES = {"true": "1", "false": "0"}
_WORDS_OF_A_SENTENCE, _LETTERS_OF_A_SENTENCE = 4, 40
_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}


def plain(value: Any) -> Name | None:
    """`value` as a built-in scalar, or None if it is missing."""
    if hasattr(value, "as_py"):
        value = value.as_py()
    if isinstance(value, np.floating):
        value = float(str(value))  # a float32 0.1 is 0.1, not 0.10000000149
    elif isinstance(value, np.generic):
        value = value.item()
    if type(value).__name__ in _MISSING_TYPES or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | int | float) else str(value)


def key(value: Any) -> str:
    """What is left of a label without space around it, letter case and a final full stop; "" if empty."""
    name = plain(value)
    if name is None:
        return ""
    text = f"{Decimal(repr(name)):f}" if isinstance(name, float) else str(name)
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    text = text.removesuffix(".").rstrip() or text
    if _NUMBER.fullmatch(text):
        exact = Decimal(text.replace(",", "."))
        digits = f"{exact:f}" if exact else "0"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    return _TRUTH_VALUES.get(text, text)


def number(value: Any) -> float:
    """The number that `value` means, or NaN."""
    try:
        return float(key(value))
    except ValueError:
        return math.nan


def is_sentence(text: str) -> bool:
    """Whether it is too long to be a class's name."""
    return len(text) > _LETTERS_OF_A_SENTENCE or len(text.split()) >= _WORDS_OF_A_SENTENCE


def distinct(counted_values: Iterable[tuple[Any, int]]) -> list[Name]:
    """The classes among (value, count) pairs, in a fixed order, each in its commonest spelling."""
    spellings: dict[str, Counter[Any]] = {}
    for value, count in counted_values:
        if (common := key(value)) not in ("", SKIP.value):
            spellings.setdefault(common, Counter())[plain(value)] += count
    in_order = sorted(spellings, key=lambda text: (0, float(text)) if _NUMBER.fullmatch(text) else (1, text))
    names = [spellings[text].most_common(1)[0][0] for text in in_order]
    return [name.strip() if isinstance(name, str) else name for name in names]


def _empty_label() -> AnswerError:
    return AnswerError("the label is empty.", advice='For "can\'t tell", give tiebreak.SKIP, or ? in a file.')


class Classes:
    """The classes of a study. A class's code is its position in `names`."""

    def __init__(
        self, names: Iterable[Any], *, may_grow: bool = True, noun: str = "classes", advice: str = ""
    ) -> None:
        """`advice` is for a label outside classes that may not grow."""
        if isinstance(names, str | bytes) or not isinstance(names, Iterable):
            raise TiebreakError(f"classes must be a list, such as ['spam', 'ham']; got {quoted(names)}.")
        self.may_grow, self._noun, self._advice = may_grow, noun, advice
        self.names: list[Name] = []
        self._by_key: dict[str, list[int]] = {}
        self._by_name: dict[Name, int] = {}
        for name in map(plain, names):
            if name is None or not key(name):
                raise TiebreakError("A class's name is empty. Give each class a name.")
            if name in self._by_name:
                raise TiebreakError(f"The class {quoted(name)} is listed twice. List each class once.")
            check_classes(len(self.names) + 1)
            self._by_key.setdefault(key(name), []).append(len(self.names))
            self._by_name[name] = len(self.names)
            self.names.append(name)

    def code(self, value: Any) -> int | None:
        """The code of the class that `value` means, if there is exactly one."""
        if (name := plain(value)) in self._by_name:
            return self._by_name[name]
        alike = self._by_key.get(key(value), [])
        if len(alike) < 2:
            return alike[0] if alike else None
        # The rule would merge these classes, so only their exact spelling tells them apart.
        return next((code for code in alike if str(self.names[code]) == str(name).strip()), None)

    def match(self, value: Any) -> Label:
        """The told label `value` in its class's own spelling, or SKIP."""
        code = None if value is SKIP else self.code(value)
        if code is not None:
            return self.names[code]
        if key(value) == SKIP.value:
            return SKIP
        if not key(value):
            raise _empty_label()
        names = listed([quoted(name) for name in self.names], 30)
        raise AnswerError(
            f"{quoted(plain(value))} is not one of the {self._noun} ({names}).",
            advice="Correct it, or declare it as a new class (--new-class, or new_classes= in Python)."
            if self.may_grow
            else self._advice or "Correct it.",
        )

    def extended(self, values: Iterable[Any]) -> "Classes":
        """These classes, followed by any of `values` that means none of them."""
        new: dict[str, Any] = {}
        for name in map(plain, values):
            if (common := key(name)) not in ("", SKIP.value) and common not in self._by_key:
                new.setdefault(common, name.strip() if isinstance(name, str) else name)
        return Classes([*self.names, *new.values()]) if new else self

    def codes(self, labels: Sequence[Label]) -> NDArray[Any]:
        """Matched labels as a learner takes them."""
        codes = [CANT_TELL if label is SKIP else self._by_name[label] for label in labels]
        return np.array(codes, dtype=np.int32)


class Numbers:
    """Labels that are real numbers and not classes. A learner takes "can't tell" as NaN."""

    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        self.low, self.high = low, high

    def match(self, value: Any) -> Label:
        text = key(value)
        if text == SKIP.value:
            return SKIP
        if not text:
            raise _empty_label()
        if not math.isfinite(label := number(text)):
            raise AnswerError(f"{quoted(plain(value))} is not a number, as this study's labels must be.")
        if not self.low <= label <= self.high:
            scale = f"from {decimal(self.low)} to {decimal(self.high)}"
            raise AnswerError(
                f"{decimal(label)} is not on this study's scale, {scale}.", advice="Correct it."
            )
        return label

    def codes(self, labels: Sequence[Label]) -> NDArray[Any]:
        return np.array([math.nan if label is SKIP else label for label in labels], dtype=np.float64)

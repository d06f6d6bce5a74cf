"""Tallies that were probably not meant as classes, and classes that were probably forgotten."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.labels import Classes, Name, key, number
from tiebreak.phrases import listed, quoted

_SHARE_OF_A_CLASS, _SHARE_OF_ALL_CLASSES = 0.02, 0.5
# Open-ended answers: so many of them that hardly recur, making up this share of all.
_ONE_OFFS, _SHARE_OF_ONE_OFFS = 10, 0.2
_WORDS_OF_A_TEXT, _LETTERS_OF_A_TEXT = 4, 40

Tallies = Sequence[tuple[Name | None, int]]
"""Predicted values, each with how often it is given. A value may be listed more than once."""


def outside(answers: Tallies, classes: Classes) -> list[str]:
    """The keys of the commonest answers that are none of the classes."""
    strays = _counts((value, count) for value, count in answers if classes.code(value) is None)
    return [text for text, _ in strays.most_common(1000) if len(text) <= 200]


def undeclared_classes(answers: Tallies, classes: Classes) -> list[TiebreakWarning]:
    """For when nobody declared the classes. Free text is refused, since no label would ever match it."""
    counts = _counts(answers)
    one_offs = [text for text, count in counts.items() if count == 1]
    if len(one_offs) < max(_ONE_OFFS, _SHARE_OF_ONE_OFFS * counts.total()):
        return _rare_classes(answers, classes)
    found = f"The predictions hold {len(counts):,} different answers"
    texts = [
        text for text in one_offs if len(text.split()) >= _WORDS_OF_A_TEXT or len(text) > _LETTERS_OF_A_TEXT
    ]
    if len(texts) >= _SHARE_OF_ONE_OFFS * counts.total():
        raise TiebreakError(
            f"{found}, such as {quoted(texts[0])}. That is free text, which cannot be compared with a label "
            "letter for letter. To grade each output, add --grades fail,pass. If there are classes, list "
            "them in --classes. (In Python, use grades= or classes=.)"
        )
    text = (
        f"{found}, and each became a class. One counts as right only if it is spelt as the label is. If "
        "these are not short, exact answers, list the classes, or check that every column is a model's. "
        "To grade each output instead, start again with --grades fail,pass (in Python, grades=)."
    )
    return [TiebreakWarning(text)]


def _rare_classes(answers: Tallies, classes: Classes) -> list[TiebreakWarning]:
    """For when a prompt's odd sentences have become classes."""
    if len(classes.names) <= 2 or not any(math.isnan(number(name)) for name in classes.names):
        return []
    common = _common(answers)
    rare = [quoted(name) for name in classes.names if key(name) not in common]
    if len(common) < 2 or not rare:
        return []
    text = (
        f"Every answer became a class, even the rare {listed(rare, 2)}. If those are stray answers, "
        "delete the study and start again with:"
    )
    return [TiebreakWarning(text, classes=[name for name in classes.names if key(name) in common])]


def forgotten_classes(answers: Tallies, classes: Classes) -> list[TiebreakWarning]:
    """For when the declared classes have a slip, which would count a whole class's predictions as wrong."""
    missing = [quoted(text) for text in sorted(_common(answers) - {key(name) for name in classes.names})]
    text = (
        f"The models often answer {listed(missing)}, which is not among the classes, and so it counts as "
        "wrong. If that is a slip, delete the study and start again."
    )
    return [TiebreakWarning(text)] if missing else []


def _counts(answers: Iterable[tuple[Name | None, int]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for value, count in answers:
        counts[key(value)] += count
    del counts[""]
    return counts


def _common(answers: Tallies) -> set[str]:
    """The keys of the few answers that make up most of the predictions, if there are such."""
    counts = _counts(answers)
    total = counts.total()
    common = {text for text, count in counts.items() if count > _SHARE_OF_A_CLASS * total}
    return common if sum(counts[text] for text in common) >= _SHARE_OF_ALL_CLASSES * total else set()

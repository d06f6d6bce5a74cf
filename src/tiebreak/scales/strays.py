"""Tallies that were probably not meant as classes, and classes that were probably forgotten."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from statistics import median

from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.labels import Classes, Name, is_sentence, key, number
from tiebreak.phrases import listed, quoted

_SHARE_OF_A_CLASS, _NEARLY_ALL = 0.02, 0.9
# A stray is this many times rarer than the typical answer, and than the rarest class.
_BELOW_TYPICAL, _DROP = 10, 5
_OFTEN = 10
# Open-ended answers: so many of them that hardly recur, making up this share of all.
_ONE_OFFS, _SHARE_OF_ONE_OFFS = 10, 0.2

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
    texts = list(filter(is_sentence, one_offs))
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
    common = _class_like(_counts(answers))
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
    counts, declared = _counts(answers), {key(name) for name in classes.names}
    # Among many classes each is a small share, so an answer is also weighed against the declared ones.
    often = min(
        _SHARE_OF_A_CLASS * counts.total(), max(median(counts[text] for text in declared) / 2, _OFTEN)
    )
    missing = [quoted(text) for text in sorted(counts.keys() - declared) if counts[text] > max(often, 1)]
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


def _class_like(counts: Counter[str]) -> set[str]:
    """The keys of the answers that do not stand out as strays.

    A small share alone says nothing, as every class has one where there are many. A stray is also far
    rarer than the rest, or a sentence among short names.
    """
    total, sizes = counts.total(), sorted(counts.values(), reverse=True)
    small = _SHARE_OF_A_CLASS * total
    typical = next(size for size, so_far in zip(sizes, accumulate(sizes), strict=True) if 2 * so_far >= total)
    far_below = min(small, typical / _BELOW_TYPICAL)
    if sum(size for size in sizes if size > small) >= _NEARLY_ALL * total:
        rare = far_below
    else:  # many classes, whose sizes may tail off: strays begin only after a sharp drop
        drops = (size for above, size in pairwise(sizes) if size <= far_below and above > _DROP * size)
        rare = next(drops, 0)
    names_are_short = not any(is_sentence(text) for text, count in counts.items() if 2 * count > typical)
    return {
        text
        for text, count in counts.items()
        if count > rare and not (names_are_short and count <= far_below and is_sentence(text))
    }

"""The scale that outputs are graded on, and which of its ends is the best."""

import re
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import Any

import numpy as np

from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes, Name, Numbers, key, number
from tiebreak.limits import between
from tiebreak.phrases import decimal, listed, quoted

# How good a word usually is. People say "pass or fail", and that order would certify the worst model.
_RANKS = {
    word: rank
    for rank, words in {
        -3: "worst terrible awful critical severe fatal f",
        -2: "fail failed failure wrong bad poor worse no n low weak loss lose reject rejected negative error "
        "toxic harmful hallucinated hallucination biased violation refusal refused major useless d i 👎 ❌ ✗ "
        "malicious denied flagged blocked broken down thumbsdown dislike fake lost",
        -1: "minor slight",
        0: "partial partly partially medium neutral mixed fair average maybe tie borderline c",
        1: "ok okay acceptable adequate",
        2: "pass passed correct right good better yes y high strong win accept accepted positive success "
        "safe harmless helpful useful relevant faithful grounded accurate valid complete b 👍 ✅ ✓ "
        "benign approved approve clean match up thumbsup like solved won works",
        3: "great",
        4: "best excellent perfect a",
    }.items()
    for word in words.split()
}
_NEGATED = re.compile(r"(?:not?[ _-]|non[ _-]?|un|in|im|ir|il|dis|mis)(.+)")


def grade_scale(grades: Any, grade_range: Any, best: Any = None) -> Classes | Numbers:
    """Named grades come back from the worst to the best."""
    if grades is not None and grade_range is not None:
        raise TiebreakError("Give either grades or a range of grades, not both.")
    if grades is None:
        return _range(grade_range, best)
    if isinstance(grades, Set) or len((space := Classes(grades)).names) < 2:
        raise TiebreakError(
            "grades must list two or more, from the worst to the best, such as fail and pass."
        )
    names = space.names
    values = np.array([number(name) for name in names])
    if not np.isnan(values).any() and not np.allclose(np.diff(values), values[1] - values[0]):
        raise TiebreakError(
            f"Grades count as evenly spaced, and {listed(list(map(str, names)))} are not. "
            "List every step, or give a range of grades."
        )
    if best is None and (values[0] > values[-1] or _looks_reversed(names)):
        raise TiebreakError(
            f"Grades run from the worst to the best, so {quoted(names[0])} would be the worst and "
            f"{quoted(names[-1])} the best. That looks out of order. Say which end is best with --best "
            "(in Python, best=), or list them the other way round."
        )
    if best is None or space.code(best) == len(names) - 1:
        return space
    if space.code(best) != 0:
        raise TiebreakError(
            f"The best grade must be at an end of the list, {quoted(names[0])} or {quoted(names[-1])}; "
            f"got {quoted(best)}. List the grades in order."
        )
    return Classes(names[::-1])


def _range(ends: Any, best: Any) -> Numbers:
    if np.shape(ends) != (2,):
        raise TiebreakError(f"grade_range must be a pair (low, high); got {ends!r}.")
    low = between("The low end of grade_range", ends[0], -1e100, 1e100)
    high = between("The high end of grade_range", ends[1], low, 1e100)
    if best is not None and number(best) != high:
        raise TiebreakError(
            f"The best grade of a range is its high end, {decimal(high)}; got {quoted(best)}. If lower is "
            "better, list the grades, as in --grades 1,2,3 --best 1, or give them a minus sign."
        )
    return Numbers(low, high)


def _looks_reversed(names: Sequence[Name]) -> bool:
    words = [key(name) for name in names]
    ranks = [_rank(word, words) for word in words]
    known = [rank for rank in ranks if rank is not None]
    return (ranks[0] or 0) > (ranks[-1] or 0) or any(before > after for before, after in pairwise(known))


def _rank(word: str, words: Sequence[str]) -> int | None:
    if (joined := re.sub("[ _-]", "", word)) in _RANKS and (joined == word or len(joined) > 2):
        return _RANKS[joined]
    if (negated := _NEGATED.fullmatch(word)) and (negated[1] in _RANKS or negated[1] in words):
        return -_RANKS.get(negated[1], 2)
    # "very bad" lies beyond "bad", and "mostly right" short of "right".
    degree, _, rest = word.partition(" ")
    rank = _rank(rest, words) if degree in ("very", "mostly", "partly", "partially", "somewhat") else None
    return rank and (2 * rank if degree == "very" else rank // abs(rank))

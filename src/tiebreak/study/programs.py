"""Which labels came from a program and not from a person, so that no verdict passes one off as the other."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tiebreak.phrases import listed
from tiebreak.study.history import Answer
from tiebreak.study.store import Store

ORACLE, REHEARSAL, KNOWN, AUTOMATIC = "oracle", "rehearsal", "known", "automatic"
"""Names in a history that are nobody's. The last is for a run whose output is empty, or was graded before."""
UNNAMED = ""
PROGRAMS = "programs"
"""The fact that keeps them."""


class Inherited(dict[int, Any]):
    """Known labels by position, which an earlier study may have had from these programs."""

    def __init__(self, labels: Mapping[int, Any], programs: Iterable[str] = ()) -> None:
        super().__init__(labels)
        self.programs = set(programs)


def note_programs(store: Store, by: str, names: Iterable[str]) -> None:
    """Keep which programs answer under this name. The caller holds the write lock."""
    kept = store.fact(PROGRAMS) or {}
    if new := set(names) - set(kept.get(by, ())):
        store.set_fact(PROGRAMS, kept | {by: sorted([*kept.get(by, ()), *new])})


def programs_by_row(store: Store, history: Sequence[Answer]) -> dict[int, Sequence[str]]:
    """For each standing label that no person gave, the programs that may have."""
    with store.transaction():
        kept = {ORACLE: [UNNAMED]} | (store.fact(PROGRAMS) or {})
    found: dict[int, Sequence[str]] = {}
    for row, label, by, _ in history:
        if label is not None and by in kept:
            found[row] = kept[by]
        else:
            found.pop(row, None)
    return found


def who_judged(programs: Mapping[int, Sequence[str]], labels: int, label_noun: str) -> str:
    """The sentence for a verdict, or nothing if people gave every label."""
    if not (names := set().union(*programs.values())):
        return ""
    named = listed(sorted(names - {UNNAMED}))
    share = "the" if len(programs) == labels else "some of the"
    return (
        f"A program{f' ({named})' if named else ''} gave {share} {label_noun}s, "
        "so this rests on its judgement, and people may judge otherwise."
    )

"""Answers for rows that someone has labelled already. They are kept beside the labels, and prove nothing."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tiebreak.labels import SKIP, Skip
from tiebreak.study import blobs
from tiebreak.study.history import Answer, Opinion

if TYPE_CHECKING:
    from tiebreak.study.state import State


class Origin(NamedTuple):
    """What a file says of one of its answers, so that telling the file again adds nothing."""

    source: str
    """Whom the file names, or else the file itself."""
    credit: str | None = None
    """The name for the history, if one was given. It may cover several answers that agree."""
    copied: bool = False
    """Whether the label may have come from the study, as an export's do. Agreeing then means nothing."""


class Clash(NamedTuple):
    """An answer that differs from its row's label, and has not replaced it."""

    answer: Answer
    standing: Answer


def hear(
    state: "State",
    answers: Sequence[Answer],
    replace: bool | Skip,
    origins: Sequence[Origin] = (),
    *,
    standing: Collection[int] = (),
) -> dict[int, Clash]:
    """Keep every answer, as its row's label or else as a second opinion. Gives the clashes by their place.

    Only a row's first answer here can become its label, and none replaces that of a `standing` row.
    The caller holds the write lock.
    """
    first: dict[int, Answer] = {}
    for place, answer in enumerate(answers):
        first.setdefault(answer.row, answer._replace(by=(origins and origins[place].credit) or answer.by))
    labels = state.labels
    taken = [
        answer
        for row, answer in first.items()
        if row not in labels
        or (
            row not in standing
            and labels[row] != answer.label
            and (labels[row] is SKIP if replace is SKIP else replace)
        )
    ]
    repeats = _repeats(state, answers, origins, corrects=replace is True)
    state.record(taken)
    if taken == list(answers):
        return {}

    lines = [answer for answer in state.history if answer.row in first]
    latest = {answer.row: answer for answer in lines}
    said = {answer[:3] for answer in not_undone(lines).values()}
    said.update(opinion.answer[:3] for opinion in state.opinions())
    opinions, clashes = [], {}
    for place, answer in enumerate(answers):
        agrees = answer.label == labels[answer.row]
        if not agrees:
            clashes[place] = Clash(answer, latest[answer.row])
        if not (answer[:3] in said or place in repeats or (agrees and origins and origins[place].copied)):
            said.add(answer[:3])
            opinions.append(Opinion(len(state.history), answer))
    state.store.add_opinions(opinions)
    return clashes


def _repeats(
    state: "State", answers: Sequence[Answer], origins: Sequence[Origin], *, corrects: bool
) -> set[int]:
    """The places of the answers that their source has given before, under whatever name."""
    places = defaultdict(list)
    for place, origin in enumerate(origins):
        places[origin.source].append(place)
    repeats: set[int] = set()
    for source, own in places.items():
        name = f"told/{blobs.checksum(json.dumps(source).encode())}"
        before = {tuple(line) for line in state.store.fact(name) or ()}
        now = {place: (answers[place].row, str(answers[place].label)) for place in own}
        differs = {row for row, _ in before} & {row for row, _ in set(now.values()) - before}
        if differs and origins[own[0]].credit and not corrects:
            before = set()  # someone else's copy, saved under the same name
        repeats.update(place for place, line in now.items() if line in before)
        if not before.issuperset(now.values()):
            state.store.set_fact(name, sorted(before.union(now.values())))
    return repeats


def compared(history: Sequence[Answer], opinions: Iterable[Opinion], known: int) -> dict[int, list[Answer]]:
    """Each labeller's answer, for the rows that several have labelled. The first `known` lines are nobody's.

    "Can't tell" is no label, and nor is an answer that was taken back. What a labeller changes once another
    has answered does not count: it may be giving in.
    """
    lines = [(line + 1, False, answer) for line, answer in not_undone(history).items() if line >= known]
    lines += [(after, True, answer) for after, answer in opinions]
    voices: dict[int, dict[str, Answer]] = defaultdict(dict)
    for _, is_opinion, answer in sorted(lines, key=lambda line: line[:2]):
        heard = voices[answer.row]
        if not is_opinion and heard.keys() == {answer.by}:
            heard.clear()
        if answer.label is not SKIP:
            heard.setdefault(answer.by, answer)
    people = {row: _without_groups(heard) for row, heard in voices.items() if len(heard) > 1}
    return {row: answers for row, answers in people.items() if len(answers) > 1}


def not_undone(history: Sequence[Answer]) -> dict[int, Answer]:
    """A withdrawal undoes its row's answers. A correction is undone by a copy of the line before it."""
    rows: dict[int, list[int]] = defaultdict(list)
    for line, answer in enumerate(history):
        lines = rows[answer.row]
        if answer.label is None:
            lines.clear()
        elif len(lines) > 1 and history[lines[-2]] == answer:
            lines.pop()
        else:
            lines.append(line)
    return {line: history[line] for lines in rows.values() for line in lines}


def _without_groups(heard: dict[str, Answer]) -> list[Answer]:
    """Annotators who agree share one line of the history, as "Ann, Bo", which is no third labeller."""
    return [answer for by, answer in heard.items() if not heard.keys() - {by} >= set(by.split(", "))]


def agree(answers: Iterable[Answer]) -> bool:
    return len({answer.label for answer in answers}) == 1

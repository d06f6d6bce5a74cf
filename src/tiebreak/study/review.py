"""What labellers have said of rows besides their labels: second opinions, rulings on them, and notes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from tiebreak.labels import SKIP
from tiebreak.study.history import Answer, Opinion, Remark
from tiebreak.study.opinions import agree, compared, not_undone


class Moment(NamedTuple):
    """How many of each a study had, so that what came after a labeller's look can be told apart."""

    lines: int
    opinions: int
    remarks: int


class Dispute(NamedTuple):
    """A row that has had different answers."""

    row: int
    standing: Answer
    """The label, which counts whatever the state."""
    others: list[Answer]
    """The answers that differ from it."""
    state: Literal["open", "upheld", "changed"]
    settled_by: str | None


class Review:
    """As of one moment. The first `known` lines of the history are nobody's answers."""

    def __init__(
        self, history: Sequence[Answer], opinions: Sequence[Opinion], remarks: Sequence[Remark], known: int
    ) -> None:
        self.history, self.remarks, self.known = history, remarks, known
        self.moment = Moment(len(history), len(opinions), len(remarks))
        undone = {(each.kind, each.value) for each in remarks if each.kind in ("retracted", "reopened")}
        self.opinions = {n: each for n, each in enumerate(opinions) if ("retracted", n) not in undone}
        """By their place, without those that were undone. Likewise the rulings."""
        self.rulings = {
            n: each
            for n, each in enumerate(remarks)
            if each.kind == "upheld" and ("reopened", n) not in undone
        }

    @cached_property
    def notes(self) -> dict[int, dict[str, str]]:
        """Each labeller's latest note, by row."""
        latest = {(each.row, each.by): each.value for each in self.remarks if each.kind == "note"}
        notes: dict[int, dict[str, str]] = {}
        for (row, by), text in latest.items():
            if text:
                notes.setdefault(row, {})[by] = text
        return notes

    @cached_property
    def lines(self) -> dict[int, list[int]]:
        """For each labelled row, the lines of its first label and of the corrections that were not undone."""
        lines: dict[int, list[int]] = {}
        for line, answer in not_undone(self.history).items():
            lines.setdefault(answer.row, []).append(line)
        return lines

    @cached_property
    def disputes(self) -> dict[int, Dispute]:
        """The open ones first. A "can't tell" disputes no label, but a label disputes a "can't tell"."""
        several = compared(self.history, self.opinions.values(), self.known)
        return self._disputes({row for row, answers in several.items() if not agree(answers)})

    @cached_property
    def open_rows(self) -> list[int]:
        """Only a second opinion opens one, so the corrections need not be looked for."""
        return [row for row, each in self._disputes(set()).items() if each.state == "open"]

    def _disputes(self, corrected: set[int]) -> dict[int, Dispute]:
        heard: dict[int, dict[int, Opinion]] = defaultdict(dict)
        for place, opinion in self.opinions.items():
            if opinion.answer.label is not SKIP:
                heard[opinion.answer.row][place] = opinion
        rulings = {ruling.row: ruling for ruling in self.rulings.values()}
        rows = [row for row in dict.fromkeys([*heard, *sorted(corrected)]) if row in self.lines]
        found = (self._dispute(row, heard[row], rulings.get(row), row in corrected) for row in rows)
        return {each.row: each for each in sorted(filter(None, found), key=lambda each: each.state != "open")}

    def _dispute(
        self, row: int, opinions: dict[int, Opinion], ruling: Remark | None, corrected: bool
    ) -> Dispute | None:
        *earlier, last = self.lines[row]
        standing = self.history[last]
        answers = [*(self.history[line] for line in earlier), *(each.answer for each in opinions.values())]
        others = list({each[1:3]: each for each in answers if each.label != standing.label}.values())
        # A correction settles what was said before it, and a ruling what it had heard of this very label.
        before = {place for place, each in opinions.items() if earlier and each.after <= last}
        against = [place for place, each in opinions.items() if each.answer.label != standing.label]
        if against := [place for place in against if place not in before]:
            if ruling and ruling.value["line"] == last and max(against) < ruling.value["opinions"]:
                return Dispute(row, standing, others, "upheld", ruling.by)
            return Dispute(row, standing, others, "open", None)
        return (
            Dispute(row, standing, others, "changed", standing.by)
            if others and (before or corrected)
            else None
        )

"""People labelling one study: their answers, and what each of them can take back."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from tiebreak.errors import TiebreakError
from tiebreak.labelling.cards import label_text
from tiebreak.labelling.dealer import Dealer
from tiebreak.labels import Label
from tiebreak.study import doubles
from tiebreak.study.answers import labeller, positions
from tiebreak.study.history import Answer
from tiebreak.study.loop import (
    Loop,
    doubles_for,
    offer,
    restore,
    settings_of,
    space_of,
    takes_new_classes,
    undone_classes,
)
from tiebreak.study.review import Moment, Review
from tiebreak.study.reviewing import remark, review_of, reviewing, uphold
from tiebreak.study.state import State

StepKind = Literal["label", "opinion", "ruling"]

_UNCOUNTED_ANSWERS = 5
_TOO_LATE = "That answer can no longer be undone. To change it, use the history."


class Overtaken(TiebreakError):
    """The study has moved on, as when someone else changed the label first. Trying again would not help."""


class UndoStep(NamedTuple):
    """An answer that is in the study, and can be undone."""

    kind: StepKind
    line: int
    """Its place among those of its kind."""
    row: int


class Taken(NamedTuple):
    """What became of an answer."""

    step: UndoStep | None
    """None if it changed nothing."""
    notice: str = ""


class Session(Dealer):
    """Takes the seats' answers."""

    def __init__(self, study: Loop[Any]) -> None:
        super().__init__(study)
        self._steps: dict[str, list[UndoStep]] = defaultdict(list)
        self._revealed: dict[str, set[int]] = defaultdict(set)
        self.describe: Callable[[int], str] = lambda row: study.ids.describe(row)
        """Names a row in a message. The page has its own way, for ids that it hides."""

    @property
    def takes_new_classes(self) -> bool:
        return takes_new_classes(self.study)

    @property
    def names_classes(self) -> bool:
        """Whether the labellers make up the classes as they go."""
        return settings_of(self.study).open_classes

    def offered(self) -> list[str | None]:
        """The classes' names. None stands for one that was undone, so that the others keep their keys."""
        undone = undone_classes(self.study)
        return [None if name in undone else str(name) for name in self.study.classes or ()]

    def answer(
        self,
        seat: str,
        row: int,
        label: Any,
        *,
        by: str | None,
        seen: Moment | None = None,
        correct: bool = False,
        new: bool = False,
    ) -> Taken:
        """Save a label; it is on disk when this returns. To correct a disputed label to itself upholds it.

        `seen` is when the labeller was shown the row. With it, a repeated call gives the same reply, even
        after a restart, and a correction is refused if others have got in between.
        """
        (row,) = positions(row, len(self.study.ids))
        with self._lock:
            name = self.names[seat] = labeller(by)
            review = review_of(self.study)
            since = seen or review.moment

            def settle(state: State, matched: list[Label]) -> bool:
                self._refuse_if_stale(state.review(), row, since)
                if is_same := state.labels.get(row) == matched[0]:
                    uphold(state, [row], by)
                return is_same

            if (step := self._given(review, row, label, name, since)) is None:
                try:
                    offer(
                        self.study,
                        [row],
                        [label],
                        [by],
                        replace=correct,
                        new_classes=[label] if new else [],
                        settle=settle if correct else None,
                    )
                except Exception:
                    # The answer is written first. If only what follows it failed, the next deal says so.
                    if self._given(review_of(self.study), row, label, name, since) is None:
                        raise
                self.count_answer(seat)
                step = self._given(review := review_of(self.study), row, label, name, since)
            if step and step not in self._steps[seat]:
                self._steps[seat].append(step)
            return Taken(step, self._clash(review, step) if step else "")

    def _given(self, review: Review, row: int, label: Any, by: str, since: Moment) -> UndoStep | None:
        """This very answer, if the study has come to hold it since that moment."""
        try:
            label = space_of(self.study).match(label)
        except TiebreakError:
            return None
        for line in reversed(range(since.lines, review.moment.lines)):
            if review.history[line][:3] == (row, label, by) and line in review.lines.get(row, ()):
                return UndoStep("label", line, row)
        for place, opinion in review.opinions.items():
            if place >= since.opinions and opinion.answer[:3] == (row, label, by):
                return UndoStep("opinion", place, row)
        for place, ruling in review.rulings.items():
            upheld = review.history[ruling.value["line"]].label
            if place >= since.remarks and (ruling.row, upheld, ruling.by) == (row, label, by):
                return UndoStep("ruling", place, row)
        return None

    def _refuse_if_stale(self, review: Review, row: int, seen: Moment) -> None:
        lines = [(line, answer) for line, answer in enumerate(review.history) if answer.row == row]
        then = next((answer for line, answer in reversed(lines) if line < seen.lines), None)
        now, words = lines[-1][1] if lines else None, self.claim.units.words
        if now is None:
            return
        news = [
            f"{each.by} has upheld {_quoted(review.history[each.value['line']])}"
            for place, each in review.rulings.items()
            if place >= seen.remarks and each.row == row
        ]
        news += [
            f"{each.by} has answered {_quoted(each)}"
            for place, (_, each) in review.opinions.items()
            if place >= seen.opinions and each.row == row and each.label != now.label
        ]
        if now != then and now.label is None:
            news.append(f"{now.by} has withdrawn its {words.label}")
        elif now != then:
            was = f" from {_quoted(then)}" if then and then.label is not None else ""
            news.append(f"its {words.label} has changed{was} to {_quoted(now)}, by {now.by}")
        if news:
            raise Overtaken(
                f"{self.describe(row)} was not corrected: since you opened it, {', and '.join(news)}. "
                "Open it again if you still want to change it."
            )

    def _clash(self, review: Review, step: UndoStep) -> str:
        """A second labeller is told nothing, as the row must look like any other."""
        if step.kind != "opinion" or step.row not in review.open_rows or self._is_doubled(step.row):
            return ""
        standing, words = review.disputes[step.row].standing, self.claim.units.words
        if standing.label == review.opinions[step.line].answer.label:
            return ""
        return (
            f"{self.describe(step.row)} was already {words.labelled} by {standing.by}, and that "
            f"{words.label} stands for now. Yours is kept as a second opinion, for someone to settle."
        )

    def _is_doubled(self, row: int) -> bool:
        with self.study._current() as state:
            return doubles.is_doubled(state, row)

    def last_step(self, seat: str) -> UndoStep | None:
        with self._lock:
            return self._steps[seat][-1] if self._steps[seat] else None

    def undo(self, seat: str, step: UndoStep, *, by: str | None) -> None:
        """Take back an answer. A row that it leaves unanswered is shown next.

        It must be this seat's or in this name, so it can be undone after a restart too. Repeating the call
        is harmless.
        """
        with self._lock:
            try:
                (self._undo_label if step.kind == "label" else self._undo_remark)(seat, step, by)
            except Overtaken:
                self._forget(seat, step)
                raise
            self._forget(seat, step)

    def _undo_label(self, seat: str, step: UndoStep, by: str | None) -> None:
        history, (_, line, row) = self.study.history(), step
        given = history[line] if 0 <= line < len(history) and history[line].label is not None else None
        if given is None or row != given.row:
            raise Overtaken(_TOO_LATE)
        of_row = [(place, answer) for place, answer in enumerate(history) if answer.row == row]
        earlier = next((answer for place, answer in reversed(of_row) if place < line), None)
        standing = of_row[-1][1]
        if standing.label == (earlier and earlier.label):
            return
        self._check_own(seat, step, given.by, by)
        if (standing.label, standing.by) != (given.label, given.by):
            raise Overtaken(
                f"{self.describe(row)} has been changed since by {standing.by}, so your "
                "answer was not undone. To change it again, use the history."
            )
        if earlier is None or earlier.label is None:
            self.show_next(seat, row)
            self.study.withdraw([row], by=by)
        else:
            restore(self.study, earlier)

    def _undo_remark(self, seat: str, step: UndoStep, by: str | None) -> None:
        kind, place, row = step
        is_second = kind == "opinion" and self._is_doubled(row)
        with reviewing(self.study) as state:
            review = state.review()
            opinion = review.opinions.get(place)
            if (
                given := review.rulings.get(place) if kind == "ruling" else opinion and opinion.answer
            ) is None:
                return
            if given.row != row:
                raise Overtaken(_TOO_LATE)
            self._check_own(seat, step, given.by, by)
            if is_second and row in self._revealed[seat]:
                raise Overtaken(
                    "You have seen a colleague's answer beside yours, so yours can no longer be undone. "
                    "To change what stands, use the history."
                )
            remark(state, row, "reopened" if kind == "ruling" else "retracted", place, by)
        if is_second:
            self.show_next(seat, row, second=True)

    def _check_own(self, seat: str, step: UndoStep, giver: str, by: str | None) -> None:
        if giver != labeller(by) and step not in self._steps[seat]:
            raise Overtaken(f"That answer was given by {giver}. To change it, use the history.")

    def _forget(self, seat: str, step: UndoStep) -> None:
        self._steps[seat] = [each for each in self._steps[seat] if each != step]

    def labelled(self, by: str | None = None) -> list[Answer]:
        """Each labelled row's standing answer, newest first, but for those that `by` may yet be asked."""
        latest: dict[int, Answer] = {}
        for answer in reversed(self.study.history()):
            latest.setdefault(answer.row, answer)
        hidden = set(doubles_for(self.study, by))
        return [answer for answer in latest.values() if answer.label is not None and answer.row not in hidden]

    def reveal(self, seat: str, rows: list[int]) -> None:
        """The seat is shown these rows' labels. To undo a second answer then could only be giving in."""
        self._revealed[seat].update(rows)

    def disagreements_to_show(self, seat: str, *, at_work: bool) -> int:
        """While it is `at_work`, not those of its last answers: that would tell it which to undo."""
        steps = self._steps[seat][-_UNCOUNTED_ANSWERS:] if at_work else []
        fresh = {row for kind, _, row in steps if kind == "opinion" and self._is_doubled(row)}
        if not (rows := set(review_of(self.study).open_rows) - (fresh - self._revealed[seat])):
            return 0
        return len(rows.difference(doubles_for(self.study, self.names.get(seat))))


def _quoted(answer: Answer) -> str:
    return f"“{label_text(answer.label)}”"

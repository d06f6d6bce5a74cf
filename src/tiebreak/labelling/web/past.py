"""The labels given so far, as the page lists them: all of them, or those that are in dispute."""

from typing import Any

from tiebreak.labelling.cards import label_text
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.rows import Json
from tiebreak.labelling.web.views import Views
from tiebreak.labels import SKIP
from tiebreak.study.history import Answer
from tiebreak.study.review import Review
from tiebreak.study.reviewing import review_of

_PAGE = 30


def past_view(
    session: Session,
    views: Views,
    seat: str,
    by: str,
    *,
    skip: int,
    search: str,
    disputed: bool,
) -> Json:
    """Those that have every word of `search`, newest first."""
    review = review_of(session.study)  # before the labels, so that `seen` claims no more than was shown
    answers, words = session.labelled(by), search.casefold().split()
    if disputed:
        rows = set(review.open_rows)
        answers = [answer for answer in answers if answer.row in rows]

    def is_found(answer: Answer) -> bool:
        said = _said(review, answer)
        parts = [
            *(said["label"], said["by"]),
            *(text for each in said["others"] + said["notes"] for text in each),
        ]
        text = "\n".join(parts).casefold()
        return all(word in text or word in views.gists.searched(answer.row) for word in words)

    answers = list(filter(is_found, answers)) if words else answers
    page, classes = answers[skip : skip + _PAGE], session.study.classes
    session.reveal(seat, [answer.row for answer in page])
    entries = [
        _said(review, answer)
        | {
            "card": views.card(answer.row, review, by),
            "same": _as_sent(answer, classes),
            "seen": review.moment,
        }
        for answer in page
    ]
    return {"entries": entries, "total": len(answers)}


def _said(review: Review, answer: Answer) -> Json:
    dispute = review.disputes.get(answer.row)
    return {
        "label": label_text(answer.label),
        "by": answer.by,
        "at": answer.at,
        "state": dispute and dispute.state,
        "settled_by": dispute and dispute.settled_by,
        "others": [(other.by, label_text(other.label)) for other in dispute.others] if dispute else [],
        "notes": list(review.notes.get(answer.row, {}).items()),
    }


def _as_sent(answer: Answer, classes: list[Any] | None) -> int | str | None:
    """The label as the page would send it."""
    return (
        None
        if answer.label is SKIP
        else str(answer.label)
        if classes is None
        else classes.index(answer.label)
    )

"""What the page can ask for. Each action checks the request's fields, and then calls the session."""

import re
from collections.abc import Callable
from typing import Any, get_args

from starlette.exceptions import HTTPException

from tiebreak.labelling.session import Session, StepKind, UndoStep
from tiebreak.labelling.web.past import past_view
from tiebreak.labelling.web.rows import Json
from tiebreak.labelling.web.views import Views
from tiebreak.labels import SKIP
from tiebreak.study.review import Moment
from tiebreak.study.reviewing import write_note

ANOTHER_STUDY = "Another study is now served at this address. Reload the page."
# A closing tab and a reloading one look alike, so its rows wait this long for it to return.
_RELOAD_SECONDS = 8


def actions(session: Session, views: Views, default_name: str) -> dict[str, Callable[[Json], Json]]:
    """By the last part of their address."""
    study, rows = session.study, views.rows

    def deal(body: Json) -> Json:
        if "by" in body:
            session.names[_seat(body)] = name(body)
        keep = [
            rows.handles.row(each) if type(each) is int else each for each in _field(body, "keep", list, [])
        ]
        return views.seat(_seat(body), keep, _field(body, "classes_seen", int, -1))

    def answer(body: Json) -> Json:
        step, notice = session.answer(
            _seat(body),
            row_of(body),
            _label(body, study.classes or []),
            by=name(body),
            seen=_moment(body),
            correct=_field(body, "correct", bool, False),
            new=_field(body, "new", bool, False),
        )
        return {"step": step and {"kind": step.kind, "line": step.line}, "notice": notice}

    def later(body: Json) -> Json:
        session.put_off(_seat(body), row_of(body))
        return {"step": {"kind": "later"}}

    def undo(body: Json) -> Json:
        if (kind := _field(body, "kind", str)) == "later":
            session.bring_back(_seat(body), row_of(body))
        elif kind in get_args(StepKind):
            session.undo(_seat(body), UndoStep(kind, _field(body, "line", int), row_of(body)), by=name(body))
        else:
            raise HTTPException(400, "The request's kind is not one that can be undone.")
        return {}

    def note(body: Json) -> Json:
        write_note(study, row_of(body), _field(body, "text", str), name(body))
        return {}

    def history(body: Json) -> Json:
        seat = _field(body, "seat", str, "")
        return past_view(
            session,
            views,
            seat,
            session.names.get(seat) or default_name,
            skip=_field(body, "skip", int, 0),
            search=_field(body, "search", str, ""),
            disputed=_field(body, "disputed", bool, False),
        )

    def release(body: Json) -> Json:
        views.release(_field(body, "key", str))
        return {}

    def leave(body: Json) -> Json:
        session.leave(_seat(body), _RELOAD_SECONDS)
        return {}

    def picture(body: Json) -> Json:
        return {"fault": rows.pictures.fault(rows.cell(row_of(body), _field(body, "place", int)))}

    def holders(body: Json) -> Json:
        return views.holders(_seat(body))

    def progress(body: Json) -> Json:
        return views.progress(_field(body, "version_seen", str, ""))

    def row_of(body: Json) -> int:
        return rows.handles.row(_field(body, "row", int))

    def name(body: Json) -> str:
        return _field(body, "by", str, "").strip() or default_name

    offered = deal, answer, later, undo, note, history, holders, release, leave, picture, progress
    return {action.__name__: action for action in offered}


def _moment(body: Json) -> Moment | None:
    if body.get("seen") is None:
        return None
    counts = _field(body, "seen", list)
    if len(counts) != len(Moment._fields) or not all(type(count) is int and count >= 0 for count in counts):
        raise HTTPException(400, "The request's seen must be as the server gave it.")
    return Moment(*counts)


def _field(body: Json, name: str, kind: type, default: Any = None) -> Any:
    value = body.get(name, default)
    if type(value) is not kind:
        raise HTTPException(400, f"The request's {name} must be of type {kind.__name__}.")
    return value


def _seat(body: Json) -> str:
    seat = _field(body, "seat", str)
    # Its rows are held under this key, which must not pass for a sheet's or an oracle's.
    if not re.fullmatch(r"[a-z0-9]{1,40}", seat):
        raise HTTPException(400, "The request's seat must be a short word.")
    return seat


def _label(body: Json, classes: list[Any]) -> Any:
    """A class's position, typed text, or null for "can't tell"."""
    label = body.get("label", "")
    if type(label) is int and 0 <= label < len(classes):
        # A study that was made anew may have the same rows and other classes.
        if body.get("text") not in (None, str(classes[label])):
            raise HTTPException(410, ANOTHER_STUDY)
        return classes[label]
    return SKIP if label is None else _field(body, "label", str)

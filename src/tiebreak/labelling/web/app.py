"""The page's routes."""

import json
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import jinja2
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.labelling import cards
from tiebreak.labelling.session import Overtaken, Session
from tiebreak.labelling.web.guard import Access, Guard
from tiebreak.labelling.web.images import MEDIA_TYPES
from tiebreak.labelling.web.result import NextSteps
from tiebreak.labelling.web.rows import Json
from tiebreak.labelling.web.views import Views
from tiebreak.labels import SKIP
from tiebreak.study.answers import labeller
from tiebreak.study.holds import SECONDS

_HERE = Path(__file__).parent
_MOST_BYTES = 100_000
# A closing tab and a reloading one look alike, so its rows wait this long for it to return.
_RELOAD_SECONDS = 8
_ANOTHER_STUDY = "Another study is now served at this address. Reload the page."


def make_app(
    session: Session, access: Access, *, images: Path | None, by: str | None, next_steps: NextSteps
) -> Starlette:
    study, views = session.study, Views(session, images, next_steps)
    session.describe = views.rows.describe
    template = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True).get_template(
        "page.html"
    )
    # The login of whoever started a shared server says nothing about who is labelling.
    default_name = by or ("guest" if access.token else labeller(None))

    def page(request: Request) -> Response:
        return HTMLResponse(
            template.render(
                title=cards.title(study),
                claim=session.claim,
                words=cards.words(study),
                in_parts=session.claim.units.own_column or session.claim.units.sides,
                sides=session.claim.units.sides,
                scale=cards.scale(study),
                number_range=cards.number_range(study),
                rows=views.rows,
                gauge=views.gauge,
                key=views.key,
                by=default_name,
                numbers=study.classes is None,
                grows=session.takes_new_classes,
                names_classes=session.names_classes,
                lease_seconds=SECONDS["seat"],
            )
        )

    def image(request: Request) -> Response:
        file = views.rows.pictures.file(
            views.rows.cell(views.rows.handles.row(request.path_params["row"]), request.path_params["place"])
        )
        if file is None:
            raise HTTPException(404)
        headers = {"Cache-Control": "private, max-age=600"}
        return FileResponse(file, headers=headers, media_type=MEDIA_TYPES[file.suffix.lower()])

    def deal(body: Json) -> Json:
        if "by" in body:
            session.names[_seat(body)] = name(body)
        keep = [
            views.rows.handles.row(each) if type(each) is int else each
            for each in _field(body, "keep", list, [])
        ]
        return views.seat(_seat(body), keep, _field(body, "classes_seen", int, -1))

    def answer(body: Json) -> Json:
        line = session.answer(
            _seat(body),
            row_of(body),
            _label(body, study.classes or []),
            by=name(body),
            correct=_field(body, "correct", bool, False),
            new=_field(body, "new", bool, False),
        )
        return {"line": line}

    def undo(body: Json) -> Json:
        row = row_of(body) if "row" in body else None
        session.undo(_seat(body), _field(body, "line", int), by=name(body), row=row)
        return {}

    def picture(body: Json) -> Json:
        return {"fault": views.rows.pictures.fault(views.rows.cell(row_of(body), _field(body, "place", int)))}

    def leave(body: Json) -> Json:
        session.leave(_seat(body), _RELOAD_SECONDS)
        return {}

    def row_of(body: Json) -> int:
        return views.rows.handles.row(_field(body, "row", int))

    def name(body: Json) -> str:
        return _field(body, "by", str, "").strip() or default_name

    actions: dict[str, Callable[[Json], Json]] = {
        "deal": deal,
        "answer": answer,
        "undo": undo,
        "leave": leave,
        "history": lambda body: views.history(
            _field(body, "skip", int, 0), session.names.get(_field(body, "seat", str, "")) or default_name
        ),
        "progress": lambda body: views.progress(_field(body, "version_seen", str, "")),
        "picture": picture,
    }
    app = Starlette(
        routes=[
            Route("/", page),
            Route("/image/{row:int}/{place:int}", image),
            Mount("/static", StaticFiles(directory=_HERE / "static")),
            *(
                Route(f"/api/{path}", _endpoint(act, views.key), methods=["POST"])
                for path, act in actions.items()
            ),
        ],
        middleware=[Middleware(Guard, access=access)],
        exception_handlers={TiebreakError: _explain, ClientDisconnect: _explain},
    )
    app.state.warning = views.rows.pictures.warning()
    return app


def _endpoint(action: Callable[[Json], Json], study_key: str) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        # Another site cannot send this type without asking first, and is never told yes.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "Send JSON.")
        content = b""
        async for chunk in request.stream():
            if len(content := content + chunk) > _MOST_BYTES:
                raise HTTPException(413, f"That is over the limit of {_MOST_BYTES:,} bytes.")
        try:
            body = json.loads(content)
            json.dumps(body, ensure_ascii=False).encode()  # half of a surrogate pair could not be stored
        except (ValueError, RecursionError):
            raise HTTPException(400, "The request is not valid JSON.") from None
        if not isinstance(body, dict) or body.get("study") != study_key:
            raise HTTPException(410, _ANOTHER_STUDY)
        return Response(json.dumps(await run_in_threadpool(action, body)), media_type="application/json")

    return endpoint


def _explain(request: Request, error: Exception) -> Response:
    """The status tells the page whether to drop an answer, ask for it anew, or offer to try again."""
    status = 409 if isinstance(error, Overtaken) else 422 if isinstance(error, AnswerError) else 503
    return PlainTextResponse(str(error), status)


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
            raise HTTPException(410, _ANOTHER_STUDY)
        return classes[label]
    return SKIP if label is None else _field(body, "label", str)

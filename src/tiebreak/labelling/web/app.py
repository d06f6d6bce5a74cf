"""The page's routes."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path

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
from tiebreak.labelling.web.actions import ANOTHER_STUDY, actions
from tiebreak.labelling.web.guard import Access, Guard
from tiebreak.labelling.web.images import MEDIA_TYPES
from tiebreak.labelling.web.result import NextSteps
from tiebreak.labelling.web.rows import Json
from tiebreak.labelling.web.views import Views
from tiebreak.study.answers import labeller
from tiebreak.study.holds import SECONDS
from tiebreak.study.reviewing import MOST_NOTE_CHARACTERS

_HERE = Path(__file__).parent
_MOST_BYTES = 100_000


def make_app(
    session: Session, access: Access, *, images: Path | None, by: str | None, next_steps: NextSteps
) -> Starlette:
    study, views = session.study, Views(session, images, next_steps)
    session.describe = views.describe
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
                note_characters=MOST_NOTE_CHARACTERS,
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

    app = Starlette(
        routes=[
            Route("/", page),
            Route("/image/{row:int}/{place:int}", image),
            Mount("/static", StaticFiles(directory=_HERE / "static")),
            *(
                Route(f"/api/{path}", _endpoint(act, views.key), methods=["POST"])
                for path, act in actions(session, views, default_name).items()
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
            raise HTTPException(410, ANOTHER_STUDY)
        return Response(json.dumps(await run_in_threadpool(action, body)), media_type="application/json")

    return endpoint


def _explain(request: Request, error: Exception) -> Response:
    """The status tells the page whether to drop an answer, ask for it anew, or offer to try again."""
    status = 409 if isinstance(error, Overtaken) else 422 if isinstance(error, AnswerError) else 503
    return PlainTextResponse(str(error), status)

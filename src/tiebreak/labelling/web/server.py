"""Serving the page until it is stopped."""

import errno
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn

from tiebreak.errors import TiebreakError
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.app import make_app
from tiebreak.labelling.web.guard import Access
from tiebreak.labelling.web.result import NextSteps

USUAL_PORT = 8437


class Server:
    """Listens from the moment that it is made, so `link` may be opened before `run` is called."""

    def __init__(
        self,
        session: Session,
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        images: Path | None = None,
        by: str | None = None,
        next_steps: NextSteps = lambda result: [],
    ) -> None:
        self.access = Access(host)
        app = make_app(session, self.access, images=images, by=by, next_steps=next_steps)
        self.warning: str = app.state.warning
        config = uvicorn.Config(
            app, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
        )
        self._uvicorn = uvicorn.Server(config)
        self._socket = _listen(host, port)
        self.port = self._socket.getsockname()[1]
        self.link = self.access.link(self.port)

    def run(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # The same port each time lets an open tab carry on after a restart.
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port is None:
            return _listen(host, 0)
        raise TiebreakError(
            f"Cannot listen on {host}: {error.strerror}. Choose another --port or --host, or leave them out."
        ) from None
    # Connections inherit this; without it each small reply waits for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

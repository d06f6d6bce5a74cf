"""Who may reach the page."""

import ipaddress
import secrets
import socket

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Access:
    """The rules for a server on `host`. Anywhere but on loopback they include a token."""

    def __init__(self, host: str) -> None:
        self.host = host.lower()
        self.token = None if _is_loopback(self.host) else secrets.token_urlsafe(24)

    def link(self, port: int) -> str:
        address = _address(self.host)
        if address and address.is_unspecified:
            name = socket.gethostname()
        else:
            name = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{name}:{port}/" + (f"?token={self.token}" if self.token else "")

    def knows(self, name: str) -> bool:
        """Whether `name` means this server. Any other site can point a name of its own at it."""
        if _is_loopback(name) or name == self.host:
            return True
        machine = socket.gethostname().lower()
        return bool(self.token and (_address(name) or name in (machine, f"{machine}.local")))

    def admits(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(), self.token.encode())


class Guard:
    """Middleware that applies an `Access`, and keeps the browser from running anything but the page."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        diversion = self._diversion(Request(scope)) if scope["type"] == "http" else None
        await (diversion or self._app)(scope, receive, send_guarded)

    def _diversion(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if not port.isdecimal():
            name, port = host, ""
        if not self._access.knows(name.strip("[]")):
            return _refusal("This is not the page's address. Use the link that tiebreak label printed.")
        if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return _refusal("Requests from other sites are refused.")

        # Cookies ignore ports, and two studies may be served side by side.
        cookie, token = f"tiebreak{port}", request.query_params.get("token")
        if not self._access.admits(request.cookies.get(cookie, "") if token is None else token):
            return _refusal("This page needs its token. Use the whole link that tiebreak label printed.")
        if token is None or self._access.token is None:
            return None
        response = RedirectResponse("/", 303)
        response.set_cookie(cookie, token, httponly=True, samesite="lax")
        return response


def _refusal(message: str) -> Response:
    return PlainTextResponse(message, 403)

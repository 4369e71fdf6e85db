"""Keeping strangers and other web sites away from the corpus, and the viewer's pages away from the network."""

import re
import secrets
import socket
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_NUMERIC = re.compile(r"\d+(\.\d+){3}|\[[\da-f:.]+\]")  # No other site can have one of these as its name.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """What a request needs when the user has chosen where the viewer listens."""

    host: str
    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def cookie(self) -> str:
        """A browser shares a host's cookies among its ports, so each viewer's has its own name."""
        return f"corpus_tools_{self.port}"

    @property
    def address(self) -> str:
        name = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        return f"http://{f'[{name}]' if ':' in name else name}:{self.port}/?token={self.token}"

    def admits(self, token: str | None) -> bool:
        return secrets.compare_digest((token or "").encode(), self.token.encode())

    def answers_to(self, name: str) -> bool:
        return name in (self.host.lower(), socket.gethostname().lower()) or bool(_NUMERIC.fullmatch(name))


def is_own(headers: Headers, access: Access | None = None) -> bool:
    """Whether a request names this computer, and comes from the viewer's own page or from none."""
    host = headers.get("host", "")
    name = re.sub(r":\d+$", "", host).lower()  # Any port, for an SSH tunnel.
    # An <audio> or <img> on another site sends no Origin. A link from there, to a cited moment, is welcome.
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document"
    )
    named = name in _LOOPBACK or (access is not None and access.answers_to(name))
    return named and headers.get("origin") in (None, f"http://{host}") and not embedded


class Guard:
    """ASGI middleware over every route, Streamlit's and its WebSocket included."""

    def __init__(self, app: ASGIApp, access: Access | None = None) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        instead = None if scope["type"] == "lifespan" else self._instead(HTTPConnection(scope))
        if instead is None:
            await self.app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await instead(scope, receive, send_guarded)

    def _instead(self, request: HTTPConnection) -> Response | None:
        """The answer to a request that may not go through as it is."""
        access = self.access
        if not is_own(request.headers, access):
            return PlainTextResponse("The viewer answers only its own pages, at the address that it printed.", 403)
        if access is None:
            return None
        if access.admits(request.query_params.get("token")):
            # The token moves into a cookie, so that recordings carry it and a cited address does not.
            rest = request.url.remove_query_params("token")
            welcome = RedirectResponse(f"/{rest.path.lstrip('/')}{'?' * bool(rest.query)}{rest.query}", 303)
            welcome.set_cookie(access.cookie, access.token, httponly=True, samesite="lax")
            return welcome
        if access.admits(request.cookies.get(access.cookie)):
            return None
        return PlainTextResponse("This viewer needs its access token. Open the whole address that it printed.", 403)

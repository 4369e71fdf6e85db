"""Keeping other web sites away from the corpus, and the viewer's pages away from the network."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)  # Any port, for an SSH tunnel.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_own(headers: Headers) -> bool:
    """Whether a request names this computer, and comes from the viewer's own page or from none."""
    host = headers.get("host", "")
    # An <audio> or <img> on another site sends no Origin. A link from there, to a cited moment, is welcome.
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document"
    )
    return bool(_LOOPBACK.fullmatch(host)) and headers.get("origin") in (None, f"http://{host}") and not embedded


class Guard:
    """ASGI middleware over every route, Streamlit's and its WebSocket included."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or is_own(Headers(scope=scope)):
            await self.app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            refusal = PlainTextResponse("The viewer answers only its own pages, at 127.0.0.1 or localhost.", 403)
            await refusal(scope, receive, send)

"""Guarding Dagster's UI against cross-site requests and DNS rebinding.

The UI has no login and takes a mutation even by GET. Listening on 127.0.0.1 keeps out other machines, but not a page
in the user's own browser, which could launch runs, or read posts under a name of its own that resolves to 127.0.0.1.
"""

import re
import socket
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

FORBIDDEN_MESSAGE = "This UI answers only its own pages. Open it at the address that hashgraph printed."


@dataclass
class SameOriginMiddleware:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app
        if scope["type"] != "lifespan" and (_has_foreign_host(scope) or _is_cross_origin(scope)):
            handler = PlainTextResponse(FORBIDDEN_MESSAGE, 403) if scope["type"] == "http" else WebSocketClose()
        await handler(scope, receive, send)


def _has_foreign_host(scope: Scope) -> bool:
    """On another address than 127.0.0.1, the machine may have any name."""
    host_pattern = rf"(localhost|{re.escape(socket.gethostname())}|[\d.]+|\[.*\])(:\d+)?"
    return scope["server"][0] == "127.0.0.1" and not re.fullmatch(
        host_pattern, Headers(scope=scope).get("host", ""), re.I
    )


def _is_cross_origin(scope: Scope) -> bool:
    """A link to the UI may be followed. Programs other than browsers send neither header."""
    headers = Headers(scope=scope)
    if site := headers.get("sec-fetch-site"):
        is_navigation = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not is_navigation
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")

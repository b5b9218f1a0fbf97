"""Keeping the playground to its own page: other sites in a browser can reach loopback too."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_TEXT_BYTES = 8 << 20
MAX_FILE_BYTES = 1 << 30
UPLOAD_PATH = "/api/evaluate"

# Any port, since an SSH tunnel may change it. A name that merely resolves here is DNS rebinding.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_RESPONSE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; "
        "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """Middleware that refuses a request by its headers, before any of its body is read."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        refusal = _refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return PlainTextResponse("The playground answers only as localhost or 127.0.0.1.", 403)
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return PlainTextResponse("The playground answers only its own page.", 403)
    # The server reads no more than Content-Length says, so that a check of it is enough.
    if "transfer-encoding" in headers:
        return PlainTextResponse("A request must state its Content-Length.", 411)
    limit = MAX_FILE_BYTES if scope["path"] == UPLOAD_PATH else MAX_TEXT_BYTES
    if int(headers.get("content-length", 0)) > limit:
        return PlainTextResponse(
            f"This is over the playground's limit of {limit >> 20:,} MiB, so none of it was read. "
            "Use tokwright count or tokwright eval with --corpus instead.",
            413,
        )
    return None

"""Let in only this launch's page: the right token, sent to the loopback's name, from no other site."""

import re
import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

# Any port, so that the page can be reached through a forwarded one.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


class Guard:
    """`ticket` is exchanged for the token, once. A browser is started with it, because any user of the
    machine can read the arguments of a running program."""

    def __init__(self, app: ASGIApp) -> None:
        self.token, self.ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        instead = self._instead(HTTPConnection(scope))
        await (instead or self._app)(scope, receive, send)

    def _instead(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        if not _OWN_HOST.fullmatch(host) or request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("This page answers only at 127.0.0.1, and only to itself.", 403)
        offered = request.query_params.get("token", "").encode()
        if secrets.compare_digest(offered, self.token.encode()):
            return None
        if secrets.compare_digest(offered, self.ticket.encode()):
            self.ticket = secrets.token_urlsafe(24)
            return RedirectResponse(f"/?token={self.token}", 303)
        return PlainTextResponse("Open the whole address that `ethomata label` printed, with its token.", 403)

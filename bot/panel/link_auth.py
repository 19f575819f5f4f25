"""For `linepin panel`: other users of the machine can reach loopback too, so entry takes a link."""

import secrets

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from bot.panel.auth import AccessDenied, Visitor


class LinkAuth:
    def __init__(self, port: int) -> None:
        self._key, self._session = secrets.token_urlsafe(), secrets.token_urlsafe()
        self._cookie = f"linepin_panel_{port}"  # browsers share a host's cookies between its ports
        self._used = False
        self.link = f"http://127.0.0.1:{port}/panel/enter?key={self._key}"
        self.routes = [Route("/enter", self._enter)]

    async def visitor(self, request: Request) -> Visitor:
        if not secrets.compare_digest(request.cookies.get(self._cookie, "").encode(), self._session.encode()):
            advice = "The link that `linepin panel` prints works once. Start it again for a new one."
            raise AccessDenied(403, "This panel opens by a one-time link", advice)
        return Visitor(None, None)

    async def _enter(self, request: Request) -> Response:
        key = request.query_params.get("key", "")
        if self._used or not secrets.compare_digest(key.encode(), self._key.encode()):
            await self.visitor(request)  # the browser that used the link may follow it again
        self._used = True
        response = RedirectResponse("/panel/runs", 303)
        response.set_cookie(self._cookie, self._session, path="/panel", httponly=True)
        return response

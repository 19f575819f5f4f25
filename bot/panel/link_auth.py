"""Entry by a one-time link, for `linepin panel`."""

import secrets

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from bot.panel.auth import Visitor
from bot.panel.errors import PageError


class LinkAuth:
    """Lets in the first browser to open `link`, as the database's owner.

    Listening on loopback is not enough, since the machine's other users can reach that too.
    """

    def __init__(self, port: int) -> None:
        self._key = secrets.token_urlsafe()
        self._key_is_used = False
        self._session = secrets.token_urlsafe()
        self._cookie_name = f"linepin_panel_{port}"  # browsers share a host's cookies between its ports
        self.link = f"http://127.0.0.1:{port}/panel/enter?key={self._key}"
        self.routes = [Route("/enter", self._enter)]

    async def authenticate(self, request: Request) -> Visitor:
        self._require_session(request)
        return Visitor(login=None, repositories=None)

    async def _enter(self, request: Request) -> Response:
        key = request.query_params.get("key", "")
        if self._key_is_used or not secrets.compare_digest(key.encode(), self._key.encode()):
            self._require_session(request)  # the browser that used the link may follow it again
        self._key_is_used = True
        response = RedirectResponse("/panel/runs", 303)
        response.set_cookie(self._cookie_name, self._session, path="/panel", httponly=True)
        return response

    def _require_session(self, request: Request) -> None:
        session = request.cookies.get(self._cookie_name, "")
        if not secrets.compare_digest(session.encode(), self._session.encode()):
            advice = "The link that `linepin panel` prints works once. Start it again for a new one."
            raise PageError(403, "This panel opens by a one-time link", advice)

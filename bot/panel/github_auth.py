"""Signing in through the App. A session is an encrypted cookie, so any server can read it."""

import hashlib
import json
import secrets
import time
from base64 import urlsafe_b64encode
from typing import Any
from urllib.parse import urlencode, urlsplit

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from bot.panel.auth import AccessDenied, Visitor
from bot.panel.github_user import GitHubUsers, Revoked
from handlers.github.hosts import Hosts

ACCESS_SECONDS = 60  # how long GitHub's word on a visitor's access is relied on
_SESSION, _ATTEMPT = "linepin_session", "linepin_sign_in"
_LIFETIMES = {_SESSION: 8 * 3600, _ATTEMPT: 600}  # a session lasts as long as GitHub's token


class GitHubAuth:
    def __init__(self, url: str, hosts: Hosts, client_id: str, client_secret: str, private_key: str) -> None:
        self._url, self._web, self._github = url, hosts.web, GitHubUsers(hosts)
        self._client = {"client_id": client_id, "redirect_uri": f"{url}/callback"}
        self._client_secret = client_secret
        material = "".join(f"panel cookies {client_secret} {private_key}".split())
        self._cipher = Fernet(urlsafe_b64encode(hashlib.sha256(material.encode()).digest()))
        self._access: dict[str, tuple[float, dict[int, str]]] = {}
        self.routes = [
            Route("/sign-in", self._sign_in),
            Route("/callback", self._callback),
            Route("/sign-out", self._sign_out, methods=["POST"]),
        ]

    async def visitor(self, request: Request) -> Visitor:
        page = request.url.path.partition("/panel/")[2] + f"?{request.url.query}".rstrip("?")
        if not (session := self._read(request, _SESSION)):
            raise self._ask(401, "Sign in", "You will see the repositories that you can write to.", page)
        try:
            return Visitor(session["login"], await self._writable(session["token"]))
        except Revoked:
            raise self._ask(401, "Sign in again", "GitHub has ended your session.", page) from None

    async def _writable(self, token: str) -> dict[int, str]:
        now = time.monotonic()
        self._access = {key: known for key, known in self._access.items() if now - known[0] < ACCESS_SECONDS}
        if not (known := self._access.get(token)):
            known = now, await self._github.writable(token)
            self._access[token] = known
        return known[1]

    async def _sign_in(self, request: Request) -> Response:
        state, verifier = secrets.token_urlsafe(), secrets.token_urlsafe(48)
        challenge = urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        query = self._client | {"state": state, "code_challenge": challenge, "code_challenge_method": "S256"}
        response = RedirectResponse(f"{self._web}/login/oauth/authorize?{urlencode(query)}", 303)
        page = request.query_params.get("page", "")[:1000]
        self._write(response, _ATTEMPT, {"state": state, "verifier": verifier, "page": page})
        return response

    async def _callback(self, request: Request) -> Response:
        attempt, query = self._read(request, _ATTEMPT), request.query_params
        if not attempt or query.get("state") != attempt["state"]:
            raise self._ask(400, "Not signed in", "This sign-in is too old, or began in another browser.")
        try:
            token = await self._token(query.get("code"), attempt)
            session = {"token": token, "login": await self._github.login(token)}
        except Revoked:
            raise self._ask(401, "Not signed in", "GitHub refused the sign-in.", attempt["page"]) from None
        response = RedirectResponse(f"{self._url}/{attempt['page']}", 303)
        self._write(response, _SESSION, session)
        self._write(response, _ATTEMPT, None)
        return response

    async def _token(self, code: str | None, attempt: dict[str, str]) -> str:
        if not code:
            raise self._ask(403, "Not signed in", "The App was not authorised on GitHub.", attempt["page"])
        answer = await self._github.exchange(
            **self._client, client_secret=self._client_secret, code=code, code_verifier=attempt["verifier"]
        )
        if "access_token" not in answer:
            cause = answer.get("error_description") or answer.get("error")
            raise self._ask(403, "Not signed in", f"GitHub said: {cause}", attempt["page"])
        return answer["access_token"]

    async def _sign_out(self, request: Request) -> Response:
        response = RedirectResponse(f"{self._url}/runs", 303)
        if _SESSION in request.cookies:  # another site's form comes without it
            self._write(response, _SESSION, None)
        return response

    def _ask(self, status: int, title: str, advice: str, page: str = "") -> AccessDenied:
        return AccessDenied(status, title, advice, f"{self._url}/sign-in?{urlencode({'page': page})}")

    def _read(self, request: Request, cookie: str) -> Any:
        try:
            sealed = request.cookies.get(cookie, "").encode()
            return json.loads(self._cipher.decrypt(sealed, _LIFETIMES[cookie])).get(cookie)
        except InvalidToken:
            return None

    def _write(self, response: Response, cookie: str, value: dict[str, str] | None) -> None:
        address = urlsplit(self._url)
        response.set_cookie(
            cookie,
            self._cipher.encrypt(json.dumps({cookie: value}).encode()).decode(),
            max_age=_LIFETIMES[cookie] if value else 0,
            path=address.path,
            secure=address.scheme == "https",
            httponly=True,
        )

"""The setup pages: GitHub's manifest flow.

choose → confirm → (GitHub creates the App) → created → (GitHub installs it)

The link's key opens the first two. GitHub never sees it: it gets a `state`, which opens the last.
"""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from githubkit.auth import UnauthAuthStrategy
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from bot.settings.credentials import credentials_file, write_credentials
from bot.settings.server import SetupSettings
from bot.setup.manifest import MAX_NAME, Choices, base_manifest, is_private
from handlers.github.client import Connection, GitHubRefused, GitHubUnavailable
from handlers.github.hosts import Hosts

_PAGES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("pages")), autoescape=True, undefined=StrictUndefined
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "strict-origin",  # the key is in the address
    "Cache-Control": "no-store",
}


@dataclass
class _Attempt:
    choices: Choices
    app: dict[str, Any] | None = None  # GitHub's answer, which cannot be asked for twice


class Wizard:
    def __init__(self, settings: SetupSettings, on_finish: Callable[[str], None]) -> None:
        self.key, self.finished = secrets.token_urlsafe(24), False
        self._settings, self._on_finish, self._hosts = settings, on_finish, Hosts.at(settings.github_url)
        self._attempts: dict[str, _Attempt] = {}
        self.app = Starlette(
            routes=[
                Route("/setup", self._choose),
                Route("/setup", self._confirm, methods=["POST"]),
                Route("/setup/created", self._created),
                Route("/healthz", lambda request: PlainTextResponse("awaiting setup")),
            ],
            exception_handlers={404: lambda request, error: _page("closed", 404)},
        )

    async def _choose(self, request: Request) -> Response:
        self._admit(request)
        guess = "" if is_private(request.url.hostname or "") else f"https://{request.url.netloc}"
        # Names are unique across all of GitHub.
        name = f"{base_manifest()['name']} {secrets.token_hex(2)}"
        return self._form(Choices(name, self._settings.address or guess), {})

    async def _confirm(self, request: Request) -> Response:
        self._admit(request)
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        fixed = {"public_url": self._settings.address} if self._settings.address else {}
        choices = Choices.typed(form | fixed, self._hosts)
        if problems := choices.problems(self._hosts):
            return self._form(choices, problems)
        state = secrets.token_urlsafe(24)
        self._attempts[state] = _Attempt(choices)
        manifest = choices.manifest(f"{_way_back(request, choices)}/setup/created")
        return _page(
            "confirm",
            choices=choices,
            manifest=manifest,
            manifest_json=json.dumps(manifest),
            action=f"{choices.registration_url(self._hosts)}?state={state}",
            github=self._hosts.web,
        )

    async def _created(self, request: Request) -> Response:
        self._ensure_open()
        attempt = self._attempts.get(request.query_params.get("state", ""))
        if not attempt or not (code := request.query_params.get("code")):
            raise HTTPException(404)
        try:
            app = attempt.app = attempt.app or await self._redeem(code)
            self._ensure_open()
            write_credentials(self._settings.data_dir, self._credentials(app, attempt.choices))
        except GitHubRefused as error:
            return _page("failed", 502, cause=str(error), may_retry=False)
        except (GitHubUnavailable, OSError) as error:
            return _page("failed", 503, cause=str(error), may_retry=True)
        self.finished, install_url = True, f"{app['html_url']}/installations/new"
        self._on_finish(install_url)
        return _page(
            "created",
            name=app["name"],
            install_url=install_url,
            file=credentials_file(self._settings.data_dir),
            has_model=bool(self._settings.model),
        )

    async def _redeem(self, code: str) -> dict[str, Any]:
        connection, url = Connection(self._hosts), f"/app-manifests/{quote(code, safe='')}/conversions"
        try:
            return dict((await connection.send(UnauthAuthStrategy(), "POST", url)).json())
        finally:
            await connection.close()

    def _credentials(self, app: dict[str, Any], choices: Choices) -> dict[str, str]:
        return {
            "github_url": self._hosts.web,
            "public_url": choices.public_url,
            "app_id": str(app["id"]),
            "private_key": app["pem"],
            **{name: app[name] for name in ("webhook_secret", "client_id", "client_secret")},
        }

    def _form(self, choices: Choices, problems: dict[str, str]) -> Response:
        return _page(
            "choose",
            400 if problems else 200,
            choices=choices,
            problems=problems,
            max_name=MAX_NAME,
            address_is_fixed=bool(self._settings.address),
            github=self._hosts.web,
        )

    def _admit(self, request: Request) -> None:
        self._ensure_open()
        if not secrets.compare_digest(request.query_params.get("key", "").encode(), self.key.encode()):
            raise HTTPException(404)

    def _ensure_open(self) -> None:
        """The file decides, since another server may share the folder."""
        if credentials_file(self._settings.data_dir).exists():
            raise HTTPException(404)


def _way_back(request: Request, choices: Choices) -> str:
    """The address by which this browser reaches us. The public one may not work yet."""
    origin = request.headers.get("Origin", "null")
    origin = str(request.base_url).rstrip("/") if origin == "null" else origin
    return choices.public_url if urlsplit(choices.public_url)[:2] == urlsplit(origin)[:2] else origin


def _page(template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(_PAGES.get_template(f"{template}.html").render(values), status, _HEADERS)

"""The panel as a web app: its routes, templates and headers."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sqlalchemy import Engine
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from bot.panel import formats, pages
from bot.panel.auth import AccessDenied, Auth, Visitor
from bot.panel.records import Records
from reviewers.base.text import count, printable

_HERE = Path(__file__).parent
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_FILTERS = (formats.dollars, formats.compact, formats.duration, formats.moment, formats.date, formats.words)
Page = Callable[[Request, Records], pages.Values]


class PanelApp:
    def __init__(self, engine: Engine, door: Auth, root: str = "/panel", github: str | None = None) -> None:
        """`root` is the path that browsers see, which a proxy may have lengthened."""
        self._engine, self._door, self._root = engine, door, root
        self._templates = Environment(
            loader=FileSystemLoader(_HERE / "templates"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=formats.visible,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= {
            f.__name__: f for f in (*_FILTERS, formats.percent, formats.prose, printable)
        }
        self._templates.globals |= {"root": root, "github": github, "count": count}

    @property
    def routes(self) -> list[BaseRoute]:
        routes = [
            Route("/", self._home),
            self._page("/runs", pages.runs),
            self._page("/runs/{id}", pages.run),
            self._page("/trends", pages.trends),
            self._page("/conventions", pages.conventions),
            *map(_static, (_HERE / "static").iterdir()),
            *self._door.routes,
            self._page("/{rest:path}", _no_such_page),
        ]
        app = Starlette(routes=routes, exception_handlers={AccessDenied: self._refuse})
        return [Route("/panel", self._home), Mount("/panel", app)]

    async def _home(self, request: Request) -> Response:
        return RedirectResponse(f"{self._root}/runs", 303)

    def _page(self, path: str, page: Page) -> Route:
        def render(request: Request, visitor: Visitor) -> Response:
            with self._engine.connect() as connection:
                records = Records(connection, visitor)
                values = page(request, records)
            return self._html(page.__name__, 200, visitor=visitor, records=records, **values)

        async def answer(request: Request) -> Response:
            request.state.visitor = visitor = await self._door.visitor(request)
            return await asyncio.to_thread(render, request, visitor)

        return Route(path, answer)

    async def _refuse(self, request: Request, refusal: Exception) -> Response:
        assert isinstance(refusal, AccessDenied)
        visitor = getattr(request.state, "visitor", None)
        return self._html("refusal", refusal.status, visitor=visitor, refusal=refusal)

    def _html(self, page: str, status: int, **values: object) -> Response:
        text = self._templates.get_template(f"{page}.html").render(page=page, **values)
        return HTMLResponse(text, status, _HEADERS)


def _static(file: Path) -> Route:
    headers = _HEADERS | {"Cache-Control": "max-age=600"}
    return Route(f"/static/{file.name}", lambda request: FileResponse(file, headers=headers))


def _no_such_page(request: Request, records: Records) -> pages.Values:
    raise AccessDenied(404, "No such page", "Check the address.")

"""Who is looking, and the doors that they come in by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from starlette.requests import Request
from starlette.routing import Route


@dataclass(frozen=True)
class Visitor:
    login: str | None
    repositories: Mapping[int, str] | None  # names by id; None for the owner of the database


class AccessDenied(Exception):
    """Shown as a page of its own."""

    def __init__(self, status: int, title: str, advice: str, sign_in: str | None = None) -> None:
        self.status, self.title, self.advice, self.sign_in = status, title, advice, sign_in


class Auth(Protocol):
    @property
    def routes(self) -> Sequence[Route]: ...

    async def visitor(self, request: Request) -> Visitor:
        """Raises `AccessDenied`."""


@dataclass(frozen=True)
class ClosedAuth:
    unset: Sequence[str]
    routes: Sequence[Route] = ()

    async def visitor(self, request: Request) -> Visitor:
        raise AccessDenied(
            403,
            "The panel is closed",
            f"Sign-in is not configured. Set {', '.join(f'`{name}`' for name in self.unset)}, and add "
            "this server's `/panel/callback` to the callback URLs in the App's settings on GitHub.",
        )

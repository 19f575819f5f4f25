"""Who is visiting, and the interface of the ways to find that out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from starlette.requests import Request
from starlette.routing import Route

from bot.panel.errors import PageError


@dataclass(frozen=True)
class Visitor:
    """Somebody who may see the panel. Both fields are None for the database's owner, who sees everything."""

    login: str | None
    repositories: Mapping[int, str] | None  # the names of those that they may see, by id


class Auth(Protocol):
    """A way of letting visitors in."""

    @property
    def routes(self) -> Sequence[Route]:
        """The pages that it adds to the panel, such as the one for signing in."""

    async def authenticate(self, request: Request) -> Visitor:
        """Return who sent the request, or raise `PageError`."""


@dataclass(frozen=True)
class ClosedAuth:
    """Lets nobody in, and says which settings are missing for sign-in to work."""

    unset_variables: Sequence[str]
    routes: Sequence[Route] = ()

    async def authenticate(self, request: Request) -> Visitor:
        variables = ", ".join(f"`{name}`" for name in self.unset_variables)
        raise PageError(
            403,
            "The panel is closed",
            f"Sign-in is not configured. Set {variables}, and add this server's `/panel/callback` "
            "to the callback URLs in the App's settings on GitHub.",
        )

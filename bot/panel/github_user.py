"""What the panel asks of GitHub. It uses the visitor's own token, never the App's."""

import asyncio
from typing import Any

import httpx

from bot.panel.auth import AccessDenied
from handlers.github.hosts import Hosts

_HEADERS = {"Accept": "application/json", "User-Agent": "Linepin", "X-GitHub-Api-Version": "2022-11-28"}


class Revoked(Exception):
    """GitHub no longer accepts the visitor's token."""


class GitHubUsers:
    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._http = httpx.AsyncClient(headers=_HEADERS, timeout=15, limits=httpx.Limits(max_connections=10))

    async def exchange(self, **form: str) -> dict[str, str]:
        """A refusal comes with status 200, and an `error` in place of the `access_token`."""
        response = await self._send("POST", f"{self._hosts.web}/login/oauth/access_token", data=form)
        return dict(response.json())

    async def login(self, token: str) -> str:
        return str((await self._get(token, "/user")).json()["login"])

    async def writable(self, token: str) -> dict[int, str]:
        installations = await self._all(token, "/user/installations", "installations")
        lists = await asyncio.gather(
            *(
                self._all(token, f"/user/installations/{installation['id']}/repositories", "repositories")
                for installation in installations
                if not installation.get("suspended_at")
            )
        )
        return {
            repo["id"]: repo["full_name"]
            for repos in lists
            for repo in repos
            if repo.get("permissions", {}).get("push")
        }

    async def _all(self, token: str, path: str, key: str) -> list[Any]:
        items, page = [], 1
        while True:
            response = await self._get(token, path, per_page=100, page=page)
            if response.is_client_error:
                return []
            items += response.json()[key]
            if "next" not in response.links:
                return items
            page += 1

    async def _get(self, token: str, path: str, **params: int) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}"}
        return await self._send("GET", self._hosts.rest + path, params=params, headers=headers)

    async def _send(self, method: str, url: str, **options: Any) -> httpx.Response:
        try:
            response = await self._http.request(method, url, **options)
        except httpx.HTTPError as error:
            raise _unavailable(f"GitHub could not be reached ({type(error).__name__})") from None
        if response.status_code == 401:
            raise Revoked
        if not (response.is_success or _is_one_installation_shut(response)):
            raise _unavailable(f"GitHub answered {response.status_code}")
        return response


def _is_one_installation_shut(response: httpx.Response) -> bool:
    """An organisation's single sign-on or address list must not hide the other organisations."""
    shut = response.status_code in (403, 404) and "rate limit" not in response.text
    return shut and response.url.path.endswith("/repositories")


def _unavailable(cause: str) -> AccessDenied:
    return AccessDenied(503, "Your access could not be checked", f"{cause}. Try again in a moment.")

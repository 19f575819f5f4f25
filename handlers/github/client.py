"""Requests to GitHub: authenticated, paced, and retried without ever posting twice."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Protocol
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
from githubkit import GitHub
from githubkit.auth import BaseAuthStrategy
from githubkit.exception import RateLimitExceeded, RequestError, RequestFailed
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from handlers.github.hosts import Hosts

# The newest version that every supported Enterprise Server knows.
_HEADERS = {"X-GitHub-Api-Version": "2022-11-28"}
_TIMEOUT_SECONDS = 15
_ATTEMPTS = 5
_RATE_LIMIT_SECONDS = 60
_LIMITED = "GitHub's rate limit was reached"
_backoff = wait_exponential(0.5, max=10)


class GitHubRefused(Exception):
    """GitHub said no, and would again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


class GitHubUnavailable(Exception):
    """GitHub may say yes later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Credentials(Protocol):
    async def auth(self) -> BaseAuthStrategy: ...

    def expire(self) -> bool:
        """Drop what GitHub has just rejected. False if there is nothing newer to get."""

    async def await_turn_to_write(self) -> None: ...


class _SharedTransport(httpx.AsyncHTTPTransport):
    """githubkit closes its client after every call; the connections must outlive that."""

    async def aclose(self) -> None:
        pass

    async def close(self) -> None:
        await super().aclose()


class Connection:
    """One for the process."""

    def __init__(self, hosts: Hosts, longest_pause: float = math.inf) -> None:
        """Where GitHub asks for a pause longer than that, a request raises instead of waiting."""
        self.hosts, self.longest_pause = hosts, longest_pause
        address = urlsplit(hosts.rest)
        proxy = None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
        self._transport = _SharedTransport(proxy=proxy)

    async def close(self) -> None:
        await self._transport.close()

    async def send(self, auth: BaseAuthStrategy, method: str, url: str, **options: Any) -> httpx.Response:
        github = GitHub(
            auth,
            base_url=self.hosts.rest,
            timeout=_TIMEOUT_SECONDS,
            async_transport=self._transport,
            user_agent="Linepin",
            http_cache=False,
            auto_retry=False,  # it would repeat a POST that had succeeded
        )
        try:
            return (await github.arequest(method, url, headers=_HEADERS, **options)).raw_response
        except RateLimitExceeded as error:
            raise GitHubUnavailable(_LIMITED, error.retry_after.total_seconds() or None) from None
        except RequestFailed as error:
            raise _failure(error.response.raw_response) from None
        except RequestError as error:
            raise GitHubUnavailable(f"GitHub could not be reached ({type(error.exc).__name__})") from None


def _failure(response: httpx.Response) -> Exception:
    status, text = response.status_code, " ".join(response.text[:300].split())
    if status >= 500:
        wait = response.headers.get("Retry-After", "")
        return GitHubUnavailable(f"GitHub answered {status}", int(wait) if wait.isdecimal() else None)
    if status == 429 or (status in (403, 422) and ("rate limit" in text or "too quickly" in text)):
        return GitHubUnavailable(_LIMITED, None if status == 422 else _RATE_LIMIT_SECONDS)
    needs = response.headers.get("X-Accepted-GitHub-Permissions") if status == 403 else None
    return GitHubRefused(status, f"the App needs the permission {needs}" if needs else text)


class Client:
    def __init__(self, connection: Connection, credentials: Credentials) -> None:
        self.connection, self.credentials = connection, credentials

    async def get(self, url: str, **params: str | int) -> Any:
        return (await self.request("GET", url, params=params)).json()

    async def each(self, url: str, **params: str | int) -> AsyncIterator[Any]:
        """The items of a paged list. Stop early, and the later pages are never asked for."""
        for page in range(1, 1000):
            response = await self.request("GET", url, params={**params, "per_page": 100, "page": page})
            for item in response.json():
                yield item
            if "next" not in response.links:
                return

    async def write(
        self, method: str, url: str, body: Any, *, find: Callable[[], Awaitable[Any]] | None = None
    ) -> Any:
        """GitHub can store a post and still answer 502, so `find` looks for it before a retry."""
        async for attempt in _attempts(self.connection.longest_pause):
            with attempt:
                if find and attempt.retry_state.attempt_number > 1 and (found := await find()):
                    return found
                await self.credentials.await_turn_to_write()
                return (await self._send(method, url, json=body)).json()

    async def graphql(self, query: str, **variables: Any) -> Any:
        url, body = self.connection.hosts.graphql, {"query": query, "variables": variables}
        if query.startswith("mutation"):
            reply = await self.write("POST", url, body)
        else:
            reply = (await self.request("POST", url, json=body)).json()
        if errors := reply.get("errors"):
            limited = errors[0].get("type") == "RATE_LIMITED"
            raise GitHubUnavailable(_LIMITED) if limited else GitHubRefused(200, errors[0]["message"])
        return reply["data"]

    async def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        """For requests that are safe to repeat."""
        response: httpx.Response = await _attempts(self.connection.longest_pause)(
            self._send, method, url, **options
        )
        return response

    async def _send(self, method: str, url: str, **options: Any) -> httpx.Response:
        try:
            return await self.connection.send(await self.credentials.auth(), method, url, **options)
        except GitHubRefused as refusal:
            if refusal.status != 401 or not self.credentials.expire():
                raise
            return await self.connection.send(await self.credentials.auth(), method, url, **options)


def _attempts(longest_pause: float) -> AsyncRetrying:
    retry = retry_if_exception(
        lambda error: isinstance(error, GitHubUnavailable) and (error.retry_after or 0) <= longest_pause
    )
    return AsyncRetrying(retry=retry, wait=_pause, stop=stop_after_attempt(_ATTEMPTS), reraise=True)


def _pause(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked_for = error.retry_after if isinstance(error, GitHubUnavailable) else None
    return _backoff(state) if asked_for is None else asked_for

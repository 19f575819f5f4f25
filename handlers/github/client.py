"""Requests to GitHub: authenticated, paced, paged, and retried without ever posting twice."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
from githubkit import GitHub
from githubkit.auth import BaseAuthStrategy
from githubkit.exception import RateLimitExceeded, RequestError, RequestFailed
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_exponential

from handlers.github.credentials import Credentials
from handlers.github.hosts import Hosts

# The newest version that every supported Enterprise Server knows.
_HEADERS = {"X-GitHub-Api-Version": "2022-11-28"}
_TIMEOUT_SECONDS = 15
_RATE_LIMIT_SECONDS = 60
_RATE_LIMITED = "GitHub's rate limit was reached"
_PAGE_SIZE = 100
_MAX_PAGES = 1000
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


class _SharedTransport(httpx.AsyncHTTPTransport):
    """A transport that stays open when githubkit closes its client, as it does after every call."""

    async def aclose(self) -> None:
        pass

    async def close(self) -> None:
        await super().aclose()


class Connection:
    """The pooled connections to one GitHub, and how patient to be with it. A process needs only one."""

    def __init__(self, hosts: Hosts, longest_pause: float = math.inf, attempts: int = 5) -> None:
        """Where GitHub asks for more than `longest_pause` seconds, a request raises instead of waiting."""
        self.hosts = hosts
        self._longest_pause = longest_pause
        self._attempts = attempts
        address = urlsplit(hosts.rest)
        proxy = None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
        self._transport = _SharedTransport(proxy=proxy)

    async def close(self) -> None:
        await self._transport.close()

    async def send(self, auth: BaseAuthStrategy, method: str, url: str, **options: Any) -> httpx.Response:
        """Make one request, with no retry."""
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
            response = await github.arequest(method, url, headers=_HEADERS, **options)
        except RateLimitExceeded as error:
            raise GitHubUnavailable(_RATE_LIMITED, error.retry_after.total_seconds() or None) from None
        except RequestFailed as error:
            raise _error_for(error.response.raw_response) from None
        except RequestError as error:
            raise GitHubUnavailable(f"GitHub could not be reached ({type(error.exc).__name__})") from None
        return response.raw_response

    def retrying(self) -> AsyncRetrying:
        return AsyncRetrying(
            retry=retry_if_exception(self._is_worth_waiting_for),
            wait=_pause,
            stop=stop_after_attempt(self._attempts),
            reraise=True,
        )

    def _is_worth_waiting_for(self, error: BaseException) -> bool:
        return isinstance(error, GitHubUnavailable) and (error.retry_after or 0) <= self._longest_pause


class Client:
    """The REST and GraphQL APIs, under one set of credentials."""

    def __init__(self, connection: Connection, credentials: Credentials) -> None:
        self._connection = connection
        self._credentials = credentials

    async def get(self, url: str, **params: str | int) -> Any:
        response = await self.request("GET", url, params=params)
        return response.json()

    async def each(self, url: str, key: str | None = None, **params: str | int) -> AsyncIterator[Any]:
        """Yield the items of a paged list, which some endpoints put under a `key`.

        Stop early, and the later pages are never asked for.
        """
        query: dict[str, str | int] = {**params, "per_page": _PAGE_SIZE}
        for _ in range(_MAX_PAGES):
            response = await self.request("GET", url, params=query)
            page = response.json()
            for item in page[key] if key else page:
                yield item
            if "next" not in response.links:
                return
            # Only the link's page number or cursor is used, so that the token goes to no other address.
            query = dict(httpx.URL(response.links["next"]["url"]).params) | {**params, "per_page": _PAGE_SIZE}

    async def write(
        self, method: str, url: str, body: Any, *, find: Callable[[], Awaitable[Any]] | None = None
    ) -> Any:
        """Make a paced write. GitHub can store a post and still answer 502, so a retry first tries `find`."""
        async for attempt in self._connection.retrying():
            with attempt:
                is_retry = attempt.retry_state.attempt_number > 1
                if find and is_retry and (found := await find()):
                    return found
                await self._credentials.await_turn_to_write()
                response = await self._send(method, url, json=body)
                return response.json()

    async def graphql(self, query: str, **variables: Any) -> Any:
        url = self._connection.hosts.graphql
        body = {"query": query, "variables": variables}
        if query.startswith("mutation"):
            reply = await self.write("POST", url, body)
        else:
            reply = (await self.request("POST", url, json=body)).json()

        errors = reply.get("errors")
        if not errors:
            return reply["data"]
        if errors[0].get("type") == "RATE_LIMITED":
            raise GitHubUnavailable(_RATE_LIMITED)
        raise GitHubRefused(200, errors[0]["message"])

    async def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Make a request that is safe to repeat, with retries."""
        response: httpx.Response = await self._connection.retrying()(self._send, method, url, **options)
        return response

    async def _send(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Make one request, and a second with a new token if the first was rejected."""
        try:
            return await self._connection.send(await self._credentials.auth(), method, url, **options)
        except GitHubRefused as refusal:
            if refusal.status != 401 or not self._credentials.expire():
                raise
            return await self._connection.send(await self._credentials.auth(), method, url, **options)


def _error_for(response: httpx.Response) -> GitHubRefused | GitHubUnavailable:
    status = response.status_code
    text = " ".join(response.text[:300].split())
    if status >= 500:
        wait = response.headers.get("Retry-After", "")
        return GitHubUnavailable(f"GitHub answered {status}", int(wait) if wait.isdecimal() else None)

    speaks_of_a_limit = "rate limit" in text or "too quickly" in text
    if status == 429 or (status == 403 and speaks_of_a_limit):
        return GitHubUnavailable(_RATE_LIMITED, _RATE_LIMIT_SECONDS)
    if status == 422 and speaks_of_a_limit:
        return GitHubUnavailable(_RATE_LIMITED)

    permission = response.headers.get("X-Accepted-GitHub-Permissions")
    if status == 403 and permission:
        return GitHubRefused(status, f"the App needs the permission {permission}")
    return GitHubRefused(status, text)


def _pause(state: RetryCallState) -> float:
    """The seconds that GitHub asked for, or else a growing pause."""
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, GitHubUnavailable) and error.retry_after is not None:
        return error.retry_after
    return _backoff(state)

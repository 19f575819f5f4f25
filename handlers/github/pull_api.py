"""One pull request on GitHub."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from handlers.github.app import App
from handlers.github.client import Client, GitHubRefused
from handlers.github.markers import Marker, read_marker
from handlers.github.payloads import Comment, Issue, Pull, Repo
from handlers.github.plain_token import PlainToken
from reviewers.base.errors import InputError
from reviewers.git.mirror import Remote

_THREADS = """query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $cursor) {
      nodes { id isResolved comments(first: 1) { nodes { databaseId } } }
      pageInfo { hasNextPage endCursor }
    } } } }"""


class ThreadNode(NamedTuple):
    id: str
    resolved: bool


class PullApi:
    def __init__(self, app: App, repo: Repo, number: int) -> None:
        self.app, self.repo, self.number = app, repo, number
        self.credentials = app.credentials(repo)
        self.is_serverless = isinstance(app, PlainToken)
        self.client = app.client if self.is_serverless else Client(app.connection, self.credentials)
        self._first_version: tuple[str, str] | None = None
        self.root = f"/repos/{repo.full_name}"
        self.pull_url, self.issue_url = f"{self.root}/pulls/{number}", f"{self.root}/issues/{number}"

    async def pull(self) -> Pull:
        pull = Pull.model_validate(await self.client.get(self.pull_url))
        self._first_version = self._first_version or pull.version
        # Starting again at each push is for a server, whose daily ceilings bound what that can cost.
        if self.is_serverless and pull.version != self._first_version:
            raise InputError("the pull request changed during the review")
        return pull

    async def issue(self, number: int) -> Issue:
        return Issue.model_validate(await self.client.get(f"{self.root}/issues/{number}"))

    async def remote(self) -> Remote:
        url = self.app.connection.hosts.git(self.repo.full_name)
        return Remote(url, "x-access-token", (await self.credentials.token()).value)

    async def may_write_contents(self) -> bool:
        return (await self.credentials.token()).permissions.get("contents") == "write"

    async def is_writer(self, login: str) -> bool:
        """Asked each time: a payload's author_association does not imply write access."""
        try:
            access = await self.client.get(f"{self.root}/collaborators/{quote(login, safe='')}/permission")
        except GitHubRefused as refusal:
            # Only a token with write access may ask.
            if refusal.status == 404 or (refusal.status == 403 and self.is_serverless):
                return False
            raise
        return access["permission"] in ("admin", "write")

    async def patches(self, paths: Collection[str]) -> dict[str, str]:
        """GitHub's own hunks for these files. They can differ from git's, and only they take comments."""
        patches: dict[str, str] = {}
        with suppress(GitHubRefused):  # a diff too large for GitHub to list leaves its findings unpinned
            async for file in self.client.each(f"{self.pull_url}/files"):
                if file["filename"] in paths:
                    patches[file["filename"]] = file.get("patch") or ""
                if len(patches) == len(paths):
                    break
        return patches

    async def check_runs(self, sha: str, name: str) -> list[Any]:
        url = f"{self.root}/commits/{quote(sha, safe='')}/check-runs"
        return list((await self.client.get(url, check_name=name, filter="all", per_page=100))["check_runs"])

    async def comments(self, *, inline: bool) -> list[Comment]:
        url = f"{self.pull_url if inline else self.issue_url}/comments"
        return [Comment.model_validate(item) async for item in self.client.each(url)]

    async def marker_of(self, comment: Comment) -> Marker | None:
        marker = read_marker(comment.body or "")
        return marker if marker and comment.user and comment.user.login == await self.app.login() else None

    async def ours(self, kind: str, *, inline: bool) -> dict[str, Comment]:
        """Our comments of one kind, by their marker's key."""
        marked = [(await self.marker_of(comment), comment) for comment in await self.comments(inline=inline)]
        return {marker.key: comment for marker, comment in reversed(marked) if marker and marker.kind == kind}

    async def comment_once(self, marker: Marker, text: str, thread: int | None = None) -> Comment:
        """Post under the pull request or in a thread, unless a comment with this marker is there."""

        async def find() -> Any:
            return (await self.ours(marker.kind, inline=thread is not None)).get(marker.key)

        url = f"{self.pull_url}/comments/{thread}/replies" if thread else f"{self.issue_url}/comments"
        posted = await find() or await self.client.write("POST", url, {"body": marker.over(text)}, find=find)
        return Comment.model_validate(posted)

    async def edit(self, comment: int, body: str, *, inline: bool) -> None:
        await self.client.write("PATCH", self.comment_url(comment, inline=inline), {"body": body})

    async def react(self, comment: int, *, inline: bool) -> None:
        await self.client.write(
            "POST", f"{self.comment_url(comment, inline=inline)}/reactions", {"content": "eyes"}
        )

    def comment_url(self, comment: int, *, inline: bool) -> str:
        return f"{self.root}/{'pulls' if inline else 'issues'}/comments/{comment}"

    async def thread_nodes(self) -> dict[int, ThreadNode]:
        """By the id of each thread's first comment."""
        owner, _, name = self.repo.full_name.partition("/")
        threads, cursor = {}, None
        while True:
            data = await self.client.graphql(
                _THREADS, owner=owner, name=name, number=self.number, cursor=cursor
            )
            page = data["repository"]["pullRequest"]["reviewThreads"]
            for node in page["nodes"]:
                for first in node["comments"]["nodes"]:
                    threads[first["databaseId"]] = ThreadNode(node["id"], node["isResolved"])
            if not page["pageInfo"]["hasNextPage"]:
                return threads
            cursor = page["pageInfo"]["endCursor"]

    async def set_resolved(self, thread: ThreadNode, resolved: bool) -> None:
        action = "resolveReviewThread" if resolved else "unresolveReviewThread"
        mutation = (
            f"mutation($thread: ID!) {{ {action}(input: {{threadId: $thread}}) {{ thread {{ id }} }} }}"
        )
        await self.client.graphql(mutation, thread=thread.id)

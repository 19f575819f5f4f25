"""Adding a commit to a branch through the Git Data API, which keeps file modes and signs it."""

import base64
from collections.abc import Mapping
from urllib.parse import quote

from handlers.github.pull_api import PullApi


async def create_commit(
    api: PullApi, parent: str, parent_tree: str, files: Mapping[str, tuple[str, bytes | None]], message: str
) -> str:
    """Create a commit, and move no branch. `files` holds a mode and a content, or None to delete."""
    entries = []
    for path, (mode, content) in files.items():
        blob = None
        if content is not None:
            blob = await _create(api, "blobs", content=base64.b64encode(content).decode(), encoding="base64")
        entries.append({"path": path, "mode": mode, "type": "blob", "sha": blob})
    tree = await _create(api, "trees", base_tree=parent_tree, tree=entries)
    return await _create(api, "commits", message=message, tree=tree, parents=[parent])


async def is_in_history(api: PullApi, commit: str, head: str) -> bool:
    comparison = await api.client.get(f"{api.root}/compare/{commit}...{head}", per_page=1)
    return comparison["status"] in ("identical", "ahead")


async def fast_forward(api: PullApi, branch: str, commit: str) -> None:
    """Move a branch to a commit. Raises `GitHubRefused` if the branch has moved on, or is protected."""
    url = f"{api.root}/git/refs/heads/{quote(branch)}"
    await api.client.write("PATCH", url, {"sha": commit, "force": False})


async def _create(api: PullApi, kind: str, **body: object) -> str:
    created = await api.client.write("POST", f"{api.root}/git/{kind}", body)
    return str(created["sha"])

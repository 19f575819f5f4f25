"""Rules for all of an owner's repositories, kept in its `.github` repository."""

import base64

from handlers.github.app import App
from handlers.github.client import Client, GitHubRefused
from handlers.github.payloads import Repo
from handlers.github.plain_token import PlainToken
from reviewers.rules.layers import RULES_FILES
from reviewers.rules.parse import RulesLayer, parse_rules


async def organisation_rules(app: App, repo: Repo) -> RulesLayer | None:
    if repo.full_name.lower() == f"{repo.owner}/.github".lower():
        return None  # the file is its own there, so a pull request can mend it
    client = Client(app.connection, app.organisation_credentials(repo))
    for path in RULES_FILES:
        try:
            file = await client.get(f"/repos/{repo.owner}/.github/contents/{path}")
        except GitHubRefused as refusal:
            if refusal.status == 422:  # no token: it does not exist, or the App is not installed on it
                return None
            if refusal.status == 403 and isinstance(app, PlainToken):  # it is for other repositories
                return None
            if refusal.status != 404:
                raise
        else:
            return parse_rules(f"{repo.owner}/.github: {path}", base64.b64decode(file["content"]))
    return None

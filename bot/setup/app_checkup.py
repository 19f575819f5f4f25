"""What `linepin doctor` checks on GitHub: the App against app.yml, its webhook and its installations."""

import stat
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

from bot.settings.credentials import credentials_file
from bot.settings.engine import load
from bot.settings.server import ServerSettings, SetupSettings
from bot.setup.checkup import Diagnosis
from bot.setup.manifest import base_manifest
from handlers.github.app import App
from handlers.github.client import Client, Connection, GitHubRefused, GitHubUnavailable
from handlers.github.hosts import Hosts
from reviewers.base.errors import InputError
from reviewers.base.text import count

_LEVELS = {None: 0, "read": 1, "write": 2, "admin": 3}
_SET_UP = "Run `linepin serve` and open the link that it prints, or see docs/setup.md."
Json = Mapping[str, Any]


async def check_app() -> AsyncIterator[Diagnosis]:
    try:
        if not load(SetupSettings).has_credentials:
            raise InputError("there is no App yet")
        settings = load(ServerSettings)
    except InputError as error:
        yield Diagnosis("FAIL", "credentials", "; ".join(str(error).splitlines()), _SET_UP)
        return
    for diagnosis in _secrecy(settings):
        yield diagnosis
    connection = Connection(Hosts.at(settings.github_url))
    try:
        client = App(connection, settings.app_id, settings.pem, _unpaced).client
        async for diagnosis in _on_github(client, settings):
            yield diagnosis
    except GitHubUnavailable as error:
        yield Diagnosis(
            "FAIL", "GitHub", str(error), "Check LINEPIN_GITHUB_URL, the network and HTTPS_PROXY."
        )
    except (
        GitHubRefused,
        ValueError,
    ) as error:  # the latter from a server that is not GitHub, and answers in HTML
        mend = f"Check the clock, and that the App ID and key are of one App on {settings.github_url}."
        yield Diagnosis("FAIL", "credentials", str(error), mend)
    finally:
        await connection.close()


async def _unpaced(installation: int) -> None:
    """Nothing is written."""


def _secrecy(settings: ServerSettings) -> Iterator[Diagnosis]:
    for file in filter(None, (credentials_file(settings.data_dir), settings.private_key_file)):
        if file.expanduser().exists() and file.expanduser().stat().st_mode & stat.S_IROTH:
            yield Diagnosis("warn", "credentials", f"other users may read {file}", f"chmod 600 {file}")


async def _on_github(client: Client, settings: ServerSettings) -> AsyncIterator[Diagnosis]:
    app, manifest = await client.get("/app"), base_manifest()
    owner = app.get("owner") or {}
    account = f"/organizations/{owner['login']}" if owner.get("type") == "Organization" else ""
    page = f"{settings.github_url}{account}/settings/apps/{app['slug']}"
    yield Diagnosis("ok", "credentials", f"{app['name']} on {settings.github_url}")
    yield _permissions(app, manifest, page)
    yield _events(app, manifest, page)
    try:
        yield _webhook(await client.get("/app/hook/config"), settings, page)
        yield _deliveries(await client.get("/app/hook/deliveries", per_page=1), page)
    except GitHubRefused as refusal:
        if refusal.status != 404:  # what an App without a webhook gets
            raise
        yield _webhook({}, settings, page)
    for diagnosis in _installations([each async for each in client.each("/app/installations")], app):
        yield diagnosis


def _lacking(granted: Json, wanted: Json) -> str:
    short = (name for name, level in wanted.items() if _LEVELS[granted.get(name)] < _LEVELS[level])
    return ", ".join(f"{name}: {wanted[name]}" for name in short)


def _permissions(app: Json, manifest: Json, page: str) -> Diagnosis:
    if lacking := _lacking(app["permissions"], manifest["default_permissions"]):
        return Diagnosis("FAIL", "permissions", f"the App lacks {lacking}", f"Grant it at {page}/permissions")
    writes = app["permissions"]["contents"] == "write"
    fixes = "fixes are pushed" if writes else "without contents: write, fixes come as patches"
    return Diagnosis("ok", "permissions", f"all that app.yml asks for; {fixes}")


def _events(app: Json, manifest: Json, page: str) -> Diagnosis:
    # GitHub sends these to every App that may write checks.
    heard = {
        *app["events"],
        *(("check_run", "check_suite") if app["permissions"].get("checks") == "write" else ()),
    }
    if lacking := ", ".join(event for event in manifest["default_events"] if event not in heard):
        return Diagnosis(
            "FAIL", "events", f"the App is not sent {lacking}", f"Subscribe at {page}/permissions"
        )
    return Diagnosis("ok", "events", "all that app.yml asks for")


def _webhook(config: Json, settings: ServerSettings, page: str) -> Diagnosis:
    url, ours = config.get("url") or "nowhere", f"{settings.address or 'https://YOUR-SERVER'}/webhook"
    mend = f"Make the webhook active, with the URL {ours}, at {page}"
    if url == ours or (url.endswith("/webhook") and not settings.address):
        return Diagnosis("ok", "webhook", f"goes to {url}")
    # A relay may stand between.
    return Diagnosis("warn" if config.get("url") else "FAIL", "webhook", f"goes to {url}", mend)


def _deliveries(newest_first: list[Json], page: str) -> Diagnosis:
    # The ping that GitHub sends on creation arrives before the secret is known.
    if not newest_first or newest_first[0]["event"] == "ping":
        return Diagnosis("warn", "deliveries", "none yet", "Open a pull request, and run this again.")
    status = newest_first[0]["status_code"]
    if 200 <= status < 300:
        return Diagnosis("ok", "deliveries", "the latest one arrived")
    mend = (
        f"Make LINEPIN_WEBHOOK_SECRET and the secret at {page} the same."
        if status == 401
        else f"Start `linepin serve`, check the proxy in front of it, and redeliver at {page}/advanced"
    )
    return Diagnosis("FAIL", "deliveries", f"the latest one got {status or 'no answer'}", mend)


def _installations(installations: list[Json], app: Json) -> Iterator[Diagnosis]:
    if not installations:
        yield Diagnosis("FAIL", "installations", "none", f"Install it at {app['html_url']}/installations/new")
        return
    troubles = list(filter(None, (_trouble(installation, app) for installation in installations)))
    yield from troubles or [Diagnosis("ok", "installations", count(len(installations), "account"))]


def _trouble(installation: Json, app: Json) -> Diagnosis | None:
    account, page = (installation["account"] or {}).get("login", "an enterprise"), installation["html_url"]
    if installation.get("suspended_at"):
        return Diagnosis("FAIL", "installations", f"suspended on {account}", f"Unsuspend it at {page}")
    if lacking := _lacking(installation["permissions"], app["permissions"]):
        return Diagnosis(
            "FAIL", "installations", f"{account} has not accepted {lacking}", f"Accept it at {page}"
        )
    return None

"""The panel as `linepin serve` has it."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sqlalchemy import Engine
from starlette.routing import BaseRoute

from bot.panel.app import PanelApp
from bot.panel.auth import ClosedAuth
from bot.panel.github_auth import GitHubAuth
from handlers.github.hosts import Hosts

if TYPE_CHECKING:
    from bot.settings.server import ServerSettings


def panel_routes(settings: "ServerSettings", engine: Engine) -> list[BaseRoute]:
    if not (settings.panel_url and settings.client_id and settings.client_secret):
        unset = (name for name in ("public_url", "client_id", "client_secret") if not getattr(settings, name))
        return PanelApp(engine, ClosedAuth([f"LINEPIN_{name.upper()}" for name in unset])).routes
    url, hosts = settings.panel_url, Hosts.at(settings.github_url)
    door = GitHubAuth(url, hosts, settings.client_id, settings.client_secret.get_secret_value(), settings.pem)
    return PanelApp(engine, door, urlsplit(url).path, hosts.web).routes

"""From app.yml and the operator's choices to the manifest that GitHub makes an App of."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import AnyHttpUrl

from handlers.github.hosts import Hosts

MAX_NAME_LENGTH = 34  # GitHub's limit
_ACCOUNT_NAME = re.compile(r"[A-Za-z0-9][\w-]*", re.ASCII)
_APP_YML = Path(__file__).parents[2] / "app.yml"  # beside the packages, in the wheel as in the repository


def base_manifest() -> dict[str, Any]:
    """Read app.yml: the part of the manifest that is the same for every server."""
    return dict(yaml.safe_load(_APP_YML.read_text()))


@dataclass(frozen=True)
class Choices:
    """What the operator enters on the first setup page."""

    name: str
    public_url: str
    organisation: str = ""  # empty for the personal account
    may_write: bool = False  # to repositories' contents

    @classmethod
    def from_form(cls, form: dict[str, str], hosts: Hosts) -> Self:
        """Read the submitted form, forgiving the usual slips."""
        return cls(
            name=" ".join(form.get("name", "").split()),
            public_url=_clean_public_url(form.get("public_url", "")),
            organisation=_clean_organisation(form.get("organisation", ""), hosts),
            may_write="may_write" in form,
        )

    def validate(self, hosts: Hosts) -> dict[str, str]:
        """Return a message for each field that is wrong, by the field's name."""
        problems = {}
        if not 0 < len(self.name) <= MAX_NAME_LENGTH:
            problems["name"] = f"Give a name of up to {MAX_NAME_LENGTH} characters."
        if problem := _public_url_problem(self.public_url, hosts):
            problems["public_url"] = problem
        if self.organisation and not _ACCOUNT_NAME.fullmatch(self.organisation):
            problems["organisation"] = (
                "Give the name as it stands in the organisation's address, such as acme-labs."
            )
        return problems

    def registration_url(self, hosts: Hosts) -> str:
        """The page on GitHub to which the browser posts the manifest."""
        owner = f"/organizations/{self.organisation}" if self.organisation else ""
        return f"{hosts.web}{owner}/settings/apps/new"

    def build_manifest(self, redirect_url: str) -> dict[str, Any]:
        manifest = base_manifest()
        if self.may_write:
            manifest["default_permissions"]["contents"] = "write"
        return manifest | {
            "name": self.name,
            "url": self.public_url,
            "hook_attributes": {"url": f"{self.public_url}/webhook"},
            "callback_urls": [f"{self.public_url}/panel/callback"],
            "redirect_url": redirect_url,
        }


def is_private_host(host: str) -> bool:
    """Whether this name or IP address is out of the internet's reach."""
    try:
        return not ip_address(host.strip("[]")).is_global
    except ValueError:  # it is a name
        return "." not in host or host.endswith((".localhost", ".local", ".internal"))


def _clean_public_url(text: str) -> str:
    """Return the server's URL. People leave out the scheme, or paste the webhook's URL."""
    url = text.strip().rstrip("/").removesuffix("/webhook")
    if url and "://" not in url:
        return f"https://{url}"
    return url


def _clean_organisation(text: str, hosts: Hosts) -> str:
    """Return the organisation's name. People type "@name", or paste the URL of one of its pages."""
    path = text.strip().removeprefix(hosts.web).strip("/@")
    path = re.sub(r"^(orgs|organizations)/", "", path)
    return path.partition("/")[0]


def _public_url_problem(text: str, hosts: Hosts) -> str | None:
    try:
        url = AnyHttpUrl(text)
    except ValueError:
        url = None
    if not url or url.username or re.search(r"[\s?#]", text):
        return "Give an address like https://linepin.example.com."
    # An Enterprise Server may share a private network with this server.
    is_hosted_by_github = hosts.rest.startswith("https://api.")
    if is_hosted_by_github and is_private_host(url.host or ""):
        return "GitHub cannot reach this address. Give a public one, such as your proxy's or a tunnel's."
    return None

"""The setup pages off the happy path, and the credentials that they store."""

import html
import json
import re
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from bot.settings.engine import load_settings
from bot.settings.server import ServerSettings, SetupSettings
from bot.setup.wizard import Wizard
from reviewers.base.errors import InputError
from tests.fakes.github.api.manifest import ManifestFlow

FORM = {"name": "Reviewer", "public_url": "https://review.example.com"}


class Visit:
    """Somebody with the link."""

    def __init__(self):
        self.wizard = Wizard(load_settings(SetupSettings), lambda install_url: None)
        self.link = f"/setup?key={self.wizard.key}"
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(self.wizard.app), base_url="http://ours")

    async def confirm(self, headers=None, **form):
        """Submit the form. Return the URL on GitHub that the next page posts to, and the manifest."""
        page = (await self.http.post(self.link, data=FORM | form, headers=headers)).text
        return [html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value")]

    async def create(self):
        """Create the App on GitHub, and return the URL that it sends the browser back to."""
        action, manifest = await self.confirm()
        httpx.post(action, data={"manifest": manifest}, trust_env=False).raise_for_status()
        return httpx.post(action.replace("/new?", "/create?"), trust_env=False).headers["Location"]


@pytest.fixture
def flow(github):
    return ManifestFlow(github)


@pytest.fixture
def visit(flow, tmp_path):
    (tmp_path / "data").mkdir()
    return Visit()


async def test_only_the_link_opens_setup_and_only_until_it_is_done(visit, github):
    back = await visit.create()
    code = parse_qs(urlsplit(back).query)["code"][0]
    for url in ("/", "/setup", "/setup?key=é", f"/setup/created?code={code}&state={visit.wizard.key}"):
        assert (await visit.http.get(url)).status_code == 404
    assert (await visit.http.post("/setup?key=", data=FORM)).status_code == 404
    assert not any(visit.wizard.key in str(call.query) or "conversions" in call.path for call in github.calls)

    assert (await visit.http.get(back)).status_code == 200

    assert [(await visit.http.get(url)).status_code for url in (back, visit.link)] == [404, 404]
    assert (github.auth.owner, github.permissions["contents"]) == ("maintainer", "read")


async def test_credentials_survive_an_outage_and_a_folder_that_cannot_be_written(visit, github, tmp_path):
    back = await visit.create()
    github.fail("POST", "/conversions$", 502)
    (tmp_path / "data").rmdir()
    assert [(await visit.http.get(back)).status_code for _ in range(2)] == [503, 503]

    (tmp_path / "data").mkdir()

    assert (await visit.http.get(back)).status_code == 200
    assert load_settings(ServerSettings).pem == github.private_key.strip()


async def test_an_expired_code_is_explained_and_setup_stays_open(visit):
    back = await visit.create()

    page = await visit.http.get(back.replace("code=", "code=0"))

    assert "Delete the App" in page.text
    assert (await visit.http.get(visit.link)).status_code == 200


async def test_the_browser_returns_by_the_address_that_it_came_by(visit):
    for origin, back in (("http://localhost:9", ""), ("https://example.com", "/linepin")):
        _, manifest = await visit.confirm({"Origin": origin}, public_url="example.com/linepin/")
        assert json.loads(manifest)["redirect_url"] == f"{origin}{back}/setup/created"


async def test_what_was_typed_comes_back_as_text_with_its_problem(visit):
    page = await visit.http.post(visit.link, data=FORM | {"organisation": '"><b>acme'})

    assert page.status_code == 400
    assert "<b>" not in page.text
    assert "acme-labs" in page.text


async def test_the_environment_wins_over_what_is_stored(visit, github, flow, environment, tmp_path):
    await visit.http.get(await visit.create())
    environment(LINEPIN_GITHUB_URL="")
    stored = load_settings(ServerSettings)
    assert (stored.github_url, stored.base_url) == (github.url, FORM["public_url"])
    assert stored.client_id == github.auth.client_id
    assert stored.client_secret.get_secret_value() == flow.client_secret

    key = tmp_path / "new.pem"
    key.write_text(github.private_key)
    environment(LINEPIN_PRIVATE_KEY_FILE=key, LINEPIN_PUBLIC_URL="https://new.example.com")
    mixed = load_settings(ServerSettings)
    assert (mixed.app_id, mixed.private_key, mixed.base_url) == ("4242", None, "https://new.example.com")

    environment(LINEPIN_APP_ID=7)
    with pytest.raises(InputError, match="LINEPIN_WEBHOOK_SECRET: is not set"):
        load_settings(ServerSettings)


def test_damaged_credentials_are_named_and_not_quoted(environment, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/app.json").write_text('{"webhook_secret": "hush')

    with pytest.raises(InputError, match=r"app\.json is damaged") as raised:
        load_settings(SetupSettings)
    assert "hush" not in str(raised.value)

import os
import signal
import subprocess

import pytest

from bot.panel import github_auth
from tests.bot.panel.records import a_run
from tests.bot.panel.visiting import client_for, run_ids, words
from tests.process import LINEPIN, clean_environment

PAGES = ("", "/runs", "/runs/abc", "/trends", "/conventions")


@pytest.fixture
def asking_every_time(monkeypatch):
    monkeypatch.setattr(github_auth, "ACCESS_SECONDS", 0)


def test_without_sign_in_every_page_is_closed_and_says_what_to_set(panel):
    with client_for(panel.serve(client_secret=None)) as client:
        answers = [client.get(path) for path in (*PAGES, "/sign-in", "/callback")]
    assert {answer.status_code for answer in answers} == {403}
    assert all("LINEPIN_CLIENT_SECRET" in a.text and "LINEPIN_CLIENT_ID" not in a.text for a in answers)


@pytest.mark.parametrize("cookie", ["", "linepin_session=made-up", "linepin_session=caf\xe9"])
def test_a_stranger_is_asked_to_sign_in(panel, cookie):
    with client_for(panel.url) as client:
        answers = [client.get(path, headers={"Cookie": cookie.encode("latin-1")}) for path in PAGES]
    assert {answer.status_code for answer in answers} == {401}


def test_a_session_holds_on_another_server_and_hides_its_token(panel):
    repo, client = panel.writer()
    run = panel.store(a_run(repo))

    assert run_ids(client.get(f"{panel.serve()}/runs")) == [run.id]
    assert client.get(f"{panel.serve(client_secret='another')}/runs").status_code == 401
    assert not any(token in client.cookies["linepin_session"] for token in panel.oauth.tokens)


def test_a_callback_counts_only_in_the_browser_that_began_it(panel):
    panel.oauth.visitor = "maintainer"
    with client_for(panel.url) as first, client_for(panel.url) as second:
        at_github = first.get("/sign-in", follow_redirects=False).headers["Location"]
        callback = first.get(at_github, follow_redirects=False).headers["Location"]
        assert second.get(callback).status_code == 400
        second.get("/sign-in", follow_redirects=False)
        assert second.get(callback).status_code == 400
        assert first.get(callback).status_code == 200


def test_a_failed_sign_in_says_why(panel):
    panel.oauth.visitor = None
    with client_for(panel.url) as client:
        assert "was not authorised" in words(client.get("/sign-in"))
    panel.oauth.visitor = "maintainer"
    with client_for(panel.serve(client_secret="mistyped")) as client:
        assert "incorrect_client_credentials" in words(client.get("/sign-in"))


def test_signing_in_never_leads_out_of_the_panel(panel):
    panel.oauth.visitor = "maintainer"
    with client_for(panel.url) as client:
        assert str(client.get("/sign-in", params={"page": panel.github.url}).url).startswith(f"{panel.url}/")


def test_behind_a_proxy_links_and_cookies_follow_the_public_address(panel):
    with client_for(panel.serve(public_url="https://example.com/linepin/")) as client:
        page, start = client.get("/runs"), client.get("/sign-in", follow_redirects=False)
    assert 'href="/linepin/panel/static/panel.css"' in page.text
    assert "example.com%2Flinepin%2Fpanel%2Fcallback" in start.headers["Location"]
    assert {"Secure", "HttpOnly", "Path=/linepin/panel"} <= set(start.headers["Set-Cookie"].split("; "))


def test_access_ends_with_the_write_permission_or_the_token(panel, asking_every_time):
    repo, client = panel.writer()
    page, [login] = f"/runs/{panel.store(a_run(repo)).id}", repo.roles
    for role, status in (("triage", 404), ("maintain", 200), ("read", 404), ("admin", 200)):
        repo.roles[login] = role
        assert client.get(page).status_code == status
    panel.oauth.tokens.clear()
    assert client.get(page).status_code == 401


def test_while_github_cannot_say_nothing_is_shown(panel, asking_every_time):
    repo, client = panel.writer()
    panel.store(a_run(repo))
    panel.github.fail("GET", "/repositories$", 502)

    answer = client.get("/runs")

    assert answer.status_code == 503 and repo.name not in answer.text


def test_an_organisation_that_refuses_hides_only_its_own_repositories(panel, asking_every_time):
    repo, client = panel.writer()
    shut = panel.github.create_repo({"README.md": ""})
    shut.roles = repo.roles
    run, _ = panel.store(a_run(repo)), panel.store(a_run(shut))
    panel.github.fail("GET", f"/{shut.installation}/repositories$", 403)

    assert run_ids(client.get("/runs")) == [run.id]


def test_the_command_line_shows_its_runs_to_the_first_holder_of_the_link(checkout, tmp_path):
    checkout.commit({"a.json": "{}\n"})
    checkout.write({"a.json": "{,}\n", os.fsdecode(b"caf\xe9.txt"): "x\n"})
    options = {
        "cwd": checkout.path,
        "env": clean_environment() | {"LINEPIN_DATA_DIR": str(tmp_path / "data")},
    }
    subprocess.run([LINEPIN, "review", "--model", "none"], capture_output=True, check=True, **options)

    with subprocess.Popen([LINEPIN, "panel"], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            link = process.stdout.readline().strip()
            url = link.partition("/enter")[0]
            with client_for(url) as owner, client_for(url) as other:
                assert other.get("/runs").status_code == other.get("/enter?key=é").status_code == 403
                [id] = run_ids(owner.get(link))
                assert other.get(link).status_code == other.get(f"/runs/{id}").status_code == 403
                run = words(owner.get(f"/runs/{id}"))
                assert "No model read this change" in run and "+ {,}" in run and "caf\\udce9.txt" in run
                assert all(owner.get(path).is_success for path in (link, "/trends", "/conventions"))
        finally:
            process.send_signal(signal.SIGINT)
    assert url.startswith("http://127.0.0.1:") and process.returncode == 130

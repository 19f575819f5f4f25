"""`linepin doctor`, with one thing after another broken."""

import re

import pytest

from tests.fakes.model import Raw


@pytest.fixture(autouse=True)
def healthy(github, repo, model, environment):
    github.webhook_url = None
    repo.open_pull({})
    github.deliveries[-1].status = 202
    github.webhook_url = f"{github.url}/relay/webhook"
    environment(
        LINEPIN_APP_ID=github.app_id,
        LINEPIN_PRIVATE_KEY=github.private_key,
        LINEPIN_WEBHOOK_SECRET=github.webhook_secret,
    )


def failures(ran):
    """Each failed check's message and fix, by subject."""
    assert ran.status == 1, ran.err
    return dict(re.findall(r"^FAIL +(\w+) +(.*\n +\S.*)", ran.out, re.MULTILINE))


def test_a_sound_setup_passes_and_each_model_is_called(linepin, model, environment):
    environment(LINEPIN_FAST_MODEL="compatible:small")

    ran = linepin("doctor")

    assert ran.status == 0
    assert {line[:4] for line in ran.out.splitlines()[:-2]} == {"ok  "}
    assert [(r.model, r.tools) for r in model.requests] == [("gpt-4.1", ["answer"]), ("small", ["answer"])]


def test_an_app_without_a_webhook_is_not_blamed_on_its_key(linepin, github):
    github.fail("GET", "/app/hook/config$", 404)

    assert failures(linepin("doctor")).keys() == {"webhook"}


def test_every_fault_on_github_is_named_with_its_fix(linepin, github):
    github.permissions["checks"] = "read"
    github.events.remove("issue_comment")
    github.auth.owner = "acme"
    github.deliveries[-1].status = 401
    github.repos.clear()

    found = failures(linepin("doctor"))

    assert found.keys() == {"permissions", "events", "deliveries", "installations"}
    assert "checks: write" in found["permissions"]
    assert f"{github.url}/organizations/acme/settings/apps/linepin/permissions" in found["permissions"]
    assert "issue_comment" in found["events"]
    assert "LINEPIN_WEBHOOK_SECRET" in found["deliveries"]
    assert "/installations/new" in found["installations"]


def test_an_installation_that_has_not_accepted_a_permission_is_named(linepin, github):
    behind = {"account": {"login": "acme"}, "html_url": "there", "permissions": dict(github.permissions)}
    github.fail("GET", "/app/installations$", 200, body=[behind, behind | {"suspended_at": "2026-01-01"}])
    github.permissions["contents"] = "write"

    ran = linepin("doctor")

    assert "acme has not accepted contents: write" in ran.out
    assert "suspended on acme" in ran.out


@pytest.mark.parametrize(
    ("variables", "subject", "complaint"),
    [
        ({"LINEPIN_APP_ID": "1"}, "credentials", "401"),
        ({"LINEPIN_APP_ID": ""}, "credentials", "LINEPIN_APP_ID: is not set"),
        (
            {"LINEPIN_APP_ID": "", "LINEPIN_PRIVATE_KEY": "", "LINEPIN_WEBHOOK_SECRET": ""},
            "credentials",
            "Run `linepin serve`",
        ),
        ({"PATH": ""}, "git", "git is not installed"),
        ({"LINEPIN_DATABASE_URL": "mysql://"}, "database", "expected postgresql://"),
        ({"LINEPIN_MODEL": ""}, "model", "none is set"),
        ({"LINEPIN_MODEL": "gpt"}, "model", "provider:name"),
    ],
)
def test_one_fault_does_not_hide_the_other_checks(linepin, environment, variables, subject, complaint):
    environment(**variables)

    ran = linepin("doctor")

    assert failures(ran).keys() == {subject}
    assert complaint in failures(ran)[subject]
    checked = set(re.findall(r"^\w+ +(\w+)", ran.out, re.MULTILINE))
    assert {"credentials", "git", "database", "model"} <= checked


def test_a_damaged_database_is_named(linepin, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/linepin.db").write_text("not a database, but long enough to look like one\n" * 9)

    assert "not a database" in failures(linepin("doctor"))["database"]


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [("Ready!", "without calling the tool"), (Raw({"error": "bad key hush-hush"}, 401), "answered 401")],
)
def test_a_model_that_cannot_review_is_named(linepin, model, environment, answer, complaint):
    environment(LINEPIN_MODEL_KEY="hush-hush")
    model.script = lambda request: answer

    ran = linepin("doctor")

    assert complaint in failures(ran)["model"]
    assert "hush-hush" not in ran.out

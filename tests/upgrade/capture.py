"""Pin what a release stores. On its commit, with PostgreSQL installed, run:

    python -m tests.upgrade.capture tests/upgrade/$(git rev-parse --short HEAD)

Each pull request's branch is named for the situation that it is left in.
"""

import html
import itertools
import json
import re
import sys
import tempfile
import threading
from pathlib import Path

import httpx

from tests.fakes.github import FakeGitHub, records
from tests.fakes.github.api.manifest import ManifestFlow
from tests.fakes.model import FakeModel, call, diligent
from tests.postgres import Postgres
from tests.process import Server, wait_for
from tests.upgrade.stored_database import save_postgresql_schema, save_sqlite
from tests.upgrade.stored_github import save_github, with_placeholders
from tests.upgrade.support import (
    CONVENTION,
    FIXED_CODE,
    QUESTION,
    app_variables,
    flawed,
    new_server,
    question_digest,
    run_action,
    run_evaluation,
    thread_on,
)

BASE = {"README.md": "# Example\n", "old.txt": "Unused.\n"}
LARGE = flawed("large") | {"data.py": "".join(f"n{number} = {number}\n" for number in range(25))}
LIMITS = {"LINEPIN_MAX_REVIEWS": "3", "LINEPIN_DAILY_TOKENS_OUTSIDERS": "1"}


def capture_server(github, model, scratch, out):
    flow = ManifestFlow(github)
    with new_server(github, model, scratch, **LIMITS) as server:
        create_app(server)
        repo = github.create_repo(BASE, "shop", "acme")
        leave_finished_work(server, model, repo)
        leave_unfinished_work(server, model, repo)
    variables = app_variables(server, flow.client_secret)
    (out / "app.json").write_text(with_placeholders((scratch / "data/app.json").read_text(), variables))
    save_github(github, out / "github.json", variables)
    save_sqlite(scratch / "data/linepin.db", out)


def create_app(server):
    """Go through the setup pages, which write app.json."""
    link = re.search(r"http\S+/setup\S+", server.log.read_text())[0]
    with httpx.Client(trust_env=False, follow_redirects=True) as browser:
        page = browser.post(link, data={"name": "Linepin", "public_url": server.url, "may_write": "on"})
        for _ in ("Go to GitHub", "Create GitHub App"):
            action = html.unescape(re.search(r'<form[^>]* action="([^"]+)"', page.text)[1])
            fields = re.findall(r'<input[^>]* name="(\w+)" value="([^"]*)"', page.text)
            page = browser.post(page.url.join(action), data={n: html.unescape(v) for n, v in fields})
    wait_for(lambda: "is ready" in server.log.read_text())


def leave_finished_work(server, model, repo):
    def settle():
        server.github.settle()
        server.settle()

    def open_pull(branch, files, **options):
        pull = repo.open_pull(files, branch=branch, **options)
        settle()
        return pull

    def say(pull, text):
        pull.comment(text)
        settle()

    # A token is bound to the instructions, so a new convention outdates it just as a new prompt would.
    say(open_pull("gated-with-stale-token", LARGE), f"/review remember {CONVENTION}")
    open_pull("gated", LARGE)
    leave_reviewed(repo, settle)
    say(open_pull("paused", {"paused.py": FIXED_CODE}), "/review pause")
    open_pull("waiting-for-midnight", flawed("outsider"), by="stranger")
    open_pull("dismissals-in-intake", flawed("first", "second"))
    open_pull("killed-after-last-step", flawed("done"))
    model.script = fixing
    say(open_pull("held-fix", flawed("held")), "/review fix")


def leave_reviewed(repo, settle):
    """Leave a pull request with a fixed finding, a dismissed one and two open ones."""
    pull = repo.open_pull(flawed("fixed", "dismissed", "to_fix", "to_dismiss"), branch="reviewed")
    settle()
    pull.push({"fixed.py": FIXED_CODE})
    settle()
    pull.reply(thread_on(pull, "dismissed"), "/review dismiss")
    settle()


def fixing(request):
    """Script a fix that edits one file and deletes another, which the guard holds."""
    if "submit" in request.tools and request.round == 1:
        task = {"description": "Fix", "prompt": "Fix it.", "subagent_type": "worker", "difficulty": "simple"}
        return [call("dispatch", tasks=[task | {"write_scope": ["**"]}])]
    if "submit" in request.tools:
        defects = re.findall(r"^\[(\w+)\]", request.section("defects"), re.MULTILINE)
        return [call("submit", message="Start at zero", fixed=defects)]
    if "edit_file" in request.tools:
        edit = call("edit_file", path="held.py", old=flawed("held")["held.py"], new=FIXED_CODE)
        return [edit, call("delete_file", path="old.txt"), call("report", text="Done.")]
    if "judge" in request.tools:
        return [call("judge", risk="low", covered=False, reason="It is small.")]
    return diligent(request)


def leave_unfinished_work(server, model, repo):
    """Stop a job at each stage, queue others behind them, and kill the server."""
    github = server.github
    pulls = {pull.branch: pull for pull in repo.pulls}
    stalled = threading.Semaphore(0)

    def stall():
        stalled.release()
        model.released.wait()

    def on_verifying(action):
        def script(request):
            if request.candidates:
                action()
            return diligent(request)

        model.script = script

    def await_job(condition):
        wait_for(lambda: server.query(f"SELECT 1 FROM workflow_status WHERE {condition}"))

    def next_pull_path():
        return f"/pulls/{len(repo.pulls) + 1}"

    github.fail("GET", f"{next_pull_path()}$", 503, headers={"Retry-After": "300"})
    repo.open_pull(flawed("postponed"), branch="postponed")
    wait_for(lambda: server.query("SELECT 1 FROM operation_outputs WHERE function_name = 'DBOS.sleep'"))

    github.before("POST", f"{next_pull_path()}/reviews$", stall)
    posting = repo.open_pull(flawed("posting"), branch="killed-while-posting")
    assert stalled.acquire(timeout=30)

    path = next_pull_path()
    on_verifying(lambda: github.before("GET", f"{path}$", stall))
    repo.open_pull(flawed("verified"), branch="killed-after-verifying")
    assert stalled.acquire(timeout=30)

    on_verifying(stall)
    verifying = repo.open_pull(flawed("verifying"), branch="killed-while-verifying")
    assert stalled.acquire(timeout=30)
    wait_for(lambda: server.query("SELECT 1 FROM runs WHERE pull = ?", verifying.number))

    verifying.comment(f"/review ask {QUESTION}")
    await_job("name = 'line' AND status = 'ENQUEUED'")
    repo.open_pull(flawed("queued"), branch="queued")
    await_job("name = 'work' AND status = 'ENQUEUED'")

    github.before("POST", "/reactions$", stall)
    dismissing = pulls["dismissals-in-intake"]
    for thread in dismissing.threads:
        dismissing.reply(thread, "/review dismiss")
    assert stalled.acquire(timeout=30)

    github.deliver("installation", {"action": "deleted", "installation": {"id": 1}}, guid="empty")
    await_job("name = 'uninstall' AND status = 'SUCCESS'")
    leaving = github.create_repo(BASE, "leaving", "gone")
    leaving.open_pull(flawed("leaving"), branch="uninstalled")
    await_job(f"name = 'work' AND queue_partition_key = '{leaving.installation}'")
    github.deliver("installation", {"action": "deleted", "installation": {"id": leaving.installation}})
    await_job("status = 'CANCELLED'")

    server.kill()
    model.released.set()  # GitHub now stores the review whose answer nobody hears
    wait_for(lambda: posting.reviews)
    forget_outcomes(server, f"{repo.installation}-%-{pulls['killed-after-last-step'].number}-________-%")
    forget_outcomes(server, "uninstall-empty")


def forget_outcomes(server, pattern):
    """Put finished jobs back to the moment after their last step, which is too short to aim a kill at.

    Resuming such a job checks the name and the result of every step.
    """
    chosen = "WHERE workflow_uuid LIKE ?"
    server.query(f"UPDATE workflow_status SET status = 'PENDING', completed_at = NULL {chosen}", pattern)
    server.query(f"DELETE FROM workflow_output {chosen}", pattern)


def capture_postgresql_schema(github, model, scratch, out):
    with Postgres() as postgres:
        url = postgres.new_database()
        with Server(github, scratch, LINEPIN_DATABASE_URL=url, **model.environment):
            save_postgresql_schema(url, out)


def capture_action(github, model, scratch, out):
    repo = github.create_repo(BASE, "shop", "acme")
    leave_reviewed(repo, lambda: run_action(repo, model))
    save_github(github, out / "github.json", {"github_url": github.url})


def capture_evaluation(github, model, scratch, out):
    repo = github.create_repo(BASE, "shop", "acme")
    case = {"id": "one", "repo": repo.full_name, "base": repo.sha("main")}
    case["head"] = repo.commit(flawed("labelled", "unlabelled"))
    case["valid"] = [{"path": "labelled.py", "from_line": 1, "note": "It is negative."}]
    (out / "cases.json").write_text(json.dumps([case], indent=1))
    done = run_evaluation(github, model, out)
    assert done.returncode == 0, done.stderr
    (out / "scorecard.json").write_text(done.stdout)
    (out / "questions.json").write_text(json.dumps(list(map(question_digest, model.requests)), indent=1))
    save_github(github, out / "github.json", {"github_url": github.url})


def main(release):
    # Below the ids that the fake gives out in a test, and still too large for 32 bits.
    records._ids = itertools.count(4_400_000_001)
    release.mkdir()
    for name, capture in (
        ("server", capture_server),
        ("server", capture_postgresql_schema),
        ("action", capture_action),
        ("evaluation", capture_evaluation),
    ):
        (release / name).mkdir(exist_ok=True)
        with (
            tempfile.TemporaryDirectory() as scratch,
            FakeGitHub(Path(scratch, "github")) as github,
            FakeModel() as model,
        ):
            capture(github, model, Path(scratch, "server"), release / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

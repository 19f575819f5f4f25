"""Several processes on PostgreSQL."""

import signal

import httpx

from tests.benchmarks import chaos
from tests.fakes.model import diligent
from tests.process import Worker, wait_for
from tests.scenarios.support import FLAWED, running_world


def test_a_survivor_takes_over_from_a_frozen_worker_and_from_one_that_cannot_drain(postgres, tmp_path):
    settings = {
        "LINEPIN_DATABASE_URL": postgres.new_database(),
        "LINEPIN_TAKEOVER_SECS": "2",
        "LINEPIN_DRAIN_SECS": "0.2",
        "LINEPIN_MAX_MODEL_CALLS": "1",  # which the dead must not keep
    }
    with running_world(tmp_path, **settings) as world:
        github = world.github
        model = world.model
        server = world.server

        def review_then_hang(request):
            if "report_finding" in request.tools:
                return diligent(request)
            return model.hang(request)

        def requests_offering(tool):
            return len([request for request in model.requests if tool in request.tools])

        def verifications():
            return requests_offering("rule")

        model.script = review_then_hang
        pull = github.create_repo({"README.md": "# Example\n"}).open_pull(FLAWED)
        wait_for(lambda: verifications() == 1)
        with Worker(github, tmp_path / "worker", **model.environment | settings) as worker:
            server.process.send_signal(signal.SIGSTOP)
            wait_for(lambda: verifications() == 2)
            server.process.send_signal(signal.SIGCONT)
            assert server.process.wait(30) == 1

            server.launch()
            server.await_start()
            worker.process.terminate()
            assert worker.process.wait(30) == 0
        wait_for(lambda: verifications() == 3)

        postgres.crash()
        try:
            wait_for(lambda: httpx.get(f"{server.url}/readyz", trust_env=False).status_code == 503)
            model.released.set()
        finally:
            postgres.start()
        world.settle()

    assert [check.conclusion for check in pull.checks] == ["neutral"]
    assert len(pull.threads) == 1
    assert requests_offering("report_finding") == 1
    for comment in pull.bot_comments:
        assert not any("Not reviewed" in body for body in (comment.body, *comment.edits))


def test_under_every_fault_nothing_is_lost_posted_twice_or_left_open(postgres, tmp_path):
    failures, faults = chaos.run(
        tmp_path,
        postgres,
        workers=1,
        pulls=10,
        repositories=3,
        kills=1,
        seed=1,
        pause=0.1,
        hang_seconds=1,
        patience=90,
        LINEPIN_TAKEOVER_SECS="2",
    )

    assert failures == dict.fromkeys(chaos.FAILURES, 0)
    assert {"kill -9", "database crashes", "repeated deliveries", "GitHub 502"} <= faults.keys()

import json
import re

from tests.reviewers.team_scripts import BEFORE, FAULTY


def faulty_pull(world, change=None, base=None, **options):
    return world.open_pull({"a.py": FAULTY} | (change or {}), {"a.py": BEFORE} | (base or {}), **options)


def file_at_head(pull, path):
    return pull.repo.git.run("show", f"{pull.head}:{path}")


def token_in(reply):
    return re.search(r"/review confirm (\S+)", reply)[1]


def stored_verdicts(world, pull):
    rows = world.server.query(
        "SELECT event FROM run_events JOIN runs ON runs.id = run_events.run"
        " WHERE repository_id = ? AND pull = ? ORDER BY run_events.id",
        pull.repo.id,
        pull.number,
    )
    events = (json.loads(event) for (event,) in rows)
    return [(event["action"], event["outcome"]) for event in events if event["kind"] == "verdict"]

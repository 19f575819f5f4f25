from tests.upgrade.stored_github import load_github
from tests.upgrade.support import FIXED_CODE, flawed, run_action, status_comment, thread_on, thread_states


def test_the_action_carries_on_from_its_status_comment(release, github, model):
    pull = load_github(github, release / "action/github.json", {"github_url": github.url})["reviewed"]
    (old_status,) = pull.comments
    old_checks = len(pull.checks)

    # The threads alone do not say that the head was reviewed: only the embedded state can conclude a check.
    pull.reply(thread_on(pull, "to_dismiss"), "/review dismiss")
    run_action(pull.repo, model)

    assert ("to_dismiss", "dismissed") in thread_states(pull)
    assert [check.conclusion for check in pull.checks[old_checks:]] == ["neutral"]
    assert model.requests == []

    moved = {path: f"import math\n\n{code}" for path, code in flawed("dismissed").items()}
    pull.push({"to_fix.py": FIXED_CODE} | moved)
    run_action(pull.repo, model)

    assert thread_states(pull) == [
        ("dismissed", "dismissed"),
        ("fixed", "fixed"),
        ("to_dismiss", "dismissed"),
        ("to_fix", "fixed"),
    ]
    assert pull.check.conclusion == "success"
    assert status_comment(pull) is old_status

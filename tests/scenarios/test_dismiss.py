"""Dismissing a finding, by command or by resolving its thread."""

from tests.scenarios.support import BUG, numbered_lines, rewording


def test_a_dismissed_finding_stays_dismissed_until_its_code_changes(world):
    world.model.script = rewording
    pull = world.open_pull({"a.py": BUG})
    [thread] = pull.threads

    pull.reply(thread, "/review dismiss count is never zero", by="stranger")
    world.settle()
    assert pull.check.conclusion == "neutral"

    pull.reply(thread, "/review dismiss count is never zero")
    world.settle()
    assert pull.check.conclusion == "success"
    assert "**Dismissed.**" in thread.body

    pull.push({"a.py": numbered_lines(5, "above") + BUG})
    world.settle()
    assert (pull.check.conclusion, pull.threads) == ("success", [thread])

    pull.push({"a.py": numbered_lines(5, "above") + BUG.replace("len", "int")})
    world.settle()
    assert pull.check.conclusion == "neutral"
    assert pull.threads == [thread]
    assert "Dismissed" not in thread.body


def test_only_a_writer_dismisses_by_resolving_and_can_take_it_back(world):
    pull = world.open_pull({"a.py": BUG})
    [thread] = pull.threads

    for act, by, conclusion in (
        (pull.resolve, "stranger", "neutral"),
        (pull.resolve, "maintainer", "success"),
        (pull.unresolve, "maintainer", "neutral"),
    ):
        act(thread, by=by)
        world.settle()
        assert pull.check.conclusion == conclusion


def test_a_dismissal_does_not_pass_code_that_came_after_the_review(world):
    pull = world.open_pull({"a.py": BUG})
    pull.repo.branch("other")
    with world.github.holding():
        pull.retarget("other")

    pull.resolve(pull.threads[0])
    world.settle()

    assert "**Dismissed.**" in pull.threads[0].body
    assert pull.check.conclusion == "neutral"

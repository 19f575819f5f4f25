"""What a fix may write, and what becomes of a file's other bytes."""

import pytest

from reviewers.agent.loop import AgentStopped
from reviewers.agent.tools.tool import ToolError
from reviewers.fix.overlay import Overlay
from reviewers.git.write import apply_to_working_tree
from reviewers.guard.situation import Action
from tests.fakes.model import call
from tests.reviewers.scripts import access_token, random_text
from tests.reviewers.team_scripts import edit, fixing


def test_bytes_outside_an_edit_and_the_line_ends_are_kept(change_of):
    cases = [
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", b"a\r\nx\r\ny\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\nc\r\n", "b", "x\r\ny", b"a\r\nx\ny\nc\r\n"),
        (b"\xef\xbb\xbfa\n", "\ufeffa", "b", b"\xef\xbb\xbfb\n"),
        (b"\xef\xbb\xbfa\n", "a", "\ufeffb", b"\xef\xbb\xbfb\n"),
        (b"caf\xe9 = 1\n", "= 1", "= 2", b"caf\xe9 = 2\n"),
        *(
            ("\ufeffa\r\n上\r\n".encode(wide), "a", "é\nb", "\ufeffé\r\nb\r\n上\r\n".encode(wide))
            for wide in ("utf-16-le", "utf-16-be", "utf-32-le")
        ),
        (b"", "", "a\n", b"a\n"),
    ]
    overlay = Overlay(change_of({f"f{n}": case[0] for n, case in enumerate(cases)}, {}).head)
    for number, (_, old, new, expected) in enumerate(cases):
        assert overlay.result_of(Action("write", f"f{number}", new, old)) == expected


def test_what_cannot_be_written_safely_is_refused_with_the_cause(checkout):
    secret = access_token(1)
    (checkout.path / "link").symlink_to("src")
    files = {"src/a.py": "x\nx\n", "old.txt": b"caf\xe9 = 1\n", ".gitignore": "build/\n", "s.py": secret}
    checkout.commit(files)
    refused = {
        "not a path": ["../out", "/etc/x", ".git/config", "src/.GIT/x", "a\\b", "a\nb", "src//b", "."],
        "cannot be changed": ["link", ".env", "build/out.js"],
        "in the way": ["link/b.py", "src", "src/a.py/b"],
        "exists": ["src/a.py"],
    }
    cases = [(Action("write", path, "x"), words) for words, paths in refused.items() for path in paths]
    cases += [
        (Action("write", "src/a.py", "y", "x"), "exactly once"),
        (Action("write", "old.txt", "= 'é'", "= 1"), "not UTF-8"),
        (Action("write", "s.py", "", secret[:10]), "not in the file"),
        (Action("delete", "absent"), "does not exist"),
    ]
    with checkout.change() as change:
        for action, words in cases:
            with pytest.raises(ToolError, match=words):
                Overlay(change.head).result_of(action)


def test_a_fix_to_utf_16_applies_exactly_and_is_published_as_text(checkout):
    checkout.commit(
        {"a.ps1": "$a = 1\r\n$b = 1\r\n".encode("utf-16"), "cut.ps1": "$a = 1".encode("utf-16")[:-1]}
    )
    with checkout.change() as change:
        overlay = Overlay(change.head)
        with pytest.raises(ToolError, match="damage"):
            overlay.apply(Action("write", "cut.ps1", "$b", "$a"))
        overlay.apply(Action("write", "a.ps1", "$b = 2", "$b = 1"))
        published = overlay.publishable_patch()
        apply_to_working_tree(change.head, overlay.patch())
    assert "+$b = 2" in published.text and not published.applies
    assert (checkout.path / "a.ps1").read_bytes() == "$a = 1\r\n$b = 2\r\n".encode("utf-16")


def test_an_edit_cannot_uncover_a_secret_by_changing_its_surroundings(change_of):
    name = "AKIA" + random_text(1, 16).upper().translate(str.maketrans("0189", "ABCD"))
    key = random_text(2, 40)
    text = f"id = '{name}'\nx = 1\naws_secret_access_key = '{key}'\n"
    overlay = Overlay(change_of({"keys.py": text}, {}).head)
    assert key not in "".join(overlay.lines("keys.py"))
    with pytest.raises(ToolError, match="uncover a secret"):
        overlay.result_of(Action("write", "keys.py", "x = 1\n" * 300, "x = 1\n"))


def test_a_published_patch_holds_no_secret_nor_part_of_one(change_of):
    secret = access_token(1)
    far = f"{'k' * 55} = '{secret}'\n" + "\n" * 8 + "  x = 1\n"
    head = change_of({"near.py": f"k = '{secret}'\nx = 1\n", "far.py": far, "crlf.py": "x = 1\r\n"}, {}).head
    for path, applies in (("near.py", False), ("far.py", True), ("crlf.py", False)):
        overlay = Overlay(head)
        overlay.apply(Action("write", path, "x = 2", "x = 1"))
        patch = overlay.publishable_patch()
        assert "x = 2" in patch.text and secret[:12] not in patch.text
        assert patch.applies == applies


async def test_a_new_file_is_not_taken_for_a_changed_file_of_the_same_name(team):
    team.model.script = fixing(call("create_file", path="./b.py", content="x = 1\n"), edit("b.py", "1", "2"))
    _, files = await team.given(change={"lib/b.py": "x = 1\n"}).fix()
    assert files == {"b.py": b"x = 2\n"}


async def test_a_fix_that_fails_the_checks_is_not_proposed(team):
    team.model.script = fixing(edit(new="(n // 2"))
    with pytest.raises(AgentStopped, match="It cannot be done"):
        await team.given().fix()
    assert "fails the checks:\na.py:2" in team.refusals[0]

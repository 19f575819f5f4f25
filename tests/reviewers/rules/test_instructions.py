import pytest

from reviewers.base.config import Config
from reviewers.rules.instructions import read_instruction_files


def sources_for(change, path):
    config = Config(instructions=tuple(read_instruction_files(change)))
    return {rule.source for rule in config.instructions_for(path)}


def test_each_file_applies_below_its_own_folder(change_of):
    everywhere = {
        "AGENTS.md",
        "CLAUDE.md",
        "REVIEW.md",
        ".cursor/BUGBOT.md",
        ".github/copilot-instructions.md",
    }
    nested = {"app/[id]/AGENTS.md", "app/.cursor/BUGBOT.md"}
    base = {name: f"Rules of {name}" for name in everywhere | nested | {"other/AGENTS.md"}}

    change = change_of(base, {"app/[id]/page.js": "a\n", "lib/app/x.js": "b\n"})

    assert sources_for(change, "app/[id]/page.js") == everywhere | nested
    assert sources_for(change, "lib/app/x.js") == everywhere


@pytest.mark.parametrize(
    "header",
    [
        'applyTo: "**/*.ts,**/*.tsx"',
        "applyTo: **/*.{ts,tsx}",
        "description: Web\r\napplyTo: ['**/*.ts', '**/*.tsx']",
        "applyTo:\n  - '**/*.ts'\n  - '**/*.tsx'",
        "applyTo: '!, **/*.tsx'",
    ],
)
def test_apply_to_is_read_as_teams_write_it(change_of, header):
    name = ".github/instructions/web.instructions.md"
    change = change_of({name: f"\ufeff---\r\n{header}\r\n---\r\nNo any.\r\n"}, {"src/a.tsx": "a\n"})

    assert [rule.text for rule in read_instruction_files(change)] == ["No any."]
    assert sources_for(change, "src/a.tsx") == {name}
    assert sources_for(change, "src/a.py") == set()


def test_a_copy_is_sent_once(change_of):
    change = change_of({"AGENTS.md": "Be kind.\n", "CLAUDE.md": "Be kind.\r\n"}, {"a.py": "a = 1\n"})
    assert sources_for(change, "a.py") == {"AGENTS.md"}

"""Seeded properties of diffs and anchors, over real git, and the suggestions built on them."""

import random
from collections import Counter

import pytest

from reviewers.base.text import split_lines, squeeze
from reviewers.findings.anchor import find_quote, pin
from reviewers.findings.finding import Finding
from reviewers.findings.suggestions import with_suggestion

AWKWARD = [
    *(
        "",
        " ",
        "}",
        "x = 1",
        "\tx = 1",
        "é",
        "a\rb",
        "a\fb",
        "a\u2028b",
        "a\x85b",
        "crlf\r",
        "12+ 3",
        "-",
        "+",
    ),
    *(
        "-- a/file",
        "++ b/file",
        "--- a/file",
        "@@ -1 +1 @@",
        "diff --git a/0 b/0",
        "index 0..1",
        "Binary files",
    ),
    "\\ No newline at end of file",
]


def edited(chance):
    """A text and an edit of it. Plain lines are unique, awkward ones repeat."""

    def line():
        return chance.choice(AWKWARD) if chance.random() < 0.5 else f"unique({chance.getrandbits(40)})"

    old = [line() for _ in range(chance.randrange(40))]
    new = list(old)
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(new))
        new[start : start + chance.randrange(4)] = [line() for _ in range(chance.randrange(4))]
    return ["\n".join(lines) + chance.choice(["\n", "\n", ""]) for lines in (old, new)]


@pytest.fixture(params=range(2))
def sample(request, change_of):
    chance = random.Random(request.param)
    texts = {f"{n}.txt": edited(chance) for n in range(100)}
    change = change_of(*({path: pair[side] for path, pair in texts.items()} for side in (0, 1)))
    assert {file.path for file in change.files} == {path for path, (old, new) in texts.items() if old != new}
    return change, {path: [split_lines(text) for text in pair] for path, pair in texts.items()}, chance


def test_rows_carry_their_own_lines_and_account_for_the_whole_edit(sample):
    change, texts, _ = sample
    for file in change.files:
        old, new = texts[file.path]
        assert all(row.text == old[row.old - 1] for row in file.rows("- "))
        assert all(row.text == new[row.new - 1] for row in file.rows("+ "))
        kept = [line for n, line in enumerate(old, 1) if n not in file.removed_lines]
        assert kept == [line for n, line in enumerate(new, 1) if n not in file.added_lines]


def test_a_quote_is_found_where_it_was_copied_from(sample):
    change, texts, chance = sample
    for file in change.files:
        new = texts[file.path][1]
        numbers = [n for n, line in enumerate(new, 1) if squeeze(line)]
        if numbers:
            start, end = sorted(chance.choices(numbers, k=2))
            quote = "\n".join(chance.choice(["", "  "]) + line.strip() for line in new[start - 1 : end])
            assert find_quote(change, file.path, quote, start) == ("RIGHT", start, end, True)
        changed = Counter(row.text for row in file.rows("+-"))
        for row in file.rows("+-"):
            if row.text.startswith("unique") and changed[row.text] == 1:
                side, number = ("RIGHT", row.new) if row.new else ("LEFT", row.old)
                for quote in (row.text, f"{row.new or ''}{row.kind}{row.text}"):
                    assert find_quote(change, file.path, quote) == (side, number, number, True)
        assert find_quote(change, file.path, "never written") is None


def test_of_two_copies_the_changed_one_is_meant(change_of):
    change = change_of({"a.py": "stop()\nb\n"}, {"a.py": "stop()\nb\nstop()\n"})
    assert find_quote(change, "a.py", "stop()").start == 3
    assert find_quote(change, "a.py", "stop()", near=1).start == 1
    assert find_quote(change, "a.py", " \n") is None


def test_only_a_suggestion_that_applies_cleanly_is_committable(change_of):
    change = change_of({}, {"a.py": "def f(a):\n\treturn g(a)\n"})

    def suggest(quote, suggestion):
        anchor = find_quote(change, "a.py", quote)
        found = pin(Finding("a.py", "RIGHT", 0, 0, "high", "", "", "model"), change, anchor)
        found = with_suggestion(found, change, quote, suggestion, anchor.whole)
        return found.suggestion if found.committable else None

    assert suggest("\treturn g(a)", "\treturn g(1)") == "\treturn g(1)"
    assert suggest("return g(a)", "if a:\n\treturn 1") == "\tif a:\n\t\treturn 1"
    assert suggest("\treturn g(a)", "\treturn g(a") is None
    assert suggest("\treturn g(a)", "    return g(1)") is None
    assert suggest("\treturn g(a)", "\treturn return 1 +") is None
    assert suggest("\treturn g(a)", "\treturn g(a)") is None
    assert suggest("g(a)", "g(1)") is None

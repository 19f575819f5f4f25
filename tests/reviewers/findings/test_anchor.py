"""Seeded properties of diffs and anchors, over real git."""

import random
from collections import Counter

import pytest

from reviewers.base.text import remove_whitespace, split_lines
from reviewers.findings.anchor import find_quote

AWKWARD = [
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
    "-- a/file",
    "++ b/file",
    "--- a/file",
    "@@ -1 +1 @@",
    "diff --git a/0 b/0",
    "index 0..1",
    "Binary files",
    "\\ No newline at end of file",
]


def random_edit(rng):
    """A text and an edit of it. Plain lines are unique, awkward ones repeat."""

    def line():
        return rng.choice(AWKWARD) if rng.random() < 0.5 else f"unique({rng.getrandbits(40)})"

    old = [line() for _ in range(rng.randrange(40))]
    new = list(old)
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(new))
        new[start : start + rng.randrange(4)] = [line() for _ in range(rng.randrange(4))]
    return ["\n".join(lines) + rng.choice(["\n", "\n", ""]) for lines in (old, new)]


@pytest.fixture(params=range(2))
def sample(request, change_of):
    rng = random.Random(request.param)
    texts = {f"{n}.txt": random_edit(rng) for n in range(100)}
    before = {path: old for path, (old, _) in texts.items()}
    after = {path: new for path, (_, new) in texts.items()}
    change = change_of(before, after)
    assert {file.path for file in change.files} == {path for path, (old, new) in texts.items() if old != new}
    lines = {path: (split_lines(old), split_lines(new)) for path, (old, new) in texts.items()}
    return change, lines, rng


def test_rows_carry_their_own_lines_and_account_for_the_whole_edit(sample):
    change, texts, _ = sample
    for file in change.files:
        old, new = texts[file.path]
        assert all(row.text == old[row.old - 1] for row in file.rows("- "))
        assert all(row.text == new[row.new - 1] for row in file.rows("+ "))
        kept = [line for n, line in enumerate(old, 1) if n not in file.removed_lines]
        assert kept == [line for n, line in enumerate(new, 1) if n not in file.added_lines]


def test_a_quote_is_found_where_it_was_copied_from(sample):
    change, texts, rng = sample
    for file in change.files:
        _, new = texts[file.path]
        numbers = [n for n, line in enumerate(new, 1) if remove_whitespace(line)]
        if numbers:
            start, end = sorted(rng.choices(numbers, k=2))
            quote = "\n".join(rng.choice(["", "  "]) + line.strip() for line in new[start - 1 : end])
            assert find_quote(change, file.path, quote, start) == ("RIGHT", start, end, True)
        changed = Counter(row.text for row in file.rows("+-"))
        for row in file.rows("+-"):
            if row.text.startswith("unique") and changed[row.text] == 1:
                side = "RIGHT" if row.new else "LEFT"
                number = row.number(side)
                for quote in (row.text, f"{row.new or ''}{row.kind}{row.text}"):
                    assert find_quote(change, file.path, quote) == (side, number, number, True)
        assert find_quote(change, file.path, "never written") is None


def test_of_two_copies_the_changed_one_is_meant(change_of):
    change = change_of({"a.py": "stop()\nb\n"}, {"a.py": "stop()\nb\nstop()\n"})
    assert find_quote(change, "a.py", "stop()").start == 3
    assert find_quote(change, "a.py", "stop()", near=1).start == 1
    assert find_quote(change, "a.py", " \n") is None

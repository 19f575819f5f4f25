"""Successive reviews of one change, in the engine alone."""

import pytest

from reviewers.findings.anchor import find_quote, pin
from reviewers.findings.finding import Finding
from reviewers.review.report import History
from reviewers.review.tracking import Tracker
from tests.scenarios.support import numbered_lines

DIVISION = "share = total / len(orders)\n"
FILLER = numbered_lines(4, "filler")
OTHER = numbered_lines(4, "other")


@pytest.fixture
def review(change_of):
    """`review(text, *quotes)` reviews the next version of a.py, and returns every finding so far.

    A quote is the code of a finding, or that code and its line.
    """
    history = History()

    def run(text, *quotes, base="", severity="high"):
        nonlocal history
        change = change_of({"a.py": base}, {"a.py": text})
        found = []
        for quote in quotes:
            code, line = quote if isinstance(quote, tuple) else (quote, None)
            unpinned = Finding("a.py", "RIGHT", 0, 0, severity, f"Wording {len(text)} {line}", "", "model")
            found.append(pin(unpinned, change, find_quote(change, "a.py", code, line)))
        history, _ = Tracker(history, change).merge(found, ruled_fixed=(), unread=())
        return [(finding.state, finding.line) for finding in history.findings]

    return run


def test_a_fix_is_seen_although_the_same_line_stands_elsewhere(review):
    base = FILLER + DIVISION + OTHER
    review(base + DIVISION, (DIVISION, 10), base=base)
    assert review(base + "share = 0\n", base=base) == [("fixed", 10)]


def test_of_two_copies_only_the_edited_one_is_fixed(review):
    review(FILLER + DIVISION + OTHER + DIVISION, (DIVISION, 5), (DIVISION, 10))
    assert review(FILLER + "share = 0\n" + OTHER + DIVISION) == [("fixed", 5), ("open", 10)]


def test_findings_on_identical_blocks_stay_apart_when_the_blocks_move(review):
    blocks = (FILLER + DIVISION) * 2
    review(blocks, (DIVISION, 5), (DIVISION, 10))
    moved = numbered_lines(20, "above") + blocks
    assert review(moved, (DIVISION, 25), (DIVISION, 30)) == [("open", 25), ("open", 30)]


def test_moved_code_is_not_a_fix(review):
    review(DIVISION + FILLER, DIVISION)
    assert review(f"{FILLER}if True:\n    {DIVISION}") == [("open", 6)]


def test_an_edited_line_that_is_now_quoted_with_its_block_is_the_same_finding(review):
    review(FILLER + DIVISION, DIVISION)
    edited = FILLER + DIVISION.replace("orders", "items")
    assert review(edited, edited) == [("open", 5)]


def test_a_similar_new_defect_does_not_hide_in_a_fixed_thread(review):
    review(DIVISION, DIVISION)
    review(FILLER)
    similar = "mean = total / len(prices)\n"
    assert review(FILLER + similar, similar) == [("open", 5), ("fixed", 1)]


@pytest.mark.parametrize("guard_is_old", [True, False])
def test_removing_a_guard_makes_the_line_after_it_new(review, guard_is_old):
    guarded = FILLER + "assert orders\n" + DIVISION + OTHER
    base = guarded if guard_is_old else ""
    review(guarded + "more = 1\n", base=base)

    unguarded = FILLER + DIVISION + OTHER + "more = 1\n"
    assert review(unguarded, DIVISION, "other_3 = 3", base=base, severity="medium") == [("open", 5)]

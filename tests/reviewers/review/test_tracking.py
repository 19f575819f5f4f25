"""Successive reviews of one change, in the engine alone."""

import pytest

from tests.fakes.model import finding, finish, reviewing
from tests.scenarios.support import numbered_lines

DIVISION = "share = total / len(orders)\n"
FILLER = numbered_lines(4, "filler")
OTHER = numbered_lines(4, "other")


@pytest.fixture
def review(pull):
    """`await review(text, *quotes)` reviews the next version of a.txt, and returns every finding so far.

    A quote is the code of a finding, or that code and its line.
    """

    async def run(text, *quotes, base="", severity="high"):
        if not pull.history.seen:
            pull.start({"a.txt": base})
        found = []
        for quote in quotes:
            code, line = quote if isinstance(quote, tuple) else (quote, None)
            found.append(finding("a.txt", code, severity, f"Wording {len(text)} {line}", line=line))
        await pull.push({"a.txt": text}, reviewing(lambda request: [*found, finish()]))
        return [(known.state, known.line) for known in pull.history.findings]

    return run


async def test_a_fix_is_seen_although_the_same_line_stands_elsewhere(review):
    base = FILLER + DIVISION + OTHER
    await review(base + DIVISION, (DIVISION, 10), base=base)
    assert await review(base + "share = 0\n", base=base) == [("fixed", 10)]


async def test_of_two_copies_only_the_edited_one_is_fixed(review):
    await review(FILLER + DIVISION + OTHER + DIVISION, (DIVISION, 5), (DIVISION, 10))
    assert await review(FILLER + "share = 0\n" + OTHER + DIVISION) == [("fixed", 5), ("open", 10)]


async def test_findings_on_identical_blocks_stay_apart_when_the_blocks_move(review):
    blocks = (FILLER + DIVISION) * 2
    await review(blocks, (DIVISION, 5), (DIVISION, 10))
    moved = numbered_lines(20, "above") + blocks
    assert await review(moved, (DIVISION, 25), (DIVISION, 30)) == [("open", 25), ("open", 30)]


async def test_moved_code_is_not_a_fix(review):
    await review(DIVISION + FILLER, DIVISION)
    assert await review(f"{FILLER}if True:\n    {DIVISION}") == [("open", 6)]


async def test_an_edited_line_that_is_now_quoted_with_its_block_is_the_same_finding(review):
    await review(FILLER + DIVISION, DIVISION)
    edited = FILLER + DIVISION.replace("orders", "items")
    assert await review(edited, edited) == [("open", 5)]


async def test_a_similar_new_defect_does_not_hide_in_a_fixed_thread(review):
    await review(DIVISION, DIVISION)
    await review(FILLER)
    similar = "mean = total / len(prices)\n"
    assert await review(FILLER + similar, similar) == [("open", 5), ("fixed", 1)]


@pytest.mark.parametrize("guard_is_old", [True, False])
async def test_removing_a_guard_makes_the_line_after_it_new(review, guard_is_old):
    guarded = FILLER + "assert orders\n" + DIVISION + OTHER
    base = guarded if guard_is_old else ""
    await review(guarded + "more = 1\n", base=base)

    unguarded = FILLER + DIVISION + OTHER + "more = 1\n"
    assert await review(unguarded, DIVISION, "other_3 = 3", base=base, severity="low") == [("open", 5)]

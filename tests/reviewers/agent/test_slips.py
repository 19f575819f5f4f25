"""A model's small slips cost no more than they must."""

import json

import pytest

from tests.fakes.model import call, finding, finish
from tests.reviewers.scripts import FAULTY, by_model, rounds

GOOD = finding("a.py", FAULTY)
MISQUOTED = finding("a.py", "return n // zero", line=2)
WITHDRAW = call("withdraw_finding", path="a.py", title="A defect")


@pytest.mark.parametrize(
    ("replies", "places"),
    [
        ([[MISQUOTED, finish()]], ["a.py"]),
        ([[MISQUOTED], [finish()]], ["a.py"]),
        ([[MISQUOTED, finish()], "Never mind."], ["a.py"]),
        ([[MISQUOTED, finish()]] * 9, ["a.py"]),
        ([[MISQUOTED, finish()], [GOOD]], ["a.py:2"]),
        ([[MISQUOTED, finish()], [WITHDRAW]], []),
        ([[GOOD], [WITHDRAW]], []),
        ([[finding("src/half.py", FAULTY), finish()]], ["a.py:2"]),
        ([[finding("src/half.py", "nowhere"), finish()]], ["a.py"]),
    ],
)
async def test_a_finding_is_pinned_kept_on_its_file_or_withdrawn(small, replies, places):
    small.model.script = rounds(*replies)
    report = await small.review()
    assert report.status == "complete"
    assert [(found.place, found.verified) for found in by_model(report)] == [
        (place, True) for place in places
    ]


async def test_the_verifier_sees_the_changes_of_a_file_with_a_finding_on_it(small):
    small.model.script = rounds([finding("a.py", "nowhere"), finish()])
    await small.review()
    assert FAULTY in small.model.requests[-1].section("code")


@pytest.mark.parametrize(
    "remarks",
    [
        ["no place", "a.py:99 past the end", "../a.py:1 outside", None, {"line": 1}, "a.py:1 Name it"],
        json.dumps(["a.py:1 Name it"]),
        "a.py:1 Name it",
    ],
)
async def test_a_sound_remark_survives_its_packaging_and_its_neighbours(small, remarks):
    small.model.script = rounds([finish(summary=None, remarks=remarks, fixed="null")])
    report = await small.review()
    assert (report.status, report.usage.calls) == ("complete", 2)
    assert [remark.title for remark in by_model(report)] == ["Name it"]


async def test_a_lookup_may_have_null_for_an_optional_argument(small):
    small.model.script = rounds([call("read_file", path="a.py", start=None, end=None)])
    await small.review()
    assert FAULTY in small.model.requests[1].results[0]

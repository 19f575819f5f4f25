"""The impact plan: which changed symbols it lists, why, and in what order."""

import pytest

from reviewers.graph.impact import impact_plan
from tests.reviewers.graph.samples import PROJECTS

PYTHON = PROJECTS["python"]


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("def ", "async def ", "async changed"),
        ("id + 1", "None", "return changed"),
        ("    return", "    if id: raise KeyError\n    return", "errors changed"),
        ("    return", "    guard.acquire()\n    return", "locking changed"),
        (PYTHON.definition, "x = 1\n", "removed"),
    ],
)
def test_the_plan_says_why_a_symbol_is_at_risk(graph_of, old, new, why):
    [impact] = impact_plan(graph_of(PYTHON.files, PYTHON.edited(old, new)))
    assert why in impact.why


def test_new_symbols_and_harmless_edits_are_not_risks(graph_of):
    with_logging = PYTHON.definition.replace("    return", "    log(id)\n    return")
    after = {PYTHON.library: with_logging + "def new():\n    step()\n"}
    assert impact_plan(graph_of(PYTHON.files, after)) == ()


def test_a_broken_contract_outranks_many_callers(graph_of):
    users = {f"use{n}.py": "from lib import busy\nbusy()\n" for n in range(5)}
    before = {**users, "lib.py": "def busy():\n    first()\ndef rare(a): ...\nrare(1)\n"}
    after = {"lib.py": "def busy():\n    second()\ndef rare(): ...\nrare()\n"}

    plan = impact_plan(graph_of(before, after))

    assert [(impact.symbol, impact.why) for impact in plan] == [
        ("rare", ("signature changed",)),
        ("busy", ("many callers",)),
    ]

from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewers.base.text import numbered, tokens_in
from reviewers.graph.evidence import gather_evidence
from reviewers.graph.impact import impact_plan
from tests.reviewers.graph.samples import PROJECTS

PYTHON = PROJECTS["python"]


def function(name, lines):
    return f"def {name}():\n" + "".join(f"    step_{n} = {n}\n" for n in range(lines))


def evidence_for(graph, budget=2000):
    return gather_evidence(graph, impact_plan(graph), graph.change.reviewable, budget)


def lines_in(snippets):
    return [(s.path, line) for s in snippets for line in range(s.start, s.end + 1)]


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
    [risk] = impact_plan(graph_of(PYTHON.files, PYTHON.edited(old, new)))
    assert why in risk.why


def test_new_symbols_and_harmless_edits_are_not_risks(graph_of):
    after = {
        PYTHON.library: PYTHON.definition.replace("    return", "    log(id)\n    return")
        + function("new", 1)
    }
    assert impact_plan(graph_of(PYTHON.files, after)) == ()


def test_a_broken_contract_outranks_many_callers(graph_of):
    users = {f"use{n}.py": "from lib import busy\nbusy()\n" for n in range(5)}
    before = {**users, "lib.py": function("busy", 1) + "def rare(a): ...\nrare(1)\n"}

    plan = impact_plan(graph_of(before, {"lib.py": function("busy", 2) + "def rare(): ...\nrare()\n"}))

    assert [(risk.symbol, risk.why) for risk in plan] == [
        ("rare", ("signature changed",)),
        ("busy", ("many callers",)),
    ]


def test_the_enclosing_function_is_shown_around_the_hunk_and_only_once(graph_of):
    text = function("work", 30)
    graph = graph_of({"a.py": text}, {"a.py": text.replace("= 15", "= 0")})

    in_diff = [("a.py", row.new) for row in graph.change.files[0].rows(" +")]

    assert sorted(lines_in(evidence_for(graph)) + in_diff) == [("a.py", line) for line in range(1, 32)]


def test_huge_functions_share_the_budget_and_stay_within_it(graph_of):
    text = function("work", 900)
    graph = graph_of(
        dict.fromkeys(["a.py", "b.py"], text), dict.fromkeys(["a.py", "b.py"], text.replace("= 450", "= 0"))
    )

    evidence = evidence_for(graph, 400)

    assert {(path, line) for path in ("a.py", "b.py") for line in (1, 445, 460)} <= set(lines_in(evidence))
    assert (
        sum(tokens_in(numbered(graph.change.lines(s.path)[s.start - 1 : s.end], s.start)) for s in evidence)
        <= 400
    )


def test_tests_and_the_overridden_method_are_shown(graph_of):
    child = "from base import Base\n\nclass Child(Base):\n    def save_all(self):\n        log(1)\n"
    before = {
        "base.py": "class Base:\n    def save_all(self): ...\n",
        "child.py": child,
        "tests/test_child.py": "from child import Child\n\ndef test_it():\n    Child().save_all()\n",
    }
    evidence = evidence_for(graph_of(before, {"child.py": child.replace("1", "2")}))
    assert {("base.py", 2), ("tests/test_child.py", 4)} <= set(lines_in(evidence))


def test_a_common_method_name_is_not_guessed_at(graph_of):
    before = {"cache.py": "class Cache:\n    def get(self, key): ...\n"}
    assert evidence_for(graph_of(before, {"a.py": "def f(options):\n    return options.get(1)\n"})) == []


def test_a_language_without_a_grammar_falls_back_to_words(graph_of):
    graph = graph_of({"a.zig": "fn fetchUser() void {}\n"}, {"b.zig": "fetchUser();\n"})
    assert [(s.path, s.why) for s in evidence_for(graph)] == [
        ("a.zig", "mentions fetchUser (matched by name only)")
    ]


def test_ignored_files_are_never_named(graph_of):
    graph = graph_of({**PYTHON.files, ".gitignore": "web/\n"}, PYTHON.edited("(id)", "(id, tenant)"))
    assert impact_plan(graph) == ()
    assert evidence_for(graph) == []


def test_threads_that_share_a_graph_agree(graph_of):
    graph = graph_of(PYTHON.files, PYTHON.edited("(id)", "(id, tenant)"))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(evidence_for, [graph] * 4)
    assert first
    assert others == [first] * 3


@pytest.mark.parametrize(
    "content",
    [
        "const a = " + "f(\n" * 5000 + ")\n" * 5000,
        "function f() {\n" * 2000 + "}\n" * 2000,
        "function f(){};" * 20000,
        b"function f() { return '\xff\xfe' + caf\xe9; }\n",
    ],
    ids=["deep calls", "deep functions", "minified", "not UTF-8"],
)
def test_odd_files_are_survived(graph_of, content):
    graph = graph_of({"a.js": "function f() {}\n", "b.js": "import { f } from './a';\n"}, {"a.js": content})
    assert len(lines_in(evidence_for(graph))) < 50

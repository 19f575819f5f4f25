"""The tools that follow symbols, called with no model."""

import json
from dataclasses import asdict

import pytest

from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.state import AgentState
from reviewers.agent.tools import graph as tools
from reviewers.agent.tools.tool import ToolError, spec_of
from reviewers.base.config import Config
from reviewers.base.text import estimate_tokens
from tests.reviewers.graph.samples import PROJECTS

PYTHON = PROJECTS["python"]
FILES = {
    **PYTHON.files,
    "web/main.py": "from web import page\n\ndef main():\n    page.show_page()\n",
    "tests/test_main.py": "from web.main import main\n\ndef test_main():\n    main()\n",
    "run.sh": "call_me --now\n",
    ".gitignore": "private.py\n",
    "private.py": "def hidden(): ...\n",
}


@pytest.fixture
def state_of(graph_of):
    def make(files):
        graph = graph_of(files, {"note.txt": "changed\n"})
        context = AgentContext(graph, Config(), models=None)
        return AgentState(context, Budget(tokens=0, rounds=0, seconds=0))

    return make


@pytest.fixture
def state(state_of):
    return state_of(FILES)


@pytest.mark.parametrize(
    ("tool", "answer"),
    [
        (tools.ListSymbols(path="app/store.py"), "1-2 def fetch_user(id):"),
        (tools.ReadSymbol(name="fetch_user"), "### app/store.py\n1 def fetch_user(id):\n2     return id + 1"),
        (tools.FindReferences(name="fetch_user"), "web/page.py:4: return fetch_user(7)"),
        (tools.FindReferences(name="call_me"), "run.sh:1 (matched by name only): call_me --now"),
        (
            tools.TraceCallers(name="fetch_user"),
            "web/page.py:4 show_page: return fetch_user(7)\n  web/main.py:4 main: page.show_page()",
        ),
        (
            tools.TraceCallees(name="main"),
            "web/page.py:3 show_page: def show_page():\n  app/store.py:1 fetch_user: def fetch_user(id):",
        ),
        (
            tools.TraceChain(name="main", to="fetch_user"),
            "web/main.py:4 main: page.show_page()\n  web/page.py:4 show_page: return fetch_user(7)",
        ),
        (
            tools.BlastRadius(name="show_page"),
            "web/main.py:4 (direct, 1 use): page.show_page()\n"
            "tests/test_main.py:4 (indirect, test, 1 use): main()",
        ),
        (
            tools.FileDependencies(path="web/page.py"),
            "Imports:\nweb/page.py:1: from app.store import fetch_user -> app/store.py\n"
            "Imported by:\nweb/main.py:1: from web import page",
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_tool_answers_with_code_and_allows_the_files_that_it_names(state, tool, answer):
    assert tool.run(state) == answer
    assert {path for path in FILES if path in answer} <= state.allowed_files


def test_what_is_absent_withheld_or_outside_is_refused(state):
    for tool in (
        tools.ReadSymbol(name="hidden"),
        tools.ReadSymbol(name=""),
        tools.TraceCallers(name="(*\0"),
        tools.ListSymbols(path="private.py"),
        tools.ListSymbols(path="run.sh"),
        tools.FileDependencies(path="../a.py"),
    ):
        with pytest.raises(ToolError):
            tool.run(state)


def test_a_name_with_thousands_of_uses_stays_bounded(state_of):
    users = {f"use{n}.py": "def f(x):\n" + "    x.get(1)\n" * 50 for n in range(100)}
    state = state_of({**users, "cache.py": "class Cache:\n    def get(self, key): ...\n"})
    for tool in (tools.FindReferences, tools.TraceCallers, tools.BlastRadius):
        assert estimate_tokens(tool(name="Cache.get").run(state)) < 1000


def test_recursion_ends(state_of):
    state = state_of({"a.py": "def ping():\n    pong()\ndef pong():\n    ping()\ndef alone(): ...\n"})
    assert "No chain" in tools.TraceChain(name="alone", to="ping").run(state)
    assert tools.TraceCallers(name="ping").run(state).count("\n") == 1


def test_the_schemas_are_terse():
    specs = [asdict(spec_of(tool)) for tool in tools.GRAPH_TOOLS]
    assert estimate_tokens(json.dumps(specs, separators=(",", ":"))) <= 350

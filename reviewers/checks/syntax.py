"""Syntax errors that the change introduces. Grammars lag behind languages, so one needs a second witness.

Python is left to ruff: its grammar here accepts wrong indentation and rejects newer syntax.
"""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from reviewers.checks.breakage import Cause, Reporter
from reviewers.checks.results import CheckResult, Hint
from reviewers.git.diff import FileDiff
from reviewers.graph.graph import Graph
from reviewers.graph.parsing import first_line, parses
from reviewers.graph.source import SourceFile

_BROKEN_ON_PURPOSE = re.compile(
    r"(?i)(^|/)_*(fixtures?|test_?data|samples?|snapshots?|templates?|stubs?|cases|[\w-]*fail\w*)_*/"
    r"|tests/ui/|invalid|broken|\{\{"
)
_CONFLICT_OR_TEMPLATE = re.compile(rb"(?m)^(<{7} |\s*\{%|\s*<%)|@flow\b")
_PAIRS = ("()", "[]", "{}")


def need_not_parse(path: str, content: bytes) -> bool:
    return bool(_BROKEN_ON_PURPOSE.search(path) or _CONFLICT_OR_TEMPLATE.search(content))


def check(graph: Graph) -> Iterator[CheckResult]:
    for file in graph.change.reviewable:
        after = graph.head.source(file.path)
        if not after or not _is_rejected(after) or need_not_parse(file.path, after.content):
            continue
        before = graph.base.source(file.old_path) if file.status != "added" else None
        if not (before and _is_rejected(before)):
            yield from _judge(graph, file, after)


def _is_rejected(source: SourceFile) -> bool:
    if not source.root.has_error or source.language.family == "python":
        return False
    # The grammars stumble on a bare `&` in JSX, and then take its text for code. `|` fits wherever `&` does.
    return source.language.family != "javascript" or not parses(
        source.path, source.content.replace(b"&", b"|")
    )


def _judge(graph: Graph, file: FileDiff, source: SourceFile) -> Iterator[CheckResult]:
    line, problem = first_line(_first_error(source.root)), _unbalanced(source.root)
    if problem and source.language.trusted_grammar:
        cause = Cause(file.path, line, "RIGHT", "Syntax error", f"Parsing fails at line {line}: {problem}.")
        yield Reporter(graph.change, "syntax").finding(cause)
    elif problem or source.language.trusted_grammar:
        yield Hint(file.path, f"A parser rejects line {line}; it may only be syntax that the parser lacks.")


def _first_error(node: Node) -> Node:
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node


def _unbalanced(root: Node) -> str:
    """Brackets pair up in any dialect. Subtrees without errors are balanced already."""
    tokens: Counter[str] = Counter()
    pending = [root]
    while pending:
        for child in pending.pop().children:
            if child.child_count and child.has_error:
                pending.append(child)
            elif not child.is_missing and not child.is_named:
                tokens.update(child.type)
    return next(
        (f"`{a}` and `{b}` do not pair up" for a, b in map(tuple, _PAIRS) if tokens[a] != tokens[b]), ""
    )

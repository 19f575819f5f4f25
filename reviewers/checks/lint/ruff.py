"""Python, through ruff. Removed definitions belong to the code graph's checks."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from reviewers.base.filetypes import is_test
from reviewers.change.change import Change
from reviewers.checks.lint.runner import Files, Linter
from reviewers.checks.problems import ANY_LINE, Problem
from reviewers.checks.sources import FileVersion
from reviewers.checks.syntax import need_not_parse
from reviewers.findings.finding import Severity

_UNDEFINED, _SYNTAX = "F821", "invalid-syntax"
_RULES: dict[Severity | None, str] = {
    # It raises whenever the line runs.
    "high": """F404 F407 F501 F502 F503 F505 F506 F507 F508 F509 F521 F524 F525 F622 F701 F702 F706 F707
        F821 F823 B016 B030 PLE0101 PLE0115 PLE0117 PLE0118 PLE0241 PLE1132 PLE1300 PLE1307 PLE1507
        PLE1700 RUF016""",
    # It cannot do what it says.
    "medium": "F631 F634 F822 B002 B003 B025 B029 B035 PLE0100 PLE0302 PLE0604 PLE1206",
    "low": "F601 F632 F901 RUF034 T100",
    # Wrong or not by its context.
    None: """F704 F811 B012 B015 B023 B031 B032 PLE1142 PLE1205 RUF024 ASYNC210 ASYNC251
        S102 S103 S201 S202 S301 S304 S305 S306 S307 S323 S501 S502 S505 S506 S507 S602 S608""",
}
_SEVERITY = {code: severity for severity, codes in _RULES.items() for code in codes.split()}
# Python 2's names, in code that serves both, and those that well-known hosts put in scope.
_PROVIDED = """_ basestring long unicode unichr xrange raw_input reload WindowsError reveal_type get_ipython
    display get_config c dbutils spark snakemake tags Import env __opts__ __salt__ __grains__"""
_DYNAMIC_NAMES = re.compile(
    r"\b(globals\(\)|locals\(\)|exec\(|builtins\b|NameError\b)|^# (%%|In\[)", re.MULTILINE
)
_OTHER_DIALECT = re.compile(r"\A#!.*python2|^[ \t]*(%%?|!)[a-z]", re.MULTILINE)  # Python 2, IPython
_SNIPPET = re.compile(r"(^|/)(docs?|docs_src|snippets?|templates?)/")
_DEFINITION = re.compile(
    r"^(?P<indent>[ \t]*)(?:(?:async def|def|class) +(\w+)|(\w+) *(?::[^=\n]+)?=)", re.MULTILINE
)
_MOST_UNDEFINED = 3
_ARGUMENTS = (
    *("check", "--isolated", "--no-cache", "--exit-zero", "--output-format=json"),
    "--target-version=py314",  # the newest knows every builtin
    f"--select={','.join(_SEVERITY)}",
    f"--config=builtins={_PROVIDED.split()}",
)


def linter(change: Change) -> Linter:
    return Linter(
        "ruff",
        _ARGUMENTS,
        lambda source: source.path.endswith((".py", ".pyi")),
        _name,
        partial(_read, change),
    )


def _name(source: FileVersion) -> str:
    """A package's `__all__` may name its submodules, so ruff must know one when it sees it."""
    return "__init__.py" if source.path.endswith("__init__.py") else "module.py"


def _read(change: Change, output: Any, files: Files) -> Iterator[Problem]:
    undefined: dict[FileVersion, dict[str, Problem]] = defaultdict(dict)
    unparsed: dict[FileVersion, Any] = {}
    for item in output:
        source, code = files["/".join(item["filename"].split("/")[-2:])], item["code"]
        if code == _SYNTAX and "syntax was added in" not in item["message"]:
            unparsed.setdefault(source, item)
        elif source.path.endswith(".pyi"):  # a stub never runs
            continue
        elif code == _UNDEFINED:
            name = item["message"].split("`")[1]
            undefined[source].setdefault(name, _undefined_name(source, item, name))
        elif code in _SEVERITY and not (code.startswith("S") and is_test(source.path)):
            yield _problem(source, item)
    for source, problems in undefined.items():
        yield from _sifted(source, problems, "\n".join(change.lines(source.path, "LEFT")))
    for source, item in unparsed.items():
        if not need_not_parse(source.path, source.text.encode()):
            yield _syntax_error(source, item)


def _syntax_error(source: FileVersion, item: Any) -> Problem:
    """Ruff knows the newest syntax, and Python's own parser is the second witness."""
    sure = _python_rejects(source) and not (
        _OTHER_DIALECT.search(source.text) or _SNIPPET.search(source.path)
    )
    line = min(item["location"]["row"], len(source.lines))
    body = f"The file does not parse: {item['message']}."
    return Problem(source, line, "high" if sure else None, "Syntax error", body, cause=ANY_LINE)


def _python_rejects(source: FileVersion) -> bool:
    """Building the tree runs nothing. The bytes, since a file may declare its encoding."""
    try:
        ast.parse(source.snapshot.raw(source.stored_path) or b"")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return isinstance(error, SyntaxError)
    return False


def _problem(source: FileVersion, item: Any) -> Problem:
    code, first, last = item["code"], item["location"]["row"], item["end_location"]["row"]
    title = re.sub(r" from line \d+", "", item["message"])
    body = f"Reported by ruff's rule `{code}`."
    category = "security" if code.startswith("S") else "correctness"
    return Problem(source, first, _SEVERITY[code], title, body, range(first, last + 1), category=category)


def _undefined_name(source: FileVersion, item: Any, name: str) -> Problem:
    """Its cause may be an import that the change removed."""
    problem = replace(_problem(source, item), cause=rf"\b{re.escape(name)}\b")
    before = source.line(problem.line)[: item["location"]["column"] - 1]
    # A quoted annotation is never evaluated, and may be no type at all.
    quoted = (before.count('"') % 2 or before.count("'") % 2) and "{" not in before
    return replace(problem, severity=None) if quoted else problem


def _sifted(source: FileVersion, undefined: dict[str, Problem], old_text: str) -> Iterator[Problem]:
    """Drop removed symbols. Doubt other removed definitions, and what a host or a trick may provide."""
    provided = (
        len(undefined) > _MOST_UNDEFINED or _SNIPPET.search(source.path) or _DYNAMIC_NAMES.search(source.text)
    )
    definitions = [(match["indent"], match[2] or match[3]) for match in _DEFINITION.finditer(old_text)]
    symbols = {name for indent, name in definitions if not indent}
    nested = {name for indent, name in definitions if indent}
    for name, problem in undefined.items():
        if name not in symbols:
            yield replace(problem, severity=None) if provided or name in nested else problem

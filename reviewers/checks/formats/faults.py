"""The two things that can be wrong with a data file, worded alike for every format."""

import re
from collections.abc import Sequence

from reviewers.checks.problems import ANY_LINE, Problem
from reviewers.checks.sources import FileVersion
from reviewers.findings.finding import Severity

DEEPEST = 200
_PLACEHOLDER = re.compile(r"(?<!\$)\{\{|\{[%#]|<%|<\?|\$[{(A-Z](?!\{)|@[\w.]+@|%\w+%|%\(|#\{")
_DIRECTIVE = re.compile(r"^[ \t]*(#[ \t]*)?(\{\{|\{[%#]|<%)|^[ \t]*#(@|if|ifdef)\s", re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"(?=\s*(?:[,:\]}]|$))')


def syntax_error(
    source: FileVersion, language: str, lines: Sequence[int], reason: str, *, sure: bool
) -> Problem:
    """`lines` are where the parser gave up, then where the construct began."""
    near = (_QUOTED.sub("", source.line(line)) for line in lines)
    templated = is_template(source) or any(map(_PLACEHOLDER.search, near))
    doubt = " It may be a template." if templated else "" if sure else " Some parsers accept this."
    line = max(1, min(lines[0], len(source.lines)))
    body = f"The file does not parse: {reason}.{doubt}"
    return Problem(source, line, None if doubt else "high", f"Invalid {language}", body, lines, ANY_LINE)


def duplicate_key(source: FileVersion, key: str, first: int, line: int, severity: Severity | None) -> Problem:
    body = f"The key is also set on line {first}. A parser keeps only one of the values, or rejects the file."
    return Problem(source, line, severity, f"Duplicate key `{key}`", body, (first,))


def is_template(source: FileVersion) -> bool:
    """GitHub reads its own folder as it is, whatever the scripts in it print."""
    return not source.path.startswith(".github/") and bool(_DIRECTIVE.search(source.text))

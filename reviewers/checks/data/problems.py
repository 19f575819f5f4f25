"""The two things that can be wrong with a data file, worded alike for every format."""

import re
from collections.abc import Sequence

from reviewers.checks.scanning import ANY_LINE, FileVersion, Problem
from reviewers.findings.finding import Severity

MAX_NESTING = 200
_PLACEHOLDER = re.compile(r"(?<!\$)\{\{|\{[%#]|<%|<\?|\$[{(A-Z](?!\{)|@[\w.]+@|%\w+%|%\(|#\{")
_DIRECTIVE = re.compile(r"^[ \t]*(#[ \t]*)?(\{\{|\{[%#]|<%)|^[ \t]*#(@|if|ifdef)\s", re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"(?=\s*(?:[,:\]}]|$))')


def syntax_error(
    source: FileVersion, language: str, lines: Sequence[int], reason: str, *, sure: bool
) -> Problem:
    """Describe a parse failure. `lines` are where the parser gave up, then where the construct began."""
    severity: Severity | None = None
    body = f"The file does not parse: {reason}."
    if is_template(source) or any(_has_unquoted_placeholder(source.line(line)) for line in lines):
        body += " It may be a template."
    elif not sure:
        body += " Some parsers accept this."
    else:
        severity = "high"
    line = max(1, min(lines[0], len(source.lines)))
    title = f"Invalid {language}"
    return Problem(source, line, severity, title, body, related_lines=lines, cause_pattern=ANY_LINE)


def duplicate_key(
    source: FileVersion, key: str, *, line: int, earlier_line: int, severity: Severity | None
) -> Problem:
    body = (
        f"The key is also set on line {earlier_line}. "
        "A parser keeps only one of the values, or rejects the file."
    )
    return Problem(source, line, severity, f"Duplicate key `{key}`", body, related_lines=(earlier_line,))


def is_template(source: FileVersion) -> bool:
    """Whether a line starts with a template directive.

    Nothing in `.github/` is a template: GitHub reads that folder as it is, whatever its scripts print.
    """
    return not source.path.startswith(".github/") and bool(_DIRECTIVE.search(source.text))


def _has_unquoted_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.search(_QUOTED.sub("", text)))

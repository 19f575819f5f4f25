"""Invisible characters that make code display in another order than it runs ("Trojan Source")."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from reviewers.base.filetypes import is_prose, is_test
from reviewers.change.change import Change
from reviewers.checks.introduced import report_introduced
from reviewers.checks.results import CheckResult
from reviewers.checks.scanning import FileVersion, Problem
from reviewers.findings.finding import Severity

_CONTROL = re.compile("[\u202a-\u202e\u2066-\u2069]")
_OVERRIDE = "\N{RIGHT-TO-LEFT OVERRIDE}"
_REVERSING = re.compile("[\N{RIGHT-TO-LEFT EMBEDDING}\N{RIGHT-TO-LEFT ISOLATE}\N{RIGHT-TO-LEFT OVERRIDE}]")
_MINIFIED_LINE_LENGTH = 2000
_TRANSLATION_PATH = re.compile(
    r"\.(pot?|xliff?|xlf|xtb|arb|ftl|resx|strings|xcstrings|properties|srt|vtt|csv|tsv)$"
    r"|(^|/)(locales?|i18n|l10n|lang|languages|translations?|values-[\w-]+)/",
    re.IGNORECASE,
)


def check_bidi(change: Change) -> Iterator[CheckResult]:
    return report_introduced(change, "bidi", wants=lambda source: _has_controls(source.text), scan=_scan)


def _has_controls(text: str) -> bool:
    return not text.isascii() and bool(_CONTROL.search(text))


def _scan(sources: Sequence[FileVersion]) -> Iterator[Problem]:
    for source in sources:
        is_code = not is_prose(source.path) and not _TRANSLATION_PATH.search(source.path)
        for number, line in enumerate(source.lines, 1):
            if not _has_controls(line):
                continue
            if is_code:
                yield _problem(source, number, _severity_in_code(source, line))
            elif _REVERSING.search(line) and not _has_right_to_left_letters(line):
                yield _problem(source, number, severity=None)


def _severity_in_code(source: FileVersion, line: str) -> Severity | None:
    if len(line) > _MINIFIED_LINE_LENGTH:
        return None  # bundles hold tables of these characters, and nobody reads them
    if _OVERRIDE not in line and _has_right_to_left_letters(line):
        return None
    if source.is_fixture or is_test(source.path):
        return "low"
    # Left-to-right controls reorder nothing here. They come with pasted text and may still spoil a string.
    return "high" if _REVERSING.search(line) else "low"


def _has_right_to_left_letters(line: str) -> bool:
    return any(c.isalpha() and unicodedata.bidirectional(c) in ("R", "AL") for c in set(line))


def _problem(source: FileVersion, number: int, severity: Severity | None) -> Problem:
    code_points = {f"U+{ord(control):04X}" for control in _CONTROL.findall(source.lines[number - 1])}
    title = f"Hidden bidirectional text ({', '.join(sorted(code_points))})"
    body = (
        "The line may display in another order than it is read by a program. "
        "Remove the characters, or write them as escapes."
    )
    return Problem(source, number, severity, title, body, category="security")

"""Invisible characters that make code display in another order than it runs ("Trojan Source")."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from reviewers.base.filetypes import is_prose, is_test
from reviewers.change.change import Change
from reviewers.checks.problems import Problem, introduced
from reviewers.checks.results import CheckResult
from reviewers.checks.sources import FileVersion
from reviewers.findings.finding import Severity

_CONTROL = re.compile("[\u202a-\u202e\u2066-\u2069]")
_OVERRIDE = "\N{RIGHT-TO-LEFT OVERRIDE}"
_REVERSING = re.compile("[\N{RIGHT-TO-LEFT EMBEDDING}\N{RIGHT-TO-LEFT ISOLATE}\N{RIGHT-TO-LEFT OVERRIDE}]")
_MINIFIED = 2000
_TRANSLATION = re.compile(
    r"\.(pot?|xliff?|xlf|xtb|arb|ftl|resx|strings|xcstrings|properties|srt|vtt|csv|tsv)$"
    r"|(^|/)(locales?|i18n|l10n|lang|languages|translations?|values-[\w-]+)/",
    re.IGNORECASE,
)


def check(change: Change) -> Iterator[CheckResult]:
    return introduced(change, "bidi", lambda source: _has_controls(source.text), _scan)


def _has_controls(text: str) -> bool:
    return not text.isascii() and bool(_CONTROL.search(text))


def _scan(sources: Sequence[FileVersion]) -> Iterator[Problem]:
    for source in sources:
        for_people = is_prose(source.path) or _TRANSLATION.search(source.path)
        for number, line in enumerate(source.lines, 1):
            if not _has_controls(line):
                continue
            if not for_people:
                yield _problem(source, number, _severity(source, line))
            elif _REVERSING.search(line) and not _has_right_to_left_letters(line):
                yield _problem(source, number, None)


def _severity(source: FileVersion, line: str) -> Severity | None:
    # Bundles hold tables of these characters, and nobody reads them.
    if len(line) > _MINIFIED or (_OVERRIDE not in line and _has_right_to_left_letters(line)):
        return None
    # Left-to-right controls reorder nothing here. They come with pasted text and may still spoil a string.
    return "high" if _REVERSING.search(line) and not (source.is_fixture or is_test(source.path)) else "low"


def _has_right_to_left_letters(line: str) -> bool:
    return any(c.isalpha() and unicodedata.bidirectional(c) in ("R", "AL") for c in set(line))


def _problem(source: FileVersion, number: int, severity: Severity | None) -> Problem:
    names = ", ".join(sorted({f"U+{ord(c):04X}" for c in _CONTROL.findall(source.lines[number - 1])}))
    body = (
        "The line may display in another order than it is read by a program. "
        "Remove the characters, or write them as escapes."
    )
    return Problem(
        source, number, severity, f"Hidden bidirectional text ({names})", body, category="security"
    )

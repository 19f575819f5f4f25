"""Where a check lets a problem pass because of its file, so that its silence shows no fix."""

from reviewers.base.filetypes import is_test
from reviewers.checks.scanning import is_fixture
from reviewers.checks.syntax import need_not_parse
from reviewers.findings.finding import Candidate

CHECKS_OF_ANY_TEXT = ("check:conflicts", "check:secrets")  # the others ignore skipped and conflicted files


def is_excused_by_path(finding: Candidate) -> bool:
    """Whether the check that reported a problem would not report it in the file where it now is."""
    path = finding.path
    check = finding.origin.removeprefix("check:")
    if check in ("references", "signatures"):
        return False
    if check == "syntax":
        return need_not_parse(path, b"")
    if finding.category == "security":
        return check == "ruff" and is_test(path)
    return is_fixture(path) or (check == "data" and is_test(path))
